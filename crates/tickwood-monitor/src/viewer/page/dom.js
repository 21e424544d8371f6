// Makes elements. Text only ever goes in as text nodes, so nothing from a tree can become markup.

/** @typedef {Node | string | false | null | undefined} Child */
/** @typedef {Record<string, string | number | boolean | null | undefined | ((event: any) => void)>} Attributes */

/** @type {(id: string) => any} */
export const byId = (id) => document.getElementById(id);

/** @type {(path: string) => string} */
export const fileName = (path) => path.split(/[\\/]/).pop();

/** @type {(element: Element, attributes: Attributes, children: Child[]) => any} */
function filled(element, attributes, children) {
  for (const [name, value] of Object.entries(attributes)) {
    if (typeof value === "function") element.addEventListener(name, value);
    else if (value != null) element.setAttribute(name, String(value));
  }
  element.append(...children.filter(Boolean));
  return element;
}

/** An attribute that is a function listens for the event of that name.
 * @type {(tag: string, attributes?: Attributes, ...children: Child[]) => any} */
export const html = (tag, attributes = {}, ...children) => filled(document.createElement(tag), attributes, children);

/** @type {typeof html} */
export const svg = (tag, attributes = {}, ...children) =>
  filled(document.createElementNS("http://www.w3.org/2000/svg", tag), attributes, children);

/** @type {(button: Element, name: string) => void} */
export function setIcon(button, name) {
  refill(button, name, () => [svg("svg", { viewBox: "0 0 16 16" }, svg("use", { href: `#ui-${name}` }))]);
}

const sources = new WeakMap();

/** Replaces an element's children unless `source` is what it was, so that a poll spoils no click and no selection.
 * @type {(element: Element, source: unknown, make: () => Child[]) => void} */
export function refill(element, source, make) {
  const key = JSON.stringify(source);
  if (sources.get(element) === key) return;
  sources.set(element, key);
  element.replaceChildren(...make().filter(Boolean));
}

/** Calls `move` while a pointer that went down on the element moves.
 * @type {(element: Element, move: (event: PointerEvent) => void) => void} */
export function onScrub(element, move) {
  element.addEventListener("pointerdown", (event) => {
    element.setPointerCapture(event.pointerId);
    move(event);
  });
  element.addEventListener("pointermove", (event) => element.hasPointerCapture(event.pointerId) && move(event));
}

let toastTimer = 0;

/** @type {(message: string) => void} */
export function toast(message) {
  Object.assign(byId("toast"), { textContent: message, hidden: false });
  clearTimeout(toastTimer);
  toastTimer = setTimeout(() => (byId("toast").hidden = true), 6000);
}
