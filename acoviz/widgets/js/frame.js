// What every pane paints from: the step at the cursor, and the instructions that its explanation ties together.

import { clamp } from "./dom.js";
import { Sheet, beyond } from "./sheet.js";

function linksOf(edits, reasons, findings, subject) {
  const links = [];
  const add = (anchor, reason) => links.push({ anchor, ...reason });
  // What a rewrite makes dead is its producer, and has no links of its own.
  const rewrites = edits.some((edit) => edit.action === "replace");
  for (const edit of edits.filter(({ action }) => !rewrites || action !== "remove")) edit.reasons.forEach((reason) => add(edit.id, reason));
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

/** A row's reasons, and the rows above it, at it and below it. */
function peekAround(session, sheet, pass, row, options) {
  const id = sheet.ids[row];
  const rows = [-16, 0, 16].map((offset) => session.peekRow(pass, clamp(row + offset, 0, sheet.ids.length - 1), options));
  return [id < 0 ? { reasons: [], mentions: {} } : session.peek(`why/${id}`, options), ...rows];
}

/** Asks for the frames of the likeliest moves, so that those need not wait for the kernel. */
export function prefetch(session, { scene, sheet, pass, local }, idle) {
  // A large program's index keeps the kernel for a second, so the next pass's is left for a pause.
  if (idle && scene.passes[pass + 1]) Sheet.of(session.peek(`sheet/${pass + 1}`, { urgent: false }));
  const jumps = [scene.verdict ? sheet.waitSteps : sheet.editSteps, sheet.visitSteps].flatMap((steps) => [1, -1].map((way) => beyond(steps, local, way)));
  for (const step of [local + 1, local + 2, local - 1, ...jumps].filter((each) => each in sheet.stepRows)) {
    session.peekStep(pass, step, { urgent: false });
    peekAround(session, sheet, pass, sheet.stepRows[step], { urgent: false });
  }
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
  const [why, ...rows] = peekAround(session, sheet, pass, focusRow);
  if (!record || !why || !rows.every(Boolean)) return null;

  const edits = record.edits.filter((edit) => focusRow === row || edit.id === subject);
  const reasons = why.reasons;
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
