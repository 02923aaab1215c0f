// One camera's side of the measuring screen: its frame, the fish's two ends, and a magnifier for each.

import { html, svg } from "../lib/dom.js";
import { capitalised, clamp } from "../lib/format.js";
import { distance, SLIP_PX } from "../player/geometry.js";
import { boxMark, pathMark } from "../player/marks.js";
import { Stage } from "../player/stage.js";
import { jpegBlob } from "../player/video.js";
import { Magnifier } from "./magnifier.js";

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("./types.js").Ends} Ends */

export const ENDS = ["snout", "tail"];
const MAGNIFICATION = 2.5;
const HANDLE_PX = 7;

export class CameraView {
  stage = new Stage(() => this.#marks());
  /** @type {import("./types.js").CameraFrame | null} */
  frame = null;
  /** @type {import("../types.js").Box | null} */
  box = null;
  /** @type {Point[][]} */
  curves = [[], []];
  /** @type {number | null} The end that the keys move. */
  selected = null;
  /** @type {Map<number, Ends>} By the time of their frame, since the fish has moved on in any other. */
  placed = new Map();
  /** @type {{ end: number, point: Point, dragged: boolean } | null} */
  #pointer = null;
  #magnifiers;

  /** @param {(end: number, point: Point, isNew: boolean) => void} place `isNew` is false for an adjustment. */
  constructor(place) {
    this.#magnifiers = ENDS.map(
      (name, end) => new Magnifier(capitalised(name), (point) => place(end, point, false)),
    );
    this.magnifiers = html("div", "magnifiers", ...this.#magnifiers.map(({ element }) => element));
    this.stage.element.classList.add("drawing");
    this.stage.zoomWithWheel();
    this.#listenToPointer(place);
  }

  /** @returns {Ends} */
  get ends() {
    return (this.frame && this.placed.get(this.frame.time)) ?? [null, null];
  }

  /**
   * @param {number} end
   * @param {Point | null} point
   */
  setEnd(end, point) {
    if (!this.frame?.jpeg) return;
    const [width, height] = this.frame.size;
    const inside = point && /** @type {Point} */ ([clamp(point[0], 0, width), clamp(point[1], 0, height)]);
    this.placed.set(this.frame.time, this.ends.with(end, inside));
  }

  /** @param {import("./types.js").CameraFrame} frame */
  async show(frame) {
    const picture = frame.jpeg ? await createImageBitmap(jpegBlob(frame.jpeg)) : null;
    this.frame = frame;
    this.stage.show(picture, frame.size, picture ? "" : "This camera recorded nothing at this time.");
  }

  /** @param {(end: number, point: Point, isNew: boolean) => void} place */
  #listenToPointer(place) {
    const { stage } = this;
    const { overlay } = stage;
    /** @type {{ down: PointerEvent, held: number | null, pan: (event: PointerEvent) => void, moved: boolean } | null} */
    let press = null;

    overlay.onpointerdown = (down) => {
      if (down.button || !down.isPrimary || !stage.picture) return;
      overlay.setPointerCapture(down.pointerId);
      const point = stage.pointAt(down);
      const end = this.#nearestEnd(point);
      const near = this.ends[end];
      const held = near && distance(near, point) * stage.scale < SLIP_PX + HANDLE_PX ? end : null;
      press = { down, held, pan: stage.panFrom(down), moved: false };
    };
    overlay.onpointermove = (event) => {
      const point = stage.pointAt(event);
      if (press) {
        const travel = distance([press.down.x, press.down.y], [event.x, event.y]);
        press.moved ||= travel >= (press.held === null ? SLIP_PX : 2);
        if (press.moved && press.held === null) return press.pan(event);
      }
      const dragged = Boolean(press?.moved);
      this.#pointer = { end: press?.held ?? this.#endToPlace(point), point, dragged };
      stage.drawMarks();
    };
    overlay.onpointerup = (event) => {
      const [ended, point] = [press, stage.pointAt(event)];
      press = this.#pointer = null;
      if (!ended) return;
      if (ended.held !== null) place(ended.held, point, false);
      else if (!ended.moved) place(this.#endToPlace(point), point, true);
    };
    overlay.onpointerleave = overlay.onpointercancel = () => {
      press = this.#pointer = null;
      stage.drawMarks();
    };
  }

  /** @param {Point} point */
  #nearestEnd(point) {
    const [toSnout, toTail] = this.ends.map((end) => (end ? distance(end, point) : Infinity));
    return toTail < toSnout ? 1 : 0;
  }

  /** @param {Point} point */
  #endToPlace(point) {
    return this.ends.includes(null) ? this.ends.indexOf(null) : this.#nearestEnd(point);
  }

  /** The magnifiers are drawn with the marks, so that they follow every change of size or zoom. */
  #marks() {
    const [{ stage }, pointer] = [this, this.#pointer];
    const project = stage.projection();
    const ends = pointer?.dragged ? this.ends.with(pointer.end, pointer.point) : this.ends;
    this.#magnifiers.forEach((magnifier, end) => {
      const middle = pointer?.end === end ? pointer.point : ends[end];
      magnifier.show(stage.picture, middle, Math.max(MAGNIFICATION * stage.scale, 4), this.curves[end]);
    });
    if (!stage.picture) return [];
    const marks = this.box ? [boxMark(project, this.box, "other")] : [];
    ENDS.forEach((name, end) => {
      if (this.curves[end].length) marks.push(pathMark(this.curves[end].map(project), `epipolar ${name}`));
      if (!ends[end]) return;
      const [cx, cy] = project(ends[end]);
      const style = `end ${name}${end === this.selected ? " held" : ""}`;
      marks.push(svg("circle", { cx, cy, r: HANDLE_PX, class: style }));
    });
    return marks;
  }
}
