// Ways to move the cursor. Each takes the session, and says so if there is nowhere to go.

import { clamp } from "./dom.js";
import { Sheet, beyond, nearest } from "./sheet.js";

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

/** The nearest step of any pass that `find(sheet, pass, from)` gives. */
export async function searchPasses(session, direction, find) {
  const { scene, step, pass: start } = await session.here();
  for (let pass = start; scene.passes[pass]; pass += direction) {
    const { first } = scene.passes[pass];
    const found = await find(await session.loadSheet(pass), pass, step - first);
    if (found !== undefined) return first + found;
  }
  return undefined;
}

async function goToListed(session, direction, what, listOf) {
  const step = await searchPasses(session, direction, (sheet, _, from) => beyond(listOf(sheet), from, direction));
  if (step === undefined) nowhere(session, what, direction);
  else goToStep(session, step);
}

export const byInsertion = (session, direction) => goToListed(session, direction, "insertion", (sheet) => sheet.editSteps);
export const byWait = (session, direction) => goToListed(session, direction, "wait", (sheet) => sheet.waitSteps);
export const byBlock = (session, direction) => goToListed(session, direction, "block", (sheet) => sheet.visitSteps);

/** To the same row in another round, or else to the start of the nearest round of any loop. */
export async function byRound(session, direction) {
  const { scene, sheet, first, local } = await session.here();
  const headers = new Set(scene.loops);
  const starts = sheet.visitSteps.filter((_, visit) => headers.has(sheet.visitBlocks[visit]));
  const step = beyond(sheet.stepsAt(sheet.stepRows[local]), local, direction) ?? beyond(starts, local, direction);
  if (step === undefined) nowhere(session, "loop round in this pass", direction);
  else goToStep(session, first + step);
}

export const goToFinding = (session, finding) => goToStep(session, finding.step, finding.id);

export async function byFinding(session, direction) {
  const { scene, step } = await session.here();
  const target = beyond(scene.findings.map((finding) => finding.step), step, direction);
  if (target === undefined) nowhere(session, "finding", direction);
  else goToFinding(session, scene.findings.find((finding) => finding.step === target));
}

export async function byDifference(session, direction) {
  const { scene, sheet, pass: start, local } = await session.here();
  const selected = sheet.rowOf(session.get("selection") ?? -1);
  const from = selected >= 0 ? selected : sheet.stepRows[local];
  for (let pass = start; scene.passes[pass]; pass += direction) {
    const row = beyond((await session.loadSheet(pass)).differenceRows, pass === start ? from : -direction * Infinity, direction);
    if (row !== undefined) return goToRow(session, row, { pass });
  }
  nowhere(session, "difference", direction);
}

/**
 * Selects a row, and goes to the step that inserted it or to a visit of it: the one in `round` if that is given,
 * the last one before the cursor if `earlier`, else the nearest.
 */
export async function goToRow(session, row, { pass, round, earlier, select = true } = {}) {
  const here = await session.here();
  pass ??= here.pass;
  const sheet = await session.loadSheet(pass);
  const { born, absent } = await session.loadRow(pass, row);
  let steps = born === undefined ? sheet.stepsAt(row) : [born];
  const heading = sheet.blockRows[sheet.blockAt(row)] === row;
  if (heading) steps = [...sheet.visitSteps.filter((_, visit) => sheet.visitBlocks[visit] === sheet.blockAt(row))];
  const selection = select && sheet.ids[row] >= 0 ? sheet.ids[row] : null;
  if (!steps.length) {
    if (absent) return goToRow(session, row + 1 < sheet.ids.length ? row + 1 : sheet.blockRows.at(-1), { pass, round });
    session.set({ selection });
    return session.show({ message: `${here.scene.passes[pass].name} has no step there.` });
  }
  const inRound = steps.find((step) => sheet.visitRounds[sheet.visitAt(step)] === round);
  const step = inRound ?? (earlier ? beyond(steps, here.local + 1, -1) : undefined) ?? nearest(steps, here.local);
  goToStep(session, here.scene.passes[pass].first + step, selection);
}

/** In this pass if it has the instruction, else in the first that does. */
export async function goToInstruction(session, id, options = {}) {
  const { scene, pass: current } = await session.here();
  for (const pass of [current, ...scene.passes.keys()]) {
    const row = (await session.loadSheet(pass)).rowOf(id);
    if (row >= 0) return goToRow(session, row, { ...options, pass });
  }
}

export async function goToBlock(session, block) {
  await goToRow(session, (await session.here()).sheet.blockRows[block]);
}

/** Stays at the same instruction, or if the other pass lacks it, at the next that it has. */
export async function goToPass(session, pass) {
  const { scene, sheet, local } = await session.here();
  if (!scene.passes[pass]) return nowhere(session, "pass", pass < 0 ? -1 : 1);
  const other = await session.loadSheet(pass);
  const selected = sheet.rowOf(session.get("selection") ?? -1);
  const from = selected >= 0 ? selected : sheet.stepRows[local];
  const block = sheet.blockAt(from);
  const inBlock = [...sheet.ids.subarray(from, sheet.blockRows[block + 1])];
  const shared = inBlock[0] < 0 ? undefined : inBlock.find((id) => other.rowOf(id) >= 0);
  const row = shared === undefined ? other.blockRows[block] : other.rowOf(shared);
  const round = sheet.visitRounds[sheet.visitAt(local)];
  await goToRow(session, row, { pass, round, select: selected >= 0 });
  if (session.place(scene).pass !== pass) goToStep(session, scene.passes[pass].first);
}

/** Shows the other trace of a pair, at the same instruction. */
export async function goToSide(session, side) {
  const { scene, sheet, pass, local } = await session.here();
  const other = await session.resources.get(session.key("scene", side));
  const { twin } = scene.passes[pass];
  let step = 0;
  if (twin !== null) {
    const twinSheet = Sheet.of(await session.resources.get(session.key(`sheet/${twin}`, side)));
    const row = sheet.stepRows[local]; // Rows have the same numbers on both sides.
    const steps = twinSheet.stepsAt(twinSheet.stepRows.reduce((best, each) => (each >= row && each < best ? each : best), Infinity));
    step = other.passes[twin].first + (steps[sheet.visitRounds[sheet.visitAt(local)] - 1] ?? steps.at(-1) ?? 0);
  }
  session.set({ side, step, selection: null });
}

export async function goToShader(session, shader) {
  const { start } = await session.resources.get(`${shader}/0/scene`);
  session.set({ shader, register: "", ...start });
  session.show({ panel: "" });
}

export function follow(session, name) {
  session.set({ register: session.get("register") === name ? "" : name });
}
