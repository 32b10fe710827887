// Every command with its keys, in one table that serves the keyboard, the buttons and the help.

import { resume, toggleBreakpoint } from "./breakpoints.js";
import { currentFrame } from "./frame.js";
import { byBlock, byDifference, byFinding, byInsertion, byRound, byWait, goToEnd, goToInstruction, goToPass, goToSide, stepBy } from "./moves.js";
import { registerName } from "./registers.js";
import { findNext } from "./search.js";

const PLAY_INTERVAL = 350;
const LEAP = 20;

function togglePlay(session) {
  const run = session.playing ? false : {};
  session.show({ playing: run });
  const tick = async () => {
    if (!run || session.playing !== run) return;
    await session.act(() => stepBy(session, 1));
    setTimeout(tick, PLAY_INTERVAL);
  };
  tick();
}

const togglePanel = (name) => (session) => session.show({ panel: session.panel === name ? "" : name });

/** A command that needs the frame does nothing while the frame is on its way. */
const withFrame = (run) => (session) => {
  const frame = currentFrame(session);
  return frame && run(session, frame);
};

function goToProducer(session, { links }) {
  const producer = links.flatMap((link) => link.causes)[0];
  if (producer === undefined) return session.show({ message: "This instruction has no producer to go to." });
  return goToInstruction(session, producer, { earlier: true });
}

function followNextRegister(session, { subjectRow }) {
  const ranges = (subjectRow.tokens ?? []).filter((token) => Array.isArray(token) && token[2]).map((token) => token[2]);
  const names = [...new Set(ranges.map((range) => registerName(range, session.catalogue.registers)))];
  session.set({ register: names[names.indexOf(session.get("register")) + 1] ?? "" });
}

function breakHere(session, { sheet, focusRow, row }) {
  const line = sheet.lines[focusRow] || sheet.lines[row];
  if (line > 0) toggleBreakpoint(session, { line });
  else session.show({ message: "Only a line of the input can have a breakpoint." });
}

function dismiss(session) {
  if (session.panel) session.show({ panel: "" });
  else session.set({ selection: null, register: "" });
}

function fullScreen(_, parts) {
  return document.fullscreenElement ? document.exitFullscreen() : parts.root.requestFullscreen();
}

/** Those with `back` and `forward` keys are run with a direction. */
export const COMMANDS = {
  step: { about: "One step", back: ["ArrowLeft", "ArrowUp"], forward: ["ArrowRight", "ArrowDown"], run: stepBy },
  leap: { about: `${LEAP} steps`, back: ["PageUp"], forward: ["PageDown"], run: (session, way) => stepBy(session, way * LEAP) },
  end: { about: "First or last step of the pass, then of all", back: ["Home"], forward: ["End"], run: goToEnd },
  insertion: { about: "Insertion or other edit", back: ["I"], forward: ["i"], run: byInsertion },
  wait: { about: "Wait, inserted or given", back: ["W"], forward: ["w"], run: byWait },
  block: { about: "Block", back: ["B"], forward: ["b"], run: byBlock },
  round: { about: "Loop round", back: ["R"], forward: ["r"], run: byRound },
  finding: { about: "Finding", back: ["F"], forward: ["f"], run: byFinding },
  difference: { about: "Difference from the other trace", back: ["D"], forward: ["d"], run: byDifference },
  breakpoint: { about: "Continue to a breakpoint", back: ["C"], forward: ["c"], run: resume },
  match: { about: "Match of the search", back: ["N"], forward: ["n"], run: findNext },
  pass: { about: "Pass, at the same instruction", back: ["["], forward: ["]"], run: async (session, way) => goToPass(session, (await session.here()).pass + way) },
  play: { about: "Play or pause", keys: [" "], run: togglePlay },
  producer: { about: "Go to the producer", keys: ["p"], run: withFrame(goToProducer) },
  follow: { about: "Follow each register of this row in turn", keys: ["v"], run: withFrame(followNextRegister) },
  toggle: { about: "Set or remove a breakpoint on this line", keys: ["t"], run: withFrame(breakHere) },
  breakAt: { about: "Break at a line, register or rule", keys: ["k"], run: (_, parts) => parts.breakInput.focus() },
  search: { about: "Search, or go to a line", keys: ["/"], run: (_, parts) => parts.search.select() || parts.search.focus() },
  edit: { about: "What if: edit and run again", keys: ["e"], run: togglePanel("editor") },
  side: { about: "Show the other trace of a pair", keys: ["x"], run: withFrame((session, { scene }) => scene.sides.length > 1 && goToSide(session, 1 - session.get("side"))) },
  shaders: { about: "Pick a shader", keys: ["s"], run: togglePanel("picker") },
  fullScreen: { about: "Full screen", keys: ["m"], run: fullScreen },
  dismiss: { about: "Close a panel, or clear the selection", keys: ["Escape"], run: dismiss },
  help: { about: "Keys and symbols", keys: ["?"], run: togglePanel("help") },
};

const KEY_NAMES = { ArrowLeft: "←", ArrowUp: "↑", ArrowRight: "→", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
export const keyName = (key) => KEY_NAMES[key] ?? (/^[A-Z]$/.test(key) ? `Shift+${key}` : key);

/** `argument` is a direction, or for other commands the parts of the screen that they act on. */
export function perform(session, command, argument) {
  if (command !== COMMANDS.play) session.playing = false;
  if (command.back || command === COMMANDS.producer || command === COMMANDS.side) session.act(() => command.run(session, argument));
  else command.run(session, argument);
}

export function onKey(session, parts, event) {
  // No key pressed in the explorer is the notebook's, whether or not it means anything here, but the one that saves.
  const saves = event.key === "s" && (event.ctrlKey || event.metaKey);
  parts.root.toggleAttribute("data-lm-suppress-shortcuts", !saves);
  if (saves) return;
  event.stopPropagation();
  if (event.target.matches("textarea, select, input:not([type=range], [type=checkbox])")) {
    if (event.key === "Escape") parts.root.focus({ preventScroll: true });
    return;
  }
  if (event.ctrlKey || event.metaKey || event.altKey) return;
  if (event.key === " " && event.target.matches("button, summary, [type=checkbox]")) return;
  for (const command of Object.values(COMMANDS)) {
    const argument = command.back?.includes(event.key) ? -1 : command.forward?.includes(event.key) ? 1 : command.keys?.includes(event.key) && parts;
    if (argument) {
      event.preventDefault();
      perform(session, command, argument);
    }
  }
}
