// Building elements. Text only ever becomes text nodes, so nothing a user wrote can turn into markup.

function filled(element, properties, children) {
  for (const [name, value] of Object.entries(properties)) {
    if (name.startsWith("on")) element.addEventListener(name.slice(2), value);
    else if (value !== undefined && value !== null && value !== false) element.setAttribute(name, value);
  }
  return fill(element, children);
}

/** Style names, each given the prefix that keeps it apart from the host page's. Falsy ones are left out. */
export function styles(...names) {
  return names.filter(Boolean).flatMap((name) => name.split(" ")).map((name) => `av-${name}`).join(" ");
}

/** Replaces the children. Nested lists are flattened, and what is not a node or a text is left out. */
export function fill(element, ...children) {
  element.replaceChildren(...children.flat(Infinity).filter((child) => child instanceof Node || typeof child === "string"));
  return element;
}

export function html(tag, style, properties = {}, ...children) {
  return filled(document.createElement(tag), { class: styles(style) || null, ...properties }, children);
}

export function svg(tag, style, properties = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  return filled(element, { class: styles(style) || null, ...properties }, children);
}

export const span = (style, ...children) => html("span", style, {}, ...children);
export const div = (style, ...children) => html("div", style, {}, ...children);
export const tooltip = (text) => svg("title", "", {}, text);
export const words = (...names) => names.filter(Boolean).join(" ");
export const count = (number) => number.toLocaleString("en");
export const plural = (number, noun) => `${count(number)} ${noun}${number === 1 ? "" : "s"}`;
export const clamp = (value, low, high) => Math.max(low, Math.min(high, value));

/** `label` is its tooltip. It is also its name, unless that would lose the words on it, which people say to press it. */
export function button(style, label, onclick, ...children) {
  const element = html("button", style, { type: "button", title: label, onclick }, ...children);
  const shown = element.textContent.toLowerCase().match(/[\p{L}\d].*[\p{L}\d]|\d/u)?.[0] ?? "";
  if (label.toLowerCase().includes(shown)) element.ariaLabel = label;
  return element;
}

/** What has the focus inside `element`, if anything. `document.activeElement` would stop at a shadow DOM's host. */
export function focusedIn(element) {
  const active = element.getRootNode().activeElement;
  return element.contains(active) ? active : null;
}

export function pane(style, label, ...children) {
  return html("section", `pane ${style}`, { "aria-label": label }, ...children);
}

/** A part that scrolls. Tab reaches it, and it then takes the arrow keys. */
export function scroller(label, ...children) {
  return html("div", "scroller", { tabindex: 0, role: "group", "aria-label": `${label}: the arrow keys scroll, and Esc leaves` }, ...children);
}

/** A function that says whether its arguments differ from the last call's, so that a pane repaints only then. */
export function changeDetector() {
  let last = null;
  return (...now) => {
    const changed = last?.length !== now.length || now.some((value, index) => value !== last[index]);
    last = now;
    return changed;
  };
}

/**
 * A function that fills `parent` from a list of `[key, inputs, make]`. An element whose inputs are as they were last
 * time is left in the page, which spares the browser most of a step's work.
 */
export function patcher(parent) {
  let kept = new Map();
  return (wanted) => {
    kept = new Map(wanted.map(([key, inputs, make]) => {
      const entry = kept.get(key) ?? { changed: changeDetector() };
      if (entry.changed(...inputs)) entry.element = make();
      return [key, entry];
    }));
    const elements = new Set([...kept.values()].map(({ element }) => element));
    for (const child of [...parent.children]) if (!elements.has(child)) child.remove();
    [...elements].forEach((element, index) => parent.children[index] === element || parent.insertBefore(element, parent.children[index] ?? null));
  };
}

/** Scrolls `box` alone, and only if needed. `margin` is kept clear at the top. `scrollIntoView` would move the notebook too. */
export function keepVisible(box, element, margin = 24) {
  if (!element) return;
  const outer = box.getBoundingClientRect();
  const inner = element.getBoundingClientRect();
  if (inner.top < outer.top + margin || inner.bottom > outer.bottom) {
    box.scrollTop += (inner.top + inner.bottom - outer.top - margin - outer.bottom) / 2;
  }
  if (inner.width < outer.width && (inner.left < outer.left || inner.right > outer.right)) {
    box.scrollLeft += (inner.left + inner.right - outer.left - outer.right) / 2;
  }
}
