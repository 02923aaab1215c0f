// The commands that correct the fish in a frame.

import { act, askName, notify, state } from "./common.js";
import { draw, play, selectedFish, show, useTool, viewer, zoom } from "./viewer.js";

export async function saveFrame(fish, confirmed = false) {
  if (!viewer.frame.loaded) throw new Error("There is no picture to check this against.");
  await act({ kind: "frame", sample: viewer.frame.sample, fish: fish.map(({ box, taxon }) => ({ box, taxon })), confirmed });
  await show();
}

// Moves a fish's box, or with no fish adds one.
export async function saveBox(fish, box) {
  const { taxa } = state.overview;
  const taxon = fish?.taxon ?? (taxa.length === 1 ? taxa[0] : await askName("What is the new fish?"));
  if (!taxon) return;
  await saveFrame([...viewer.frame.fish.filter((other) => other.track !== fish?.track), { box, taxon }]);
  const distance = (other) => Math.hypot(...other.box.map((edge, place) => edge - box[place]));
  viewer.selected = viewer.frame.fish.toSorted((a, b) => distance(a) - distance(b))[0]?.track;
  draw();
}

const withFish = (command) => () => {
  const fish = selectedFish();
  return fish ? command(fish) : notify("First select a fish: click it, or press ↓.");
};

async function onTrack(kind, fish, more = {}) {
  await act({ kind, tracks: [fish.track], ...more });
  await show();
}

function select(step) {
  const { fish } = viewer.frame;
  const place = fish.indexOf(selectedFish());
  viewer.selected = fish.at(place < 0 ? Math.min(step, 0) : (place + step) % fish.length)?.track;
  draw();
}

const nudge = (edges) =>
  withFish((fish) => saveBox(fish, fish.box.map((edge, place) => Math.max(edge + (edges[place] * viewer.frame.size[0]) / 200, 0))));
const step = (samples) => () => show(viewer.frame.sample + samples);
const arrows = (prefix, edgesFor) =>
  Object.fromEntries([["Left", -1, 0], ["Right", 1, 0], ["Up", 0, -1], ["Down", 0, 1]].map(([name, x, y]) => [`${prefix}Arrow${name}`, nudge(edgesFor(x, y))]));

// Each entry is the keys as shown, what they do, and the command for each key.
export const moving = [
  ["Space", "Play around this frame", { " ": play }],
  ["← →", "Step (Shift: 25 frames)", { ArrowLeft: step(-1), ArrowRight: step(1), "Shift+ArrowLeft": step(-25), "Shift+ArrowRight": step(25) }],
  ["Z", "Zoom in or out", { z: zoom }],
];

export const correcting = [
  ["↓ ↑", "Select a fish, or click it", { ArrowDown: () => select(1), ArrowUp: () => select(-1) }],
  ["X", "Not a fish: reject its track", { x: withFish((fish) => onTrack("reject", fish)) }],
  ["Del", "Remove only this box", Object.fromEntries(["Delete", "Backspace"].map((key) => [key, withFish((fish) => saveFrame(viewer.frame.fish.filter((other) => other !== fish)))]))],
  ["R", "Rename its track", { r: withFish(async (fish) => {
    const taxon = await askName("Rename this track to");
    if (taxon) await onTrack("rename", fish, { taxon });
  }) }],
  ["A", "Add a fish, or drag on the picture", { a: () => saveBox(null, [0.45, 0.45, 0.55, 0.55].map((share, place) => share * viewer.frame.size[place % 2])) }],
  ["Ctrl+←", "Move the box (Shift: resize)", { ...arrows("Ctrl+", (x, y) => [x, y, x, y]), ...arrows("Ctrl+Shift+", (x, y) => [0, 0, x, y]) }],
  ["S", "Split its track from here", { s: withFish((fish) => onTrack("split", fish, { sample: viewer.frame.sample })) }],
  ["L", "Measure its length", { l: withFish((fish) => useTool({ line: true, hint: "Click the snout, and then the tail.", done: async (points) => {
    await onTrack("length", fish, { sample: viewer.frame.sample, points });
    if (!state.overview.scale) notify("Measured. It gets a length once you set a scale, under Setup.");
  } })) }],
];
