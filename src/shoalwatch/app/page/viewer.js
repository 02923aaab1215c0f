// One frame with its boxes: stepping, playback, and drawing with the pointer.

import { $, api, clock, element, here, notify, run, shape, state } from "./common.js";

const PLAY_REACH = 15;
export const viewer = { frame: null, selected: null, onChange: () => {}, onBox: null, tool: null };
let playing = null;
let sketch = null;
let pointer = { x: innerWidth / 3, y: innerHeight / 2 };

export const selectedFish = () => viewer.frame?.fish.find((fish) => fish.track === viewer.selected);

export async function show(sample = viewer.frame?.sample ?? 0) {
  if (!state.overview.samples) return clear();
  sample = Math.max(0, Math.min(sample, state.overview.samples - 1));
  const source = here(`/pictures/${sample}`);
  const picture = $("picture").getAttribute("src") === source ? $("picture") : element("img", { id: "picture", alt: "", draggable: false, src: source });
  // The boxes change with the picture, never before it.
  const [frame, loaded] = await Promise.all([api(here(`/frames/${sample}`)), picture.decode().then(() => true, () => false)]);
  $("picture").replaceWith(picture);
  picture.hidden = !loaded;
  $("missing").hidden = loaded;
  if (!loaded) $("missing").textContent = await api(source).catch((error) => `No picture: ${error.message}.`);
  if (viewer.frame === null) $("lens").style.inset = "";
  viewer.frame = { ...frame, loaded };
  draw();
}

function clear() {
  viewer.frame = null;
  for (const id of ["overlay", "profile", "caption"]) $(id).replaceChildren();
  $("picture").hidden = true;
  Object.assign($("missing"), { hidden: false, textContent: state.overview.problems.join(" ") });
  viewer.onChange();
}

const rectangle = ([left, top, right, bottom], style) =>
  shape("rect", { x: left, y: top, width: right - left, height: bottom - top, class: style });
const line = ([x1, y1, x2, y2], style) => shape("line", { x1, y1, x2, y2, class: style });
const ordered = ([a, b, c, d]) => [Math.min(a, c), Math.min(b, d), Math.max(a, c), Math.max(b, d)];

export function draw() {
  const { frame } = viewer;
  const { overview } = state;
  if (!frame) return;
  const [width, height] = frame.size;
  $("overlay").setAttribute("viewBox", `0 0 ${width} ${height}`);
  const unit = 1 / ($("overlay").getScreenCTM()?.a || 1);
  const marks = (overview.own.ignore ?? []).map((box) => rectangle(box, "ignored"));
  if (overview.line) marks.push(line(overview.line.map((value, place) => value * (Math.max(...overview.line) <= 1 ? frame.size[place % 2] : 1)), "count"));
  frame.fish.forEach((fish, place) => {
    const [left, top, right, bottom] = fish.box;
    const own = fish.track === viewer.selected;
    const length = fish.length && (overview.scale ? `${(fish.length / overview.scale).toFixed(1)} cm` : "measured");
    const words = [place + 1, (own || overview.taxa.length > 1) && fish.taxon, length].filter(Boolean).join(" ");
    marks.push(rectangle(fish.box, own ? "fish selected" : "fish"));
    marks.push(shape("text", { x: left, y: Math.max(top - 4 * unit, 13 * unit), "font-size": 13 * unit }, words));
    for (const [cx, cy] of own ? [[left, top], [right, top], [left, bottom], [right, bottom]] : []) marks.push(shape("circle", { cx, cy, r: 4 * unit }));
  });
  if (sketch) marks.push(viewer.tool?.line ? line(sketch, "count") : rectangle(ordered(sketch), "fish selected"));
  $("overlay").replaceChildren(...marks);
  $("stage").classList.toggle("confirmed", frame.confirmed);
  Object.assign($("slider"), { max: overview.samples - 1, value: frame.sample });
  const bars = overview.profile.map((count, place) => `M${place + 0.5} 1v${-count / Math.max(...overview.profile, 1)}`);
  $("profile").setAttribute("viewBox", `0 0 ${overview.profile.length} 1`);
  $("profile").replaceChildren(shape("path", { d: bars.join("") }));
  $("caption").textContent = `${frame.fish.length} fish · ${clock(frame.time)} · frame ${frame.frame} of ${frame.file}${frame.confirmed ? " · confirmed" : ""}`;
  viewer.onChange();
}

// Three times as large, centred on the selected fish or else the pointer; or back again.
export function zoom() {
  const [lens, stage] = [$("lens"), $("stage").getBoundingClientRect()];
  const box = selectedFish()?.box;
  const { x, y } = box ? new DOMPoint((box[0] + box[2]) / 2, (box[1] + box[3]) / 2).matrixTransform($("overlay").getScreenCTM()) : pointer;
  const [across, down] = [(x - stage.x) / stage.width, (y - stage.y) / stage.height].map((share) => Math.max(0, Math.min(1.5 * share - 0.25, 1)));
  lens.style.inset = lens.style.inset ? "" : [down, 1 - across, 1 - down, across].map((share) => `${-200 * share}%`).join(" ");
  draw();
}

// Returns the playback, if there was one. Playback always ends on the frame that it began from.
export function stop() {
  const was = playing;
  playing = null;
  return was;
}

export function play() {
  const own = (playing = { from: viewer.frame.sample });
  const [first, last] = [Math.max(own.from - PLAY_REACH, 0), Math.min(own.from + PLAY_REACH, state.overview.samples - 1)];
  const step = (sample) =>
    run(async () => {
      if (playing !== own) return;
      const due = performance.now() + Math.min(1000 * (state.overview.span[1] - state.overview.span[0]) / state.overview.samples, 400);
      await show(sample > last ? own.from : sample);
      if (sample > last) stop();
      else setTimeout(() => step(sample + 1), due - performance.now());
    });
  step(first);
}

// The next drag, or pair of clicks, goes to `done` as two points.
export function useTool(tool) {
  viewer.tool = tool;
  sketch = null;
  if (tool) notify(tool.hint);
}

function pointOf(event) {
  const { x, y } = new DOMPoint(event.clientX, event.clientY).matrixTransform($("overlay").getScreenCTM().inverse());
  return [x, y].map((value, axis) => Math.max(0, Math.min(value, viewer.frame.size[axis])));
}

const inside = ([x, y], [left, top, right, bottom]) => x >= left && x <= right && y >= top && y <= bottom;
const area = ([left, top, right, bottom]) => (right - left) * (bottom - top);

// What a drag from this point does: it pulls a corner of the selected box, moves that box, or draws a new one.
function grip(start, reach) {
  const fish = viewer.tool ? null : selectedFish();
  for (const [x, y] of fish ? [[0, 1], [2, 1], [0, 3], [2, 3]] : []) {
    if (Math.hypot(fish.box[x] - start[0], fish.box[y] - start[1]) < reach) return [fish, (to) => [fish.box[2 - x], fish.box[4 - y], ...to]];
  }
  if (fish && inside(start, fish.box)) return [fish, (to) => fish.box.map((edge, place) => Math.max(edge + to[place % 2] - start[place % 2], 0))];
  const from = viewer.tool?.first ?? start;
  return [null, (to) => [...from, ...to]];
}

$("overlay").onpointerdown = (down) => {
  if (!viewer.frame || playing || down.button) return;
  const overlay = $("overlay");
  const unit = 1 / overlay.getScreenCTM().a;
  const start = pointOf(down);
  const [fish, sketched] = grip(start, 9 * unit);
  overlay.setPointerCapture(down.pointerId);
  overlay.onpointermove = (move) => ((sketch = sketched(pointOf(move))), draw());
  overlay.onpointerup = (up) => {
    overlay.onpointermove = overlay.onpointerup = sketch = null;
    const { tool } = viewer;
    const points = sketched(pointOf(up));
    const dragged = Math.hypot(up.clientX - down.clientX, up.clientY - down.clientY) > 4;
    if (tool && (dragged || tool.first)) {
      viewer.tool = null;
      run(() => tool.done(tool.line ? points : ordered(points)));
    } else if (tool) {
      tool.first = start;
      overlay.onpointermove = (move) => ((sketch = viewer.tool && [...start, ...pointOf(move)]), draw());
    } else if (dragged) {
      run(() => viewer.onBox(fish, ordered(points)));
    } else {
      viewer.selected = viewer.frame.fish.filter((each) => inside(start, each.box)).sort((a, b) => area(a.box) - area(b.box))[0]?.track ?? null;
    }
    draw();
  };
};

let sliding = false;
$("slider").oninput = ({ target }) => {
  stop();
  const wanted = (sliding = { sample: Number(target.value) });
  run(() => sliding === wanted && show(wanted.sample));
};
$("slider").onchange = ({ target }) => target.blur();
addEventListener("resize", draw);
$("stage").addEventListener("pointermove", (event) => (pointer = event));
