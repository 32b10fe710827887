// The controls that move the cursor, and the words that say where it is.

import { COMMANDS, perform } from "../commands/commands.js";
import { button, changeDetector, count, div, fill, html, span, svg } from "../lib/dom.js";
import { SEVERITIES, passesFilter } from "../data/findings.js";
import { follow, goToStep } from "../commands/moves.js";
import { jumpControl } from "./jump.js";

const ICONS = {
  first: "M2 2h2v10H2zM12 2v10L5 7z",
  back: "M9.5 1.5L11 3 7 7l4 4-1.5 1.5L4 7z",
  play: "M3 1.5v11L12 7z",
  pause: "M3 2h3v10H3zM8 2h3v10H8z",
  next: "M4.5 1.5L3 3l4 4-4 4 1.5 1.5L10 7z",
  last: "M10 2h2v10h-2zM2 2v10l7-5z",
};
const TICKS = 400;

const icon = (name) => svg("svg", "icon", { viewBox: "0 0 14 14", "aria-hidden": "true" }, svg("path", "", { d: ICONS[name] }));

function ticks(style, steps, total) {
  const places = new Set(Array.from(steps, (step) => Math.round((step / Math.max(total - 1, 1)) * TICKS)));
  return svg("path", style, { d: [...places].map((x) => `M${x} 0v1`).join("") });
}

export function transportBar(session, breakpoints) {
  const control = (name, label, command, direction) => button("control", label, () => perform(session, command, direction), icon(name));
  const play = control("play", "Play (Space)", COMMANDS.play);
  let first = 0;
  const slider = html("input", "", { type: "range", min: 0, "aria-label": "Step", oninput: () => goToStep(session, first + slider.valueAsNumber) });
  const marks = svg("svg", "ticks", { viewBox: `0 0 ${TICKS} 1`, preserveAspectRatio: "none", "aria-hidden": "true" });
  const position = span("position");
  const jump = jumpControl(session);
  const following = span("chips");
  const extras = div("bar", breakpoints.element, following);
  const [passChanged, playChanged, followChanged] = [changeDetector(), changeDetector(), changeDetector()];
  return {
    element: div("transport",
      div("bar",
        span("controls", control("first", "First step (Home)", COMMANDS.end, -1), control("back", "Previous step (←)", COMMANDS.step, -1), play,
          control("next", "Next step (→)", COMMANDS.step, 1), control("last", "Last step (End)", COMMANDS.end, 1)),
        jump.element, span("slider", slider, marks), position),
      extras),
    paint(frame) {
      const { scene, listing, local, round, block } = frame;
      const total = listing.stepRows.length;
      first = frame.first;
      if (passChanged(scene, listing, session.filter)) {
        slider.max = total - 1;
        const found = (severity) => scene.findings.filter((finding) => finding.severity === severity && passesFilter(finding, session.filter))
          .map((finding) => finding.step - first).filter((step) => step >= 0 && step < total);
        // Errors are drawn last, so that nothing hides them.
        fill(marks, ticks("", scene.verdict ? listing.waitSteps : listing.editSteps, total), SEVERITIES.toReversed().map((severity) => ticks(severity, found(severity), total)));
      }
      jump.paint(frame);
      slider.value = local;
      const rounds = listing.rounds[block] > 1 ? ` · round ${round} of ${listing.rounds[block]}` : "";
      fill(position, `step ${count(frame.step)} · ${scene.blocks[block]}${rounds}`).title = position.textContent;
      slider.setAttribute("aria-valuetext", position.textContent);
      if (playChanged(Boolean(session.playing))) {
        play.title = play.ariaLabel = session.playing ? "Pause (Space)" : "Play (Space)";
        fill(play, icon(session.playing ? "pause" : "play"));
      }
      const register = session.get("register");
      extras.hidden = !register && session.jump !== "breakpoint" && !session.get("breakpoints").length;
      if (followChanged(register)) fill(following, register && button("chip", `Stop following ${register}`, () => follow(session, register), "following ", span("followed mono", register), " ×"));
    },
  };
}
