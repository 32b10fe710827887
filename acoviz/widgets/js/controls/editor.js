// What if: edit the program or its settings, and have the kernel run it again.

import { button, changeDetector, div, fill, focusedIn, html, span } from "../lib/dom.js";
import { numberedText } from "./numbered_text.js";

const PATIENCE = 5000;
const STILL_RUNNING = "Still running… If the kernel is neither busy nor connected, run this cell again. “Restore edit” then brings back what you typed.";
const WAVE_SIZES = [[32, "32"], [64, "64"]];
const TEXTS = [["source", "the source code"], ["code", "the compiler's output"]];

function choice(label, onChange) {
  const select = html("select", "", { "aria-label": label, onchange: () => onChange(select.value) });
  const changed = changeDetector();
  return {
    select,
    element: html("label", "", {}, `${label} `, select),
    show(options, chosen) {
      if (changed(options)) fill(select, options.map(([value, text]) => html("option", "", { value }, text)));
      select.value = chosen;
    },
  };
}

export function editorPane(session) {
  const { drafts } = session;
  let [shader, fields, original] = [0, null, ""];
  const change = (changes) => drafts.type(shader, original, (fields = { ...fields, ...changes }));
  const run = () => fields && session.act(() => drafts.run(shader, fields));
  const text = numberedText((content) => change({ texts: { ...fields.texts, [fields.editing]: content } }));
  const editing = choice("Edit", (value) => change({ editing: value }));
  const target = choice("Target", (value) => change({ target: value }));
  const wave = choice("Wave size", (value) => change({ wave_size: Number(value) }));
  const mode = choice("Then", (value) => change({ mode: value }));
  const rules = div("rules");
  const outcome = html("div", "outcome", { role: "status" });
  const restore = button("", "Restore edit: bring back one that was set aside, and then the one before", () => drafts.restore(shader), "Restore edit");
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  };
  const element = html("section", "pane editor", { "aria-label": "What if", onkeydown },
    text.element,
    div("settings",
      div("bar", button("primary", "Run again (Shift+Enter)", run, "Run again"),
        button("", "Revert to the original. Your edit is set aside", () => session.act(() => drafts.revert()), "Revert"), restore,
        button("", "Close the editor", () => session.show({ panel: "" }), "Close")),
      [editing, target, wave, mode].map((each) => each.element),
      html("details", "", {}, html("summary", "", {}, "Hazard rules"), rules)),
    outcome);
  const [fieldsChanged, rulesChanged, outcomeChanged, placeChanged, errorChanged] = Array.from({ length: 5 }, changeDetector);

  function ruleBox(name) {
    const onchange = ({ target: box }) => change({ without: [...fields.without.filter((other) => other !== name), ...(box.checked ? [] : [name])] });
    return html("label", "", {}, html("input", "", { type: "checkbox", name, onchange }), name);
  }

  function paintFields(contents, error) {
    text.show(fields.texts[fields.editing], error?.row);
    editing.element.hidden = !fields.texts.source;
    wave.element.hidden = fields.editing === "source";
    editing.show(TEXTS, fields.editing);
    target.show(contents.targets, fields.target);
    wave.show(WAVE_SIZES, fields.wave_size);
    mode.show(contents.modes, fields.mode);
    if (rulesChanged(...contents.rules)) fill(rules, contents.rules.map(ruleBox));
    for (const box of rules.querySelectorAll("input")) box.checked = !fields.without.includes(box.name);
  }

  function paintOutcome({ error, summary }) {
    const waited = drafts.runningSince === null ? null : performance.now() - drafts.runningSince > PATIENCE;
    if (!outcomeChanged(error, summary, waited)) return;
    const line = error && text.lineAt(error.row);
    if (waited !== null) fill(outcome, span("muted", waited ? STILL_RUNNING : "Running…"));
    else fill(outcome, error ? span("error", `✖ ${line ? `Line ${line}: ` : ""}${error.message}`) : summary);
  }

  return {
    element,
    paint(frame) {
      element.hidden = session.panel !== "editor";
      if (element.hidden) return void placeChanged(null);
      const contents = session.resources.peek(`editor/${session.get("shader")}`);
      if (contents) drafts.recover(session.get("shader"), contents.original);
      const draft = drafts.of(session.get("shader"));
      const { error } = draft.outcome ?? {};
      // Until another shader's text is here, typing would go into the last one's.
      text.element.inert = !fields || shader !== session.get("shader");
      if (contents) {
        [shader, fields, original] = [session.get("shader"), draft.fields ?? contents.fields, contents.original];
        text.element.inert = false;
        if (fieldsChanged(fields, contents, error)) paintFields(contents, error);
        const line = fields.editing === "source" ? frame.source?.line : frame.listing.lines.subarray(frame.focusRow).find(Boolean);
        if (placeChanged(shader, fields.editing, session.appliedFinding)) text.goToLine(line ?? 0, { focus: !session.appliedFinding && !focusedIn(element) });
        if (errorChanged(error) && Number.isInteger(error?.row)) text.goToRow(error.row, { select: true });
      }
      restore.hidden = !draft.setAside.length;
      paintOutcome(draft.outcome ?? {});
    },
  };
}
