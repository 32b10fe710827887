// What every pane paints from: the step at the cursor, and the instructions that its explanation ties together.

import { Sheet } from "./sheet.js";

function linksOf(edits, reasons, findings, subject) {
  const links = [];
  const add = (anchor, reason) => links.push({ anchor, ...reason });
  for (const edit of edits) edit.reasons.forEach((reason) => add(edit.id, reason));
  const isLinked = (cause) => links.some((link) => link.causes.includes(cause));
  for (const { id, causes, rule } of findings) add(id, { rule, causes: causes.filter((cause) => !isLinked(cause)), counter: null, consumer: null, registers: [] });
  if (!links.some((link) => link.causes.length) && edits.every((edit) => edit.action === "note")) reasons.forEach((reason) => add(subject, reason));
  return links;
}

/** By instruction: `producer`, `consumer`, or `anchor` for the wait between them. */
function rolesOf(links) {
  const roles = new Map();
  for (const link of links) if (link.causes.length || link.consumer !== link.anchor) roles.set(link.anchor, "anchor");
  for (const link of links) link.causes.forEach((id) => roles.set(id, "producer"));
  for (const link of links) if (link.consumer !== null && link.causes.length) roles.set(link.consumer, "consumer");
  return roles;
}

/** Null until all that it needs is here, so that panes never show parts of two different steps. */
export function currentFrame(session) {
  const scene = session.catalogue && session.peek("scene");
  if (!scene) return null;
  const place = session.place(scene);
  const { pass, local } = place;
  const sheet = Sheet.of(session.peek(`sheet/${pass}`));
  const record = session.peekStep(pass, local);
  if (!sheet) return null;

  const row = sheet.stepRows[local];
  const selection = session.get("selection");
  const selected = selection !== null && sheet.rowOf(selection) >= 0 ? selection : null;
  const focusRow = selected === null ? row : sheet.rowOf(selected);
  const subject = sheet.ids[focusRow];
  const size = session.catalogue.chunks.why;
  const why = subject < 0 ? { reasons: {}, mentions: {} } : session.peek(`why/${Math.floor(subject / size)}`);
  const around = [-16, 0, 16].map((offset) => Math.max(0, Math.min(focusRow + offset, sheet.ids.length - 1)));
  const rows = around.map((near) => session.peekRow(pass, near));
  if (!record || !why || !rows.every(Boolean)) return null;

  const edits = record.edits.filter((edit) => focusRow === row || edit.id === subject);
  const reasons = why.reasons[subject] ?? [];
  const findings = scene.findings.filter((finding) => finding.id === subject);
  const own = reasons.filter((reason) => reason.pass === pass);
  const links = linksOf(edits, own.some((reason) => reason.causes.length) ? own : reasons, findings, subject);
  const visit = sheet.visitAt(local);
  return {
    ...place, sheet, record, row, focusRow, subject, selected, edits, reasons, findings, links, visit,
    subjectRow: rows[1],
    roles: rolesOf(links),
    mentions: { ...scene.mentions, ...why.mentions, ...record.mentions },
    block: sheet.visitBlocks[visit],
    round: sheet.visitRounds[visit],
    followed: session.followed,
    // Changes whenever a pane that follows the cursor must be painted again.
    signature: [scene, record, selected, session.get("register")],
  };
}
