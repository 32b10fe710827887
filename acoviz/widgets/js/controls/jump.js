// One control for every kind of jump: to the next wait, finding, block and so on.

import { COMMANDS, keyName, perform } from "../commands/commands.js";
import { button, changeDetector, fill, html, span } from "../lib/dom.js";

/** Each kind by its command, with whether a scene has any. The first that it has is chosen to begin with. */
const KINDS = {
  difference: (scene) => scene.sides.length > 1,
  finding: (scene) => scene.findings.length > 0,
  insertion: (scene) => !scene.verdict && scene.passes.some((each) => each.edits),
  wait: (scene) => scene.hasCosts,
  nop: (scene) => scene.hasCosts,
  stall: (scene) => scene.hasCosts,
  block: () => true,
  round: (scene) => scene.loops.length > 0,
  breakpoint: () => true,
};

export function jumpControl(session) {
  const select = html("select", "", { "aria-label": "What to jump to", onchange: () => session.show({ jump: select.value }) });
  const [back, forward] = [[-1, "‹"], [1, "›"]].map(([way, text]) => button("", "", () => perform(session, COMMANDS[select.value], way), text));
  const [sceneChanged, kindChanged] = [changeDetector(), changeDetector()];
  return {
    element: span("jump", back, select, forward),
    paint({ scene }) {
      const kinds = Object.keys(KINDS).filter((name) => KINDS[name](scene));
      if (sceneChanged(scene)) fill(select, kinds.map((name) => html("option", "", { value: name }, `${name} (${COMMANDS[name].forward[0]})`)));
      const kind = kinds.includes(session.jump) ? session.jump : kinds[0];
      if (!kindChanged(scene, kind)) return;
      select.value = kind;
      back.title = back.ariaLabel = `Previous ${kind} (${keyName(COMMANDS[kind].back[0])})`;
      forward.title = forward.ariaLabel = `Next ${kind} (${keyName(COMMANDS[kind].forward[0])})`;
    },
  };
}
