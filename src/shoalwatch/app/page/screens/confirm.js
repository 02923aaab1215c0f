// The queue that leads through the frame behind each MaxN of each deployment.

import { get } from "../lib/api.js";
import { markUnseen, onceSeen } from "../lib/commands.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { href, remember, wholeNumber } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import { badge, button, hint, link, panel, progressBar, row } from "../lib/widgets.js";
import { deploymentBar, isWaiting, reviewable } from "../parts/deployment-bar.js";
import { isUnnamed, taxonName } from "../parts/taxon-dialog.js";
import { closeUps } from "../player/close-ups.js";
import { playerControls } from "../player/controls.js";
import { fishPanel } from "../player/fish.js";
import { Player } from "../player/player.js";
import { latest } from "../status.js";

/** @typedef {import("../types.js").Deployment} Deployment */
/** @typedef {import("../types.js").Peak} Peak */

/** @param {Deployment} deployment */
const waitingPeaks = ({ peaks }) => peaks.filter(({ queued, confirmed }) => queued && !confirmed);

/** @param {Deployment} deployment */
const isFinished = (deployment) =>
  !deployment.samples ||
  (deployment.peaks.length ? !waitingPeaks(deployment).length : deployment.confirmed_empty);

/**
 * What most needs the person's attention in the frame that is shown.
 * @param {Player} player
 * @param {Peak | undefined} peak
 */
function advice({ editable, frame, taxon }, peak) {
  if (!editable || !frame) return "Pause on a frame to confirm or correct it.";
  if (!frame.in_window) return "This frame is outside the soak window, so it does not count.";
  if (frame.crowded) return "This frame is too crowded for the detector, so its count is a lower bound.";
  const own = frame.fish.filter((fish) => fish.taxon === taxon);
  if (peak && peak.count > own.length)
    return `Another frame has ${peak.count}. It comes next, once this one is right.`;
  const unnamed = frame.fish.filter((fish) => fish.taxon !== taxon && isUnnamed(fish.taxon)).length;
  const suggested = own.some((fish) => fish.named_by !== "person" && !isUnnamed(fish.taxon));
  return [
    suggested && "The name is only suggested.",
    unnamed
      ? `${counted(unnamed, "other fish here has", "other fish here have")} no name. Rename any that belong.`
      : "Check that each has one yellow box, and add any that were missed.",
  ]
    .filter(Boolean)
    .join(" ");
}

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openConfirm(place) {
  const bar = await deploymentBar("confirm", place);
  const player = new Player(await get("deployment", { name: bar.name }), null);
  const [controls, fish] = [playerControls(player), fishPanel(player)];
  const [task, peaks, tally] = [html("div", "stack task"), html("div", "rows"), html("div", "tally")];
  const asking = html("section", "panel asking", task, closeUps(player));
  const counting = () => player.frame?.fish.filter(({ taxon }) => taxon === player.taxon) ?? [];

  /** @type {(deployment: Deployment, peak?: Peak) => Promise<void>} */
  async function showPeak(deployment, peak = waitingPeaks(deployment)[0] ?? deployment.peaks[0]) {
    player.selected = player.tool = null;
    player.stage.setView(1);
    await player.open({
      name: deployment.name,
      taxon: peak?.taxon ?? null,
      sample: peak?.sample ?? deployment.samples >> 1,
    });
    markUnseen();
  }

  /** The same taxon again if another frame is now fuller; then the next taxon; then the next deployment. */
  async function onward(skipping = false) {
    const [waiting, { name, peaks: all }] = [waitingPeaks(player.deployment), player.deployment];
    const position = all.findIndex(({ taxon }) => taxon === player.taxon);
    const next = skipping
      ? waiting.find((peak) => all.indexOf(peak) > position)
      : (waiting.find(({ taxon }) => taxon === player.taxon) ?? waiting[0]);
    if (next || !(skipping || isFinished(player.deployment))) return showPeak(player.deployment, next);
    const deployments = await reviewable();
    const own = deployments.findIndex((each) => each.name === name);
    const following = [...deployments.slice(own + 1), ...deployments.slice(0, own)].find(isWaiting);
    if (following) await showPeak(await get("deployment", { name: following.name }));
    else if (waiting.length) await showPeak(player.deployment);
    else if (skipping) notify("No other MaxN is waiting.");
  }

  /** @param {boolean} whole Every fish of the frame, and not one taxon's. */
  async function confirm(whole) {
    const [{ frame, deployment }, taxon] = [player, player.taxon ?? ""];
    if (!frame || !player.editable) return;
    if (!deployment.peaks.length) await player.save({ kind: "empty" });
    else if (whole || counting().length) {
      const everyFish = whole || (isUnnamed(taxon) && deployment.peaks.length === 1);
      const names = Object.fromEntries(
        frame.fish.map((each) => [each.track, everyFish || each.taxon === taxon ? each.taxon : ""]),
      );
      await player.save({ kind: "confirm", sample: frame.sample, names, taxon: everyFish ? "" : taxon });
    }
    await onward();
  }

  const ownPeak = () => player.deployment.peaks.find(({ taxon }) => taxon === player.taxon);
  const isSettled = () => {
    const peak = ownPeak();
    return peak ? peak.confirmed && peak.sample === player.frame?.sample : isFinished(player.deployment);
  };
  const proceed = onceSeen(() =>
    isSettled() || (player.taxon && !counting().length && player.deployment.peaks.length)
      ? onward()
      : confirm(false),
  );
  const confirmWhole = onceSeen(() => player.deployment.peaks.length && confirm(true));
  const skip = () => onward(true);

  function taskView() {
    const [{ deployment, frame, taxon, editable }, peak, count] = [player, ownPeak(), counting().length];
    const { total, confirmed, up_to_date: upToDate } = latest.status.max_ns;
    /** @type {(label: import("../lib/dom.js").Child, disabled?: boolean) => HTMLElement} */
    const main = (label, disabled = false) =>
      row(
        button(label, proceed, { style: "primary", key: "Enter", disabled }),
        button("Skip", skip, { style: "quiet", key: "N" }),
      );
    if (isSettled()) {
      const title = peak
        ? [`${peak.count} × `, taxonName(peak.taxon), " is confirmed"]
        : [frame ? "No fish: confirmed" : "Nothing to confirm"];
      return total === confirmed && upToDate && isFinished(deployment)
        ? [
            html("h2", {}, "Every MaxN is confirmed"),
            hint(...title, "."),
            row(link("Get your results", href("results"), "button primary")),
          ]
        : [
            html("h2", {}, ...title),
            hint("Any change to its boxes makes it unconfirmed again."),
            main("Go to the next"),
          ];
    }
    if (!deployment.peaks.length)
      return [
        html("h2", {}, "Are there really no fish?"),
        hint("None was found. Play the video, and add any that were missed."),
        main("Confirm no fish", !editable),
      ];
    if (!taxon || !count)
      return [
        html("h2", {}, "No ", taxonName(taxon ?? "fish"), " in this frame"),
        hint("Add any that were missed, or go on."),
        main("Go to the next MaxN"),
      ];
    return [
      html("h2", {}, `${count} × `, taxonName(taxon), "?"),
      hint(advice(player, peak)),
      main(`Confirm ${count}`, !editable || !frame?.in_window),
    ];
  }

  /** @param {Peak} peak */
  const peakRow = (peak) =>
    button(
      [
        html("b", "count", peak.count),
        taxonName(peak.taxon),
        peak.confirmed
          ? badge("✓", "good")
          : !peak.queued
            ? badge("no name")
            : !peak.verified && badge("checking"),
      ],
      () => showPeak(player.deployment, peak),
      { style: "row", pressed: peak.taxon === player.taxon },
    );

  function draw() {
    const { deployment, frame, taxon, editable } = player;
    const { total, confirmed, deployments_left: left } = latest.status.max_ns;
    bar.show(deployment.name);
    fillIfChanged(
      task,
      [
        deployment.name,
        deployment.peaks,
        deployment.confirmed_empty,
        frame,
        taxon,
        editable,
        latest.status.max_ns,
      ],
      taskView,
    );
    fillIfChanged(peaks, [deployment.name, deployment.peaks, taxon], () =>
      deployment.peaks.length ? deployment.peaks.map(peakRow) : [hint("No fish is counted.")],
    );
    fillIfChanged(tally, [total, confirmed, left], () => [
      progressBar(confirmed / (total || 1)),
      html(
        "span",
        "muted",
        `${number(confirmed)} of ${number(total)} confirmed, ${counted(left, "deployment")} to go`,
      ),
    ]);
  }

  player.listeners.push(() => (player.taxon ??= player.deployment.peaks[0]?.taxon ?? null), draw);
  const sample = wholeNumber(place, "sample");
  if (sample === null)
    await showPeak(
      player.deployment,
      player.deployment.peaks.find(({ taxon }) => taxon === place.get("taxon")),
    );
  else {
    player.selected = wholeNumber(place, "track");
    await player.show(sample);
    await player.open({ taxon: player.selectedFish?.taxon ?? player.taxon });
  }
  let remembered = "";
  player.listeners.push(() => {
    if (remembered !== player.deployment.name)
      remember("confirm", { deployment: (remembered = player.deployment.name) });
  });

  return {
    element: html(
      "div",
      "page workbench",
      html("div", "workbench-top", bar.element, tally),
      controls.element,
      html("aside", {}, asking, fish.element, panel("MaxNs of this deployment", peaks)),
    ),
    shortcuts: [
      { label: "Enter", purpose: "Confirm this count, and go on", commands: { Enter: proceed } },
      {
        label: "Shift+Enter",
        purpose: "Confirm every box and name in this frame",
        commands: { "Shift+Enter": confirmWhole },
      },
      { label: "N", purpose: "Skip to the next MaxN", commands: { n: skip } },
      ...controls.shortcuts,
      ...fish.shortcuts,
      bar.shortcut,
    ],
    onStatus: draw,
    refresh: bar.refreshWith(player.refresh),
    showChange: async (change) =>
      ["confirm", "setup"].includes(change.screen) && player.showChange(change).then(() => true),
    close: () => player.close(),
  };
}
