// Registers are numbers, and sets of them lists of [first, count]. `table` is the catalogue's names for them.

export function overlap(some, others) {
  return some.some(([a, m]) => others.some(([b, n]) => a < b + n && b < a + m));
}

export function within(some, others) {
  return eachRegister(some).every((register) => overlap([[register, 1]], others));
}

export function eachRegister(ranges) {
  return ranges.flatMap(([first, size]) => Array.from({ length: size }, (_, index) => first + index));
}

/** The ranges of `v3`, `s[4:7]` or `vcc`. Empty for any other text. */
export function parseRegisters(text, table) {
  const name = text.trim().toLowerCase();
  if (Object.hasOwn(table.named, name)) return [table.named[name]];
  const match = /^([a-z]+)(?:(\d+)|\[(\d+)(?:[-:](\d+))?\])$/.exec(name);
  if (!match || !Object.hasOwn(table.files, match[1])) return [];
  const [base, size] = table.files[match[1]];
  const first = Number(match[2] ?? match[3]);
  const last = Number(match[4] ?? first);
  return first <= last && last < size ? [[base + first, last - first + 1]] : [];
}

/** The [prefix, first register] of the numbered file that holds a register. */
export function fileOf(register, table) {
  const found = Object.entries(table.files).find(([, [base, size]]) => base <= register && register < base + size);
  return found && [found[0], found[1][0]];
}

export function registerName([first, size], table) {
  const named = Object.entries(table.named).find(([, range]) => range[0] === first && range[1] === size);
  if (named) return named[0];
  const [prefix, base] = fileOf(first, table) ?? ["reg", 0];
  return size === 1 ? `${prefix}${first - base}` : `${prefix}[${first - base}:${first - base + size - 1}]`;
}
