// Every command with its keys, in one table that serves the keyboard, the buttons and the help.

import { resume, toggleBreakpoint } from "./breakpoints.js";
import { currentFrame, loadAround } from "../data/frame.js";
import { byBlock, byCost, byDifference, byFinding, byInsertion, byNop, byRound, byWait, goToEnd, goToInstruction, goToPass, goToSide, stepBy } from "./moves.js";
import { focusedIn } from "../lib/dom.js";
import { registerName } from "../data/registers.js";
import { findNext } from "./search.js";

const PLAY_INTERVAL = 350;
const LEAP = 20;
const SCROLL_KEYS = ["ArrowUp", "ArrowDown", "PageUp", "PageDown", "Home", "End", " "];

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

const togglePanel = (name) => (session) => session.show({ panel: session.panel === name ? "" : name, appliedFinding: null });

/** A command that needs the frame waits for it. */
const withFrame = (run) => (session) => session.act(async () => {
  const { listing, pass, local } = await session.here();
  const row = listing.rowOf(session.get("selection") ?? -1);
  await loadAround(session, listing, pass, local, row < 0 ? listing.stepRows[local] : row);
  const frame = currentFrame(session);
  if (frame?.isWhole) await run(session, frame);
});

function goToProducer(session, { links }) {
  const producer = links.flatMap((link) => link.causes)[0];
  if (producer === undefined) return session.show({ message: "This instruction has no producer to go to." });
  return goToInstruction(session, producer, { earlier: true });
}

function goToConsumer(session, { links, subject, round }) {
  const consumer = links.map((link) => link.consumer).find((id) => id !== null && id !== subject);
  if (consumer === undefined) return session.show({ message: "This instruction has no consumer to go to." });
  return goToInstruction(session, consumer, { round });
}

function applyFinding(session, { findings, faults }) {
  const finding = [...findings, ...faults].find((each) => each.edits.length);
  if (!finding) return session.show({ message: "No finding here has an edit to apply. f goes to the next finding." });
  session.show({ panel: "editor", appliedFinding: finding });
  return session.backend.ask && session.drafts.apply(finding);
}

async function goToScheduler(session, { subject, edits, costs }) {
  if (!session.backend.ask) return;
  const wait = edits.find((edit) => costs?.byId.has(edit.id));
  session.save();
  const { error } = await session.backend.ask({ origin: wait?.id ?? subject });
  if (error) session.show({ message: error.message });
}

function followNextRegister(session, { subjectRow }) {
  const ranges = (subjectRow.tokens ?? []).filter((token) => Array.isArray(token) && token[2]).map((token) => token[2]);
  const names = [...new Set(ranges.map((range) => registerName(range, session.catalogue.registers)))];
  session.set({ register: names[names.indexOf(session.get("register")) + 1] ?? "" });
}

function breakHere(session, { listing, focusRow, row }) {
  const line = listing.lines[focusRow] || listing.lines[row];
  if (line > 0) toggleBreakpoint(session, { line });
  else session.show({ message: "Only a line of the input can have a breakpoint." });
}

function askForBreakpoint(session, { breakInput }) {
  session.show({ jump: "breakpoint" });
  queueMicrotask(() => breakInput.focus()); // after the paint that shows it
}

function toggleSource(session, { scene }) {
  session.show(scene.sourceName ? { prefersGraph: !session.prefersGraph } : { message: "This program has no source code with line tables." });
}

function dismiss(session, { root }) {
  if (session.panel) session.show({ panel: "" });
  else if (focusedIn(root)?.matches(".av-scroller")) root.focus({ preventScroll: true });
  else session.set({ selection: null, register: "" });
}

function fullScreen(_, parts) {
  return document.fullscreenElement ? document.exitFullscreen() : parts.root.requestFullscreen();
}

/** Those with `back` and `forward` keys are run with a direction. Only those `overPanel` work while one hides the panes. */
export const COMMANDS = {
  step: { about: "One step", back: ["ArrowLeft", "ArrowUp"], forward: ["ArrowRight", "ArrowDown"], run: stepBy },
  leap: { about: `${LEAP} steps`, back: ["PageUp"], forward: ["PageDown"], run: (session, way) => stepBy(session, way * LEAP) },
  end: { about: "First or last step of the pass, then of all", back: ["Home"], forward: ["End"], run: goToEnd },
  insertion: { about: "Insertion or other edit", back: ["I"], forward: ["i"], run: byInsertion },
  wait: { about: "Wait for a counter", back: ["W"], forward: ["w"], run: byWait },
  nop: { about: "Nop, or other guard against a hazard", back: ["Z"], forward: ["z"], run: byNop },
  block: { about: "Block", back: ["B"], forward: ["b"], run: byBlock },
  round: { about: "Loop round", back: ["R"], forward: ["r"], run: byRound },
  finding: { about: "Finding, from the worst down", back: ["F"], forward: ["f"], run: byFinding },
  stall: { about: "Stall at a wait, barrier or nop, from the costliest down", back: ["H"], forward: ["h"], run: byCost },
  difference: { about: "Difference from the other trace", back: ["D"], forward: ["d"], run: byDifference },
  breakpoint: { about: "Continue to a breakpoint", back: ["C"], forward: ["c"], run: resume },
  match: { about: "Match of the search", back: ["N"], forward: ["n"], run: findNext },
  pass: { about: "Pass, at the same instruction", back: ["["], forward: ["]"], run: async (session, way) => goToPass(session, (await session.here()).pass + way) },
  play: { about: "Play or pause", keys: [" "], run: togglePlay },
  more: { about: "Show all reasons, or only the main one", keys: ["."], run: (session) => session.show({ tellsAll: !session.tellsAll }) },
  producer: { about: "Go to the producer", keys: ["p"], run: withFrame(goToProducer) },
  consumer: { about: "Go to the consumer", keys: ["u"], run: withFrame(goToConsumer) },
  origin: { about: "Go to the scheduler's decision about this load, or this wait's", keys: ["o"], needsPython: true, run: withFrame(goToScheduler) },
  follow: { about: "Follow each register of this row in turn", keys: ["v"], run: withFrame(followNextRegister) },
  toggle: { about: "Set or remove a breakpoint on this line", keys: ["t"], run: withFrame(breakHere) },
  breakAt: { about: "Break at a line, register or rule", keys: ["k"], run: askForBreakpoint },
  search: { about: "Search, or go to a line", keys: ["/"], run: (_, parts) => parts.search.select() || parts.search.focus() },
  source: { about: "Show the source code or the control-flow graph", keys: ["g"], run: withFrame(toggleSource) },
  edit: { about: "What if: edit and run again", keys: ["e"], needsPython: true, run: togglePanel("editor") },
  apply: { about: "Apply the finding's edits as a what-if", keys: ["a"], needsPython: true, run: withFrame(applyFinding) },
  side: { about: "Show the other trace of a pair", keys: ["x"], run: withFrame((session, { scene }) => scene.sides.length > 1 && goToSide(session, 1 - session.get("side"))) },
  shaders: { about: "Pick a shader", keys: ["s"], overPanel: true, run: togglePanel("picker") },
  fullScreen: { about: "Full screen", keys: ["m"], overPanel: true, run: fullScreen },
  dismiss: { about: "Close a panel, or clear the selection", keys: ["Escape"], overPanel: true, run: dismiss },
  help: { about: "Help: keys and symbols", keys: ["?"], overPanel: true, run: togglePanel("help") },
};

const KEY_NAMES = { ArrowLeft: "←", ArrowUp: "↑", ArrowRight: "→", ArrowDown: "↓", " ": "Space", Escape: "Esc" };
export const keyName = (key) => KEY_NAMES[key] ?? (/^[A-Z]$/.test(key) ? `Shift+${key}` : key);

/** `argument` is a direction, or for other commands the parts of the screen that they act on. */
export function perform(session, command, argument) {
  if (command !== COMMANDS.play) session.playing = false;
  if (command.back) session.act(() => command.run(session, argument));
  else command.run(session, argument);
}

/** Whether a key is for the pane that Tab has reached, to scroll it. */
function scrolls({ key, target }) {
  if (!target.matches(".av-scroller")) return false;
  return ["ArrowLeft", "ArrowRight"].includes(key) ? target.scrollWidth > target.clientWidth : SCROLL_KEYS.includes(key);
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
  const isCovered = !parts.overlay.hidden;
  if (isCovered && event.target === parts.root && SCROLL_KEYS.includes(event.key)) parts.overlay.focus({ preventScroll: true });
  if (scrolls(event)) return;
  for (const command of Object.values(COMMANDS).filter((each) => each.overPanel || !isCovered)) {
    const argument = command.back?.includes(event.key) ? -1 : command.forward?.includes(event.key) ? 1 : command.keys?.includes(event.key) && parts;
    if (argument) {
      event.preventDefault();
      perform(session, command, argument);
    }
  }
}
