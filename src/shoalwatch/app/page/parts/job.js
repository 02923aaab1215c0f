// How a long job is getting on.

import { fill, fillIfChanged, html } from "../lib/dom.js";
import { percent, timeLeft } from "../lib/format.js";
import { button, callout, hint, progressBar } from "../lib/widgets.js";
import { isRunning } from "../status.js";

/** @typedef {import("../types.js").Job} Job */

/**
 * The bar is redrawn apart from the buttons, so that a press on one is never lost.
 * @param {(() => unknown) | null} stop
 */
export function jobView(stop) {
  const [bar, rest] = [html("div", "job-bar"), html("div")];
  return {
    element: html("div", "job", bar, rest),
    /** @param {Job} job */
    draw(job) {
      const { state, task, share, left_s: left, outcome } = job;
      const words = [task, share !== null && percent(share), left !== null && timeLeft(left)].filter(Boolean);
      fill(bar, ...(isRunning(job) ? [progressBar(share), hint(words.join(" · "))] : []));
      fillIfChanged(rest, [state, outcome], () => [
        stop &&
          isRunning(job) &&
          button(state === "running" ? "Stop" : "Stopping…", stop, { disabled: state !== "running" }),
        outcome && callout(state === "failed" ? "bad" : "good", html("p", {}, outcome)),
      ]);
    },
  };
}

/**
 * @param {string} title
 * @param {string[]} lines
 */
export const foldedList = (title, lines, open = false) =>
  lines.length > 0 &&
  html(
    "details",
    { open },
    html("summary", {}, title),
    html("ul", "lines", ...lines.map((line) => html("li", {}, line))),
  );
