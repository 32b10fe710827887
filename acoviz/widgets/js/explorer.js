// Puts the panes together around one session.

import { breakpointBar } from "./breakpoints.js";
import { onKey } from "./commands.js";
import { button, changeDetector, div, fill, html } from "./dom.js";
import { editorPane } from "./editor.js";
import { explanationPane } from "./explanation.js";
import { currentFrame, prefetch } from "./frame.js";
import { graphPane } from "./graph.js";
import { headerBar } from "./header.js";
import { helpPanel } from "./help.js";
import { listingPane } from "./listing.js";
import { pickerPanel } from "./picker.js";
import { searchBox } from "./search.js";
import { Session } from "./session.js";
import { statePane } from "./state.js";
import { timelinePane } from "./timeline.js";
import { transportBar } from "./transport.js";

const PATIENCE = 2000;
const NO_KERNEL = "Waiting for the kernel. If it is not busy, run this cell again.";
const NO_EDITOR = "Editing needs Python: open the program with acoviz.explore in a notebook.";

/** Draws the explorer in `host`. Returns its root element, and a function that takes it down. */
export function mountExplorer(host, model, backend) {
  const session = new Session(model, backend, paint);
  const root = html("div", "explorer", {
    tabindex: 0,
    role: "application",
    "aria-label": "acoviz explorer. Press ? for keys.",
    "data-lm-suppress-shortcuts": "true",
    onkeydown: (event) => onKey(session, parts, event),
  });
  const breakpoints = breakpointBar(session);
  const parts = { root, search: searchBox(session), breakInput: breakpoints.input };
  const bars = [headerBar(session, parts), transportBar(session, parts, breakpoints)];
  // The graph and the explanation take the room that they need, so the others are painted after them.
  const panes = [editorPane, graphPane, explanationPane, listingPane, statePane, timelinePane].map((make) => make(session));
  const panels = { help: helpPanel(), picker: pickerPanel(session) };
  const overlay = html("div", "overlay", { role: "dialog", hidden: "", tabindex: -1 });
  const message = html("div", "message", { role: "status" });
  const body = div("body", panes.map((each) => each.element), overlay, message);
  const [panelChanged, moved] = [changeDetector(), changeDetector()];
  let movedAt = 0;

  function paintPanel() {
    if (session.panel === "editor" && !backend.ask) Object.assign(session, { panel: "", message: NO_EDITOR });
    const panel = panels[session.panel];
    if (panelChanged(session.panel)) {
      root.dataset.panel = session.panel;
      overlay.hidden = !panel;
      overlay.ariaLabel = panel?.title;
      const close = button("", "Close (Esc)", () => session.show({ panel: "" }), "Close");
      fill(overlay, panel && [div("bar", html("h3", "", {}, panel.title), close), panel.element]);
      if (panel && root.contains(document.activeElement)) overlay.focus({ preventScroll: true });
    }
    if (session.catalogue) panel?.paint();
  }

  function paint() {
    const hadFocus = root.contains(document.activeElement);
    paintPanel();
    const frame = currentFrame(session);
    if (frame) {
      for (const part of [...bars, breakpoints, ...panes]) part.paint(frame);
      root.dataset.step = frame.step;
      if (moved(frame.record)) movedAt = performance.now();
      if (session.resources.complete) prefetch(session, frame, performance.now() - movedAt > PATIENCE);
    }
    root.ariaBusy = String(!frame || !session.resources.complete);
    paintMessage();
    // Focus that fell out with a repainted element would hand the next key to the notebook.
    const active = document.activeElement;
    if (hadFocus && !(root.contains(active) && active.checkVisibility())) root.focus({ preventScroll: true });
  }

  function paintMessage() {
    const { pending, failure, urgent, awaited } = session.resources;
    const waiting = backend.ask && pending && urgent.size + awaited.size > 0 && performance.now() - pending.since > PATIENCE;
    const text = waiting ? NO_KERNEL : session.message || (root.ariaBusy === "true" ? failure : "");
    if (text !== message.textContent) fill(message, text);
  }

  host.append(fill(root, bars.map((each) => each.element), body));
  const resizes = new ResizeObserver(() => session.repaint());
  resizes.observe(body);
  const clock = setInterval(() => session.repaint(), PATIENCE / 2);
  session.show({ panel: model.get("_opens_picker") ? "picker" : "" });
  return {
    root,
    close() {
      resizes.disconnect();
      clearInterval(clock);
      session.close();
    },
  };
}
