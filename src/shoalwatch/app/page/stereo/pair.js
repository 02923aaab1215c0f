// One fish in both cameras: which frames are shown, where its ends are, and the length that follows.

import { get, post } from "../lib/api.js";
import { load, markUnseen } from "../lib/commands.js";
import { same } from "../lib/format.js";
import { centre, distance, ends as corners } from "../player/geometry.js";
import { CameraView } from "./view.js";

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("./types.js").Camera} Camera */
/** @typedef {import("./types.js").Ends} Ends */

/** @type {Camera[]} */
export const CAMERAS = ["left", "right"];
/** The width of a view that is zoomed to a fish, in lengths of that fish. */
const FRAMING = 2.4;

/** @type {(camera: Camera) => Camera} */
const other = (camera) => (camera === "left" ? "right" : "left");

export class StereoPair {
  views = {
    left: new CameraView((...placed) => this.place("left", ...placed)),
    right: new CameraView((...placed) => this.place("right", ...placed)),
  };
  name = "";
  /** @type {import("./types.js").StereoFish | null} */
  fish = null;
  /** @type {import("./types.js").FramePair | null} */
  frames = null;
  /** @type {import("./types.js").Preview | null} */
  preview = null;
  /** How far the person has moved the right view against the left, in seconds. */
  moved_s = 0;
  onChange = () => {};
  #time = 0;
  #fetching = false;
  #turn = 0;
  /** @type {Set<string>} The ends that the person placed, which no proposed match may move. */
  #byHand = new Set();
  /** @type {Map<number, Ends>[][]} Both views' ends before each change that is not saved yet. */
  #earlier = [];

  get ends() {
    return { left: this.views.left.ends, right: this.views.right.ends };
  }

  get times() {
    return { left: this.frames?.left.time ?? 0, right: this.frames?.right.time ?? 0 };
  }

  /** Whether the person has changed anything that is not saved yet. */
  get begun() {
    return this.#earlier.length > 0 || this.moved_s !== 0 || this.#time !== this.fish?.time;
  }

  /** Whether what is shown is what is saved or proposed. */
  get unchanged() {
    return same(this.ends, this.fish?.ends);
  }

  /**
   * @param {string} name
   * @param {import("./types.js").StereoFish} fish
   */
  async open(name, fish) {
    [this.name, this.fish, this.#time, this.moved_s, this.#earlier] = [name, fish, fish.time, 0, []];
    this.#byHand.clear();
    this.frames = this.preview = null;
    await this.#fetchFrames();
    for (const camera of CAMERAS) {
      const view = this.views[camera];
      view.placed.clear();
      view.selected = null;
      fish.ends[camera].forEach((point, end) => view.setEnd(end, point));
    }
    await this.zoomToFish();
    await this.#measure();
    markUnseen();
  }

  /**
   * Move one view, or both, through time. Presses that come while frames are on their way add up.
   * @param {Camera | null} camera
   * @param {number} seconds
   */
  step(camera, seconds) {
    if (!this.frames) return;
    const step = camera === "right" ? seconds : Math.max(seconds, -this.#time);
    if (camera !== "right") this.#time += step;
    if (camera) this.moved_s += camera === "right" ? step : -step;
    if (this.#fetching) return;
    load(async () => {
      await this.#fetchFrames();
      if (camera && this.views[camera].ends.includes(null))
        await Promise.all([0, 1].map((end) => this.#proposeMatch(other(camera), end)));
      await this.#measure();
    });
  }

  /**
   * @param {Camera} camera
   * @param {number} end
   * @param {Point} point
   * @param {boolean} isNew An adjustment leaves the other view alone.
   */
  place(camera, end, point, isNew) {
    this.#remember();
    this.views[camera].setEnd(end, point);
    this.#byHand.add(`${camera} ${end}`);
    this.select(camera, end);
    const opposite = other(camera);
    const wanted = !this.views[opposite].ends[end] || (isNew && !this.#byHand.has(`${opposite} ${end}`));
    load(async () => {
      if (wanted) await this.#proposeMatch(camera, end);
      await this.#measure();
    });
  }

  /**
   * @param {Camera} camera
   * @param {number} end
   */
  select(camera, end) {
    for (const each of CAMERAS) this.views[each].selected = each === camera ? end : null;
    this.#changed();
  }

  /** @param {Point} by */
  nudge([across, down]) {
    for (const camera of CAMERAS) {
      const { selected, ends, box, stage } = this.views[camera];
      if (selected === null) continue;
      const [x, y] = ends[selected] ?? (box ? centre(box) : stage.middle);
      this.place(camera, selected, [x + across, y + down], false);
    }
  }

  clear() {
    this.#remember();
    this.#byHand.clear();
    for (const camera of CAMERAS) this.views[camera].placed.clear();
    return this.#measure();
  }

  /** Take back the latest change that is not saved yet. It says whether there was one. */
  async undo() {
    const before = this.#earlier.pop();
    if (!before) return false;
    CAMERAS.forEach((camera, place) => (this.views[camera].placed = before[place]));
    await this.#measure();
    return true;
  }

  async zoomToFish() {
    const [{ left, right }, box] = [this.views, this.frames?.box];
    const [snout, tail] = left.ends.includes(null) ? (box ? corners(box) : []) : left.ends;
    if (!snout || !tail) return CAMERAS.forEach((camera) => this.views[camera].stage.setView(1));
    const zoom = left.stage.size[0] / (FRAMING * distance(snout, tail));
    left.stage.setView(zoom, centre([...snout, ...tail]));
    const [first, second] = right.ends;
    const middle =
      first && second ? centre([...first, ...second]) : await (box && this.#match("left", corners(box)));
    right.stage.setView(middle ? zoom : 1, middle ?? undefined);
  }

  toggleZoom() {
    if (this.views.left.stage.zoom === 1) load(() => this.zoomToFish());
    else for (const camera of CAMERAS) this.views[camera].stage.setView(1);
  }

  #remember() {
    this.#earlier.push(CAMERAS.map((camera) => new Map(this.views[camera].placed)));
  }

  async #fetchFrames() {
    const wanted = () => ({
      name: this.name,
      track: this.fish?.track,
      time: this.#time,
      shift: (this.fish?.shift_s ?? 0) + this.moved_s,
    });
    this.#fetching = true;
    try {
      for (let shown; !same(shown, wanted());) {
        const frames = await get("stereo/frames", (shown = wanted()));
        await Promise.all(CAMERAS.map((camera) => this.views[camera].show(frames[camera])));
        [this.frames, this.views.left.box] = [frames, frames.box];
        this.#changed();
      }
    } finally {
      this.#fetching = false;
    }
  }

  /**
   * Find one camera's end in the other's frame.
   * @param {Camera} camera
   * @param {number} end
   */
  async #proposeMatch(camera, end) {
    const [{ frames }, view, target] = [this, this.views[camera], this.views[other(camera)]];
    const point = view.ends[end];
    if (!point) return;
    const match = await this.#match(camera, point);
    if (frames !== this.frames || point !== view.ends[end]) return;
    target.setEnd(end, match);
    this.#byHand.delete(`${other(camera)} ${end}`);
    if (match) target.stage.bringIntoView(match);
  }

  /**
   * @param {Camera} side
   * @param {Point | Point[]} where A point, or the corners of a box.
   */
  async #match(side, where) {
    if (!this.frames?.left.jpeg || !this.frames.right.jpeg) return null;
    return (await post("stereo/match", { name: this.name, times: this.times, side, where })).match;
  }

  async #measure() {
    const turn = ++this.#turn;
    const preview = await post("stereo/preview", { name: this.name, ...this.ends });
    if (turn !== this.#turn) return;
    this.preview = preview;
    for (const camera of CAMERAS) this.views[camera].curves = preview.curves[camera];
    this.#changed();
  }

  #changed() {
    for (const camera of CAMERAS) this.views[camera].stage.drawMarks();
    this.onChange();
  }
}
