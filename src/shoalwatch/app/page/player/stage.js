// A picture that can be zoomed and moved, with marks drawn over it. Its size never depends on its content.

import { html, svg } from "../lib/dom.js";
import { clamp } from "../lib/format.js";

/** @typedef {import("../types.js").Point} Point */

const MAX_ZOOM = 12;

export class Stage {
  #canvas = html("canvas");
  #message = html("p", { className: "stage-message", hidden: true });
  /** @type {ImageBitmap | null} */
  picture = null;
  /** @type {Point} The middle of the view, in shares of the frame. */
  #centre = [0.5, 0.5];
  zoom = 1;
  /** @type {Point} The frame's own size, in which boxes are given. */
  size = [16, 9];
  overlay = svg("svg", { class: "overlay" });
  element = html("div", "stage", this.#canvas, this.overlay, this.#message);

  /** @param {() => SVGElement[]} marks */
  constructor(marks) {
    this.marks = marks;
    new ResizeObserver(() => this.draw()).observe(this.element);
  }

  /**
   * @param {ImageBitmap | null} picture
   * @param {Point} size
   */
  show(picture, size, message = "") {
    [this.picture, this.size] = [picture, size];
    Object.assign(this.#message, { textContent: message, hidden: !message });
    this.draw();
  }

  /** Pixels of the screen to a pixel of the frame. */
  get scale() {
    const { clientWidth, clientHeight } = this.element;
    return this.zoom * Math.min(clientWidth / this.size[0], clientHeight / this.size[1]);
  }

  /** @returns {Point} Where the frame's top left corner lies. */
  get #origin() {
    const room = [this.element.clientWidth, this.element.clientHeight];
    return both((axis) => {
      const side = this.size[axis] * this.scale;
      const spare = room[axis] - side;
      return spare >= 0 ? spare / 2 : clamp(room[axis] / 2 - this.#centre[axis] * side, spare, 0);
    });
  }

  /** A function from the frame's pixels to the stage's. */
  projection() {
    const [origin, scale] = [this.#origin, this.scale];
    return (/** @type {Point} */ point) => both((axis) => origin[axis] + point[axis] * scale);
  }

  /** @param {{ clientX: number, clientY: number }} event */
  pointAt({ clientX, clientY }) {
    const [{ x, y }, origin] = [this.element.getBoundingClientRect(), this.#origin];
    return both((axis) =>
      clamp(([clientX - x, clientY - y][axis] - origin[axis]) / this.scale, 0, this.size[axis]),
    );
  }

  /** @returns {Point} The point of the frame that is in the middle of the view. */
  get middle() {
    const { x, y, width, height } = this.element.getBoundingClientRect();
    return this.pointAt({ clientX: x + width / 2, clientY: y + height / 2 });
  }

  /**
   * @param {number} zoom
   * @param {Point} middle
   */
  setView(zoom, middle = this.middle) {
    this.zoom = clamp(zoom, 1, MAX_ZOOM);
    this.#centre = both((axis) => middle[axis] / this.size[axis]);
    this.element.classList.toggle("zoomed", this.zoom > 1);
    this.draw();
  }

  /**
   * Zoom, and keep a point of the frame where it is.
   * @param {number} factor
   * @param {Point} point
   */
  zoomAbout(factor, point) {
    const [zoom, middle] = [clamp(this.zoom * factor, 1, MAX_ZOOM), this.middle];
    this.setView(
      zoom,
      both((axis) => point[axis] + ((middle[axis] - point[axis]) * this.zoom) / zoom),
    );
  }

  zoomWithWheel() {
    this.overlay.onwheel = (event) => {
      if (!event.ctrlKey && this.zoom === 1 && event.deltaY > 0) return; // the page scrolls
      event.preventDefault();
      this.zoomAbout(Math.exp(-event.deltaY / 400), this.pointAt(event));
    };
  }

  /**
   * A function that moves the picture along with a pointer that went down here.
   * @param {PointerEvent} down
   */
  panFrom(down) {
    const [x, y] = this.middle;
    return (/** @type {PointerEvent} */ { clientX, clientY }) =>
      this.setView(this.zoom, [
        x - (clientX - down.clientX) / this.scale,
        y - (clientY - down.clientY) / this.scale,
      ]);
  }

  /** @param {Point} point */
  bringIntoView(point) {
    const [x, y] = this.projection()(point);
    if (x < 0 || y < 0 || x > this.element.clientWidth || y > this.element.clientHeight)
      this.setView(this.zoom, point);
  }

  draw() {
    const [width, height] = [this.element.clientWidth, this.element.clientHeight];
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = this.#canvas.getContext("2d");
    if (context && this.picture) {
      context.scale(devicePixelRatio, devicePixelRatio);
      context.imageSmoothingQuality = "medium";
      context.drawImage(this.picture, ...this.#origin, this.size[0] * this.scale, this.size[1] * this.scale);
    }
    this.drawMarks();
  }

  drawMarks() {
    this.overlay.replaceChildren(...(this.element.clientWidth ? this.marks() : []));
  }
}

/** @type {(value: (axis: number) => number) => Point} */
const both = (value) => [value(0), value(1)];
