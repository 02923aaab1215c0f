// One camera's run in the results: its totals, and a table with a row a day and a column an hour.

import { fill, html } from "../lib/dom.js";
import { capitalised, counted, number, percent } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { callout, hint, link, panel, select, table } from "../lib/widgets.js";
import { taxonName } from "../parts/taxon-dialog.js";

/** @typedef {import("./types.js").Run} Run */
/** @typedef {(counts: (number | null)[]) => number | null} Pick */

const HOURS = Array.from({ length: 24 }, (_, hour) => hour);
const HOUR_S = 3600;
/** An hour of which less than this share was filmed is marked. */
const WHOLE = 0.98;

/** @type {Pick} */
const net = ([against, along]) => (against === null || along === null ? null : along - against);

/** @param {number} seconds */
function duration(seconds) {
  if (seconds < 120) return `${Math.round(seconds)} s`;
  return seconds < HOUR_S ? `${Math.round(seconds / 60)} min` : `${(seconds / HOUR_S).toFixed(1)} h`;
}

/** @type {Map<string, string>} By camera, so that the choice outlives a redrawing. */
const chosen = new Map();

/** @param {Run} run */
export function runView(run) {
  const { camera, directions, taxa, untimed, days } = run;
  const [against, along] = directions.map(capitalised);
  /** @type {Record<string, Pick>} */
  const picks = { [along]: (counts) => counts[1], [against]: (counts) => counts[0], Net: net };
  const hours = html("div", "scrolling");
  /** @param {string} title */
  function show(title) {
    chosen.set(camera, title);
    fill(hours, hourTable(run, picks[title]));
  }
  const before = chosen.get(camera) ?? "";
  const first = Object.hasOwn(picks, before) ? before : along;
  show(first);
  const choices = Object.keys(picks).map(
    (title) => /** @type {[string, string]} */ ([title, `${title}, by hour`]),
  );
  return panel(
    camera ? `Passage at ${camera}` : "Passage",
    table(
      ["Taxon", along, against, "Net"],
      taxa.map(([taxon, counts]) => [
        taxonName(taxon),
        ...[counts[1], counts[0], net(counts) ?? 0].map(number),
      ]),
    ),
    untimed > 0 &&
      callout(
        "warn",
        html(
          "p",
          {},
          `${counted(untimed, "crossing has", "crossings have")} no clock time, and so no day or hour. A sheet can give each clip's time.`,
        ),
        link("See the footage", href("footage"), "button"),
      ),
    ...(days.length
      ? [
          html("div", "buttons", select("Show", choices, first, show)),
          hours,
          hint(
            "A hatched hour was not filmed, which is not a zero. An hour with a dotted line was filmed only in part: point at it to see for how long.",
          ),
        ]
      : []),
  );
}

/** @type {(run: Run, pick: Pick) => HTMLElement} */
function hourTable({ days }, pick) {
  const most = Math.max(
    1,
    ...days.map(({ hours }) => Math.max(...hours.map(({ counts }) => Math.abs(pick(counts) ?? 0)))),
  );

  /** The hour that comes twice when the clocks go back shares a cell, and shows both counts. @param {Run["days"][0]["hours"]} own */
  function cell(own) {
    const filmed = own.filter(({ counts }) => pick(counts) !== null);
    if (!filmed.length) return html("td", { className: "unseen", title: "Not filmed" });
    const values = filmed.map(({ counts }) => pick(counts) ?? 0);
    const seconds = filmed.reduce((sum, each) => sum + each.observed_s, 0);
    const partial = seconds < WHOLE * HOUR_S * own.length;
    const title = `Filmed for ${duration(seconds)}`;
    const element = html("td", { className: partial ? "partial" : "", title }, values.join(" | "));
    element.style.setProperty("--share", percent((0.6 * Math.max(...values.map(Math.abs))) / most));
    element.classList.toggle("negative", values[0] < 0);
    return element;
  }

  const titles = ["Day", "Total", "Filmed", ...HOURS.map((hour) => `${hour}`.padStart(2, "0"))];
  const rows = days.map(({ date, observed_s: seconds, counts, hours }) =>
    html(
      "tr",
      {},
      html("th", {}, date),
      html("td", "total", pick(counts)),
      html("td", "muted", duration(seconds)),
      ...HOURS.map((hour) => cell(hours.filter((each) => each.hour === hour))),
    ),
  );
  const head = html("tr", {}, ...titles.map((title) => html("th", {}, title)));
  return html("table", "matrix hours", html("thead", {}, head), html("tbody", {}, ...rows));
}
