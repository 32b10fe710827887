// Finding text in the listing, or going to a line by its number.

import { count, html } from "../lib/dom.js";
import { goToBlock, goToRow } from "./moves.js";
import { beyond, summed } from "../data/listing_index.js";

/** ACO writes `loop-header`, and the listing `loop header`. */
export const matches = (text, wanted) => text.includes(wanted) || text.includes(wanted.replaceAll("-", " ")) || text.includes(wanted.replaceAll(" ", "-"));

export async function findNext(session, direction) {
  const wanted = session.search;
  if (!wanted) return session.show({ message: "Press / and type what to look for." });
  const { scene, listing, pass, local } = await session.here();
  const line = /^(?::|line\s*)?(\d+)$/.exec(wanted);
  if (line) {
    const number = Number(line[1]);
    const [hasCode, block] = [listing.lines.includes(number), summed(scene.blockLines).indexOf(number)];
    if (!hasCode && block >= 0) return goToBlock(session, block);
    if (hasCode || line[0] !== line[1]) return goToRow(session, listing.rowAtLine(number));
  }
  const rows = [];
  (await session.load(`text/${pass}`)).forEach((text, row) => matches(text, wanted) && rows.push(row));
  if (!rows.length) return session.show({ message: `No row of this pass has “${wanted}”.` });
  const selected = listing.rowOf(session.get("selection") ?? -1);
  const row = beyond(rows, selected >= 0 ? selected : listing.stepRows[local], direction) ?? rows.at(direction > 0 ? 0 : -1);
  await goToRow(session, row);
  session.show({ message: `Match ${count(rows.indexOf(row) + 1)} of ${count(rows.length)}.` });
}

export function searchBox(session) {
  const input = html("input", "search", {
    type: "search",
    placeholder: "Search",
    title: "Search the listing, or go to a line number (/). Enter finds the next, Shift+Enter the one before.",
    "aria-label": "Search",
    oninput: () => session.show({ search: input.value.trim().toLowerCase() }),
    onkeydown: (event) => event.key === "Enter" && session.act(() => findNext(session, event.shiftKey ? -1 : 1)),
  });
  return input;
}
