// Why: the reasons for the step or the selection in words, with the instructions that they name.

import { changeDetector, div, fill, html, pane, plural, span, words } from "./dom.js";
import { severityMark, tokensAt } from "./listing.js";
import { goToInstruction } from "./moves.js";
import { codeText, counterStyle, sentence } from "./text.js";

const VERBS = { insert: "Inserted", replace: "Rewritten as", remove: "Removed" };
const MOST_INVOLVED = 6;
const REMEMBERED_HEIGHTS = 24;
const MOST_TRACKED = 3;

const reasonLine = (frame, reason) => div(words("reason", reason.rule === "retires" && "muted"), sentence(frame, reason.text));

/** What the step does to a state that has no counters. Counters get their sentences from the pass. */
function trackingLine({ record }) {
  const listed = (words, status) => {
    const facts = record.changes.filter((fact) => fact.status === status && !fact.counter);
    const names = [...new Set(facts.map((fact) => `${fact.bitset ? fact.value.split(": ")[0] : fact.subject} (${fact.group})`))];
    return names.length > 0 && `${words} ${names.slice(0, MOST_TRACKED).join(", ")}${names.length > MOST_TRACKED ? " and more" : ""}. `;
  };
  return div("reason", listed("It starts to track", "added"), listed("It is done with", "removed"));
}

function editLines(session, frame) {
  const changes = frame.edits.filter((edit) => edit.action !== "note");
  const subject = frame.subjectRow.tokens && div("headline", frame.sheet.lines[frame.focusRow] > 0 && span("muted", `Line ${frame.sheet.lines[frame.focusRow]} `),
    span("mono", codeText(session, frame, tokensAt(frame.subjectRow, frame.local))));
  const said = new Set();
  const fresh = (reason) => !said.has(reason.text) && said.add(reason.text);
  const findings = frame.findings.filter((finding) => fresh({ text: finding.message })).map((finding) => div("reason",
    severityMark(finding.severity), html("b", "", {}, ` ${finding.severity}: `), sentence(frame, finding.message)));
  // A note says what a wait did in this step. What it is there for is more to the point, and comes first.
  const onlyRetires = frame.edits.every((edit) => edit.action === "note" && edit.reasons.every((reason) => reason.rule === "retires"));
  const own = onlyRetires && !findings.length ? frame.reasons.filter((reason) => reason.pass === frame.pass) : [];
  const purposes = own.filter(fresh).map((reason) => reasonLine(frame, reason));
  const edits = frame.edits.map((edit) => [
    edit.action !== "note" && div("headline", html("b", "", {}, `${VERBS[edit.action]} `), span("mono", codeText(session, frame, edit.tokens))),
    edit.reasons.filter(fresh).map((reason) => reasonLine(frame, reason)),
  ]);
  const others = frame.reasons.filter((reason) => reason.pass !== frame.pass
    && (frame.subjectRow.by === frame.scene.passes[reason.pass].name || (reason.causes.length && !changes.length)));
  const ahead = !frame.edits.length && !frame.scene.verdict && own.some((reason) => reason.causes.length) && frame.sheet.rounds[frame.block] > 1;
  const lines = [
    findings,
    ahead && div("reason muted", "Nothing changes here in this round. Over all rounds:"),
    purposes,
    edits,
    !own.length && !frame.edits.length && !findings.length && !others.length && div("reason", `${frame.scene.passes[frame.pass].name} ${frame.scene.verdict ? "finds nothing wrong here" : "leaves it as it is"}.`),
    !changes.length && frame.focusRow === frame.row && trackingLine(frame),
    others.filter(fresh).map((reason) => div("reason", span("muted", `${frame.scene.passes[reason.pass].name}: `), sentence(frame, reason.text))),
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
    return html("div", words("mention", role), { onclick, title: `Go to ${mention.where}: ${mention.text}` },
      span(`tag ${role}`, role), span("mono muted", `${mention.inserted ? "+" : ""}${mention.line}`), span("mono", mention.text));
  });
  return [named.length > shown.length && div("lessons", `${plural(named.length - shown.length, "earlier producer")}, and:`), shown];
}

export function explanationPane(session) {
  const text = html("div", "prose", { "aria-live": "polite" });
  const cast = div("involved");
  const background = div("lessons");
  const content = div("story", text, cast, background);
  const box = html("div", "scroller", { tabindex: -1 }, content);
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
