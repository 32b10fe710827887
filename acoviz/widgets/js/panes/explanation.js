// Why: the reasons for the step or the selection in words, with the instructions that they name.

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
  return div("reason", listed("It starts to track", "added"), listed("It is done with", "removed"));
}

/** A finding at this instruction, with the edits that it asks for. */
function findingLines(session, frame, finding, canApply) {
  const apply = canApply && session.backend.ask && button("link", "Apply it as a what-if (a)", () => perform(session, COMMANDS.apply), "Apply (a)");
  return [
    div("reason", severityMark(finding.severity), html("b", "", {}, ` ${finding.severity}: `), sentence(frame, finding.message), finding.exposure && ` That is ${finding.exposure}.`),
    finding.edits.length > 0 && div("reason", html("b", "", {}, finding.severity === "note" ? "Advice: " : "Repair: "),
      finding.edits.join("; ").split("`").map((part, index) => (index % 2 ? span("mono", sentence(frame, part)) : part)), ". ", apply),
  ];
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

function costLine(frame) {
  const id = [frame.subject, ...frame.edits.map((edit) => edit.id)].find((each) => frame.costs?.byId.has(each));
  return id !== undefined && div("reason", html("b", "", {}, "Cost: "), sentence(frame, frame.costs.byId.get(id).message));
}

/** What is said when the pass has nothing to say. */
function silence({ scene, pass, subject }) {
  const { name } = scene.passes[pass];
  return [div("reason", scene.verdict ? "The check finds nothing wrong here." : `${name} leaves it as it is.`), !scene.complete && subject >= 0 && div("reason muted", ABRIDGED)];
}

function editLines(session, frame) {
  const changes = frame.edits.filter((edit) => edit.action !== "note");
  const subject = frame.subjectRow.tokens && div("headline", frame.listing.lines[frame.focusRow] > 0 && span("muted", `Line ${frame.listing.lines[frame.focusRow]} `),
    span("mono", codeText(session, frame, tokensAt(frame.subjectRow, frame.local))));
  const said = new Set();
  // A reason may be a finding's message with the lines of source code before it.
  const fresh = ({ text }) => ![...said].some((other) => text.endsWith(other)) && said.add(text);
  const applicable = frame.findings.find((finding) => finding.edits.length);
  const findings = frame.findings.filter((finding) => fresh({ text: finding.message })).map((finding) => findingLines(session, frame, finding, finding === applicable));
  // The check goes on as if each fault were repaired, so what it says of a fault's producer may rest on that repair.
  const reasons = frame.reasons.filter((reason) => !frame.faults.length || !reason.causes.includes(frame.subject));
  frame.faults.forEach((fault) => fresh({ text: fault.message }));
  // A note says what a wait did in this step. What it is there for is more to the point, and comes first.
  const onlyRetires = frame.edits.every((edit) => edit.action === "note" && edit.reasons.every((reason) => reason.role === "finishes"));
  const own = onlyRetires && frame.findings.every(({ severity }) => severity === "note") ? reasons.filter((reason) => reason.pass === frame.pass) : [];
  const purposes = own.filter(fresh).map((reason) => reasonLine(frame, reason));
  const edits = frame.edits.map((edit) => [
    edit.action !== "note" && div("headline", html("b", "", {}, `${VERBS[edit.action]} `), span("mono", codeText(session, frame, edit.tokens))),
    edit.reasons.filter(fresh).map((reason) => reasonLine(frame, reason)),
  ]);
  const others = reasons.filter((reason) => reason.pass !== frame.pass
    && (frame.subjectRow.by === frame.scene.passes[reason.pass].name || (reason.causes.length && !changes.length)));
  const ahead = !frame.edits.length && !frame.scene.verdict && own.some((reason) => reason.causes.length) && frame.listing.rounds[frame.block] > 1;
  const isProvisional = frame.edits.some(({ action }) => action === "note") && frame.round < frame.listing.lastRounds[frame.block];
  const lines = [
    sourceLine(frame),
    findings,
    faultLines(session, frame),
    isProvisional && div("reason muted", "This holds only so far: a later round may find otherwise."),
    ahead && div("reason muted", "The pass inserts nothing here in this round. Over all rounds:"),
    purposes,
    edits,
    ![own, frame.edits, findings, frame.faults, others].some((list) => list.length) && silence(frame),
    !changes.length && frame.focusRow === frame.row && trackingLine(frame),
    others.filter(fresh).map((reason) => div("reason", span("muted", `${frame.scene.passes[reason.pass].name}: `), sentence(frame, reason.text))),
    costLine(frame),
  ];
  return [!changes.length && subject, lines];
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
  const text = html("div", "prose", { "aria-live": "polite" });
  const cast = div("involved");
  const background = div("lessons");
  const content = div("story", text, cast, background);
  const box = scroller("Explanation", content);
  const [changed, resized] = [changeDetector(), changeDetector()];
  const element = pane("explanation", "Explanation", box);
  let heights = [];

  /** It grows to what it has to say, and shrinks only later: panes that moved at each step would be hard to read. */
  function makeRoom() {
    if (resized(element.offsetWidth)) heights = [];
    heights = [content.offsetHeight + 1, ...heights.slice(0, REMEMBERED_HEIGHTS)];
    element.parentElement.style.setProperty("--av-story", `${Math.max(...heights)}px`);
  }

  return {
    element,
    paint(frame) {
      if (!changed(...frame.signature, element.offsetWidth)) return;
      const join = frame.selected === null && frame.record.join;
      if (join) fill(text, div("headline", html("b", "", {}, join.title)), join.sentences.map((each) => div("reason", sentence(frame, each))), frame.edits.length > 0 && editLines(session, frame));
      else fill(text, editLines(session, frame));
      fill(cast, involved(session, frame));
      fill(background, lessons(frame));
      box.scrollTop = 0;
      makeRoom();
    },
  };
}
