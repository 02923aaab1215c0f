// A few seconds of video, played again and again.

import { button } from "../lib/widgets.js";
import { Stage } from "./stage.js";
import { playVideo, readVideo } from "./video.js";

/** @typedef {import("../types.js").VideoFrame} VideoFrame */

export class Loop {
  /** @type {VideoFrame | null} */
  shown = null;
  pauseButton = button("Pause", () => this.togglePause(), { style: "play", disabled: true, viewOnly: true });
  /** @type {VideoFrame[]} */
  #frames = [];
  #speed = 1;
  #readOne = async () => false;
  #reading = new AbortController();
  #playback = new AbortController();

  /** @param {(frame: VideoFrame, project: import("./marks.js").Projection) => SVGElement[]} marks */
  constructor(marks) {
    /** @type {Stage} */
    this.stage = new Stage(() => (this.shown ? marks(this.shown, this.stage.projection()) : []));
  }

  /**
   * It resolves once the first frame is shown, or the reason why there is none.
   * @param {"video" | "track-video"} path
   * @param {import("../lib/api.js").Query} query
   */
  async open(path, query) {
    this.close();
    const { signal } = (this.#reading = new AbortController());
    [this.#frames, this.shown, this.pauseButton.disabled] = [[], null, true];
    this.stage.show(null, this.stage.size, "Reading the video…");
    const [frames, video] = [this.#frames, readVideo(path, query, signal)];
    const readOne = async () => {
      const { value } = await video.next().catch((error) => {
        if (!signal.aborted && !frames.length) this.stage.show(null, this.stage.size, error.message);
        return { value: null };
      });
      if (value) frames.push(value);
      return Boolean(value);
    };
    this.#readOne = readOne;
    if (!(await readOne()) || signal.aborted) return;
    this.#show(frames[0], await createImageBitmap(frames[0].jpeg));
    this.pauseButton.disabled = false;
    if (!signal.aborted) this.#play();
  }

  togglePause() {
    if (this.#playback.signal.aborted) this.#play();
    else this.#pause();
  }

  /** @param {number} speed */
  setSpeed(speed) {
    this.#speed = speed;
    if (!this.#playback.signal.aborted) this.#play();
  }

  /** @param {1 | -1} step */
  async step(step) {
    this.#pause();
    const frame = this.shown && (await this.#neighbour(this.shown, step));
    if (frame) this.#show(frame, await createImageBitmap(frame.jpeg));
  }

  close() {
    this.#reading.abort();
    this.#playback.abort();
  }

  #pause() {
    this.#playback.abort();
    this.pauseButton.textContent = "Play";
  }

  #play() {
    this.#playback.abort();
    this.#playback = new AbortController();
    this.pauseButton.textContent = "Pause";
    playVideo(this.#endlessly(), this.#speed, this.#playback.signal, this.#show);
  }

  async *#endlessly() {
    for (let frame = this.shown; frame;) {
      const next = await this.#neighbour(frame, 1);
      if (!next || next === frame) return;
      yield (frame = next);
    }
  }

  /**
   * Frames are read as they are first needed. The first follows the last.
   * @param {VideoFrame} frame
   * @param {number} step
   */
  async #neighbour(frame, step) {
    const frames = this.#frames;
    const place = frames.indexOf(frame) + step;
    if (place === frames.length) await this.#readOne();
    return frames.at(place % frames.length);
  }

  /** @type {(frame: VideoFrame, picture: ImageBitmap) => void} */
  #show = (frame, picture) => {
    this.shown = frame;
    this.stage.show(picture, frame.size);
  };
}
