// One pass's index: which instruction each row shows, and which row each step is at. Steps count from 0 in the pass.

/** Long lists of numbers travel as their differences. */
export function summed(differences) {
  let sum = 0;
  return Int32Array.from(differences, (difference) => (sum += difference));
}

/** The index of the last value that is at most `wanted`, or -1. */
export function lastAtMost(sorted, wanted) {
  let [low, high] = [0, sorted.length];
  while (low < high) {
    const middle = (low + high) >> 1;
    if (sorted[middle] <= wanted) low = middle + 1;
    else high = middle;
  }
  return low - 1;
}

/** The nearest value after (direction 1) or before (-1) `from`. */
export function beyond(sorted, from, direction) {
  return sorted[direction > 0 ? lastAtMost(sorted, from) + 1 : lastAtMost(sorted, from - 1)];
}

export function nearest(values, wanted) {
  return values.reduce((best, value) => (Math.abs(value - wanted) < Math.abs(best - wanted) ? value : best), values[0]);
}

const decoded = new WeakMap();

export class ListingIndex {
  static of(data) {
    if (data && !decoded.has(data)) decoded.set(data, new ListingIndex(data));
    return decoded.get(data);
  }

  constructor(data) {
    this.ids = summed(data.ids);
    this.lines = summed(data.lines);
    this.blockRows = summed(data.blockRows);
    this.stepRows = summed(data.stepRows);
    this.visitSteps = summed(data.visitSteps);
    this.visitBlocks = summed(data.visitBlocks);
    this.visitRounds = data.visitRounds;
    this.editSteps = summed(data.editSteps);
    this.differenceRows = summed(data.differenceRows);
    this.waitSteps = summed(data.waitSteps);
    this.nopSteps = summed(data.nopSteps);
    this.rowsById = new Int32Array(this.ids.reduce((most, id) => Math.max(most, id), 0) + 1).fill(-1);
    this.ids.forEach((id, row) => id >= 0 && (this.rowsById[id] = row));
    this.rounds = new Int32Array(this.blockRows.length);
    // A loop's last round may be only the join that finds nothing new. This is the last that went through the code.
    this.lastRounds = new Int32Array(this.blockRows.length);
    this.visitBlocks.forEach((block, visit) => {
      this.rounds[block] = this.visitRounds[visit];
      if (this.ids[this.stepRows[(this.visitSteps[visit + 1] ?? this.stepRows.length) - 1]] >= 0) this.lastRounds[block] = this.visitRounds[visit];
    });
  }

  /** -1 if the instruction is not in this pass's listing. */
  rowOf(id) {
    return this.rowsById[id] ?? -1;
  }

  blockAt(row) {
    return lastAtMost(this.blockRows, row);
  }

  visitAt(step) {
    return lastAtMost(this.visitSteps, step);
  }

  stepsWhere(rowTest) {
    const steps = [];
    this.stepRows.forEach((row, step) => rowTest(row) && steps.push(step));
    return steps;
  }

  stepsAt(row) {
    const steps = [];
    for (let step = this.stepRows.indexOf(row); step >= 0; step = this.stepRows.indexOf(row, step + 1)) steps.push(step);
    return steps;
  }

  /** The row of a line of the input, or of the nearest line that has one. What was inserted before it is passed over. */
  rowAtLine(line) {
    let best = -1;
    this.lines.forEach((other, row) => {
      const closer = best < 0 || other === line || Math.abs(other - line) < Math.abs(this.lines[best] - line);
      if (other > 0 && closer) best = row;
    });
    return best;
  }
}
