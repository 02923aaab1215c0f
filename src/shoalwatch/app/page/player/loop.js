// A few seconds of video, played again and again.

import { button } from "../lib/widgets.js";
import { Stage } from "./stage.js";
import { playVideo, readVideo } from "./video.js";

/** @typedef {import("../types.js").VideoFrame} VideoFrame */

export class Loop {
  /** @type {VideoFrame | null} */
  shown = null;
  speed = 1;
  pauseButton = button("Pause", () => this.togglePause(), { style: "play", disabled: true, viewOnly: true });
  /** @type {VideoFrame[]} */
  #frames = [];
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
   * @returns {Promise<void>}
   */
  open(path, query) {
    this.close();
    const { signal } = (this.#reading = new AbortController());
    [this.#frames, this.shown, this.pauseButton.disabled] = [[], null, true];
    this.pauseButton.textContent = "Pause";
    this.stage.show(null, this.stage.size, "Reading the video…");
    return new Promise((resolve) => {
      playVideo(readVideo(path, query, signal), this.speed, signal, (frame, picture) => {
        this.#frames.push(frame);
        this.#show(frame, picture);
        resolve();
      })
        .then(() => {
          if (signal.aborted) return;
          this.pauseButton.disabled = this.#frames.length < 2;
          this.#repeat();
        })
        .catch((error) => this.stage.show(null, this.stage.size, error.message))
        .finally(resolve);
    });
  }

  togglePause() {
    if (this.pauseButton.disabled) return;
    const paused = this.#playback.signal.aborted;
    this.pauseButton.textContent = paused ? "Pause" : "Play";
    if (paused) this.#repeat();
    else this.#playback.abort();
  }

  /** @param {number} frames */
  async step(frames) {
    if (this.pauseButton.disabled || !this.shown) return;
    if (!this.#playback.signal.aborted) this.togglePause();
    const frame = this.#frames.at((this.#frames.indexOf(this.shown) + frames) % this.#frames.length);
    if (frame) this.#show(frame, await createImageBitmap(frame.jpeg));
  }

  close() {
    this.#reading.abort();
    this.#playback.abort();
  }

  async #repeat() {
    const { signal } = (this.#playback = new AbortController());
    let from = this.shown ? this.#frames.indexOf(this.shown) + 1 : 0;
    for (; this.#frames.length > 1 && !signal.aborted; from = 0)
      await playVideo(this.#frames.slice(from), this.speed, signal, this.#show);
  }

  /** @type {(frame: VideoFrame, picture: ImageBitmap) => void} */
  #show = (frame, picture) => {
    this.shown = frame;
    this.stage.show(picture, frame.size);
  };
}
