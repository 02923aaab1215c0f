// The two views as they are laid out, with the buttons that step them and the state of their sync.

import { askText } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { capitalised, clock, counted, parseClock } from "../lib/format.js";
import { button, callout, row } from "../lib/widgets.js";
import { CAMERAS } from "./pair.js";

/** @typedef {import("./types.js").Camera} Camera */

const NUDGE_PX = 0.5;
const viewOnly = true;

/**
 * @param {import("./pair.js").StereoPair} pair
 * @param {() => unknown} keepSync
 * @returns {{ element: HTMLElement, draw: () => void, shortcuts: import("../lib/keys.js").Shortcut[] }}
 */
export function pairControls(pair, keepSync) {
  /** @type {(camera: Camera | null, frames: number) => () => void} */
  const step = (camera, frames) => () =>
    pair.step(camera, frames * (pair.frames?.[camera ?? "left"].frame_s ?? 0));
  const movedFrames = () => Math.round(pair.moved_s / (pair.frames?.right.frame_s ?? 1));

  /** @param {Camera} camera */
  function askTime(camera) {
    const now = pair.frames?.[camera].time ?? 0;
    const go = (/** @type {string} */ typed) => pair.step(camera, parseClock(typed) - now);
    return askText(`Move the ${camera} view alone`, "To what time, as 12:05.4?", go, clock(now, true), "Go");
  }

  const sides = CAMERAS.map((camera) => {
    const time = button("", () => askTime(camera), { style: "quiet time", title: "Go to a time" });
    const caption = html("p", "caption muted");
    const transport = html(
      "div",
      "transport",
      html("b", {}, capitalised(camera)),
      time,
      button("«", () => pair.step(camera, -1), { title: `The ${camera} view a second back`, viewOnly }),
      button("‹", step(camera, -1), { title: `The ${camera} view a frame back`, viewOnly }),
      button("›", step(camera, 1), { title: `The ${camera} view a frame on`, viewOnly }),
      button("»", () => pair.step(camera, 1), { title: `The ${camera} view a second on`, viewOnly }),
    );
    const { stage, magnifiers } = pair.views[camera];
    const element = html("div", `player ${camera}`, transport, stage.element, magnifiers, caption);
    return { camera, time, caption, element };
  });
  const sync = html("div", "sync");
  const both = html(
    "div",
    "transport",
    button("‹ Both", step(null, -1), { title: "Both views a frame back (←)", viewOnly }),
    button("Both ›", step(null, 1), { title: "Both views a frame on (→)", viewOnly }),
    button("Zoom", () => pair.toggleZoom(), { style: "quiet", title: "Z, or the mouse wheel", viewOnly }),
    sync,
  );

  function syncView() {
    const [{ frames }, moved] = [pair, movedFrames()];
    if (!frames) return [];
    if (!moved) {
      const advice = frames.sure ? "" : " Step one view until both show the same moment.";
      return [callout(frames.sure ? "plain" : "warn", html("p", {}, frames.sync, advice))];
    }
    const words = `The right view is now ${counted(Math.abs(moved), "frame")} ${moved > 0 ? "later" : "earlier"} than the sync says.`;
    return [callout("warn", html("p", {}, words), row(button("Keep this sync", keepSync, { key: "S" })))];
  }

  function draw() {
    for (const { camera, time, caption } of sides) {
      time.textContent = clock(pair.frames?.[camera].time ?? 0, true);
      caption.textContent = pair.frames?.[camera].caption ?? "";
    }
    fillIfChanged(sync, [pair.frames?.sync, pair.frames?.sure, movedFrames()], syncView);
  }

  const nudges = Object.entries({ Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] }).flatMap(
    ([name, [x, y]]) => [
      [`Ctrl+Arrow${name}`, () => pair.nudge([x * NUDGE_PX, y * NUDGE_PX])],
      [`Ctrl+Shift+Arrow${name}`, () => pair.nudge([10 * x * NUDGE_PX, 10 * y * NUDGE_PX])],
    ],
  );
  const selections = [0, 1, 2, 3].map((place) => [
    place + 1,
    () => pair.select(CAMERAS[place >> 1], place % 2),
  ]);
  /** @type {import("../lib/keys.js").Shortcut[]} */
  const viewing = [
    {
      label: "← →",
      purpose: "Step both views",
      commands: { ArrowLeft: step(null, -1), ArrowRight: step(null, 1) },
    },
    {
      label: "Shift+← →",
      purpose: "Step the right view alone",
      commands: { "Shift+ArrowLeft": step("right", -1), "Shift+ArrowRight": step("right", 1) },
    },
    {
      label: ", .",
      purpose: "Step the left view alone",
      commands: { ",": step("left", -1), ".": step("left", 1) },
    },
    {
      label: "1 2 3 4",
      purpose: "Select the left snout or tail, or the right snout or tail",
      commands: Object.fromEntries(selections),
    },
    {
      label: "Ctrl+arrows",
      purpose: "Move the selected point by half a pixel; with Shift, by five",
      commands: Object.fromEntries(nudges),
    },
    { label: "Z", purpose: "Zoom to the fish, or out", commands: { z: () => pair.toggleZoom() } },
  ];
  return {
    element: html("div", "stack", html("div", "stereo", ...sides.map(({ element }) => element)), both),
    draw,
    shortcuts: [
      ...viewing.map((shortcut) => ({ ...shortcut, viewOnly })),
      {
        label: "S",
        purpose: "Keep the sync as it is shown",
        commands: { s: () => movedFrames() && keepSync() },
      },
    ],
  };
}
