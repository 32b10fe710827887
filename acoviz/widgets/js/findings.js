// The checker's findings, as a list to go through.

import { button, changeDetector, count, div, fill, html, keepVisible, span, words } from "./dom.js";
import { severityMark } from "./listing.js";
import { goToFinding } from "./moves.js";

const MOST_LISTED = 200;

export function findingList(session) {
  const caption = div("caption");
  const list = html("div", "scroller", { tabindex: -1 });
  const element = div("findings", caption, list);
  const changed = changeDetector();
  return {
    element,
    paint({ scene, subject, step }) {
      if (!changed(scene, subject)) return;
      const { findings } = scene;
      element.hidden = !findings.length;
      const first = Math.max(0, findings.findLastIndex((finding) => finding.step <= step) - MOST_LISTED / 2);
      const listed = findings.slice(first, first + MOST_LISTED);
      fill(caption, "Findings", listed.length < findings.length && ` ${count(first + 1)} to ${count(first + listed.length)} of ${count(findings.length)}`);
      fill(list, listed.map((finding) => button(words("finding", finding.id === subject && "current"), `${finding.severity}: ${finding.message}`,
        () => goToFinding(session, finding),
        severityMark(finding.severity), span("mono", ` ${finding.line} `), finding.kind, " ", span("muted", finding.rule))));
      keepVisible(list, list.querySelector(".av-current"), 0);
    },
  };
}
