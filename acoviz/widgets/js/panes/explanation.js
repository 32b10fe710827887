// Why: the main reason for the step or the selection. The others, the cost and the background fold away under it.

import { COMMANDS, perform } from "../commands/commands.js";
import { button, changeDetector, div, fill, html, pane, plural, scroller, span, words } from "../lib/dom.js";
import { severityMark, tokensAt } from "./listing.js";
import { goToFinding, goToInstruction } from "../commands/moves.js";
import { codeText, counterStyle, describe, sentence } from "../lib/text.js";

const VERBS = { insert: "Inserted", replace: "Rewritten as", remove: "Removed", move: "Moved" };
const MOST_INVOLVED = 6;
const REMEMBERED_HEIGHTS = 24;
const MOST_TRACKED = 3;
const MOST_FAULTS = 3;
const ABRIDGED = "This page does not say why an instruction needs no wait, as the program is large. The notebook does, and so does acoviz view --complete.";

const reasonLine = (frame, reason) => div(words("reason", reason.role === "finishes" && "muted"), sentence(frame, reason.text));

/** What the step does to a state that has no counters. Counters get their sentences from the pass. */
function trackingLine({ record }) {
  const listed = (words, status) => {
    const facts = record.changes.filter((fact) => fact.status === status && !fact.counter);
    const names = [...new Set(facts.map((fact) => `${fact.bitset ? fact.value.split(": ")[0] : fact.role === "hazard" ? `“${fact.title}”` : fact.title} (${fact.group})`))];
    return names.length > 0 && `${words} ${names.slice(0, MOST_TRACKED).join(", ")}${names.length > MOST_TRACKED ? " and more" : ""}. `;
  };
  const changes = [listed("It starts to track", "added"), listed("It is done with", "removed")].filter(Boolean);
  return changes.length > 0 && div("reason", changes);
}

/** A finding at this instruction, with the edits that it asks for. */
function findingLines(session, frame, finding, canApply) {
  const apply = canApply && session.backend.ask && button("link", "Apply it as a what-if (a)", () => perform(session, COMMANDS.apply), "Apply (a)");
  return div("",
    div("reason", severityMark(finding.severity), html("b", "", {}, ` ${finding.severity}: `), sentence(frame, finding.message)),
    finding.edits.length > 0 && div("reason", html("b", "", {}, finding.severity === "note" ? "Advice: " : "Repair: "),
      finding.edits.join("; ").split("`").map((part, index) => (index % 2 ? span("mono", sentence(frame, part)) : part)), ". ", apply));
}

/** At a producer: the faults further on that it is the cause of. */
function faultLines(session, frame) {
  const line = (fault) => div("reason", severityMark(fault.severity), " This leads to the ", button("link", `Go to the ${fault.severity} at line ${fault.line} (u)`,
    () => goToFinding(session, fault), `${fault.severity} at line ${fault.line}`), ": ", sentence(frame, fault.message));
  const more = frame.faults.length - MOST_FAULTS;
  return [frame.faults.slice(0, MOST_FAULTS).map(line), more > 0 && div("reason muted", `… and to ${plural(more, "more fault")}.`)];
}

function sourceLine({ source, subjectRow }) {
  const inline = subjectRow.inline && span("muted", " Inline assembly: the compiler inserts no waits or nops for it.");
  return (source || inline) && div("reason", source && [span("muted", `${source.place} `), span("mono", source.text)], inline);
}

function costOf({ subject, edits, costs }) {
  return [subject, ...edits.map((edit) => edit.id)].map((id) => costs?.byId.get(id)).find(Boolean);
}

/** What is said when the pass has nothing to say. */
function silence({ scene, pass, subject }) {
  const { name } = scene.passes[pass];
  return div("", div("reason", scene.verdict ? "The check finds nothing wrong here." : `${name} leaves it as it is.`), !scene.complete && subject >= 0 && div("reason muted", ABRIDGED));
}

const editHeadline = (session, frame, edit) => div("headline", html("b", "", {}, `${VERBS[edit.action]} `), span("mono", codeText(session, frame, edit.tokens)));

function subjectHeadline(session, frame) {
  const line = frame.listing.lines[frame.focusRow];
  return frame.subjectRow.tokens && div("headline", line > 0 && span("muted", `Line ${line} `), span("mono", codeText(session, frame, tokensAt(frame.subjectRow, frame.local))));
}

/** The headline, any caveat, and the `lines` of what there is to say, the most telling first. */
function editStory(session, frame) {
  const changes = frame.edits.filter((edit) => edit.action !== "note");
  const mainEdit = changes.find((edit) => edit.action !== "remove" && edit.reasons.length) ?? changes[0];
  const said = new Set();
  // A reason may be a finding's message with the lines of source code before it.
  const fresh = ({ text }) => ![...said].some((other) => text.endsWith(other)) && said.add(text);
  const linesOf = (reasons) => reasons.filter(fresh).map((reason) => reasonLine(frame, reason));
  const applicable = frame.findings.find((finding) => finding.edits.length);
  const findings = frame.findings.toSorted((a, b) => (b === session.finding) - (a === session.finding))
    .filter((finding) => fresh({ text: finding.message })).map((finding) => findingLines(session, frame, finding, finding === applicable));
  // The check goes on as if each fault were repaired, so what it says of a fault's producer may rest on that repair.
  const reasons = frame.reasons.filter((reason) => !frame.faults.length || !reason.causes.includes(frame.subject));
  frame.faults.forEach((fault) => fresh({ text: fault.message }));
  // A note says what a wait did in this step. What it is there for is more to the point, and comes first.
  const onlyRetires = frame.edits.every((edit) => edit.action === "note" && edit.reasons.every((reason) => reason.role === "finishes"));
  const own = onlyRetires && frame.findings.every(({ severity }) => severity === "note") ? reasons.filter((reason) => reason.pass === frame.pass) : [];
  const purposes = linesOf(own);
  const mainReasons = linesOf(mainEdit?.reasons ?? []);
  const edits = frame.edits.filter((edit) => edit !== mainEdit).map((edit) => [edit.action !== "note" && editHeadline(session, frame, edit), linesOf(edit.reasons)]);
  const others = reasons.filter((reason) => reason.pass !== frame.pass
    && (frame.subjectRow.by === frame.scene.passes[reason.pass].name || (reason.causes.length && !changes.length)));
  const ahead = !frame.edits.length && !frame.scene.verdict && own.some((reason) => reason.causes.length) && frame.listing.rounds[frame.block] > 1;
  // Findings and purposes are those of all rounds. Only a step's own note may not last.
  const leadsWithNote = !mainEdit && ![findings, frame.faults, purposes].some((list) => list.length) && frame.edits.length > 0;
  const isProvisional = leadsWithNote && frame.round < frame.listing.lastRounds[frame.block];
  const tracking = !changes.length && frame.focusRow === frame.row && trackingLine(frame);
  const cost = costOf(frame);
  const lines = [
    findings,
    faultLines(session, frame),
    purposes,
    mainReasons,
    edits,
    others.filter(fresh).map((reason) => div("reason", span("muted", `${frame.scene.passes[reason.pass].name}: `), sentence(frame, reason.text))),
    tracking,
    ![own, frame.edits, findings, frame.faults, others].some((list) => list.length) && silence(frame),
    frame.findings.map(({ exposure }) => exposure && div("reason", html("b", "", {}, "Exposure: "), `${exposure}.`)),
    cost && div("reason", html("b", "", {}, "Cost: "), sentence(frame, cost.message)),
    sourceLine(frame),
  ];
  return {
    headline: mainEdit ? editHeadline(session, frame, mainEdit) : subjectHeadline(session, frame),
    caveat: (isProvisional && "This holds only so far: a later round may find otherwise.") || (ahead && "The pass inserts nothing here in this round. Over all rounds:"),
    lines: lines.flat(Infinity).filter(Boolean),
  };
}

function joinStory(session, frame, { title, sentences }) {
  const edits = frame.edits.length > 0 && editStory(session, frame);
  return {
    headline: div("headline", html("b", "", {}, title)),
    lines: [...sentences.map((each) => div("reason", sentence(frame, each))), ...(edits ? [edits.headline, ...edits.lines] : [])].filter(Boolean),
  };
}

/** What a newcomer needs to follow the reasons: the counters, hazards and kinds of wait that they speak of. */
function lessons({ links, edits, subjectRow, scene }) {
  const counters = new Set(links.map((link) => link.counter).filter((counter) => scene.counters[counter]));
  const rules = new Set(links.map((link) => link.rule).filter((rule) => Object.hasOwn(scene.hazards, rule)));
  const tokens = [subjectRow, ...edits].flatMap((each) => each.tokens ?? []);
  const opcodes = new Set(tokens.filter(([text, style]) => style === "opcode" && Object.hasOwn(scene.opcodes, text)).map(([text]) => text));
  return [
    [...counters].map((counter, index) => {
      const { name, meaning } = scene.counters[counter];
      return div("lesson", !index && "The GPU does not wait by itself. ", span(`count ${counterStyle(counter)}`, name), ` counts ${meaning}; ${name}(N) waits until at most N are left.`);
    }),
    [...rules].map((rule) => div("lesson", "Hazard ", html("b", "", {}, rule), `: ${scene.hazards[rule]}`)),
    [...opcodes].map((opcode) => div("lesson", scene.opcodes[opcode])),
  ];
}

function involved(session, frame) {
  const order = { producer: 0, anchor: 1, consumer: 2 };
  const named = [...frame.roles].filter(([id, role]) => frame.mentions[id] && role !== "anchor");
  named.sort(([a, x], [b, y]) => order[x] - order[y] || frame.mentions[a].line - frame.mentions[b].line);
  const shown = named.slice(-MOST_INVOLVED).map(([id, role]) => {
    const mention = frame.mentions[id];
    const onclick = () => session.act(() => goToInstruction(session, id, { earlier: role === "producer", round: role === "producer" ? undefined : frame.round }));
    return button(words("mention", role), `Go to the ${role}, ${describe(mention)}`, onclick,
      span(`tag ${role}`, role), span("mono muted", `${mention.inserted ? "+" : ""}${mention.line}`), span("mono", mention.text, mention.source && span("muted", ` ${mention.source}`)));
  });
  return [named.length > shown.length && div("lessons", `${plural(named.length - shown.length, "earlier producer")}, and:`), shown];
}

export function explanationPane(session) {
  const [headline, cost, main] = [div("subject"), span("cost"), html("div", "prose", { "aria-live": "polite" })];
  const [rest, cast, background] = [div("prose"), div("involved"), div("lessons")];
  const folded = div("folded", rest, cast, background);
  const more = button("link", "", () => session.show({ tellsAll: !session.tellsAll }));
  const content = div("story", div("lead", headline, cost, more), main, folded);
  const box = scroller("Explanation", content);
  const [changed, resized] = [changeDetector(), changeDetector()];
  const element = pane("explanation", "Explanation", box);
  let heights = [];

  /** It grows to what it has to say, and shrinks only later: panes that moved at each step would be hard to read. */
  function makeRoom() {
    if (resized(element.offsetWidth, session.tellsAll)) heights = [];
    heights = [content.offsetHeight + 1, ...heights.slice(0, REMEMBERED_HEIGHTS)];
    element.parentElement.style.setProperty("--av-story", `${Math.max(...heights)}px`);
  }

  return {
    element,
    paint(frame) {
      if (!changed(...frame.signature, element.offsetWidth, session.tellsAll, session.finding)) return;
      const join = frame.selected === null && frame.record.join;
      const story = join ? joinStory(session, frame, join) : editStory(session, frame);
      const [first, ...others] = story.lines;
      const stall = !join && costOf(frame);
      fill(headline, story.headline);
      fill(cost, stall && `${frame.costs.cycles(stall)} cycles${frame.costs.measured ? "" : ", estimated"}`);
      fill(main, story.caveat && div("reason muted", story.caveat), first);
      fill(rest, others);
      fill(cast, involved(session, frame));
      fill(background, lessons(frame));
      folded.hidden = !session.tellsAll;
      more.hidden = !folded.textContent;
      more.ariaExpanded = String(session.tellsAll);
      more.title = more.ariaLabel = session.tellsAll ? "Less: only the main reason (.)" : "More: all reasons, the cost and the background (.)";
      fill(more, session.tellsAll ? "Less ▴" : "More ▾");
      box.scrollTop = 0;
      makeRoom();
    },
  };
}
