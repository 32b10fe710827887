// The pass's state at the cursor, with what the step changed.

import { bitsetGrid } from "./bitsets.js";
import { changeDetector, div, fill, html, keepVisible, pane, scroller, span, words } from "../lib/dom.js";
import { groupTitle, isLit, subjectText } from "./facts.js";
import { findingList } from "./findings.js";
import { joinTable } from "./join.js";
import { overlap } from "../data/registers.js";
import { sketchView } from "./sketch.js";
import { factsWithChanges } from "../data/steps.js";
import { counterStyle, lineLink, sentence } from "../lib/text.js";

const MOST_CAUSES = 3;

function changeText(frame, fact) {
  // The check goes on as if a missing wait were there, so that one fault is one finding.
  if (fact.status === "removed" && fact.counter && frame.findings.some(({ kind }) => kind === "missing-wait") && frame.edits.every(({ action }) => action === "note")) return span("error", "✖ no wait");
  if (fact.status === "removed") return fact.counter ? "✓ done" : "× cleared";
  if (fact.status === "added" || (fact.status === "changed" && fact.key !== fact.old.key)) return "+ new";
  return fact.status === "changed" && fact.value !== fact.old.value && `was ${fact.counter ? fact.old.number : fact.old.value}`;
}

function factRow(session, frame, fact) {
  const style = words(fact.status, isLit(frame, fact) && "producer", overlap(fact.registers, frame.followed) && "following");
  const change = changeText(frame, fact);
  const causes = fact.causes.slice(-MOST_CAUSES).map((cause) => lineLink(session, cause));
  return html("tr", style, {},
    html("th", ["ordering", "hazard"].includes(fact.role) ? "" : "mono", { scope: "row" }, subjectText(session, frame, fact.title)),
    html("td", "mono value", {}, sentence(frame, fact.value)),
    html("td", "origin", { title: fact.kind, colspan: change ? 1 : 2 }, fact.causes.length > MOST_CAUSES && "… ", causes, !fact.title.includes(fact.kind) && span("muted", `${fact.causes.length ? " · " : ""}${fact.kind}`)),
    change && html("td", "change", {}, change));
}

function factTable(session, frame, facts) {
  const waits = facts.some((fact) => fact.counter);
  const headings = [facts[0].registers.length ? "register" : "what", waits ? "safe after" : "value", "from line", span("unseen", "change")];
  return html("table", words("facts", waits && facts[0].role !== "ordering" && "queue"), {},
    html("thead", "", {}, html("tr", "", {}, headings.map((heading) => html("th", "", { scope: "col" }, heading)))),
    html("tbody", "", {}, facts.map((fact) => factRow(session, frame, fact))));
}

function counterDepths(frame, facts) {
  return div("depths", facts.map((fact) => {
    const counter = frame.scene.counters[fact.counter];
    const now = fact.status === "removed" ? 0 : fact.number ?? fact.value;
    const was = fact.old?.number ?? 0;
    return html("span", `depth count ${counterStyle(fact.counter)}`, { title: counter && `${counter.name} counts ${counter.meaning}.` },
      `${counter?.name ?? fact.subject} `, fact.status !== "same" && was !== now && `${was} → `, html("b", "", {}, String(now)));
  }));
}

function groupSection(session, frame, group, facts) {
  if (facts[0].role === "depth") return div("group", html("h2", "", {}, groupTitle(group)), counterDepths(frame, facts));
  const { before, after } = frame.record;
  const fields = Map.groupBy(facts.filter((fact) => fact.bitset), (fact) => fact.subject);
  const others = facts.filter((fact) => !fact.bitset);
  return div("group", html("h2", "", {}, groupTitle(group)),
    [...fields.keys()].map((field) => {
      const own = (fact) => fact.bitset && fact.group === group && fact.subject === field;
      return bitsetGrid(session, frame, field, before.filter(own), after.filter(own));
    }),
    others.length > 0 && factTable(session, frame, others));
}

/** Entries of a counter stand as in its queue, the oldest first. Others keep the order of their causes. */
function queueOrder(a, b) {
  const age = (fact) => (fact.counter ? -fact.number : fact.causes.at(-1)?.line ?? 0);
  return (a.counter ?? "").localeCompare(b.counter ?? "") || age(a) - age(b) || (a.registers[0]?.[0] ?? 0) - (b.registers[0]?.[0] ?? 0);
}

function stateSections(session, frame) {
  const groups = [...Map.groupBy(factsWithChanges(frame.record).sort(queueOrder), (fact) => fact.group)];
  const rank = ([fact]) => (fact.role === "depth" ? 0 : fact.counter && fact.registers.length ? 1 : 2);
  groups.sort(([a, these], [b, those]) => rank(these) - rank(those) || a.localeCompare(b));
  if (!groups.length) return div("empty", frame.scene.passes[frame.pass].idle);
  return groups.map(([group, facts]) => groupSection(session, frame, group, facts));
}

/** The state at the same instruction one round earlier, and how this one differs from it. */
function roundSection(session, frame) {
  const changes = frame.record.sinceLastRound.filter((fact) => fact.status !== "same" && fact.role !== "depth");
  const since = (fact) => (!fact.old ? " is new" : fact.old.value === fact.value ? ", from another line" : [", was ", span("mono", sentence(frame, fact.old.value))]);
  const describe = (fact) => div("", span("mono", subjectText(session, frame, fact.title)), " ",
    fact.status === "removed" ? (fact.role === "value" ? "is dropped" : "is no longer pending") : [span("mono", sentence(frame, fact.value)), since(fact)]);
  return div("group rounds", html("h2", "", {}, `Since round ${frame.round - 1} at this line`),
    changes.length ? changes.map(describe) : div("muted", "No change."));
}

export function statePane(session) {
  const caption = div("caption");
  const box = scroller("State");
  const [findings, sketch] = [findingList(session), sketchView(session)];
  const changed = changeDetector();
  return {
    element: pane("state", "State", findings.element, sketch.element, caption, box),
    paint(frame) {
      const { record, listing } = frame;
      findings.paint(frame);
      sketch.paint(frame);
      if (!changed(...frame.signature)) return;
      const line = listing.lines[frame.row];
      fill(caption, record.join ? `State entering ${frame.scene.blocks[frame.block]}` : line ? `State after line ${line}` : "State after this step");
      fill(box, record.join?.rows.length ? joinTable(session, frame) : stateSections(session, frame), record.sinceLastRound && roundSection(session, frame));
      keepVisible(box, box.querySelector(".av-producer") ?? box.querySelector(".av-added, .av-removed"), 4);
    },
  };
}
