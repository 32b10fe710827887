// The shaders of a log, sortable. Their findings are counted while it is open.

import { button, changeDetector, count, div, fill, html, patcher, plural, words } from "../lib/dom.js";
import { goToShader } from "../commands/moves.js";

const COLUMNS = { index: "No.", name: "Shader", stage: "Stage", instructions: "Instructions", waits: "Waits", findings: "Findings" };
const MOST_ROWS = 200;

export function pickerPanel(session) {
  const rows = html("tbody");
  const filter = html("input", "", { type: "search", placeholder: "Filter", "aria-label": "Filter the shaders", oninput: () => session.repaint() });
  const progress = div("muted");
  const counted = new Map();
  const changed = changeDetector();
  let [column, direction] = ["index", 1];

  function sortBy(name) {
    direction = name === column ? -direction : ["index", "name", "stage"].includes(name) ? 1 : -1;
    column = name;
    session.repaint();
  }

  /** Asks for one missing batch at a time, so that the table fills while it is in use. */
  function countsOf(total) {
    const size = session.catalogue.chunks.shaders;
    while (counted.size < total) {
      const first = counted.size;
      const batch = session.resources.peek(`counts/${first / size}`, { urgent: false });
      if (!batch) break;
      batch.forEach((counts, offset) => counted.set(first + offset, counts));
    }
  }

  function order(a, b) {
    const [x, y] = [a, b].map((shader) => (column === "findings" ? shader.weight : shader[column]) ?? -1);
    return (typeof x === "string" ? x.localeCompare(y) : x - y) * direction || a.index - b.index;
  }

  function shaderRow(shader) {
    const open = () => session.act(() => goToShader(session, shader.index));
    return html("tr", words("shader", shader.index === session.get("shader") && "current"), { onclick: open },
      html("td", "number", { title: `index=${shader.index} in Python` }, String(shader.index + 1)),
      html("td", "", {}, button("link", `Open ${shader.name}`, null, shader.name)),
      html("td", "", {}, shader.stage),
      html("td", "number", {}, count(shader.instructions)),
      html("td", "number", {}, shader.waits === undefined ? "…" : count(shader.waits)),
      html("td", shader.severity, {}, shader.findings ?? "…"));
  }

  // The headings are made once, so the one that sorts keeps the focus.
  const headings = Object.entries(COLUMNS).map(([name, label]) => html("th", ["index", "instructions", "waits"].includes(name) ? "number" : "",
    { scope: "col", "data-column": name }, button("link", `Sort by ${name}`, () => sortBy(name), label)));
  const table = html("table", "", {}, html("thead", "", {}, html("tr", "", {}, headings)), rows);
  const patchRows = patcher(rows);

  return {
    title: "Pick a shader",
    element: div("picker", div("bar", filter, progress), table),
    paint() {
      const shaders = session.resources.peek("shaders");
      if (!shaders) return;
      countsOf(shaders.length);
      if (!changed(counted.size, column, direction, filter.value, session.get("shader"))) return;
      const all = shaders.map((shader, index) => ({ index, ...shader, ...counted.get(index) }));
      const matching = all.filter((shader) => `${shader.name} ${shader.stage}`.toLowerCase().includes(filter.value.toLowerCase())).sort(order);
      fill(progress, plural(matching.length, "shader"), matching.length > MOST_ROWS && `, the first ${MOST_ROWS} shown`,
        counted.size < all.length && ` · counted ${count(counted.size)} of ${count(all.length)}`);
      for (const heading of headings) heading.ariaSort = heading.dataset.column === column ? (direction > 0 ? "ascending" : "descending") : null;
      patchRows(matching.slice(0, MOST_ROWS).map((shader) => [shader.index, [shader.waits, session.get("shader")], () => shaderRow(shader)]));
    },
  };
}
