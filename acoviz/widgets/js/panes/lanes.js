// What the timeline draws: lanes of bars from the recorded states, and which of them get the room in view.

import { isLit } from "./facts.js";
import { overlap } from "../data/registers.js";

function laneName(fact) {
  if (fact.role === "depth") return `${fact.subject} total`;
  return fact.bitset ? `${fact.title}: ${fact.value.split(": ")[0]}` : fact.title;
}

/** Two facts about one register, such as two definitions that reach it, get a lane each. */
function laneFor(lanes, shared, fact, { after }, column) {
  const lastBar = (number) => lanes.get(`${shared} ${number}`)?.bars.at(-1);
  const numbers = [0];
  while (lastBar(numbers.at(-1))) numbers.push(numbers.length);
  const goesOn = (bar) => bar?.end === column && bar.fact.key === fact.key;
  const isTaken = (bar) => bar?.end > column || (bar?.end === column && after.some(({ key }) => key === bar.fact.key));
  return `${shared} ${numbers.find((number) => goesOn(lastBar(number))) ?? numbers.find((number) => !isTaken(lastBar(number)))}`;
}

/** In the order in which they start. A bar has a piece for each value that its fact goes through. */
function allLanes(records) {
  const lanes = new Map();
  const earlier = new Set(records[0].before.map((fact) => fact.key));
  records.forEach((record, column) => {
    for (const fact of record.after) {
      const shared = `${fact.group} ${fact.subject} ${laneName(fact)} ${fact.counter}`;
      const key = fact.role === "value" ? laneFor(lanes, shared, fact, record, column) : shared;
      if (!lanes.has(key)) lanes.set(key, { key, name: laneName(fact), fact, bars: [] });
      const { bars } = lanes.get(key);
      let bar = bars.findLast((each) => each.fact.key === fact.key);
      if (bar?.end !== column) bars.push((bar = { fact, start: column, pieces: [] }));
      const start = !column && earlier.has(fact.key) ? -0.5 : column;
      if (bar.pieces.at(-1)?.value !== fact.value) bar.pieces.push({ start, value: fact.value, number: fact.number });
      bar.end = column + 1;
    }
  });
  return [...lanes.values()].sort((a, b) => (a.fact.role === "depth") - (b.fact.role === "depth"));
}

export const isExplained = (frame, bar) => bar.start <= frame.column && frame.column <= bar.end && isLit(frame, bar.fact);

/** Lower for a lane that matters more at the cursor. */
function remoteness(frame, { fact, bars }) {
  if (bars.some((bar) => isExplained(frame, bar))) return -3;
  if (fact.role === "depth") return 8; // The state pane has these too.
  if (overlap(fact.registers, frame.followed)) return -2;
  if (bars.some((bar) => bar.start === frame.column || bar.end === frame.column)) return -1;
  return Math.min(...bars.map((bar) => Math.max(bar.start - frame.column, frame.column - bar.end, 0)));
}

/** The `room` lanes that matter most come first, in their own order. */
export function lanesOf(frame, records, room) {
  // Barriers' lanes repeat what the registers' show, unless a barrier is what is being explained.
  const lanes = allLanes(records).filter(({ fact, bars }) => fact.role !== "ordering" || bars.some((bar) => isExplained(frame, bar)));
  for (const namesakes of Map.groupBy(lanes, (lane) => lane.name).values()) {
    if (namesakes.some(({ fact }) => fact.group !== namesakes[0].fact.group)) namesakes.forEach((lane) => (lane.name = `${lane.fact.group}: ${lane.name}`));
  }
  for (const lane of lanes) lane.remoteness = remoteness(frame, lane);
  const nearest = new Set(lanes.toSorted((a, b) => a.remoteness - b.remoteness).slice(0, room));
  return lanes.sort((a, b) => nearest.has(b) - nearest.has(a));
}
