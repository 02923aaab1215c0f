// A small part of a frame, enlarged, with a crosshair at its middle.

import { html } from "../lib/dom.js";

/** @typedef {import("../types.js").Point} Point */

export class Magnifier {
  #canvas = html("canvas");
  /** @type {Point | null} */
  #middle = null;
  #scale = 1;

  /**
   * @param {string} label
   * @param {(point: Point) => void} onClick
   */
  constructor(label, onClick) {
    this.element = html("div", `magnifier ${label.toLowerCase()}`, this.#canvas, html("span", {}, label));
    this.#canvas.onclick = ({ offsetX, offsetY }) => {
      if (!this.#middle) return;
      const [[x, y], { clientWidth, clientHeight }] = [this.#middle, this.#canvas];
      onClick([
        x + (offsetX - clientWidth / 2) / this.#scale,
        y + (offsetY - clientHeight / 2) / this.#scale,
      ]);
    };
  }

  /**
   * @param {ImageBitmap | null} picture
   * @param {Point | null} middle
   * @param {number} scale Pixels of the screen to one of the picture.
   * @param {Point[]} curve
   */
  show(picture, middle, scale, curve) {
    [this.#middle, this.#scale] = [middle, scale];
    const { clientWidth: width, clientHeight: height } = this.#canvas;
    Object.assign(this.#canvas, { width: width * devicePixelRatio, height: height * devicePixelRatio });
    const context = this.#canvas.getContext("2d");
    if (!context || !picture || !middle) return;
    context.scale(devicePixelRatio, devicePixelRatio);
    context.translate(width / 2, height / 2);
    const [left, top] = middle.map((value) => -value * scale);
    context.drawImage(picture, left, top, picture.width * scale, picture.height * scale);
    context.strokeStyle = getComputedStyle(this.element).getPropertyValue("--mark");
    context.setLineDash([4, 4]);
    context.beginPath();
    for (const [x, y] of curve) context.lineTo(left + x * scale, top + y * scale);
    context.stroke();
    context.setLineDash([]);
    const crosshair = new Path2D("M-16 0h12M4 0h12M0 -16v12M0 4v12");
    for (const [colour, lineWidth] of [
      ["#000b", 3],
      [context.strokeStyle, 1.5],
    ]) {
      Object.assign(context, { strokeStyle: colour, lineWidth });
      context.stroke(crosshair);
    }
  }
}
