// The count through a deployment. Clicking or dragging on it goes to the fullest frame under the pointer.

import { fill, html, svg } from "../lib/dom.js";
import { clamp, clock } from "../lib/format.js";

/** @typedef {import("../types.js").Deployment} Deployment */

export class CountGraph {
  #plot = svg("svg", { preserveAspectRatio: "none", viewBox: "0 0 1 1" });
  #cursor = html("div", "cursor");
  #pins = html("div", "pins");
  #most = html("span", "most");
  #axis = html("div", "axis");
  #area = html(
    "div",
    { className: "plot", role: "slider", ariaLabel: "Time" },
    this.#plot,
    this.#most,
    this.#cursor,
  );
  /** @type {Deployment | null} */
  #deployment = null;
  element = html("div", "graph", this.#pins, this.#area, this.#axis);

  /** @param {(sample: number) => void} seek */
  constructor(seek) {
    this.seek = seek;
    /** @param {PointerEvent} event */
    const follow = ({ clientX }) => {
      const [{ x, width }, samples] = [this.#area.getBoundingClientRect(), this.#deployment?.graph.samples];
      const share = (clientX - x) / width;
      if (samples?.length) seek(samples[clamp(Math.floor(share * samples.length), 0, samples.length - 1)]);
    };
    this.#area.onpointerdown = (event) => {
      if (event.button) return;
      this.#area.setPointerCapture(event.pointerId);
      follow(event);
    };
    this.#area.onpointermove = (event) => this.#area.hasPointerCapture(event.pointerId) && follow(event);
  }

  /**
   * @param {Deployment} deployment
   * @param {string | null} taxon Its counts stand out from those of all fish.
   */
  show(deployment, taxon) {
    this.#deployment = deployment;
    const { graph, span, window: soak, gaps, intervals, peaks } = deployment;
    const most = Math.max(...graph.all, 1);
    /** @type {(counts: number[], style: string) => SVGElement} */
    const steps = (counts, style) => {
      const tops = counts.map((count, bin) => `V${1 - (0.9 * count) / most}H${(bin + 1) / counts.length}`);
      return svg("path", { d: `M0 1${tops.join("")}V1Z`, class: style });
    };
    /** @type {(from: number, to: number, style: string, words: string, height?: number) => SVGElement} */
    const band = (from, to, style, words, height = 1) => {
      const [x, width] = [this.#share(from), Math.max(this.#share(to) - this.#share(from), 0)];
      return svg("rect", { x, y: 0, width, height, class: style }, svg("title", {}, words));
    };
    fill(
      this.#plot,
      steps(graph.all, "all"),
      steps(graph.chosen, "chosen"),
      ...gaps.map(({ start_s, end_s, cause }) => band(start_s, end_s, "gap", `Not observed: ${cause}`)),
      ...intervals.map(({ start_s, end_s, behaviour }) => band(start_s, end_s, "interval", behaviour, 0.1)),
      soak && band(span[0], soak[0], "outside", "Before the soak window"),
      soak && band(soak[1], span[1], "outside", "After the soak window"),
    );
    const pins = peaks
      .filter((peak) => taxon === null || peak.taxon === taxon)
      .map((peak) => this.#pin(peak));
    fill(this.#pins, ...pins);
    this.#most.textContent = `${Math.max(...graph.all, 0)} fish at most`;
    const ticks = [0, 0.25, 0.5, 0.75, 1].map((share) => span[0] + share * (span[1] - span[0]));
    fill(this.#axis, ...ticks.map((time) => html("span", {}, clock(time, span[1] - span[0] < 20))));
  }

  /** @param {number} time */
  moveCursor(time) {
    this.#cursor.style.left = `${100 * this.#share(time)}%`;
    Object.assign(this.#area, {
      ariaValueNow: `${100 * this.#share(time)}`,
      ariaValueText: clock(time, true),
    });
  }

  /** @param {import("../types.js").Peak} peak */
  #pin({ taxon, count, sample, time, confirmed }) {
    const title = `Go to the MaxN of ${taxon}, which is ${count}`;
    const onclick = () => this.seek(sample);
    const pin = html("button", {
      className: confirmed ? "pin confirmed" : "pin",
      title,
      tabIndex: -1,
      onclick,
    });
    pin.style.left = `${100 * this.#share(time)}%`;
    return pin;
  }

  /** @param {number} time */
  #share(time) {
    const [start, end] = this.#deployment?.span ?? [0, 1];
    return clamp((time - start) / (end - start || 1), 0, 1);
  }
}
