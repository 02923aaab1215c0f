// One deployment in the player: the frame that is shown, playback, the selected fish and the tool in hand.

import { get, post, request } from "../lib/api.js";
import { load, markUnseen } from "../lib/commands.js";
import { clamp, same } from "../lib/format.js";
import { notifyError, notifySaved } from "../lib/notice.js";
import { centre } from "./geometry.js";
import { CountGraph } from "./graph.js";
import { boxMark, countingLineMarks, handleMarks, lineMark, tagMark } from "./marks.js";
import { Stage } from "./stage.js";
import { playVideo, readVideo } from "./video.js";

/** @typedef {import("../types.js").Box} Box */

export class Player {
  stage = new Stage(() => this.#marks());
  graph = new CountGraph((sample) => this.seek(sample));
  /** @type {import("../types.js").Frame | null} The analysed frame that edits apply to. */
  frame = null;
  /** @type {import("../types.js").VideoFrame | null} What is shown instead, during playback. */
  videoFrame = null;
  /** @type {number | null} A track. */
  selected = null;
  /** @type {import("./pointer.js").Tool | null} */
  tool = null;
  /** @type {import("../types.js").Point | null} The first click of a line. */
  lineStart = null;
  /** @type {Box | null} The shape that is being drawn. */
  sketch = null;
  /** @type {Box[]} Those that the latest undo or redo changed. */
  changedBoxes = [];
  speed = 1;
  boxesHidden = false;
  /** @type {(() => void)[]} */
  listeners = [];
  /** @type {AbortController | null} */
  #playback = null;
  /** @type {{ key: string, picture: ImageBitmap } | null} */
  #shown = null;
  /** @type {number | null} The sample that was last asked for, until it is shown. */
  #wanted = null;
  #sketchIsLine = false;

  /**
   * @param {import("../types.js").Deployment} deployment
   * @param {string | null} taxon The one that is being counted, if there is one.
   */
  constructor(deployment, taxon) {
    this.deployment = deployment;
    this.taxon = taxon;
    this.graph.show(deployment, taxon);
  }

  get playing() {
    return this.#playback !== null;
  }

  /** Only a frame that stands still on the screen can be changed or confirmed. */
  get editable() {
    return this.#shown !== null && !this.playing && !this.videoFrame;
  }

  get selectedFish() {
    return this.frame?.fish.find(({ track }) => track === this.selected) ?? null;
  }

  /**
   * Fetch everything again, perhaps for another deployment, taxon or frame.
   * @param {{ name?: string, taxon?: string | null, sample?: number | null }} place
   */
  async open({ name = this.deployment.name, taxon = this.taxon, sample = null } = {}) {
    this.stop();
    const deployment = await get("deployment", { name, taxon });
    if (name !== this.deployment.name) [this.frame, this.selected] = [null, null];
    [this.deployment, this.taxon] = [deployment, taxon];
    this.graph.show(deployment, taxon);
    await this.show(sample ?? this.frame?.sample ?? 0);
  }

  /**
   * The boxes change with the picture, never before it.
   * @param {number} wanted
   */
  async show(wanted) {
    const { name, samples, problems } = this.deployment;
    if (!samples) {
      this.frame = this.#shown = null;
      this.stage.show(null, [16, 9], ["Nothing of this deployment could be read.", ...problems].join("\n"));
      return this.changed();
    }
    const sample = clamp(wanted, 0, samples - 1);
    const key = `${sample} ${name}`;
    const [frame, picture] = await Promise.all([
      get("frame", { name, sample }),
      key === this.#shown?.key ? this.#shown.picture : fetchPicture(name, sample),
    ]);
    if (this.playing || name !== this.deployment.name) return;
    if (key !== this.#shown?.key || this.videoFrame) markUnseen();
    this.#shown = picture instanceof Error ? null : { key, picture };
    [this.frame, this.changedBoxes] = [frame, []];
    this.videoFrame = this.lineStart = this.sketch = null;
    const message = picture instanceof Error ? `There is no picture: ${picture.message}` : "";
    this.stage.show(this.#shown?.picture ?? null, frame.size, message);
    this.changed();
  }

  /**
   * While one frame is on its way, only the latest of those asked for meanwhile is fetched.
   * @param {number} sample
   */
  seek(sample) {
    const fetching = this.#wanted !== null;
    this.stop();
    this.#wanted = clamp(sample, 0, this.deployment.samples - 1);
    if (fetching) return;
    load(async () => {
      let shown = null;
      try {
        while (this.#wanted !== null && shown !== this.#wanted) await this.show((shown = this.#wanted));
      } finally {
        this.#wanted = null;
      }
    });
  }

  /** @param {number} samples */
  step(samples) {
    this.seek((this.#wanted ?? (this.videoFrame ?? this.frame)?.sample ?? 0) + samples);
  }

  /**
   * Play to the end; or for some seconds, and then go back to the frame that was shown.
   * @param {number} from
   * @param {number | null} seconds
   */
  async play(from, seconds = null) {
    if (!this.frame) return;
    this.stop();
    const playback = (this.#playback = new AbortController());
    const [{ name, samples }, { speed }, before] = [this.deployment, this, this.frame.sample];
    let sample = from < samples - 1 ? Math.max(from, 0) : 0;
    this.useTool(null);
    try {
      let start;
      do {
        const frames = readVideo(
          "video",
          { name, sample: (start = sample), seconds, speed },
          playback.signal,
        );
        await playVideo(frames, speed, playback.signal, (frame, picture) => {
          [this.videoFrame, sample] = [frame, frame.sample];
          this.stage.show(picture, frame.size);
          this.changed();
        });
      } while (seconds === null && sample > start && sample < samples - 1 && !playback.signal.aborted);
    } catch (error) {
      notifyError(error);
    }
    if (!playback.signal.aborted) this.seek(seconds === null && this.videoFrame ? sample : before);
  }

  /** Stop on the analysed frame that is nearest to what is shown. */
  pause() {
    this.step(0);
  }

  /** End playback, and leave it to the caller to show something. */
  stop() {
    this.#playback?.abort();
    this.#playback = null;
  }

  close() {
    this.stop();
    this.listeners = [];
  }

  /**
   * Save an edit of the version that is on the screen, and show what came of it.
   * @param {import("../types.js").Edit} edit
   */
  async save(edit) {
    const { name, version } = this.deployment;
    const change = await post("edit", { deployment: name, version: this.frame?.version ?? version, edit });
    notifySaved(change);
    await this.open();
  }

  /** @type {import("../types.js").Refresh} */
  refresh = async () => {
    const [{ name, samples }, { taxon, frame: before }] = [this.deployment, this];
    const deployment = await get("deployment", { name, taxon });
    const sameFrames = before && deployment.samples === samples;
    const frame = sameFrames ? await get("frame", { name, sample: before.sample }) : null;
    return () => {
      if (same([deployment, frame], [this.deployment, this.frame])) return;
      if (!frame) return load(() => this.open());
      if (!same(frame.fish, before?.fish)) markUnseen();
      [this.deployment, this.frame] = [deployment, frame];
      this.graph.show(deployment, taxon);
      this.changed();
    };
  };

  /**
   * Go to what an undo or a redo changed, and ring its boxes.
   * @param {import("../types.js").Change} change
   */
  async showChange({ deployment, sample, taxon, boxes }) {
    this.stage.setView(1);
    await this.open({ name: deployment ?? undefined, sample, taxon: (this.taxon && taxon) ?? this.taxon });
    this.changedBoxes = boxes;
    this.stage.drawMarks();
  }

  /** @param {number | null} track */
  select(track) {
    this.selected = track;
    this.changed();
  }

  /** @param {import("./pointer.js").Tool | null} tool */
  useTool(tool) {
    this.tool = tool;
    this.lineStart = this.sketch = null;
    this.changed();
  }

  /** @param {Box | null} shape */
  showSketch(shape, isLine = this.tool?.shape === "line") {
    [this.sketch, this.#sketchIsLine] = [shape, isLine];
    this.stage.drawMarks();
  }

  toggleZoom() {
    const box = this.selectedFish?.box;
    this.stage.setView(this.stage.zoom > 1 ? 1 : 3, box && centre(box));
  }

  changed() {
    this.stage.drawMarks();
    for (const listener of this.listeners) listener();
  }

  #marks() {
    const [shown, project] = [this.videoFrame ?? this.frame, this.stage.projection()];
    if (!shown || this.boxesHidden) return [];
    const marks = this.deployment.ignored.map((box) => boxMark(project, box, "ignored"));
    if (this.deployment.line) marks.push(...countingLineMarks(project, this.deployment.line));
    if (!this.videoFrame) marks.push(...this.changedBoxes.map((box) => boxMark(project, box, "changed")));
    shown.fish.forEach(({ track, box, taxon }, place) => {
      const inQuestion = this.taxon === null || taxon === this.taxon;
      const style = track === this.selected ? "selected" : inQuestion ? "counted" : "other";
      marks.push(boxMark(project, box, `fish ${style}`));
      if (this.videoFrame) return;
      marks.push(tagMark(project, box, `${place + 1}`, style));
      if (style === "selected" && !this.tool) marks.push(...handleMarks(project, box));
    });
    if (this.sketch) marks.push((this.#sketchIsLine ? lineMark : boxMark)(project, this.sketch, "sketch"));
    return marks;
  }
}

/** @type {(name: string, sample: number) => Promise<ImageBitmap | Error>} */
const fetchPicture = (name, sample) =>
  request("picture", { name, sample })
    .then(async (response) => createImageBitmap(await response.blob()))
    .catch((error) => error);
