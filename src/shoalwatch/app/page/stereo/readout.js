// A fish's length in words: its numbers, its doubts, and who stands behind it.

import { html } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { badge, callout, hint } from "../lib/widgets.js";
import { taxonName } from "../parts/taxon-dialog.js";
import { CAMERAS } from "./pair.js";
import { ENDS } from "./view.js";

/** @typedef {import("./types.js").StereoFish} StereoFish */

/** @type {Record<StereoFish["state"], [string, "good" | "warn" | "plain"]>} */
const STATES = {
  pending: ["waiting", "plain"],
  failed: ["no proposal", "plain"],
  rejected: ["left out", "plain"],
  proposal: ["proposal", "warn"],
  accepted: ["accepted", "good"],
  clicks: ["by you", "good"],
};

/** @param {StereoFish} fish */
export const isUnchecked = ({ state }) => ["pending", "failed", "proposal"].includes(state);

/** @type {(fish: StereoFish, place: number) => import("../lib/dom.js").Child[]} */
export const fishLabel = ({ taxon, state, measurement, doubts }, place) => [
  html("span", "number", place + 1),
  taxonName(taxon),
  measurement &&
    html(
      "b",
      { className: doubts.length ? "doubtful" : "", title: doubts.join("; ") },
      `${measurement.length_mm.toFixed(0)} mm`,
    ),
  badge(...STATES[state]),
];

/** @param {import("./pair.js").StereoPair} pair */
export function readout({ fish, preview, unchanged, ends }) {
  if (!fish || !preview) return [];
  const { measurement } = preview;
  const doubts = (unchanged ? fish.doubts : preview.doubts)
    .map((doubt) => `${capitalised(doubt)}.`)
    .join(" ");
  const state = unchanged ? badge(...STATES[fish.state]) : badge("not saved", "warn");
  if (!measurement) {
    const waiting = unchanged && fish.state === "pending" ? "A proposal is on its way." : "";
    return [
      html("h2", {}, taxonName(fish.taxon), " ", state),
      hint(doubts || waiting, " ", instruction(ends)),
    ];
  }
  const { length_mm: length, precision_mm: precision, range_mm: range, rms_mm: gap } = measurement;
  const facts = [
    ["Precision", `± ${precision.toFixed(1)} mm`, "How much an error of one pixel would change the length"],
    ["Range", `${(range / 1000).toFixed(2)} m`, "From the cameras to the fish"],
    [
      "Ray gap",
      `${gap.toFixed(1)} mm`,
      "How far each camera's line of sight misses the point, as EventMeasure's RMS",
    ],
  ];
  return [
    html("h2", {}, `${length.toFixed(0)} mm `, taxonName(fish.taxon), " ", state),
    html(
      "dl",
      "facts",
      ...facts.map(([name, value, title]) =>
        html("div", { title }, html("dt", {}, name), html("dd", {}, value)),
      ),
    ),
    doubts
      ? callout("warn", html("p", {}, html("b", {}, "Doubtful, so left out of biomass. "), doubts))
      : hint("Check the four magnifiers, and drag any point that is off."),
  ];
}

/** @param {Record<import("./types.js").Camera, import("./types.js").Ends>} ends */
function instruction(ends) {
  for (const [end, name] of ENDS.entries()) {
    const lacking = CAMERAS.filter((camera) => !ends[camera][end]);
    if (lacking.length === 2) return `Click its ${end ? "tail's fork" : name}, in either view.`;
    if (lacking.length) return `Click its ${name} in the ${lacking[0]} view, on the dashed line.`;
  }
  return "";
}
