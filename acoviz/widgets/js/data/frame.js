// What every pane paints from: the step at the cursor, and the instructions that its explanation ties together.

import { clamp } from "../lib/dom.js";
import { peekCosts } from "./costs.js";
import { faultsCausedBy, findingsAt } from "./findings.js";
import { ListingIndex, beyond } from "./listing_index.js";

function linksOf({ edits, reasons, findings, faults, subject }) {
  const links = [];
  const add = (anchor, reason) => links.push({ anchor, counter: null, consumer: null, registers: [], ...reason });
  for (const { id, rule } of findings.length ? [] : faults) add(id, { rule, causes: [subject], consumer: id });
  if (links.length) return links;
  // What a rewrite makes dead is its producer, and has no links of its own.
  const rewrites = edits.some((edit) => edit.action === "replace");
  for (const edit of edits.filter(({ action }) => !rewrites || action !== "remove")) edit.reasons.forEach((reason) => add(edit.id, reason));
  const isLinked = (cause) => links.some((link) => link.causes.includes(cause));
  for (const { id, causes, rule } of findings) add(id, { rule, causes: causes.filter((cause) => !isLinked(cause)) });
  if (links.some((link) => link.causes.length) || edits.some((edit) => edit.action !== "note")) return links;
  // From a producer the arrows lead on to its consumer, and not back to itself.
  for (const reason of reasons) add(reason.causes.includes(subject) ? reason.consumer ?? subject : subject, reason);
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

const rowsAround = (listing, row) => [-16, 0, 16].map((offset) => clamp(row + offset, 0, listing.ids.length - 1));

/** A row's reasons, and the rows above it, at it and below it. */
function peekAround(session, listing, pass, row, options) {
  const id = listing.ids[row];
  const rows = rowsAround(listing, row).map((each) => session.peekRow(pass, each, options));
  return [id < 0 ? { reasons: [], mentions: {} } : session.peek(`why/${id}`, options), ...rows];
}

/** Waits for all that a whole frame takes. */
export function loadAround(session, listing, pass, local, row) {
  return Promise.all([
    session.load(`steps/${pass}/${Math.floor(local / session.catalogue.chunks.steps)}`),
    listing.ids[row] >= 0 && session.load(`why/${listing.ids[row]}`),
    ...rowsAround(listing, row).map((each) => session.loadRow(pass, each)),
  ]);
}

/** Asks for the frames of the likeliest moves, so that those need not wait for the kernel. */
export function prefetch(session, { scene, listing, pass, local }, idle) {
  // A large program's index keeps the kernel for a second, so the next pass's is left for a pause.
  if (idle && scene.passes[pass + 1]) ListingIndex.of(session.peek(`listing/${pass + 1}`, { urgent: false }));
  const jumps = [scene.verdict ? listing.waitSteps : listing.editSteps, listing.visitSteps].flatMap((steps) => [1, -1].map((way) => beyond(steps, local, way)));
  for (const step of [local + 1, local + 2, local - 1, ...jumps].filter((each) => each in listing.stepRows)) {
    session.peekStep(pass, step, { urgent: false });
    peekAround(session, listing, pass, listing.stepRows[step], { urgent: false });
  }
}

/** Where the cursor is. That takes only the pass's index, so a far jump can show it before anything else has come. */
function cursorFrame(session) {
  const scene = session.catalogue && session.peek("scene");
  if (!scene) return null;
  const place = session.place(scene);
  const listing = ListingIndex.of(session.peek(`listing/${place.pass}`));
  const record = session.peekStep(place.pass, place.local);
  if (!listing) return null;
  const [row, visit] = [listing.stepRows[place.local], listing.visitAt(place.local)];
  const selection = session.get("selection");
  const selected = selection !== null && listing.rowOf(selection) >= 0 ? selection : null;
  const focusRow = selected === null ? row : listing.rowOf(selected);
  const costs = peekCosts(session, scene);
  return {
    ...place, listing, record, row, focusRow, selected, visit, costs,
    isWhole: false,
    subject: listing.ids[focusRow],
    block: listing.visitBlocks[visit],
    round: listing.visitRounds[visit],
    followed: session.followed,
    links: [],
    roles: new Map(),
    // Changes whenever a pane that follows the cursor must be painted again.
    signature: [scene, place.step, record, selected, costs, session.get("register")],
  };
}

/** It `isWhole` once the step's state and reasons are all here, so that no pane shows parts of two steps. */
export function currentFrame(session) {
  const frame = cursorFrame(session);
  if (!frame) return null;
  const { scene, listing, record, pass, row, focusRow, subject } = frame;
  const [why, ...rows] = peekAround(session, listing, pass, focusRow);
  if (!record || !why || !rows.every(Boolean)) return frame;

  const { reasons, source } = why;
  const edits = record.edits.filter((edit) => focusRow === row || edit.id === subject);
  const [findings, faults] = [findingsAt(scene, subject), faultsCausedBy(scene, subject)];
  const own = reasons.filter((reason) => reason.pass === pass);
  const links = linksOf({ edits, reasons: own.some((reason) => reason.causes.length) ? own : reasons, findings, faults, subject });
  return {
    ...frame, edits, reasons, findings, faults, links, source,
    isWhole: true,
    subjectRow: rows[1],
    sketch: record.sketch ?? why.sketch,
    roles: rolesOf(links),
    mentions: { ...scene.mentions, ...why.mentions, ...record.mentions },
  };
}
