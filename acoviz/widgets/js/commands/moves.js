// Ways to move the cursor. Each takes the session, and says so if there is nowhere to go.

import { clamp, count } from "../lib/dom.js";
import { loadCosts } from "../data/costs.js";
import { passesFilter, worstFirst } from "../data/findings.js";
import { beyond, nearest, summed } from "../data/listing_index.js";

export function goToStep(session, step, selection = null) {
  session.set({ step, selection });
}

export function nowhere(session, what, direction) {
  session.show({ message: `No ${direction > 0 ? "later" : "earlier"} ${what}.`, playing: false });
}

export async function stepBy(session, distance) {
  const { scene, step } = session.place(await session.load("scene"));
  const target = clamp(step + distance, 0, scene.steps - 1);
  if (target === step) nowhere(session, "step", distance);
  else goToStep(session, target);
}

/** To an end of the pass, or from there of the whole trace. */
export async function goToEnd(session, direction) {
  const { scene, step, pass, first } = await session.here();
  const ends = direction > 0 ? [first + scene.passes[pass].steps - 1, scene.steps - 1] : [first, 0];
  goToStep(session, step === ends[0] ? ends[1] : ends[0]);
}

/** The nearest step of any pass that `find(listing, pass, from)` gives. */
export async function searchPasses(session, direction, find) {
  const { scene, step, pass: start } = await session.here();
  for (let pass = start; scene.passes[pass]; pass += direction) {
    const { first } = scene.passes[pass];
    const found = await find(await session.loadListing(pass), pass, step - first);
    if (found !== undefined) return first + found;
  }
  return undefined;
}

async function goToListed(session, direction, what, listOf) {
  const step = await searchPasses(session, direction, (listing, _, from) => beyond(listOf(listing), from, direction));
  if (step === undefined) nowhere(session, what, direction);
  else goToStep(session, step);
}

export const byInsertion = (session, direction) => goToListed(session, direction, "insertion", (listing) => listing.editSteps);
export const byWait = (session, direction) => goToListed(session, direction, "wait", (listing) => listing.waitSteps);
export const byNop = (session, direction) => goToListed(session, direction, "nop", (listing) => listing.nopSteps);
export const byBlock = (session, direction) => goToListed(session, direction, "block", (listing) => listing.visitSteps);

/** To the same row in another round, or else to the start of the nearest round of any loop. */
export async function byRound(session, direction) {
  const { scene, listing, first, local } = await session.here();
  const headers = new Set(scene.loops);
  const starts = listing.visitSteps.filter((_, visit) => headers.has(listing.visitBlocks[visit]));
  const step = beyond(listing.stepsAt(listing.stepRows[local]), local, direction) ?? beyond(starts, local, direction);
  if (step === undefined) nowhere(session, "loop round in this pass", direction);
  else goToStep(session, first + step);
}

export function goToFinding(session, finding) {
  goToStep(session, finding.step, finding.id);
  session.finding = finding;
}

/** In the order of the list, whichever tab they are in, and from the last to the first again. */
export async function byFinding(session, direction) {
  const { scene, step } = await session.here();
  const wanted = worstFirst(scene).filter((finding) => passesFilter(finding, session.filter));
  if (!wanted.length) return session.show({ message: scene.findings.length ? "No finding passes the filter." : scene.verdict ? "The check found nothing." : "This code was not checked." });
  const here = wanted.filter((finding) => finding.step === step && finding.id === session.get("selection"));
  const current = wanted.indexOf(here.includes(session.finding) ? session.finding : here[0]);
  const next = wanted.at(current < 0 && direction < 0 ? -1 : (current + direction) % wanted.length);
  goToFinding(session, next);
  session.show({ message: `Finding ${count(wanted.indexOf(next) + 1)} of ${count(wanted.length)}.` });
}

/** To the wait that ranks after the selected one, or else to the costliest. */
export async function byCost(session, direction) {
  if (!(await session.load("scene")).hasCosts) return session.show({ message: "Only hardware instructions have costs." });
  session.show({ message: "Working out what the waits cost…" });
  const costs = await loadCosts(session);
  const current = costs.waits.indexOf(costs.byId.get(session.get("selection")));
  const rank = current < 0 ? 0 : current + direction;
  const wait = costs.waits[rank];
  if (!wait) return session.show({ message: costs.waits.length ? `No ${direction > 0 ? "cheaper" : "costlier"} stall.` : `Nothing stalls, ${costs.measured ? "as measured" : "by estimate"}.` });
  await goToInstruction(session, wait.id, { round: "last" });
  session.show({ message: `Stall ${count(rank + 1)} of ${count(costs.waits.length)} by cost: ${costs.percent(wait.share)} of the wave's time.` });
}

export async function byDifference(session, direction) {
  const { scene, listing, pass: start, local } = await session.here();
  const selected = listing.rowOf(session.get("selection") ?? -1);
  const from = selected >= 0 ? selected : listing.stepRows[local];
  for (let pass = start; scene.passes[pass]; pass += direction) {
    const row = beyond((await session.loadListing(pass)).differenceRows, pass === start ? from : -direction * Infinity, direction);
    if (row !== undefined) return goToRow(session, row, { pass });
  }
  nowhere(session, "difference", direction);
}

/**
 * Selects a row, and goes to the step that inserted it or to a visit of it: the one in `round` (a number, or "last"),
 * the last one before the cursor if `earlier`, else the nearest.
 */
export async function goToRow(session, row, { pass, round, earlier, select = true } = {}) {
  const here = await session.here();
  pass ??= here.pass;
  const listing = await session.loadListing(pass);
  const { born, absent } = await session.loadRow(pass, row);
  let steps = born === undefined ? listing.stepsAt(row) : [born];
  const heading = listing.blockRows[listing.blockAt(row)] === row;
  if (heading) steps = [...listing.visitSteps.filter((_, visit) => listing.visitBlocks[visit] === listing.blockAt(row))];
  const selection = select && listing.ids[row] >= 0 ? listing.ids[row] : null;
  if (!steps.length) {
    if (absent) return goToRow(session, row + 1 < listing.ids.length ? row + 1 : listing.blockRows.at(-1), { pass, round });
    session.set({ selection });
    return session.show({ message: `${here.scene.passes[pass].name} has no step there.` });
  }
  if (round === "last") round = listing.lastRounds[listing.blockAt(row)];
  const inRound = steps.find((step) => listing.visitRounds[listing.visitAt(step)] === round);
  const step = inRound ?? (earlier ? beyond(steps, here.local + 1, -1) : undefined) ?? nearest(steps, here.local);
  goToStep(session, here.scene.passes[pass].first + step, selection);
}

/** In this pass if it has the instruction, else in the first that does. */
export async function goToInstruction(session, id, options = {}) {
  const { scene, pass: current } = await session.here();
  for (const pass of [current, ...scene.passes.keys()]) {
    const row = (await session.loadListing(pass)).rowOf(id);
    if (row >= 0) return goToRow(session, row, { ...options, pass });
  }
}

export async function goToBlock(session, block) {
  await goToRow(session, (await session.here()).listing.blockRows[block]);
}

/** Stays at the same instruction, or if the other pass lacks it, at the next that it has. */
export async function goToPass(session, pass) {
  const { scene, listing, local } = await session.here();
  if (!scene.passes[pass]) return nowhere(session, "pass", pass < 0 ? -1 : 1);
  const other = await session.loadListing(pass);
  const selected = listing.rowOf(session.get("selection") ?? -1);
  const from = selected >= 0 ? selected : listing.stepRows[local];
  const block = listing.blockAt(from);
  const inBlock = [...listing.ids.subarray(from, listing.blockRows[block + 1])];
  const shared = inBlock[0] < 0 ? undefined : inBlock.find((id) => other.rowOf(id) >= 0);
  const row = shared === undefined ? other.blockRows[block] : other.rowOf(shared);
  const round = listing.visitRounds[listing.visitAt(local)];
  await goToRow(session, row, { pass, round, select: selected >= 0 });
  if (session.place(scene).pass !== pass) goToStep(session, scene.passes[pass].first);
}

/** Shows the other trace of a pair, at the same instruction. */
export async function goToSide(session, side) {
  const { pass, local } = await session.here();
  session.set({ side, step: summed(await session.load(`across/${pass}`))[local], selection: null });
}

export async function goToShader(session, shader) {
  const { start } = await session.resources.get(`${shader}/0/scene`);
  session.set({ shader, register: "", ...start });
  session.show({ panel: "" });
}

export function follow(session, name) {
  session.set({ register: session.get("register") === name ? "" : name });
}
