// Where the whole job stands: what is done, what is left, and what to do next.

import { get } from "./lib/api.js";
import { counted, number, percent } from "./lib/format.js";

/** @typedef {import("./types.js").Status} Status */
/** @typedef {import("./types.js").NamingProgress} NamingProgress */

/**
 * @typedef {object} Stage
 * @property {string} screen
 * @property {string} title
 * @property {boolean} done
 * @property {string} summary
 * @property {string} [next] What the person can do about it now, if anything.
 */

/** The latest that the server said. It is filled before any screen opens. */
export const latest = /** @type {{ status: Status, naming: NamingProgress }} */ ({});

let asked = 0;
let answered = 0;

export async function fetchStatus() {
  const turn = ++asked;
  const status = await get("status");
  if (turn > answered) [answered, latest.status] = [turn, status];
}

/** It is asked for apart from the rest, because it waits while the naming model is being fitted. */
export async function fetchNaming() {
  latest.naming = await get("naming/progress");
}

/** @param {import("./types.js").Job} job */
export const isRunning = ({ state }) => state === "running" || state === "stopping";

/** @returns {Stage[]} */
export function stages() {
  const { deployments, purpose, lengths, passage } = latest.status;
  const all = [
    footage(),
    counting(),
    ...(purpose === "passage" ? [lineDrawing(), crossings()] : [naming(), confirming()]),
    ...(purpose === "survey" && passage.total ? [crossings()] : []),
    ...(lengths.pairs ? [measuring()] : []),
  ];
  const summary = deployments.analysed
    ? "The tables and the report follow every change, and say which numbers you have confirmed."
    : "A species table, a report, and exports for other tools.";
  const next = deployments.analysed && all.every(({ done }) => done) ? "Get your results" : undefined;
  return [...all, { screen: "results", title: "Results", done: false, summary, next }];
}

export function nextStage() {
  const all = stages();
  return all.find(({ next }) => next) ?? all.find(({ done }) => !done) ?? all[0];
}

/** @returns {Stage} */
function footage() {
  const { footage_chosen: chosen, deployments, unfinished, analysis } = latest.status;
  const done = deployments.analysed + deployments.left_out > 0 || unfinished || isRunning(analysis);
  const stage = { screen: "footage", title: "Footage", done };
  if (done) return { ...stage, summary: "Chosen. You can add more at any time." };
  return chosen
    ? {
        ...stage,
        summary: "Chosen, and waiting for your check.",
        next: "Check the footage, and start counting",
      }
    : { ...stage, summary: "Choose your videos, and a sheet if you have one.", next: "Choose your footage" };
}

/** @returns {Stage} */
function counting() {
  const { deployments, unfinished, analysis } = latest.status;
  const { analysed, waiting, incomplete, left_out: leftOut } = deployments;
  const stage = { screen: "count", title: "Count", done: false };
  const tally = `${number(analysed)} of ${counted(analysed + waiting, "deployment")} counted`;
  if (isRunning(analysis))
    return { ...stage, summary: `Running: ${tally}, ${percent(analysis.share ?? 0)}.` };
  if (unfinished) return { ...stage, summary: `Stopped with ${tally}.`, next: "Resume counting" };
  if (deployments.to_recount) {
    const summary = `${counted(deployments.to_recount, "window was", "windows were")} moved beyond what is counted.`;
    return { ...stage, summary, next: "Count the moved windows" };
  }
  if (!analysed) return { ...stage, summary: "The detector finds and follows every fish." };
  const cautions = [incomplete && `${incomplete} not read in full`, leftOut && `${leftOut} left out`];
  const summary = [`${counted(analysed, "deployment")} counted`, ...cautions].filter(Boolean).join(", ");
  return { ...stage, done: true, summary: `${summary}.` };
}

/** @returns {Stage} */
function naming() {
  const { state, message, tracks, named, rejected, suggested, unsure, taxa, settled } = latest.naming;
  const { deployments, max_ns: maxNs } = latest.status;
  const stage = { screen: "name", title: "Name", done: false };
  if (!deployments.analysed) return { ...stage, summary: "Name groups of look-alikes, and the rest follow." };
  if (state !== "ready") return { ...stage, done: state === "unavailable", summary: message };
  if (!tracks) return { ...stage, done: true, summary: "No fish have been found to name." };
  const summary =
    `${counted(taxa, "taxon", "taxa")} so far. Of ${counted(tracks, "track")}, you decided ` +
    `${number(named + rejected)}, ${number(suggested)} have a suggested name, and ${number(unsure)} have none.`;
  const done = settled || (maxNs.up_to_date && maxNs.confirmed === maxNs.total);
  return { ...stage, done, summary, next: done ? undefined : "Name the fish" };
}

/** @returns {Stage} */
function confirming() {
  const { total, confirmed, deployments_left: left, up_to_date: upToDate } = latest.status.max_ns;
  const stage = { screen: "confirm", title: "Confirm", done: total > 0 && confirmed === total && upToDate };
  if (!total) return { ...stage, summary: "Check the frame that decides each MaxN." };
  const tally = `${number(confirmed)} of ${counted(total, "MaxN")} confirmed`;
  if (!left) return { ...stage, summary: `${tally}.` };
  const next = `Confirm ${counted(total - confirmed, "MaxN")}`;
  return { ...stage, summary: `${tally}, with ${counted(left, "deployment")} to go.`, next };
}

/** @returns {Stage} */
function measuring() {
  const { fish, checked, uncalibrated, up_to_date: upToDate } = latest.status.lengths;
  const stage = { screen: "measure", title: "Measure", done: false };
  if (uncalibrated && checked === fish) {
    const summary = `${counted(uncalibrated, "stereo deployment has", "stereo deployments have")} no calibration.`;
    return { ...stage, summary, next: "Calibrate the cameras" };
  }
  const summary = `${number(checked)} of ${counted(fish, "fish", "fish")} in MaxN frames checked.`;
  if (checked === fish) return { ...stage, summary, done: upToDate };
  return { ...stage, summary, next: `Check the lengths of ${counted(fish - checked, "fish", "fish")}` };
}

/** @returns {Stage} */
function lineDrawing() {
  const { deployments, passage } = latest.status;
  const stage = { screen: "line", title: "Line", done: false };
  const summary = "Draw one line for each camera, and say which way is upstream.";
  if (!deployments.analysed || passage.lacks_line === null) return { ...stage, summary };
  if (passage.lacks_line) return { ...stage, summary, next: "Draw the counting line" };
  return { ...stage, done: true, summary: "Every camera has its line." };
}

/** @returns {Stage} */
function crossings() {
  const { total, checked, doubtful } = latest.status.passage;
  const stage = { screen: "crossings", title: "Crossings", done: false };
  if (!total) return { ...stage, summary: "Check the fish that crossed, the doubtful ones first." };
  const summary = `${number(checked)} of ${counted(total, "crossing")} checked.`;
  if (doubtful) return { ...stage, summary, next: `Check ${counted(doubtful, "doubtful crossing")}` };
  return { ...stage, done: true, summary: `${summary} No doubtful one is left.` };
}
