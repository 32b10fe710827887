// The position in a saved page's address, after `#`.

import { parseRegisters, within } from "../data/registers.js";

const NUMBERED = ["shader", "side", "step", "selection"];

export function fragmentOf({ step, shader, side, selection, register }) {
  const fields = Object.entries({ step, shader: shader || null, side: side || null, selection, register: register || null });
  return `#${new URLSearchParams(fields.filter(([, value]) => value !== null))}`;
}

/** The traits that a fragment asks for, or null if none. `load` promises a chunk. Throws if there is no such place. */
export async function traitsIn(fragment, load) {
  const given = new URLSearchParams(fragment.slice(1));
  if (!given.size) return null;
  const refuse = (name, why) => {
    throw new Error(`The link's ${name}=${given.get(name)} was not followed: ${why}.`);
  };
  for (const name of given.keys()) {
    if (![...NUMBERED, "register"].includes(name)) refuse(name, `a link takes ${NUMBERED.join(", ")} and register`);
  }
  function number(name, total, fallback) {
    if (!given.has(name)) return fallback;
    const value = /^\d+$/.test(given.get(name)) ? Number(given.get(name)) : Infinity;
    return value < total ? value : refuse(name, total === Infinity ? "it must be a number" : `it must be a number from 0 to ${total - 1}`);
  }
  const catalogue = await load("catalogue");
  const shader = number("shader", catalogue.shaders, 0);
  const { sides, start, registers, failure } = await load(`${shader}/0/scene`);
  if (failure) throw new Error(failure);
  const side = number("side", sides.length, given.has("step") ? 0 : start.side);
  const opening = side === start.side && !given.has("step") ? start : { step: 0, selection: null };
  const step = number("step", (await load(`${shader}/${side}/scene`)).steps, opening.step);
  const selection = number("selection", Infinity, opening.selection);
  if (selection !== null && (await load(`${shader}/${side}/why/${selection}`)).failure) refuse("selection", "no instruction has that id");
  const register = given.get("register") ?? "";
  const named = parseRegisters(register, catalogue.registers);
  if (register && !(named.length && within(named, registers))) refuse("register", "that is no register");
  return { shader, side, step, selection, register, _opens_picker: false };
}
