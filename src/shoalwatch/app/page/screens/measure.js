// The queue that leads through every fish of every MaxN frame, to check or make its stereo length.

import { get, post } from "../lib/api.js";
import { load, onceSeen } from "../lib/commands.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { number, same } from "../lib/format.js";
import { goTo, href, remember, wholeNumber } from "../lib/navigation.js";
import { notify, notifySaved } from "../lib/notice.js";
import { button, emptyState, hint, link, panel, progressBar, row } from "../lib/widgets.js";
import { deploymentBar } from "../parts/deployment-bar.js";
import { latest } from "../status.js";
import { pairControls } from "../stereo/controls.js";
import { StereoPair } from "../stereo/pair.js";
import { fishLabel, isUnchecked, readout } from "../stereo/readout.js";

/** @typedef {import("../stereo/types.js").StereoFish} StereoFish */
/** @typedef {import("../stereo/types.js").PairRow} PairRow */

/** @param {PairRow} pair */
const hasWork = ({ calibration, counts }) => calibration && (!counts || counts.checked < counts.fish);

/** @param {import("../stereo/types.js").StereoDeployment} deployment */
function obstacle({ name, paired, calibration, fish }) {
  if (!paired)
    return emptyState(
      `${name} has one camera`,
      "Stereo lengths need the right camera's files too. With one camera, set a scale and measure on the MaxN frame.",
      link("Set a scale", href("setup", { deployment: name }), "button"),
    );
  if (!calibration)
    return emptyState(
      `${name} has no calibration`,
      "Make or choose one, and its fish can be measured. Nothing has to be counted again.",
      link("Calibrate", href("calibrate"), "button primary"),
    );
  return !fish.length && emptyState("There is nothing to measure", `No fish is counted in ${name}.`);
}

/**
 * @param {URLSearchParams} place With a track and a time, it opens at that fish, even outside a MaxN frame.
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openMeasure(place) {
  const pairs = await get("stereo/pairs");
  const first = pairs.find(hasWork) ?? pairs.find(({ calibration }) => !calibration) ?? pairs[0];
  const bar = await deploymentBar("measure", place, first?.name);
  const asked = { name: bar.name, track: wholeNumber(place, "track"), time: place.get("time") };
  let deployment = await get("stereo/fish", asked);
  const tally = html("div", "tally");
  const top = html("div", "workbench-top", bar.element, tally);
  const blocked = obstacle(deployment);
  if (blocked) return { element: html("div", "page", top, blocked), shortcuts: [bar.shortcut] };

  const pair = new StereoPair();
  const controls = pairControls(pair, keepSync);
  const [task, list] = [html("div", "stack task"), html("div", "rows tall")];
  const position = () => deployment.fish.findIndex(({ track }) => track === pair.fish?.track);
  const show = (/** @type {StereoFish} */ fish) => pair.open(bar.name, fish);

  /** @param {import("../types.js").Edit} edit */
  async function save(edit) {
    notifySaved(await post("edit", { deployment: bar.name, version: deployment.version, edit }));
    deployment = await get("stereo/fish", asked);
  }

  /** The next fish that is unchecked; then the next deployment that has one. */
  async function onward() {
    const [{ fish }, own] = [deployment, position()];
    const later = fish.slice(own + 1).find(isUnchecked);
    if (later) return show(later);
    const rows = await get("stereo/pairs");
    const index = rows.findIndex(({ name }) => name === bar.name);
    const following = [...rows.slice(index + 1), ...rows.slice(0, index)].find(hasWork);
    if (following) return goTo("measure", { deployment: following.name });
    const next = fish.find(isUnchecked) ?? fish[own];
    if (next === pair.fish) notify("No other fish is waiting.");
    else if (next) await show(next);
  }

  const isSaved = () => pair.fish && pair.unchanged && !isUnchecked(pair.fish);
  const accept = onceSeen(async () => {
    if (!pair.fish) return;
    if (!isSaved()) {
      if (!pair.preview?.measurement) return notify("Place the snout and the tail in both views first.");
      const resync = Math.abs(pair.moved_s) > 1e-4;
      await save({ kind: "stereo", track: pair.fish.track, times: pair.times, ends: pair.ends, resync });
    }
    await onward();
  });
  const reject = onceSeen(async () => {
    if (!pair.fish || pair.fish.state === "rejected") return;
    await save({ kind: "no-length", track: pair.fish.track });
    await onward();
  });
  async function keepSync() {
    if (!pair.frames?.left.jpeg || !pair.frames.right.jpeg) return notify("Both views need a picture.");
    await save({ kind: "sync", times: pair.times });
    await show(deployment.fish[position()] ?? deployment.fish[0]);
  }
  const restore = () => pair.fish && show(pair.fish);
  const visit = (/** @type {number} */ step) => () => {
    const fish = deployment.fish[position() + step];
    return fish && show(fish);
  };

  function taskView() {
    const { fish, checked } = latest.status.lengths;
    const label = isSaved() ? "Go to the next" : pair.unchanged ? "Accept" : "Save this length";
    const disabled = !isSaved() && !pair.preview?.measurement;
    return [
      ...readout(pair),
      isSaved() && fish === checked
        ? row(link("All are checked: get your results", href("results"), "button primary"))
        : row(
            button(label, accept, { style: "primary", key: "Enter", disabled }),
            button("Skip", onward, { style: "quiet", key: "N" }),
          ),
      html(
        "div",
        "tools",
        button("Clear points", () => pair.clear(), { key: "C" }),
        button("Leave out", reject, { key: "X", title: "It cannot be measured, but it is still counted" }),
      ),
    ];
  }

  function draw() {
    const { fish, checked } = latest.status.lengths;
    controls.draw();
    fillIfChanged(task, [pair.fish, pair.ends, pair.preview, fish === checked], taskView);
    fillIfChanged(list, [deployment.fish, position()], () =>
      deployment.fish.map((each, index) =>
        button(fishLabel(each, index), () => show(each), { style: "row", pressed: index === position() }),
      ),
    );
    fillIfChanged(tally, [fish, checked], () => [
      progressBar(checked / (fish || 1)),
      html("span", "muted", `${number(checked)} of ${number(fish)} fish checked`),
    ]);
  }

  /** A proposal may come while its fish is shown. It never replaces what the person has begun. */
  async function refresh() {
    const fetched = await get("stereo/fish", asked);
    return () => {
      deployment = fetched;
      const own = deployment.fish[position()] ?? deployment.fish[0];
      if (own && !same(own, pair.fish) && !pair.begun) return load(() => show(own));
      return draw();
    };
  }

  pair.onChange = draw;
  remember("measure", { deployment: bar.name, track: asked.track, time: asked.time });
  await show(
    deployment.fish.find(({ track }) => track === asked.track) ??
      deployment.fish.find(isUnchecked) ??
      deployment.fish[0],
  );
  return {
    element: html(
      "div",
      "page workbench",
      top,
      controls.element,
      html(
        "aside",
        {},
        html("section", "panel asking", task),
        panel("Fish to measure", list),
        panel("Calibration", hint(deployment.calibration), link("Change it", href("calibrate"))),
      ),
    ),
    shortcuts: [
      { label: "Enter", purpose: "Accept or save this length, and go on", commands: { Enter: accept } },
      { label: "N", purpose: "Skip to the next fish", commands: { n: onward } },
      { label: "X", purpose: "Leave this fish out of the lengths", commands: { x: reject } },
      { label: "C", purpose: "Clear the points", commands: { c: () => pair.clear() } },
      { label: "Esc", purpose: "Go back to what was proposed or saved", commands: { Escape: restore } },
      { label: "↓ ↑", purpose: "Another fish", commands: { ArrowDown: visit(1), ArrowUp: visit(-1) } },
      ...controls.shortcuts,
      bar.shortcut,
    ],
    onStatus: draw,
    refresh: bar.refreshWith(refresh),
    undoUnsaved: () => pair.undo(),
    async showChange(change) {
      if (change.screen !== "measure" || change.deployment !== bar.name) return false;
      deployment = await get("stereo/fish", asked);
      await show(deployment.fish.find(({ track }) => track === change.track) ?? deployment.fish[0]);
      return true;
    },
  };
}
