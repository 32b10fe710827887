// A join: each predecessor's state beside the merged one, and beside the last round's.

import { button, div, html, words } from "../lib/dom.js";
import { groupTitle, subjectText } from "./facts.js";
import { goToStep } from "../commands/moves.js";
import { sentence } from "../lib/text.js";

function columnHeading(session, frame, { step, label, about }) {
  const name = step === null ? label : button("link", `Go to the end of ${label}`, () => goToStep(session, frame.first + step), label);
  return html("th", "", { scope: "col" }, name, div("muted", about));
}

export function joinTable(session, frame) {
  const { columns, rows, looped } = frame.record.join;
  const cell = (text, style, mark) => html("td", words("mono", style), {}, text ? sentence(frame, text) : "-", mark);
  const width = columns.length + 2 + looped;
  const body = [...Map.groupBy(rows, (row) => row.group)].map(([group, members]) => [
    html("tr", "", {}, html("th", "section", { colspan: width, scope: "colgroup" }, groupTitle(group))),
    members.map((row) => html("tr", row.changed ? "changed" : "", {},
      html("th", row.role === "ordering" ? "" : "mono", { scope: "row" }, subjectText(session, frame, row.subject)),
      row.incoming.map((text, index) => (row.forced[index] ? cell(text, "forced", "★") : cell(text))),
      cell(row.merged, "merged"),
      looped && cell(row.previous, "muted"))),
  ]);
  return [
    html("table", "facts join", {},
      html("thead", "", {}, html("tr", "", {},
        html("td"),
        columns.map((column) => columnHeading(session, frame, column)),
        html("th", "merged", { scope: "col" }, "merged"),
        looped && html("th", "", { scope: "col" }, "last round"))),
      html("tbody", "", {}, body)),
    rows.some((row) => row.forced.some(Boolean)) && div("footnote", "★ gave the merged value"),
  ];
}
