// A scene's findings, looked up by instruction and by block, and narrowed by the user's filter.

export const SEVERITIES = ["error", "warning", "note"];
export const SEVERITY_MARKS = { error: "✖", warning: "▲", note: "●" };

const indexes = new WeakMap();
const bySeverity = (a, b) => SEVERITIES.indexOf(a.severity) - SEVERITIES.indexOf(b.severity);

function indexOf(scene) {
  if (!indexes.has(scene)) {
    const findings = scene.findings.toSorted(bySeverity);
    const byCause = new Map();
    for (const finding of findings.filter(({ severity }) => severity !== "note")) {
      for (const cause of finding.causes.filter((id) => id !== finding.id)) {
        if (!byCause.has(cause)) byCause.set(cause, []);
        byCause.get(cause).push(finding);
      }
    }
    indexes.set(scene, { byCause, byId: Map.groupBy(findings, ({ id }) => id), byBlock: Map.groupBy(findings, ({ block }) => block) });
  }
  return indexes.get(scene);
}

/** Each of these lists has the worst first. */
export const findingsAt = (scene, id) => indexOf(scene).byId.get(id) ?? [];
export const findingsIn = (scene, block) => indexOf(scene).byBlock.get(block) ?? [];
export const faultsCausedBy = (scene, id) => indexOf(scene).byCause.get(id) ?? [];

/** Group by group, each starting with its worst. */
export function worstFirst({ findings, groups }) {
  return groups.flatMap(({ example, members }) => [example, ...members.filter((number) => number !== example)]).map((number) => findings[number]);
}

/** `filter` has a `severity` and a `rule`. An empty one lets all through. */
export function passesFilter(finding, { severity, rule }) {
  return (!severity || finding.severity === severity) && (!rule || finding.rule === rule);
}
