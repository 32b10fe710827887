// The list of keys, and what each symbol on the screen means.

import { COMMANDS, keyName } from "../commands/commands.js";
import { div, html, span } from "../lib/dom.js";

const SYMBOLS = [
  ["▶", "The cursor: the instruction that the pass is looking at"],
  ["+", "Inserted by a pass. It is faint until the step that inserts it"],
  ["~ −", "Rewritten, removed"],
  ["●→", "From a producer, which started something, to the wait for it"],
  ["≠ ∅", "Only in this trace of a pair, only in the other"],
  ["↑ ↓", "A producer or consumer out of view, pinned to the listing's edge"],
  ["■ + ×", "A bit of a hazard rule's set of registers: set, just set, just cleared"],
  ["★", "At a join, the predecessor that forced the merged value"],
  ["✖ ▲ ●", "A finding: error, warning, note"],
  ["~420", "Cycles that a wait stalls each time: estimated with ~, measured without. Darker costs more in all"],
  ["▼", "In the timeline: a wait, a nop or an edit"],
  ["asm", "Inline assembly, for which the compiler inserts no waits or nops"],
];
const CLICKS = [
  ["a row", "go there, and light up its producers and consumer"],
  ["a line number", "set or remove a breakpoint"],
  ["a register", "follow it in every pane"],
  ["a block, bar or bit", "go there, or to the instruction behind it"],
];

export function helpPanel(session) {
  const keys = (list) => html("td", "", {}, list.map((key) => html("kbd", "", {}, keyName(key))));
  const table = (headings, rows) => html("table", "", {},
    html("thead", "", {}, html("tr", "", {}, headings.map((heading) => html("th", "", { scope: "col" }, heading)))),
    html("tbody", "", {}, rows.map((cells) => html("tr", "", {}, cells.map((cell) => (cell instanceof Node ? cell : html("td", "", {}, cell)))))));
  const commands = Object.values(COMMANDS).filter((each) => session.backend.ask || !each.needsPython);
  return {
    title: "Keys and symbols",
    element: div("help",
      div("intro", "An AMD GPU does not wait for memory by itself. Each access raises a ", html("b", "", {}, "counter"), " until it is done, and the program must ",
        html("b", "", {}, "wait"), " for that counter between the ", span("tag producer", "producer"), " of a value and its ", span("tag consumer", "consumer"),
        ". Each tab is a pass that goes through the program, tracks what is pending, and inserts what is needed.",
        " The Tab key reaches each pane, and the arrow keys then scroll it."),
      table(["Back", "Forward", "Move by"], commands.filter((each) => each.back).map((each) => [keys(each.back), keys(each.forward), each.about])),
      table(["Key", "Does"], commands.filter((each) => each.keys).map((each) => [keys(each.keys), each.about])),
      table(["Symbol", "Means"], SYMBOLS),
      table(["Click", "To"], CLICKS)),
    paint() {},
  };
}
