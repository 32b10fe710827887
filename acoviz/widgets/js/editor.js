// What if: edit the program or its settings, and have the kernel run it again.

import { button, changeDetector, div, fill, html, span, words } from "./dom.js";

const EDITOR_LINE = 18;

function choice(label, name) {
  const select = html("select", "", { name, "aria-label": label });
  return [select, html("label", "", {}, `${label} `, select)];
}

function setOptions(select, options, chosen) {
  fill(select, options.map(([value, label]) => html("option", "", { value }, label)));
  select.value = chosen;
}

export function editorPane(session) {
  const numbers = html("div", "numbers mono", { "aria-hidden": "true" });
  const onkeydown = (event) => {
    if (event.key !== "Enter" || !(event.shiftKey || event.ctrlKey || event.metaKey)) return;
    event.preventDefault();
    run();
  };
  const text = html("textarea", "mono", { "aria-label": "Program", spellcheck: "false", wrap: "off", onscroll: number, oninput: number, onkeydown });
  const [target, targetField] = choice("Target", "target");
  const [wave, waveField] = choice("Wave size", "wave");
  const [mode, modeField] = choice("Then", "mode");
  const rules = div("rules");
  const outcome = html("div", "outcome", { role: "status" });
  const element = html("section", "pane editor", { "aria-label": "What if" },
    div("source", numbers, text),
    div("settings", targetField, waveField, modeField, html("details", "", {}, html("summary", "", {}, "Hazard rules"), rules),
      div("bar", button("primary", "Run again (Shift+Enter)", run, "Run again"), button("", "Go back to the original", revert, "Revert"),
        button("", "Close the editor", () => session.show({ panel: "" }), "Close"))),
    outcome);
  const loaded = changeDetector();
  let [source, errorLine, without] = [null, 0, new Set()];

  /** Only the numbers in view exist. */
  function number() {
    const first = Math.floor(text.scrollTop / EDITOR_LINE);
    const size = Math.min(Math.ceil(text.clientHeight / EDITOR_LINE) + 1, text.value.split("\n").length - first);
    const lines = Array.from({ length: size }, (_, offset) => source.firstLine + first + offset);
    const column = div("", lines.map((line) => div(words(line === errorLine && "faulty"), line === errorLine ? `✖ ${line}` : String(line))));
    column.style.marginTop = `${first * EDITOR_LINE - text.scrollTop}px`;
    fill(numbers, column);
  }

  function showLine(line, select) {
    const lines = text.value.split("\n");
    const index = Math.max(0, Math.min(line - source.firstLine, lines.length - 1));
    const start = lines.slice(0, index).reduce((sum, each) => sum + each.length + 1, 0);
    text.focus({ preventScroll: true });
    text.setSelectionRange(start, start + (select ? lines[index].length : 0));
    text.scrollTop = (index + 0.5) * EDITOR_LINE - text.clientHeight / 2;
    text.scrollLeft = 0;
    number();
  }

  function listRules() {
    const toggle = (name) => () => without.delete(name) || without.add(name);
    fill(rules, source.rules.map((name) => html("label", "", {}, html("input", "", { type: "checkbox", checked: !without.has(name) && "", onchange: toggle(name) }), name)));
  }

  function load(line) {
    text.value = source.text;
    without = new Set(source.without);
    setOptions(target, source.targets, source.target);
    setOptions(wave, [[32, "32"], [64, "64"]], source.wave_size);
    setOptions(mode, source.modes, source.mode);
    listRules();
    showLine(line, false);
  }

  async function submit(request) {
    fill(outcome, span("muted", "Running…"));
    session.save();
    const { error, summary } = await session.backend.ask(request);
    errorLine = error?.line ?? 0;
    fill(outcome, error ? span("error", `✖ ${error.line ? `Line ${error.line}: ` : ""}${error.message}`) : summary);
    if (errorLine) showLine(errorLine, true);
    else number();
  }

  function run() {
    submit({ edit: { text: text.value, target: target.value, wave_size: Number(wave.value), mode: mode.value, without: [...without] } });
  }

  async function revert() {
    await submit({ edit: null });
    loaded(null);
    session.repaint();
  }

  let wasOpen = false;
  return {
    element,
    paint(frame) {
      const open = session.panel === "editor";
      const shader = session.get("shader");
      const current = open && session.resources.peek(`source/${shader}`);
      element.hidden = !open;
      if (current) {
        const fresh = source !== current;
        source = current;
        const line = frame.sheet.lines.subarray(frame.focusRow).find(Boolean) ?? 0;
        if (loaded(shader)) load(line);
        else if (!wasOpen) showLine(line, false);
        if (fresh) listRules();
      }
      wasOpen = open && (wasOpen || Boolean(current));
    },
  };
}
