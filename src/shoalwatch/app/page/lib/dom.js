// Building elements. Users' text only ever becomes text nodes.

/** @typedef {Node | string | number | false | null | undefined} Child */

/** @param {Child[]} children */
const present = (children) =>
  children.flatMap((child) =>
    child instanceof Node
      ? [child]
      : child || child === 0
        ? /** @type {(Node | string)[]} */ ([`${child}`])
        : [],
  );

/**
 * @template {keyof HTMLElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {string | Partial<HTMLElementTagNameMap[Tag]>} properties A string is its classes.
 * @param {Child[]} children
 * @returns {HTMLElementTagNameMap[Tag]}
 */
export function html(tag, properties = {}, ...children) {
  const element = document.createElement(tag);
  Object.assign(element, typeof properties === "string" ? { className: properties } : properties);
  element.append(...present(children));
  return element;
}

/**
 * @template {keyof SVGElementTagNameMap} Tag
 * @param {Tag} tag
 * @param {Record<string, string | number>} attributes
 * @param {Child[]} children
 * @returns {SVGElementTagNameMap[Tag]}
 */
export function svg(tag, attributes = {}, ...children) {
  const element = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) element.setAttribute(name, `${value}`);
  element.append(...present(children));
  return element;
}

/**
 * Replace an element's children. If one of its controls had the focus, its successor gets it.
 * @param {Element} parent
 * @param {Child[]} children
 */
export function fill(parent, ...children) {
  const controls = () => [...parent.querySelectorAll("button, a, input, select, summary")];
  const focused = document.activeElement;
  const place = focused ? controls().indexOf(focused) : -1;
  parent.replaceChildren(...present(children));
  const successor = place < 0 ? null : controls()[place];
  if (successor instanceof HTMLElement && successor.textContent === focused?.textContent) successor.focus();
}

/** @type {WeakMap<Element, string>} */
const drawnFrom = new WeakMap();

/**
 * Redraw only if the data differs, so that polling never takes a button from under the pointer.
 * @param {Element} parent
 * @param {unknown} data
 * @param {() => Child[]} children
 */
export function fillIfChanged(parent, data, children) {
  const text = JSON.stringify(data);
  if (drawnFrom.get(parent) !== text) fill(parent, ...children());
  drawnFrom.set(parent, text);
}

/** @param {string} id */
export const byId = (id) => /** @type {HTMLElement} */ (document.getElementById(id));
