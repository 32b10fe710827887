// A chunk of steps, with the states that the pass recorded for them.

const unpacked = new WeakMap();

function unpack(chunk) {
  const entries = chunk.entries.map(([group, subject, counter, causes, kind, role, title, bitset, registers]) => ({
    key: JSON.stringify([group, subject, counter, causes, registers]),
    causes: causes.map((id) => ({ id, ...chunk.mentions[id] })),
    group, subject, counter, kind, role, title, bitset, registers,
  }));
  const facts = chunk.facts.map(([entry, value, number]) => ({ ...entries[entry], value, number }));
  const states = chunk.states.map((state) => state.map((fact) => facts[fact]));
  const changed = (changes) => changes.map(([status, fact, old]) => ({ ...facts[fact], status, old: facts[old] }));
  return chunk.steps.map(({ states: [before, after], changes = [], sinceLastRound, edits = [], join, sketch }) => ({
    before: states[before],
    after: states[after],
    changes: changed(changes),
    sinceLastRound: sinceLastRound && changed(sinceLastRound),
    mentions: chunk.mentions,
    join: join && { ...join, rows: join.rows.map((row) => chunk.joinRows[row]) },
    edits, sketch,
  }));
}

/** `{before, after, changes, sinceLastRound, edits, join, sketch}` for one of the chunk's steps. */
export function stepIn(chunk, step) {
  if (!unpacked.has(chunk)) unpacked.set(chunk, unpack(chunk));
  return unpacked.get(chunk)[step - chunk.first];
}

/** The facts after a step and those that it removed, each with a `status`: same, added, changed (from `old`) or removed. */
export function factsWithChanges({ before, after, changes }) {
  const kept = new Set(before);
  return [...after.filter((fact) => kept.has(fact)).map((fact) => ({ ...fact, status: "same" })), ...changes];
}
