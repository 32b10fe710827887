// The picture that a step or an instruction may have above the state. `Sketch` in Python makes its shapes.

import { goToInstruction } from "../commands/moves.js";
import { changeDetector, div, fill, keepVisible, scroller, styles, svg, tooltip, words } from "../lib/dom.js";

function shapeElement(session, [tag, place, text, style, about, id]) {
  const onclick = id === null ? null : () => session.act(() => goToInstruction(session, id));
  return svg(tag, words(style, onclick && "leads"), { ...place, onclick, "data-id": id }, about && tooltip(about), text);
}

export function sketchView(session) {
  const [caption, box] = [div("caption"), scroller("Picture")];
  const element = div("sketch", caption, box);
  const [changed, moved] = [changeDetector(), changeDetector()];
  return {
    element,
    paint(frame) {
      // One that many steps share comes as the path of its own chunk.
      const sketch = typeof frame.sketch === "string" ? session.peek(frame.sketch, { urgent: false }) : frame.sketch;
      element.hidden = !sketch;
      if (!sketch) return;
      if (changed(sketch)) {
        const { title, width, height, shapes } = sketch;
        fill(caption, title).title = title;
        fill(box, svg("svg", "", { viewBox: `0 0 ${width} ${height}`, width, role: "img", "aria-label": title }));
        for (const shape of shapes) box.firstChild.append(shapeElement(session, shape));
      }
      if (!moved(sketch, frame.subject)) return;
      for (const shape of box.querySelectorAll("[data-id]")) shape.classList.toggle(styles("current"), Number(shape.dataset.id) === frame.subject);
      keepVisible(box, box.querySelector(".av-current"), 0);
    },
  };
}
