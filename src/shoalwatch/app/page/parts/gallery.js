// A grid of tracks' pictures. A click marks or unmarks one, whatever keys are held, and Shift marks a run.

import { address } from "../lib/api.js";
import { fill, html } from "../lib/dom.js";
import { clamp } from "../lib/format.js";
import { button } from "../lib/widgets.js";
import { showClip } from "./clip.js";

/** @typedef {import("../lib/dom.js").Child} Child */
/** @typedef {{ deployment: string, track: number, sample: number, has_thumbnail?: boolean }} Pictured */

/** @param {Pictured} item */
const keyOf = ({ deployment, track }) => `${track} ${deployment}`;

/** @template {Pictured} Item */
export class Gallery {
  /** @type {Item[]} */
  items = [];
  /** @type {Set<string>} */
  #marked = new Set();
  /** @type {Map<string, HTMLImageElement>} Kept from one drawing to the next, so that nothing flickers. */
  #pictures = new Map();
  #last = 0;

  /**
   * @param {"choosing" | "taking-out"} style What a mark means.
   * @param {(item: Item) => Child[]} caption
   * @param {() => void} onMark
   */
  constructor(style, caption, onMark) {
    this.caption = caption;
    this.onMark = onMark;
    this.element = html("div", {
      className: `gallery ${style}`,
      role: "listbox",
      ariaMultiSelectable: "true",
      ariaLabel: "Tracks",
    });
  }

  get marked() {
    return this.items.filter((item) => this.#marked.has(keyOf(item)));
  }

  get unmarked() {
    return this.items.filter((item) => !this.#marked.has(keyOf(item)));
  }

  /**
   * @param {Item[]} items
   * @param {(item: Item) => boolean} isMarked
   */
  show(items, isMarked = (item) => this.#marked.has(keyOf(item))) {
    const focused = this.#focused;
    this.#pictures = new Map(
      items.map((item) => [keyOf(item), this.#pictures.get(keyOf(item)) ?? thumbnail(item)]),
    );
    this.items = items;
    fill(this.element, ...items.map((item, place) => this.#card(item, place)));
    this.mark(isMarked);
    if (focused >= 0) this.#focus(focused);
  }

  /** @param {(item: Item, place: number) => boolean} isMarked */
  mark(isMarked) {
    this.#marked = new Set(this.items.filter(isMarked).map(keyOf));
    this.items.forEach(
      (item, place) => (this.#cards[place].ariaSelected = `${this.#marked.has(keyOf(item))}`),
    );
    this.onMark();
  }

  /** @returns {import("../lib/keys.js").Shortcut[]} */
  get shortcuts() {
    const columns = () => getComputedStyle(this.element).gridTemplateColumns.split(" ").length;
    const move = (/** @type {number} */ step) => this.#focus(this.#focused < 0 ? 0 : this.#focused + step);
    const arrows = {
      ArrowLeft: () => move(-1),
      ArrowRight: () => move(1),
      ArrowUp: () => move(-columns()),
      ArrowDown: () => move(columns()),
    };
    const toggle = (/** @type {boolean} */ run) => () =>
      this.#focused >= 0 && this.#toggle(this.#focused, run);
    const watch = () => {
      const hovered = this.#cards.findIndex((card) => card.matches(":hover"));
      const item = this.items[hovered >= 0 ? hovered : Math.max(this.#focused, 0)];
      return item && showClip(item);
    };
    return [
      { label: "← → ↑ ↓", purpose: "Move among the pictures", commands: arrows, viewOnly: true },
      {
        label: "Space",
        purpose: "Mark or unmark; with Shift, all since the last",
        commands: { " ": toggle(false), "Shift+ ": toggle(true) },
        viewOnly: true,
      },
      { label: "V", purpose: "Watch a few seconds of the one under the pointer", commands: { v: watch } },
      {
        label: "Esc",
        purpose: "Unmark all",
        commands: { Escape: () => this.mark(() => false) },
        viewOnly: true,
      },
    ];
  }

  get #cards() {
    return /** @type {HTMLElement[]} */ ([...this.element.children]);
  }

  get #focused() {
    return this.#cards.findIndex((card) => card === document.activeElement);
  }

  /** @param {number} place */
  #focus(place) {
    this.#cards[clamp(place, 0, this.items.length - 1)]?.focus();
  }

  /**
   * @param {number} place
   * @param {boolean} run
   */
  #toggle(place, run) {
    const [from, marks] = [run ? this.#last : place, run || !this.#marked.has(keyOf(this.items[place]))];
    const within = (/** @type {number} */ other) => (other - from) * (other - place) <= 0;
    this.#last = place;
    this.mark((item, other) => (within(other) ? marks : this.#marked.has(keyOf(item))));
  }

  /**
   * @param {Item} item
   * @param {number} place
   */
  #card(item, place) {
    const watch = button("▶", () => showClip(item), { style: "watch", title: "Watch a few seconds of it" });
    watch.tabIndex = -1;
    /** @param {MouseEvent} event */
    const onclick = ({ target, detail, shiftKey }) =>
      target !== watch && detail < 2 && this.#toggle(place, shiftKey);
    return html(
      "figure",
      { role: "option", tabIndex: place ? -1 : 0, onclick },
      html("div", "picture", this.#pictures.get(keyOf(item)), watch),
      html("figcaption", {}, ...this.caption(item)),
    );
  }
}

/** @param {Omit<Pictured, "sample">} item */
export const thumbnail = ({ deployment, track, has_thumbnail: stored }) =>
  html("img", {
    loading: "lazy",
    src: address("api/thumbnail", { name: deployment, track, stored }),
    alt: "",
    draggable: false,
  });
