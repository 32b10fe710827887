// Breakpoints are `{line}`, `{register}`, `{rule}` or, set from Python, `{predicate}`.

import { button, changeDetector, fill, html, span } from "../lib/dom.js";
import { goToStep, nowhere, searchPasses } from "./moves.js";
import { eachRegister, parseRegisters, within } from "../data/registers.js";
import { beyond, summed } from "../data/listing_index.js";
import { stepIn } from "../data/steps.js";

const describeBreakpoint = (point) => (point.line ? `line ${point.line}` : point.register ?? point.rule ?? `when ${point.predicate}`);

export function toggleBreakpoint(session, point) {
  const points = session.get("breakpoints");
  const others = points.filter((other) => describeBreakpoint(other) !== describeBreakpoint(point));
  session.set({ breakpoints: others.length < points.length ? others : [...points, point] });
}

/** For what has no list of its steps. `hitsIn` gives those of a chunk, and is asked no further than `limit`. */
async function nextHit(hitsIn, listing, size, from, direction, limit) {
  const last = listing.stepRows.length - 1;
  const [start, end] = [from, limit ?? (direction > 0 ? last : 0)].map((step) => Math.floor(Math.max(0, Math.min(step, last)) / size));
  for (let chunk = start; (end - chunk) * direction >= 0; chunk += direction) {
    const hit = beyond(await hitsIn(chunk), from, direction);
    if (hit !== undefined) return hit;
  }
  return undefined;
}

/** The steps of a run at which a rule starts to track something, or is done with it. */
async function trackingSteps(session, rule, listing, pass, start, size) {
  const each = session.catalogue.chunks.steps;
  const parts = Array.from({ length: Math.ceil(Math.min(size, listing.stepRows.length - start) / each) }, (_, index) => start / each + index);
  const chunks = await Promise.all(parts.map((part) => session.load(`steps/${pass}/${part}`)));
  const tracked = (facts) => String(facts.filter((fact) => fact.group === rule).map((fact) => fact.key).sort());
  return chunks.flatMap((chunk) => chunk.steps.map((_, offset) => chunk.first + offset).filter((step) => {
    const { before, after } = stepIn(chunk, step);
    return tracked(before) !== tracked(after);
  }));
}

/** A function from a chunk's number to the steps in it that must be searched for, if there can be any. */
async function searcherOf(session, point, scene, listing, pass) {
  const size = session.catalogue.chunks.hits;
  if ("predicate" in point) return (chunk) => session.load(`hits/${pass}/${point.number}/${chunk}`);
  const onlyTracks = scene.passes[pass].rules.includes(point.rule) && !(point.rule in (await session.load(`rules/${pass}`)));
  return onlyTracks && ((chunk) => trackingSteps(session, point.rule, listing, pass, chunk * size, size));
}

async function stepsOf(session, point, listing, pass) {
  if (point.line) return [listing.stepsWhere((row) => listing.lines[row] === point.line)];
  if (point.rule) return [summed((await session.load(`rules/${pass}`))[point.rule] ?? [])];
  if (!point.register) return [];
  const users = await session.load(`registers/${pass}`);
  return eachRegister(parseRegisters(point.register, session.catalogue.registers)).map((each) => summed(users[each] ?? []));
}

export async function resume(session, direction) {
  const points = [...session.get("breakpoints")].sort((a, b) => ("predicate" in a) - ("predicate" in b));
  if (!points.length) return session.show({ message: "There is no breakpoint. Click a line number, or press k." });
  const scene = await session.load("scene");
  let cause;
  const step = await searchPasses(session, direction, async (listing, pass, from) => {
    let best;
    for (const point of points) {
      const take = (hit) => {
        if (hit !== undefined && (best === undefined || (hit - best) * direction < 0)) [best, cause] = [hit, point];
      };
      for (const steps of await stepsOf(session, point, listing, pass)) take(beyond(steps, from, direction));
      const hitsIn = await searcherOf(session, point, scene, listing, pass);
      if (hitsIn) take(await nextHit(hitsIn, listing, session.catalogue.chunks.hits, from, direction, best));
    }
    return best;
  });
  if (step === undefined) return nowhere(session, "step hits a breakpoint", direction);
  goToStep(session, step);
  session.show({ message: `Stopped at the breakpoint: ${describeBreakpoint(cause)}.` });
}

async function addTyped(session, text) {
  const { scene, listing } = await session.here();
  const line = Number(/^(?:line\s*)?(\d+)$/i.exec(text)?.[1]);
  const rule = scene.rules.find((name) => name.toLowerCase() === text.toLowerCase());
  if (line && !listing.lines.includes(line)) throw new Error(`Line ${line} holds no instruction.`);
  const registers = parseRegisters(text, session.catalogue.registers);
  if (!within(registers, scene.registers)) throw new Error(`This chip has no ${text}.`);
  const point = line ? { line } : registers.length ? { register: text.toLowerCase() } : rule && { rule };
  if (!point) throw new Error(`“${text}” is not a line, a register or a rule of this trace.`);
  if (!session.get("breakpoints").some((other) => describeBreakpoint(other) === describeBreakpoint(point))) {
    toggleBreakpoint(session, point);
  }
}

export function breakpointBar(session) {
  const rules = html("datalist", "", { id: `av-rules-${Math.random().toString(36).slice(2)}` });
  const onkeydown = (event) => {
    const text = input.value.trim();
    if (event.key !== "Enter" || !text) return;
    session.act(async () => {
      await addTyped(session, text);
      input.value = "";
      input.closest(".av-explorer").focus({ preventScroll: true });
    });
  };
  const label = "Break at a line, register or rule";
  const input = html("input", "break-input", { list: rules.id, placeholder: label, "aria-label": label, title: `${label} (k)`, onkeydown });
  const chips = span("chips");
  const changed = changeDetector();
  return {
    element: span("breakpoints", input, rules, chips),
    input,
    paint({ scene }) {
      const points = session.get("breakpoints");
      if (!changed(scene, points)) return;
      fill(rules, scene.rules.map((rule) => html("option", "", { value: rule })));
      fill(chips, points.map((point) => {
        const name = describeBreakpoint(point);
        return button("chip", `Remove the breakpoint: ${name}`, () => toggleBreakpoint(session, point), span("stop", "●"), ` ${name} ×`);
      }));
    },
  };
}
