// The frame of the page: views, deployments, the keyboard, and undo.

import { saveBox } from "./boxes.js";
import { label, maxn, navigation } from "./checking.js";
import { $, api, element, here, notify, run, state } from "./common.js";
import { tracks } from "./gallery.js";
import { setup } from "./setup.js";
import { draw, show, stop, useTool, viewer } from "./viewer.js";

const views = { maxn, tracks, label, setup };
let name = "maxn";

const remember = () => history.replaceState(null, "", `#${name}/${state.number}`);
const commandsOf = (keys) => Object.assign({}, ...keys.map((entry) => entry[2]));

async function open(number) {
  state.number = Math.max(0, Math.min(number, state.project.deployments.length - 1));
  state.overview = await api(here());
  $("deployment").selectedIndex = state.number;
  viewer.frame = viewer.selected = null;
  remember();
}

function switchTo(wanted) {
  name = wanted;
  const { frames, keys } = views[name];
  [$("viewer").hidden, $("gallery").hidden] = [!frames, Boolean(frames)];
  for (const button of document.querySelectorAll("nav button")) button.ariaPressed = button.dataset.view === name;
  const legend = ([shown, words, commands]) =>
    element("button", { className: "row", onclick: () => press(Object.values(commands)[0], true) }, element("kbd", {}, shown), words);
  $("keys").replaceChildren(element("h2", {}, "Keys"), ...[...keys, everywhere[0]].map(legend));
  useTool(null);
  remember();
}

const enter = (wanted) => (switchTo(wanted), views[name].enter());

async function visit(number) {
  await open(number);
  await enter(name === "label" ? "maxn" : name);
}

async function undo() {
  const undone = await api("api/undo", {});
  const sample = undone.sample ?? (undone.deployment === state.number ? viewer.frame?.sample : undefined);
  await open(undone.deployment);
  await (views[name].frames ? show(sample) : tracks.refresh());
  notify(`Undid the last ${undone.kind === "frame" ? "change to this frame" : undone.kind}.`);
}

const everywhere = [
  ["] [", "Next or previous deployment", { "]": () => visit(state.number + 1), "[": () => visit(state.number - 1) }],
  ["", "", { u: undo, "Ctrl+z": undo, Escape: () => (useTool(null), draw()) }],
  ["", "", Object.fromEntries(Object.keys(views).map((view, place) => [place + 1, () => enter(view)]))],
];

// During playback, any command only stops it, on the frame that it began from.
function press(command, needsFrame) {
  const playback = stop();
  run(() => (playback ? show(playback.from) : needsFrame && views[name].frames && !viewer.frame ? null : command()));
}

addEventListener("keydown", (event) => {
  if ($("ask").open || event.target.matches("select") || event.altKey) return;
  const letter = event.key.length === 1;
  const key = `${event.ctrlKey || event.metaKey ? "Ctrl+" : ""}${event.shiftKey && !letter ? "Shift+" : ""}${letter ? event.key.toLowerCase() : event.key}`;
  const [own, common] = [commandsOf(views[name].keys)[key], commandsOf(everywhere)[key]];
  if (!(own ?? common)) return;
  event.preventDefault();
  if (!event.repeat || (key.includes("Arrow") && document.body.ariaBusy !== "true")) press(own ?? common, Boolean(own));
});
addEventListener("click", (event) => event.target.closest("button")?.blur());

async function showProgress() {
  const { written, trouble, unconfirmed } = await api("api/progress").catch(() => ({ trouble: "The review has stopped" }));
  $("saved").textContent = trouble || (written ? "Saved, and the tables are up to date" : "Saved. Writing the tables…");
  unconfirmed?.forEach((waits, number) => {
    const [option, words] = [$("deployment").options[number], `${state.project.deployments[number]}${waits ? " (to confirm)" : ""}`];
    if (option.textContent !== words) option.textContent = words;
  });
  setTimeout(showProgress, 1000);
}

Object.assign(viewer, { onBox: saveBox, onChange: () => views[name].frames && views[name].draw() });
navigation.open = open;
navigation.inspect = ({ track, sample }) => (switchTo("maxn"), (viewer.selected = track), show(sample));
for (const button of document.querySelectorAll("nav button")) button.onclick = () => (stop(), run(() => enter(button.dataset.view)));
$("undo").onclick = () => press(undo);
$("deployment").onchange = ({ target }) => (target.blur(), stop(), run(() => visit(target.selectedIndex)));

run(async () => {
  const [view, number] = location.hash.slice(1).split("/");
  state.project = await api("api/project");
  $("deployment").replaceChildren(...state.project.deployments.map((each) => new Option(each)));
  await open(Number(number) || 0);
  await enter(Object.hasOwn(views, view) ? view : "maxn");
  showProgress();
});
