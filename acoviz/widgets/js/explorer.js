// Puts the panes together around one session.

import { breakpointBar } from "./commands/breakpoints.js";
import { onKey } from "./commands/commands.js";
import { button, changeDetector, div, fill, focusedIn, html } from "./lib/dom.js";
import { editorPane } from "./controls/editor.js";
import { explanationPane } from "./panes/explanation.js";
import { currentFrame, prefetch } from "./data/frame.js";
import { graphPane } from "./panes/graph.js";
import { headerBar } from "./controls/header.js";
import { helpPanel } from "./controls/help.js";
import { listingPane } from "./panes/listing.js";
import { pickerPanel } from "./controls/picker.js";
import { searchBox } from "./commands/search.js";
import { Session } from "./data/session.js";
import { sourceCodePane } from "./panes/source_code.js";
import { statePane } from "./panes/state.js";
import { timelinePane } from "./panes/timeline.js";
import { transportBar } from "./controls/transport.js";

const PATIENCE = 2000;
const NO_KERNEL = "Waiting for the kernel. If it is not busy, run this cell again.";
const NO_EDITOR = "Editing needs Python: open the program with acoviz.explore in a notebook.";

/** Draws the explorer in `host`. Returns its root element, a function to `say` something, and one to `close` it. */
export function mountExplorer(host, model, backend) {
  const session = new Session(model, backend, paint);
  const root = html("div", "explorer", {
    tabindex: 0,
    role: "application",
    "aria-label": "acoviz explorer. Press ? for keys.",
    "data-lm-suppress-shortcuts": "true",
    onkeydown: (event) => onKey(session, parts, event),
    // After a click in a pane the arrow keys still step. They scroll only a pane that Tab has reached.
    onclick: () => focusedIn(root)?.matches(".av-scroller") && root.focus({ preventScroll: true }),
  });
  const breakpoints = breakpointBar(session);
  const overlay = html("div", "overlay", { role: "dialog", hidden: "", tabindex: 0 });
  const parts = { root, overlay, search: searchBox(session), breakInput: breakpoints.input };
  const bars = [headerBar(session, parts), transportBar(session, breakpoints)];
  const panes = [editorPane, listingPane, explanationPane, statePane, timelinePane, sourceCodePane, graphPane].map((make) => make(session, parts));
  const [editor, listing, explanation, state, timeline, source, graph] = panes;
  const panels = { help: helpPanel(session), picker: pickerPanel(session) };
  const message = html("div", "message", { role: "status" });
  const problem = html("div", "problem", { role: "alert" });
  const body = div("body", panes.map((each) => each.element), overlay, message);
  const [panelChanged, moved] = [changeDetector(), changeDetector()];
  let movedAt = 0;

  function paintPanel() {
    if (session.panel === "editor" && !backend.ask) Object.assign(session, { panel: "", message: NO_EDITOR });
    const panel = panels[session.panel];
    if (panelChanged(session.panel)) {
      root.dataset.panel = session.panel;
      overlay.hidden = !panel;
      for (const { element } of panes) element.inert = Boolean(panel);
      overlay.ariaLabel = panel?.title;
      const close = button("", "Close (Esc)", () => session.show({ panel: "" }), "Close");
      fill(overlay, panel && [div("bar", html("h2", "", {}, panel.title), close), panel.element]);
      if (panel && focusedIn(root)) overlay.focus({ preventScroll: true });
    }
    if (session.catalogue) panel?.paint();
  }

  function paint() {
    const hadFocus = focusedIn(root);
    paintPanel();
    const frame = currentFrame(session);
    if (frame?.isWhole) {
      body.dataset.map = session.mapOf(frame.scene);
      // The graph and the explanation take the room that they need, so the others are painted after them.
      for (const part of [...bars, breakpoints, editor, graph, explanation, source, listing, state, timeline]) part.paint(frame);
      root.dataset.step = frame.step;
      if (moved(frame.record)) movedAt = performance.now();
      if (session.resources.complete) prefetch(session, frame, performance.now() - movedAt > PATIENCE);
    } else if (frame) {
      session.resources.request(); // first, so that the kernel works while the cursor is drawn
      for (const part of [...bars, listing]) part.paint(frame);
    }
    if (frame) root.dataset.cursor = frame.step;
    root.toggleAttribute("data-stale", !frame?.isWhole);
    root.ariaBusy = String(!frame?.isWhole || !session.resources.complete);
    paintMessage();
    // Focus that fell out with a repainted element would hand the next key to the notebook.
    if (hadFocus && !focusedIn(root)?.checkVisibility()) root.focus({ preventScroll: true });
  }

  function paintMessage() {
    const { pending, failure, urgent, awaited } = session.resources;
    const waiting = backend.ask && pending && urgent.size + awaited.size > 0 && performance.now() - pending.since > PATIENCE;
    const text = waiting ? NO_KERNEL : session.message || (root.ariaBusy === "true" ? failure : "");
    for (const [element, words] of [[message, text === backend.problem ? "" : text], [problem, backend.problem ?? ""]]) {
      if (words !== element.textContent) fill(element, words);
    }
  }

  host.append(fill(root, bars.map((each) => each.element), problem, body));
  const resizes = new ResizeObserver(() => session.repaint());
  resizes.observe(body);
  const clock = setInterval(() => session.repaint(), PATIENCE / 2);
  session.show({ panel: model.get("_opens_picker") ? "picker" : "" });
  return {
    root,
    say: (text) => session.show({ message: text ?? "" }),
    close() {
      resizes.disconnect();
      clearInterval(clock);
      session.close();
    },
  };
}
