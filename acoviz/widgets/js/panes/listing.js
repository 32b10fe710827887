// The listing. Only the rows in view exist.

import { ROW_HEIGHT, gutterArrows } from "./arrows.js";
import { toggleBreakpoint } from "../commands/breakpoints.js";
import { changeDetector, clamp, div, fill, html, pane, patcher, scroller, span, words } from "../lib/dom.js";
import { matches } from "../commands/search.js";
import { SEVERITY_MARKS, findingsAt } from "../data/findings.js";
import { goToRow } from "../commands/moves.js";
import { codeText } from "../lib/text.js";

const TALLEST = 8e6; // Browsers cannot lay out much more, so longer listings scroll faster.
const MOST_PINNED = 2;

export const severityMark = (severity) => span(`severity ${severity}`, SEVERITY_MARKS[severity]);

/** A row as it stands at a step of its pass. */
export function tokensAt(row, step) {
  return row.rewrites?.findLast(([when]) => when <= step)?.[1] ?? row.tokens;
}

function editMark(row, step) {
  if (row.absent) return ["∅", "absent", "Only the other trace has this"];
  if (row.gone <= step) return ["−", "gone", "Removed by this pass"];
  if (row.born > step) return ["+", "future", "This pass inserts it at a later step"];
  if (row.born <= step) return ["+", "inserted", "Inserted by this pass"];
  if (row.rewrites?.[0][0] <= step) return ["~", "rewritten", "Rewritten by this pass"];
  return row.by ? ["+", "earlier", `Inserted by ${row.by}`] : ["", "", null];
}

function lineCell(session, line, mark, title) {
  const stops = line > 0 && session.get("breakpoints").some((point) => point.line === line);
  const onclick = (event) => {
    event.stopPropagation();
    toggleBreakpoint(session, { line });
  };
  const properties = line > 0 ? { onclick, title: title ?? `${stops ? "Remove the" : "Set a"} breakpoint on line ${line}` } : { title };
  return html("span", words("line", line > 0 && "breakable"), properties, span("stop", stops ? "●" : ""), line > 0 ? `${mark}${line}` : mark);
}

/** The cycles of one execution. The more of the wave's time all executions take, the darker. */
function heatCell({ costs }, id) {
  const wait = costs?.byId.get(id);
  const cell = html("span", "heat", { title: wait?.message }, wait && costs.cycles(wait));
  if (wait) cell.style.setProperty("--av-heat", `${8 + (52 * wait.share) / costs.mostOfWait}%`);
  return cell;
}

const isOfSameSource = ({ source }, row) => Boolean(source) && row?.source === source.place;

/** `above` is the row before, if that is known: a line of source code is named where its instructions start. */
function rowElement(session, frame, index, row, above) {
  const { listing, local, roles, scene } = frame;
  const id = listing.ids[index];
  const cursor = span("pointer", index === frame.row ? "▶" : "");
  const onclick = () => getSelection().type === "Range" || session.act(() => goToRow(session, index, { round: frame.round }));
  const properties = { onclick, role: "listitem", "aria-current": index === frame.row ? "step" : null, "data-line": listing.lines[index] || null };
  const heat = heatCell(frame, id);
  if (!row) return html("div", words("row", index === frame.row && "current"), properties, heat, lineCell(session, listing.lines[index], ""), cursor, span("code muted", "…"));
  if (row.label !== undefined) {
    const style = words("row heading", index === frame.row && "current");
    return html("div", style, properties, heat, span("line"), cursor, span("code label", row.label), html("span", "aside", { title: row.about }, span("about", row.about)));
  }
  const [mark, status, title] = editMark(row, local);
  const tokens = tokensAt(row, local);
  const text = tokens.map((token) => (typeof token === "string" ? token : token[0])).join("");
  const role = roles.get(id);
  const [finding] = findingsAt(scene, id);
  const style = words("row", status, role, index === frame.row && "current", id === frame.selected && "selected",
    isOfSameSource(frame, row) && "same-source", row.differs && "differs", session.search && matches(text.toLowerCase(), session.search) && "match");
  const only = (row.differs || row.absent) && `only in ${scene.sides[row.absent ? 1 - session.get("side") : session.get("side")]}`;
  const tags = [
    row.inline && html("span", "tag", { title: "Inline assembly" }, "asm"),
    finding && html("span", `tag ${finding.severity}`, { title: finding.rule }, severityMark(finding.severity), span("wordy", ` ${finding.rule === "missing-barrier" ? finding.rule : finding.kind}`)),
    only && html("span", "tag difference", { title: only }, "≠", span("wordy", ` ${only}`)),
    role && role !== "anchor" && !finding && html("span", `tag ${role}`, { title: role }, role[0], span("wordy", role.slice(1))),
  ].filter(Boolean);
  return html("div", style, properties, heat, lineCell(session, listing.lines[index], mark, title), cursor,
    html("span", "code", { title: text }, codeText(session, frame, tokens.filter((token) => token[1] !== "modifiers"))),
    html("span", "aside", { title: row.note ?? text }, tokens.find((token) => token[1] === "modifiers")?.[0], row.note && status !== "future" && span("about", row.note)),
    row.source && row.source !== above?.source && originCell(row.source, scene.sourceName),
    tags.length > 0 && span("tags", tags));
}

/** `kernel.hip:12`. A narrow listing shows only the line, unless that would be taken for one of the source pane's. */
function originCell(source, fileInPane) {
  const cut = !fileInPane || source.startsWith(`${fileInPane}:`) ? source.lastIndexOf(":") : 0;
  return html("span", "origin", { title: source }, span("wordy", source.slice(0, cut)), source.slice(cut));
}

/** All that `rowElement` depends on. */
function looksOf(session, frame, index, row) {
  const id = frame.listing.ids[index];
  const stage = row ? [editMark(row, frame.local)[1], tokensAt(row, frame.local)] : [];
  return [row, ...stage, isOfSameSource(frame, row), frame.scene, frame.costs, frame.roles.get(id), index === frame.row, id === frame.selected, frame.round, session.get("register"), session.get("breakpoints"), session.search];
}

/** Producers and consumers that are out of view, to be pinned to the edge that they lie beyond. */
function rowsBeyond({ roles, listing, focusRow }, first, last) {
  if (focusRow < first + MOST_PINNED || focusRow > last - MOST_PINNED) return [[], []];
  const linked = [...roles].filter(([, role]) => role !== "anchor").map(([id]) => listing.rowOf(id)).filter((row) => row >= 0).sort((a, b) => a - b);
  const outside = (rows, distance) => {
    // A pinned row covers one, which may be linked too.
    const within = (depth) => rows.filter((row) => distance(row) < depth);
    return within(Math.min(within(0).length, MOST_PINNED));
  };
  return [outside(linked, (row) => row - first).slice(-MOST_PINNED), outside(linked, (row) => last - row).slice(0, MOST_PINNED)];
}

export function listingPane(session) {
  const rows = html("div", "rows", { role: "list" });
  const extent = div("extent", rows);
  const box = scroller("Listing", extent);
  box.addEventListener("scroll", () => session.repaint());
  const patchRows = patcher(rows);
  const pins = [div("pinned above"), div("pinned below")];
  const [moved, filledIn, changed] = [changeDetector(), changeDetector(), changeDetector()];
  let previous = null;

  /** Keeps the focus where it was on screen across a change of pass, and otherwise scrolls as little as shows it. */
  function topFor(frame, top, height) {
    const y = frame.focusRow * ROW_HEIGHT;
    if (previous && previous.listing !== frame.listing) return y - clamp(previous.y - top, 2 * ROW_HEIGHT, height - 3 * ROW_HEIGHT);
    const linked = [...frame.roles.keys()].map((id) => frame.listing.rowOf(id) * ROW_HEIGHT).filter((other) => other >= 0);
    let [low, high] = [y - 4 * ROW_HEIGHT, y + 4 * ROW_HEIGHT];
    const inView = y >= top && y + ROW_HEIGHT <= top + height;
    if (inView && frame.selected !== null) return top; // What was clicked stays under the pointer.
    for (const other of linked.sort((a, b) => Math.abs(a - y) - Math.abs(b - y))) {
      const wider = [Math.min(low, other - ROW_HEIGHT / 2), Math.max(high, other + ROW_HEIGHT)];
      if (wider[1] - wider[0] <= height) [low, high] = wider;
    }
    const near = previous && y > top - height / 2 && y < top + 1.5 * height;
    return near ? clamp(top, high - height, low) : (low + high - height) / 2;
  }

  return {
    element: pane("listing", "Listing", div("window", box, pins)),
    paint(frame) {
      const { listing, pass } = frame;
      const total = listing.ids.length * ROW_HEIGHT;
      const height = box.clientHeight;
      if (!height) return;
      const scale = total > TALLEST ? (total - height) / (TALLEST - height) : 1;
      let top = box.scrollTop * scale;
      extent.style.height = `${Math.min(total, TALLEST)}px`;
      // A step's producers arrive after its line. They are brought into view, unless the user has scrolled meanwhile.
      const showsMore = filledIn(frame.isWhole) && box.scrollTop === previous?.scrollTop;
      if (moved(listing, frame.local, frame.focusRow, height) || showsMore) {
        box.scrollTop = (Math.round(topFor(frame, top, height) / ROW_HEIGHT) * ROW_HEIGHT) / scale;
        top = box.scrollTop * scale;
        previous = { listing, y: frame.focusRow * ROW_HEIGHT, scrollTop: box.scrollTop };
      }
      const first = Math.max(0, Math.floor(top / ROW_HEIGHT) - 2);
      const size = Math.min(Math.ceil(height / ROW_HEIGHT) + 5, listing.ids.length - first);
      const data = Array.from({ length: size }, (_, offset) => session.peekRow(pass, first + offset));
      rows.style.top = `${box.scrollTop - top + first * ROW_HEIGHT}px`;
      const pinned = rowsBeyond(frame, Math.ceil(top / ROW_HEIGHT), Math.floor((top + height) / ROW_HEIGHT) - 1)
        .map((edge) => edge.map((row) => [row, session.peekRow(pass, row, { urgent: false })]).filter(([, row]) => row));
      if (!changed(...frame.signature, frame.isWhole, session.get("breakpoints"), session.search, ...data, ...pinned.flat(2))) return;
      const { style } = box.parentElement;
      const hasHeat = frame.costs?.waits.length > 0;
      style.setProperty("--av-heat-width", hasHeat ? "6ch" : "0px");
      style.setProperty("--av-digits", frame.scene.digits);
      style.setProperty("--av-right", `${box.offsetWidth - box.clientWidth}px`);
      style.setProperty("--av-bottom", `${box.offsetHeight - height}px`);
      pinned.forEach((edge, side) => fill(pins[side], edge.map(([index, row]) => rowElement(session, frame, index, row))));
      patchRows([
        ...data.map((row, offset) => [first + offset, [data[offset - 1], ...looksOf(session, frame, first + offset, row)], () => rowElement(session, frame, first + offset, row, data[offset - 1])]),
        ["arrows", [frame], () => gutterArrows(frame, first, size)],
      ]);
    },
  };
}
