// Small pieces that many screens use.

import { run } from "./commands.js";
import { html } from "./dom.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * @typedef {object} ButtonOptions
 * @property {string} [style] `primary`, `quiet` or `row`.
 * @property {string} [key] The shortcut that does the same.
 * @property {string} [title]
 * @property {boolean} [disabled]
 * @property {boolean} [pressed]
 * @property {boolean} [viewOnly] It saves nothing, so quick presses all count.
 */

/**
 * @param {Child | Child[]} label
 * @param {import("./commands.js").Command} command
 * @param {ButtonOptions} options
 */
export function button(label, command, { style = "", key, title = "", disabled, pressed, viewOnly } = {}) {
  /** @param {MouseEvent} event */
  const onclick = ({ detail }) => (viewOnly ? command() : detail < 2 && run(command));
  const ariaPressed = pressed === undefined ? null : `${pressed}`;
  return html(
    "button",
    { type: "button", className: style, title, disabled: Boolean(disabled), ariaPressed, onclick },
    ...[label].flat(),
    key && html("kbd", { ariaHidden: "true" }, key),
  );
}

/**
 * @param {Child} label
 * @param {string} href
 */
export const link = (label, href, style = "") => html("a", { href, className: style }, label);

/**
 * @param {string} title
 * @param {Child} lead
 * @param {Child[]} actions
 */
export const heading = (title, lead, ...actions) =>
  html(
    "div",
    "heading",
    html("div", {}, html("h1", {}, title), lead && html("p", "muted", lead)),
    actions.some(Boolean) && row(...actions),
  );

/**
 * @param {string} title
 * @param {Child[]} children
 */
export const panel = (title, ...children) =>
  html("section", "panel", title && html("h2", {}, title), ...children);

/** @param {Child[]} children */
export const row = (...children) => html("div", "buttons", ...children);

/** @param {Child[]} children */
export const hint = (...children) => html("p", "muted", ...children);

/**
 * @param {Child} words
 * @param {"good" | "warn" | "bad" | "plain"} tone
 */
export const badge = (words, tone = "plain") => html("span", `badge ${tone}`, words);

/**
 * @param {"good" | "warn" | "bad" | "plain"} tone
 * @param {Child[]} children
 */
export const callout = (tone, ...children) => html("div", `callout ${tone}`, ...children);

/** @param {number | null} share Null while it is not known. */
export const progressBar = (share) => html("progress", share === null ? {} : { max: 1, value: share });

/**
 * @param {string} label
 * @param {HTMLElement} control
 */
export const field = (label, control, help = "") =>
  html("label", "field", html("span", {}, label), control, help && html("small", "muted", help));

/**
 * A bare 60 could be seconds or minutes, so it is refused.
 * @param {string} value
 * @param {string} placeholder
 */
export const timeInput = (value, placeholder) =>
  html("input", {
    value,
    placeholder,
    pattern: "\\s*0\\s*|.*[:a-zA-Z].*",
    title: "Give its unit, as 60m, 90s or 1:00:00.",
  });

/**
 * @param {string} label
 * @param {[value: string, words: string][]} choices
 * @param {string} chosen
 * @param {(value: string) => unknown} onChange
 */
export function select(label, choices, chosen, onChange = () => {}) {
  const options = choices.map(([value, words]) => new Option(words, value, false, value === chosen));
  const element = html("select", { ariaLabel: label }, ...options);
  element.onchange = () => {
    if (!element.closest("form")) element.blur();
    onChange(element.value);
  };
  return element;
}

/**
 * On a narrow screen each row becomes a block, with the titles beside its cells.
 * @param {string[]} titles
 * @param {Child[][]} rows
 */
export function table(titles, rows) {
  /** @type {(content: Child, place: number) => HTMLElement} */
  const cell = (content, place) => {
    const element = html("td", {}, content);
    element.dataset.title = titles[place];
    return element;
  };
  return html(
    "table",
    "list",
    html("thead", {}, html("tr", {}, ...titles.map((title) => html("th", {}, title)))),
    html("tbody", {}, ...rows.map((cells) => html("tr", {}, ...cells.map(cell)))),
  );
}

/**
 * A screen with nothing to show yet, and the way on from it.
 * @param {string} title
 * @param {string} words
 * @param {Child[]} actions
 */
export const emptyState = (title, words, ...actions) =>
  html("div", "empty", html("h2", {}, title), hint(words), row(...actions));
