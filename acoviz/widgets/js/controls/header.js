// What is being explored, and the tabs of its passes.

import { COMMANDS, perform } from "../commands/commands.js";
import { button, changeDetector, count, div, fill, html, span, words } from "../lib/dom.js";
import { goToPass, goToSide } from "../commands/moves.js";

function tab(label, title, chosen, onclick, badge) {
  return html("button", words("tab", chosen && "chosen"), { type: "button", role: "tab", "aria-selected": String(chosen), title, onclick },
    label, badge && span("badge", badge));
}

export function headerBar(session, parts) {
  const about = div("title");
  const tabs = html("div", "tabs", { role: "tablist", "aria-label": "Passes" });
  const remarks = html("details", "remarks");
  const meaning = span("meaning");
  const sides = html("div", "tabs sides", { role: "tablist", "aria-label": "Traces" });
  const opener = (command, text) => button("", `${command.about} (${command.keys[0]})`, () => perform(session, command, parts), text);
  const tools = div("tools", parts.search, session.backend.ask && opener(COMMANDS.edit, "What if…"), opener(COMMANDS.fullScreen, "⤢"), opener(COMMANDS.help, "?"));
  const changed = changeDetector();
  return {
    element: div("header", div("bar", about, tools), remarks, div("bar tab-bar", tabs, meaning, sides)),
    paint({ scene, pass }) {
      if (!changed(scene, pass)) return;
      const { shaders } = session.catalogue;
      const name = html("b", "", {}, scene.name);
      fill(about,
        shaders > 1 ? button("", "Pick a shader (s)", () => perform(session, COMMANDS.shaders), name, ` shader ${count(session.get("shader") + 1)} of ${count(shaders)} ▾`) : name,
        scene.verdict && span(`verdict ${scene.verdict.severity}`, scene.verdict.text),
        html("span", "muted", { title: scene.description }, scene.description));
      const [note, ...notes] = scene.notes;
      remarks.hidden = !note;
      fill(remarks, html("summary", "", {}, notes.length > 0 && `${scene.notes.length} notes: `, note), notes.map((each) => div("", each)));
      fill(meaning, scene.passes[pass].meaning).title = scene.passes[pass].meaning;
      fill(tabs, scene.passes.map((each, index) => tab(each.name, `${each.meaning}\n${count(each.steps)} steps, ${count(each.edits)} edits. [ and ] change pass.`,
        index === pass, () => session.act(() => goToPass(session, index)), each.edits > 0 && count(each.edits))));
      sides.hidden = scene.sides.length < 2;
      fill(sides, scene.sides.length > 1 && scene.sides.map((label, side) => tab(label, `Show “${label}” (x)`,
        side === session.get("side"), () => side === session.get("side") || session.act(() => goToSide(session, side)))));
    },
  };
}
