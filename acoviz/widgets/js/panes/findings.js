// The checker's findings in groups, the worst first, with a filter. The group at the cursor lists its members.

import { goToFinding } from "../commands/moves.js";
import { SEVERITIES, passesFilter } from "../data/findings.js";
import { button, changeDetector, count, div, fill, html, keepVisible, plural, span, words } from "../lib/dom.js";
import { severityMark } from "./listing.js";

const MOST_MEMBERS = 30;

function filterChoice(session, field, everything) {
  const select = html("select", "", { "aria-label": `Filter by ${field}`, onchange: () => session.show({ filter: { ...session.filter, [field]: select.value } }) });
  return {
    select,
    /** A choice that this scene lacks is dropped, since it would hide every finding. */
    offer(values) {
      fill(select, html("option", "", { value: "" }, everything), values.map((value) => html("option", "", { value }, value)));
      if (!values.includes(session.filter[field])) session.filter = { ...session.filter, [field]: "" };
      select.value = session.filter[field];
    },
  };
}

function memberLinks(session, members, current) {
  const first = Math.max(0, Math.min(members.indexOf(current) - MOST_MEMBERS / 2, members.length - MOST_MEMBERS));
  const link = (finding, label) => button(words("link", finding === current && "chosen"), `Line ${finding.line}: ${finding.message}`, () => goToFinding(session, finding), label ?? String(finding.line));
  const after = members.length - first - MOST_MEMBERS;
  return div("members",
    first > 0 && link(members[first - 1], `‹ ${count(first)} more`),
    members.slice(first, first + MOST_MEMBERS).map((finding) => link(finding)),
    after > 0 && link(members[first + MOST_MEMBERS], `${count(after)} more ›`));
}

function groupElements(session, { scene, subject }, group) {
  const [example, members] = [scene.findings[group.example], group.members.map((number) => scene.findings[number])];
  const current = members.find((finding) => finding.id === subject);
  return [
    button(words("finding", current && "current"), `${example.severity}: ${example.message}`, () => goToFinding(session, example),
      severityMark(example.severity), span("mono", ` ${example.line} `), example.rule, members.length > 1 && span("badge", `× ${count(members.length)}`),
      example.stake && span("stake", example.stake)),
    current && members.length > 1 && memberLinks(session, members, current),
  ];
}

export function findingList(session) {
  const total = span("");
  const [severity, rule] = [filterChoice(session, "severity", "any severity"), filterChoice(session, "rule", "any rule")];
  const list = html("div", "scroller", { tabindex: -1 });
  const element = div("findings", div("caption", total, severity.select, rule.select), list);
  const [sceneChanged, changed] = [changeDetector(), changeDetector()];
  return {
    element,
    paint(frame) {
      const { findings, groups } = frame.scene;
      if (sceneChanged(frame.scene)) {
        element.hidden = !findings.length;
        severity.offer(SEVERITIES.filter((each) => findings.some((finding) => finding.severity === each)));
        rule.offer([...new Set(findings.map((finding) => finding.rule))].sort());
      }
      if (!changed(frame.scene, frame.subject, session.filter)) return;
      const shown = groups.filter((group) => passesFilter(findings[group.example], session.filter));
      const size = shown.reduce((sum, group) => sum + group.members.length, 0);
      fill(total, size < findings.length ? `${count(size)} of ${count(findings.length)}` : plural(size, "finding"));
      fill(list, shown.length ? shown.map((group) => groupElements(session, frame, group)) : div("empty", "No finding passes the filter."));
      keepVisible(list, list.querySelector(".av-chosen") ?? list.querySelector(".av-current"), 0);
    },
  };
}
