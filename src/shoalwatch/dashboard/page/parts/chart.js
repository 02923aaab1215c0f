// Charts of a camera's history. Each stretches to its box, and its words are ordinary text beside it.

import { fill, html, svg } from "../../../app/page/lib/dom.js";
import { clamp, number, percent } from "../../../app/page/lib/format.js";
import { measured } from "../words.js";

/** @typedef {import("../types.js").History} History */
/** @typedef {import("../types.js").Values} Values */
/** @typedef {(unix: number) => unknown} OnPick */

const [WIDTH, HEIGHT] = [1000, 100];
/** The height of the highest value, which leaves room for its number. */
const TOP = 80;

/** @param {number[]} edges */
const xScale = (edges) => (/** @type {number} */ unix) =>
  clamp((WIDTH * (unix - edges[0])) / (edges[edges.length - 1] - edges[0]), 0, WIDTH);

/**
 * The places of each stretch of known values.
 * @param {Values} values
 */
function knownRuns(values) {
  /** @type {number[][]} */
  const runs = [];
  values.forEach((value, bin) => {
    if (value === null) return;
    if (!bin || values[bin - 1] === null) runs.push([]);
    runs[runs.length - 1].push(bin);
  });
  return runs;
}

/**
 * Pointing at a bin describes it beside the title.
 * @param {object} chart
 * @param {string} chart.title
 * @param {string} chart.top What the top of the chart stands for.
 * @param {History} chart.history
 * @param {number[]} chart.edges
 * @param {SVGElement[]} chart.shapes
 * @param {(bin: number) => string} chart.describe
 * @param {HTMLElement[]} [chart.legend] It stands there otherwise.
 * @param {OnPick} [chart.onPick]
 */
function figure({ title, top, history, edges, shapes, describe, legend = [], onPick }) {
  const x = xScale(edges);
  const readout = html("span", "muted", ...legend);
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${WIDTH} ${HEIGHT}`, preserveAspectRatio: "none", role: "img", "aria-label": title },
    ...history.ticks.map(([unix]) => svg("path", { class: "rule", d: `M${x(unix)},0V${HEIGHT}` })),
    ...shapes,
  );
  /** @param {MouseEvent} event */
  const timeAt = ({ clientX }) => {
    const { left, width } = plot.getBoundingClientRect();
    return edges[0] + clamp((clientX - left) / width, 0, 0.99999) * (edges[edges.length - 1] - edges[0]);
  };
  plot.onpointerdown = plot.onpointermove = (event) =>
    fill(readout, describe(edges.findLastIndex((edge) => edge <= timeAt(event))));
  plot.onpointerleave = ({ pointerType }) => pointerType === "mouse" && fill(readout, ...legend);
  plot.onclick = (event) => onPick?.(timeAt(event));
  const ticks = history.ticks.map(([unix, words]) => {
    const tick = html("span", {}, words);
    tick.style.left = `${(100 * x(unix)) / WIDTH}%`;
    return tick;
  });
  return html(
    "figure",
    "chart",
    html("figcaption", {}, html("span", {}, title), readout),
    html("div", "plot", plot, html("span", "top", top)),
    html("div", "ticks", ...ticks),
  );
}

/**
 * A line, with the usual day behind it and departures shaded. It is broken where nothing was seen.
 * @param {string} title
 * @param {string} measure
 * @param {History} history
 * @param {OnPick} [onPick]
 */
export function lineChart(title, measure, history, onPick) {
  const { edges, labels, values: all } = history.lines;
  const values = all[measure];
  const usual = values.map((_, bin) => history.usual[measure]?.[bin] ?? [null, null, null]);
  const [lows, highs] = [usual.map(([low]) => low), usual.map(([, , high]) => high)];
  const highest = Math.max(...[...values, ...highs].map(Number));
  const x = xScale(edges);
  /** @type {(series: Values, run: number[]) => string[]} */
  const points = (series, run) => {
    const y = (/** @type {number} */ bin) => HEIGHT - (TOP * Number(series[bin])) / (highest || 1);
    const last = run[run.length - 1];
    const middles = run.map((bin) => `${x((edges[bin] + edges[bin + 1]) / 2)},${y(bin)}`);
    return [`${x(edges[run[0]])},${y(run[0])}`, ...middles, `${x(edges[last + 1])},${y(last)}`];
  };
  const shapes = [
    ...history.alerts.map(([start, end]) =>
      svg("rect", { class: "alert", x: x(start), width: Math.max(x(end) - x(start), 3), height: HEIGHT }),
    ),
    ...knownRuns(highs).map((run) =>
      svg("polygon", {
        class: "usual",
        points: `${[...points(highs, run), ...points(lows, run).reverse()]}`,
      }),
    ),
    ...knownRuns(values).map((run) => svg("polyline", { class: "line", points: `${points(values, run)}` })),
  ];
  /** @param {number} bin */
  const describe = (bin) => {
    const [value, typical] = [values[bin], usual[bin][1]];
    const usually = typical === null ? "" : ` (usually ${measured(measure, typical)})`;
    return `${labels[bin]}: ${value === null ? "not seen" : measured(measure, value)}${usually}`;
  };
  const top = values.some((value) => value !== null) ? measured(measure, highest) : "Nothing seen";
  return figure({ title, top, history, edges, shapes, describe, onPick });
}

/**
 * Bars for each direction, side by side. Time that was not watched is grey.
 * @param {History} history
 * @param {import("../types.js").Passage} passage
 * @param {OnPick} [onPick]
 */
export function passageChart(history, { edges, labels, seen, counts }, onPick) {
  const directions = Object.entries(counts);
  const highest = Math.max(1, ...directions.flatMap(([, values]) => values.map(Number)));
  const x = xScale(edges);
  const shapes = seen.flatMap((share, bin) => {
    const [left, width] = [x(edges[bin]), x(edges[bin + 1]) - x(edges[bin])];
    const bars = directions.map(([, values], place) => {
      const height = (TOP * Number(values[bin])) / highest;
      const sides = { x: left + width * (0.1 + 0.4 * place), width: 0.4 * width };
      return svg("rect", { class: `way-${place}`, ...sides, y: HEIGHT - height, height });
    });
    return [svg("rect", { class: "unseen", x: left, width, height: HEIGHT, opacity: 1 - share }), ...bars];
  });
  /** @param {number} bin */
  const describe = (bin) => {
    const words = directions.map(([direction, values]) => `${number(Number(values[bin]))} ${direction}`);
    const watched = `watched ${percent(Math.min(seen[bin], 1))}`;
    return `${labels[bin]}: ${seen[bin] ? [...words, watched].join(", ") : "not watched"}`;
  };
  const legend = directions.map(([direction], place) => html("span", `way-${place}`, ` ■ ${direction}`));
  return figure({ title: "Passage", top: number(highest), history, edges, shapes, describe, legend, onPick });
}

/**
 * A row a day and a cell an hour, darker with more activity.
 * @param {History["by_hour"]} days
 * @param {(day: string) => unknown} onPick
 */
export function hourGrid(days, onPick) {
  const known = days.flatMap(({ values }) => values.filter((value) => value !== null));
  const [lowest, highest] = [Math.min(...known), Math.max(...known)];
  /** @type {(value: number | null, hour: number) => HTMLElement} */
  const cell = (value, hour) => {
    const title = `${hour}:00: ${value === null ? "not seen" : measured("activity", value)}`;
    const element = html("span", { title, className: value === null ? "" : "seen" });
    if (value !== null)
      element.style.opacity = `${0.15 + (0.85 * (value - lowest)) / (highest - lowest || 1)}`;
    return element;
  };
  const rows = days.map(({ day, label, values }) =>
    html("button", { onclick: () => onPick(day) }, html("small", {}, label), ...values.map(cell)),
  );
  const hours = ["", "00:00", "06:00", "12:00", "18:00"].map((words) => html("small", {}, words));
  return html(
    "figure",
    "chart hour-grid",
    html(
      "figcaption",
      {},
      html("span", {}, "Activity by the hour"),
      html("span", "muted", "Darker is livelier"),
    ),
    ...rows,
    html("div", {}, ...hours),
  );
}
