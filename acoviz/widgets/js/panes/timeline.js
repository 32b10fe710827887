// The recorded states over the steps around the cursor: a lane for each register, a bar while it is pending.

import { changeDetector, clamp, div, fill, pane, patcher, plural, scroller, span, svg, tooltip, words } from "../lib/dom.js";
import { isExplained, lanesOf } from "./lanes.js";
import { goToInstruction, goToStep } from "../commands/moves.js";
import { overlap } from "../data/registers.js";
import { lastAtMost } from "../data/listing_index.js";
import { counterStyle, describe } from "../lib/text.js";

const COLUMN = 19; // Or less, to make room for long names.
const NARROWEST_MARGIN = 76;
const LANE_HEIGHT = 15;
const AXIS_HEIGHT = 30;
const USUAL_NAME = 16;
const CHARACTER = 6.7;
const SMALL_CHARACTER = 6.1;

/** The fields of a rule often begin alike, and a lane's registers come last, so it is the start that is cut. */
const shortened = (name, room) => (name.length > room ? `…${name.slice(1 - room)}` : name);

function pieceLabel(fact, { number, value }, width) {
  if (number !== null) return String(number);
  return fact.role === "value" && !fact.bitset && value.length * SMALL_CHARACTER < width ? value : "";
}

function barElement(session, frame, bar, x, y, deepest) {
  const { fact, pieces } = bar;
  const cause = fact.causes.at(-1);
  const onclick = cause && ((event) => {
    event.stopPropagation();
    session.act(() => goToInstruction(session, cause.id, { earlier: true }));
  });
  const style = words("span", counterStyle(fact.counter), deepest && "level", isExplained(frame, bar) && "producer");
  return svg("g", style, { onclick }, pieces.map((piece, index) => {
    const [left, right] = [x(piece.start), x(pieces[index + 1]?.start ?? bar.end)];
    const height = (LANE_HEIGHT - 3) * (deepest ? Math.max(0.15, piece.number / deepest) : 1);
    return svg("g", "", {},
      tooltip([`${fact.group}: ${fact.title}, ${piece.value}`, ...fact.causes.map((each) => `from ${describe(each)}`)].join("\n")),
      svg("rect", "", { x: left, y: y + LANE_HEIGHT - 1.5 - height, width: right - left, height }),
      svg("text", "", { x: left + 1.5, y: y + LANE_HEIGHT - 4 }, pieceLabel(fact, piece, right - left)));
  }));
}

function isMarked({ listing }, step, record) {
  return record.edits.some((edit) => edit.action !== "note") || [listing.waitSteps, listing.nopSteps].some((steps) => steps[lastAtMost(steps, step)] === step);
}

function axisMarks(frame, start, records, x) {
  const { listing, scene } = frame;
  let labelsEnd = 0;
  return records.map((record, column) => {
    const step = start + column;
    const visit = listing.visitAt(step);
    const line = String(listing.lines[listing.stepRows[step]] || "");
    const marks = [];
    if (listing.visitSteps[visit] === step || column === 0) {
      // A name that ran on over the next block would seem to be that one's.
      const room = x(Math.min((listing.visitSteps[visit + 1] ?? Infinity) - start, records.length)) - x(column);
      const [name, round] = [scene.blocks[listing.visitBlocks[visit]], listing.visitRounds[visit]];
      const label = (round > 1 ? [`${name} round ${round}`, name] : [name]).find((text) => text.length * SMALL_CHARACTER + 4 <= room);
      if (label) marks.push(svg("text", "block-name", { x: x(column - 0.5) + 2, y: 10 }, label));
    }
    const half = (line.length * CHARACTER) / 2;
    const nearCursor = column !== frame.column && Math.abs(x(column) - x(frame.column)) < 2 * half + 4;
    if (line && !nearCursor && (x(column) - half > labelsEnd || column === frame.column)) {
      marks.push(svg("text", words("tick", column === frame.column && "current"), { x: x(column), y: 21 }, line));
      labelsEnd = x(column) + half + 8;
    }
    if (isMarked(frame, step, record)) marks.push(svg("path", "edit", { d: `M${x(column) - 4} 24h8l-4 6z` }));
    return marks;
  });
}

function columnMarks(frame, start, records, x, height) {
  return records.map((record, column) => [
    frame.listing.visitSteps[frame.listing.visitAt(start + column)] === start + column && svg("path", "boundary", { d: `M${x(column - 0.5)} 0v${height}` }),
    isMarked(frame, start + column, record) && svg("path", "wait-line", { d: `M${x(column)} 0v${height}` }),
  ]);
}

export function timelinePane(session) {
  let stepAt = () => undefined;
  const onclick = (event) => {
    const step = stepAt(event.clientX - box.getBoundingClientRect().left);
    if (step !== undefined) goToStep(session, step);
  };
  const [axis, picture] = ["axis", "lanes"].map((style) => svg("svg", style, { onclick }));
  const box = scroller("Timeline", axis, picture);
  const patch = patcher(picture);
  const changed = changeDetector();
  let start = -Infinity;
  const [key, more] = [span("key"), span("more")];
  return {
    element: pane("timeline", "Timeline", div("caption", "Timeline", key, more), box),
    paint(frame) {
      const { listing, local, pass } = frame;
      const width = box.clientWidth;
      if (!width) return;
      const size = Math.min(Math.floor((width - NARROWEST_MARGIN) / COLUMN), listing.stepRows.length);
      if (local < start + size * 0.2 || local > start + size * 0.9) start = local - Math.round(size * 0.55);
      start = clamp(start, 0, listing.stepRows.length - size);
      const records = Array.from({ length: size }, (_, column) => session.peekStep(pass, start + column, { urgent: false }));
      box.style.opacity = records.every(Boolean) ? "" : 0.3;
      if (!records.every(Boolean) || !changed(...frame.signature, start, width, box.clientHeight)) return;

      const view = { ...frame, column: local - start };
      box.scrollTop = 0;
      const inView = Math.floor((box.clientHeight - AXIS_HEIGHT) / LANE_HEIGHT);
      const lanes = lanesOf(view, records, inView);
      fill(key, lanes.some((lane) => lane.fact.counter) ? "what is in flight, with the count to wait for" : "what the pass tracks, with its value");
      fill(more, lanes.length > inView && `↓ ${plural(lanes.length - inView, "more lane")}`);
      const margin = clamp(Math.max(0, ...lanes.map(({ name }, index) => (index < inView ? name.length : Math.min(name.length, USUAL_NAME)))) * CHARACTER + 10, NARROWEST_MARGIN, Math.max(width * 0.4, NARROWEST_MARGIN));
      const pitch = Math.min((width - margin) / (size + 0.5), 3 * COLUMN);
      const x = (column) => margin + (column + 0.5) * pitch;
      stepAt = (left) => {
        const column = Math.floor((left - margin) / pitch);
        return records[column] && frame.first + start + column;
      };
      const height = Math.max(lanes.length * LANE_HEIGHT, box.clientHeight - AXIS_HEIGHT);
      const room = Math.floor((margin - 8) / CHARACTER);
      const layout = [listing, start, size, width, margin];
      const laneElement = ({ name, fact, bars }, y, followed) => {
        const deepest = fact.role === "depth" && Math.max(...bars.flatMap((bar) => bar.pieces.map((piece) => piece.number)));
        return svg("g", words("lane", followed && "following"), {},
          svg("rect", "stripe", { y, width, height: LANE_HEIGHT }),
          svg("text", "name", { x: margin - 6, y: y + LANE_HEIGHT - 4 }, tooltip(`${fact.group}: ${name}`), shortened(name, room)),
          bars.map((bar) => barElement(session, view, bar, x, y, deepest)));
      };
      Object.assign(axis.style, { width: `${width}px`, height: `${AXIS_HEIGHT}px` });
      Object.assign(picture.style, { width: `${width}px`, height: `${height}px` });
      fill(axis, svg("text", "name", { x: margin - 14, y: 21 }, "line"), axisMarks(view, start, records, x));
      patch([
        ["cursor", [...layout, height, local], () => svg("rect", "now", { x: x(view.column - 0.5), width: pitch, height })],
        ["columns", [...layout, height], () => svg("g", "", {}, columnMarks(view, start, records, x, height))],
        ...lanes.map((lane, index) => {
          const followed = overlap(lane.fact.registers, frame.followed);
          const inputs = [...layout, index, followed, lane.name, ...lane.bars.map((bar) => isExplained(view, bar))];
          return [lane.key, inputs, () => laneElement(lane, index * LANE_HEIGHT, followed)];
        }),
        ["idle", [lanes.length > 0], () => svg("text", "idle", { x: 8, y: 24 }, !lanes.length && "The pass tracks nothing in these steps.")],
      ]);
    },
  };
}
