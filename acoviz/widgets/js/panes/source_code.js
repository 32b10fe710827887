// The source code beside the listing. It follows the cursor, and a click on a line goes to that line's instructions.

import { goToInstruction } from "../commands/moves.js";
import { button, changeDetector, div, fill, html, keepVisible, pane, scroller, span, styles, words } from "../lib/dom.js";
import { SEVERITIES, findingsAt } from "../data/findings.js";
import { severityMark } from "./listing.js";

/** A compiler scatters a line's instructions. This goes to the start of their next run, and from the last to the first. */
function goToNextRun(session, ids) {
  session.act(async () => {
    const { listing, local } = await session.here();
    const rows = new Set(ids.map((id) => listing.rowOf(id)).filter((row) => row >= 0));
    const starts = [...rows].filter((row) => !rows.has(row - 1)).sort((a, b) => a - b);
    const here = listing.stepRows[local];
    const next = (rows.has(here) && starts.find((row) => row > here)) || starts[0];
    await goToInstruction(session, listing.ids[next] ?? ids[0]);
  });
}

function lineElement(session, { scene, costs }, text, number, ids = []) {
  const share = ids.reduce((sum, id) => sum + (costs?.byId.get(id)?.share ?? 0), 0);
  const found = ids.flatMap((id) => findingsAt(scene, id)).map(({ severity }) => severity);
  const worst = SEVERITIES.find((severity) => found.includes(severity));
  const label = span("source-number", String(number));
  if (share) label.style.setProperty("--av-heat", `${8 + 52 * Math.min(share / costs.mostOfWait, 1)}%`);
  const title = ids.length > 0 && `Go to its instructions${share ? `. Its waits take ${costs.percent(share)} of the wave's time` : ""}`;
  const onclick = () => ids.length === 0 || getSelection().type === "Range" || goToNextRun(session, ids);
  return html("div", words("source-line", ids.length > 0 && "compiled"), { "data-source-line": number, title, onclick },
    label, span("source-mark", worst && severityMark(worst)), text);
}

export function sourceCodePane(session) {
  const name = span("key");
  const lines = div("source-lines mono");
  const box = scroller("Source code", lines);
  const toGraph = button("link", "Show the control flow (g)", () => session.show({ prefersGraph: true }), "Control flow");
  const element = pane("source-code", "Source code", div("caption", "Source", name, toGraph), box);
  const [opened, moved] = [changeDetector(), changeDetector()];
  let [lineOf, lit] = [new Map(), []];

  function light(id, style) {
    const line = lines.children[lineOf.get(id) - 1];
    line?.classList.add(styles(style));
    if (line) lit.push([line, style]);
    return line;
  }

  return {
    element,
    paint(frame) {
      element.hidden = session.mapOf(frame.scene) !== "source";
      const source = !element.hidden && session.peek("source", { urgent: false });
      box.style.opacity = source ? "" : 0.3;
      if (!source) return;
      if (opened(source, frame.costs)) {
        fill(name, frame.scene.sourceName);
        lines.replaceChildren();
        source.lines.forEach((text, index) => lines.append(lineElement(session, frame, text, index + 1, source.ids[index + 1])));
        lines.style.setProperty("--av-digits", String(source.lines.length).length);
        lineOf = new Map(Object.entries(source.ids).flatMap(([line, ids]) => ids.map((id) => [id, Number(line)])));
      }
      if (!moved(source, box.clientHeight, ...frame.signature)) return;
      for (const [line, style] of lit) line.classList.remove(styles(style));
      lit = [];
      for (const [id, role] of frame.roles) if (role === "producer") light(id, role);
      keepVisible(box, light(frame.subject, "current"), 0);
    },
  };
}
