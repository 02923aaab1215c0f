// The two views that lead through frames: each MaxN, and those worth labelling.

import { correcting, moving, saveFrame } from "./boxes.js";
import { $, api, clock, element, notify, row, state } from "./common.js";
import { show, viewer } from "./viewer.js";

export const navigation = { open: null };
const heading = (words) => element("h2", {}, words);
const waiting = () => state.overview.peaks.filter((peak) => !peak.confirmed);

export const maxn = {
  frames: true,
  enter: () => show((waiting()[0] ?? state.overview.peaks[0])?.sample ?? state.overview.samples >> 1),
  draw() {
    const { peaks } = state.overview;
    const { frame } = viewer;
    const rows = peaks.map((peak) => row(`${peak.count} × ${peak.taxon}`, peak.confirmed, peak.sample === frame?.sample, () => show(peak.sample)));
    $("list").replaceChildren(heading("MaxN"), ...rows);
    const next = state.number + 1 < state.project.deployments.length ? " Press ] for the next deployment." : "";
    if (!frame) $("lead").textContent = "Nothing of this deployment could be read." + next;
    else if (!peaks.length) $("lead").textContent = "No fish is counted here. Step through it, and draw any that were missed." + next;
    else if (!waiting().length) $("lead").textContent = "Every MaxN of this deployment is confirmed." + next;
    else $("lead").textContent = "Is every fish in this frame boxed once, and rightly named? Correct it, then press Enter.";
  },
  keys: [
    ["Enter", "Confirm this frame", { async Enter() {
      await saveFrame(viewer.frame.fish, true);
      const [next] = waiting();
      if (!next) return;
      viewer.frame = viewer.selected = null; // so that the next frame is seen whole
      await show(next.sample);
      notify(`Confirmed. Next: ${next.count} × ${next.taxon}.`);
    } }],
    ...moving,
    ...correcting,
  ],
};

let suggestions = [];
const isShown = (each) => each.deployment === state.number && each.sample === viewer.frame?.sample;

async function visit(suggestion) {
  if (suggestion.deployment !== state.number) await navigation.open(suggestion.deployment);
  viewer.frame = viewer.selected = null;
  await show(suggestion.sample);
}

async function onward() {
  const place = suggestions.findIndex(isShown);
  suggestions = await api("api/suggestions");
  const next = [...suggestions.slice(place + 1), ...suggestions].find((each) => !each.confirmed);
  await (next ? visit(next) : show());
}

export const label = {
  frames: true,
  enter: () => ((suggestions = []), onward()),
  draw() {
    for (const each of suggestions) if (each.deployment === state.number) each.confirmed = state.overview.confirmed.includes(each.sample);
    const done = suggestions.filter((each) => each.confirmed).length;
    const rows = suggestions.map((each) => row(`${state.project.deployments[each.deployment]} ${clock(each.time)}`, each.confirmed, isShown(each), () => visit(each)));
    $("list").replaceChildren(heading(`${done} of ${suggestions.length} labelled`), ...rows);
    $("list").querySelector(".current")?.scrollIntoView({ block: "nearest" });
    $("lead").textContent =
      done < suggestions.length
        ? "The detector is least sure of these frames. Box every fish in each, then press Enter."
        : "All labelled. Stop the review, then run: shoalwatch train detector THIS-FOLDER -o my-model";
  },
  keys: [
    ["Enter", "Confirm this frame", { Enter: () => saveFrame(viewer.frame.fish, true).then(onward) }],
    ["N", "Skip to the next", { n: onward }],
    ...moving,
    ...correcting,
  ],
};
