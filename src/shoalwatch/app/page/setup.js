// The view for what holds over a whole deployment: line, regions, window, scale and behaviour.

import { moving } from "./boxes.js";
import { $, act, ask, clock, element, notify, row, state } from "./common.js";
import { draw, show, useTool, viewer } from "./viewer.js";

let begun = null;
const save = (kind, value) => act({ kind, value }).then(() => show());
const span = () => state.overview.own.window ?? state.overview.span;
const frameEnd = () => viewer.frame.time + (state.overview.span[1] - state.overview.span[0]) / state.overview.samples - 0.001;

async function setScale(points) {
  const answer = await ask("How long is that, in centimetres?");
  if (answer === null) return;
  const centimetres = Number(answer.replace(",", ".").replace(/\s*cm$/i, ""));
  if (!(centimetres > 0)) throw new Error(`${answer} is not a length in centimetres.`);
  await save("scale", Math.hypot(points[2] - points[0], points[3] - points[1]) / centimetres);
}

async function mark() {
  if (begun === null) {
    begun = viewer.frame.time;
    return draw();
  }
  const known = [...state.overview.intervals.map((each) => each[2]), ...state.project.behaviours, "normal", "feeding"];
  const behaviour = await ask("What are the fish doing?", known);
  const [start_s, end_s] = [Math.min(begun, viewer.frame.time), Math.max(begun, frameEnd())];
  begun = null;
  if (behaviour) await act({ kind: "interval", start_s, end_s, behaviour });
  await show();
}

export const setup = {
  frames: true,
  enter: () => ((begun = null), show()),
  draw() {
    const { line, ignore, window, scale } = state.overview.own;
    const { intervals } = state.overview;
    const removable = (words, remove) => Object.assign(row(words, false, false, () => remove().then(() => notify("Removed. U undoes it."))), { className: "row removable", title: "Remove" });
    const rows = [
      line && removable("Counting line", () => save("line", null)),
      window && removable(`Soak window ${clock(window[0])} to ${clock(window[1])}`, () => save("window", null)),
      scale && removable(`Scale: ${scale.toFixed(2)} px a cm`, () => save("scale", null)),
      ...(ignore ?? []).map((box, place) => removable(`Ignored region ${place + 1}`, () => save("ignore", ignore.filter((other) => other !== box)))),
      ...intervals.map(([start_s, end_s, name]) => removable(`${name}, ${clock(start_s)} to ${clock(end_s)}`, () => act({ kind: "interval", start_s, end_s, behaviour: "" }).then(() => show()))),
    ].filter(Boolean);
    $("list").replaceChildren(element("h2", {}, "This deployment"), ...(rows.length ? rows : [element("p", {}, "Nothing is set yet.")]));
    $("lead").textContent = begun === null ? "Choose a tool on the right. What you set holds for this deployment." : `A behaviour begins at ${clock(begun)}. Go to its end, and press B again.`;
  },
  keys: [
    ...moving,
    ["C", "Draw the counting line", { c: () => useTool({ line: true, hint: "Drag right across the fishes' path.", done: (points) => save("line", points) }) }],
    ["G", "Draw a region to ignore", { g: () => useTool({ hint: "Drag over what must never be counted.", done: (box) => save("ignore", [...(state.overview.own.ignore ?? []), box]) }) }],
    ["I", "Start the soak window here", { i: () => save("window", [viewer.frame.time, span()[1]]) }],
    ["O", "End the soak window here", { o: () => save("window", [span()[0], frameEnd()]) }],
    ["K", "Set the scale", { k: () => useTool({ line: true, hint: "Drag along a known length, as far from the camera as the fish are.", done: setScale }) }],
    ["B", "Begin or end a behaviour", { b: mark }],
  ],
};
