// Each taxon's lengths and biomass, in the results.

import { html, svg } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { hint, table } from "../lib/widgets.js";
import { taxonName } from "../parts/taxon-dialog.js";

/** @typedef {import("./types.js").TaxonLengths} TaxonLengths */

/** @param {number} grams */
const weight = (grams) =>
  grams < 1000 ? `${grams.toPrecision(3)} g` : `${number(Number((grams / 1000).toPrecision(3)))} kg`;

/** @param {TaxonLengths} lengths */
function histogram({ edges_cm: edges, frequencies }) {
  const most = Math.max(...frequencies);
  const bars = frequencies.map((count, place) =>
    svg(
      "rect",
      { x: place, y: most - count, width: 0.9, height: count },
      svg("title", {}, `${counted(count, "fish", "fish")} from ${edges[place]} to ${edges[place + 1]} cm`),
    ),
  );
  const plot = svg(
    "svg",
    { viewBox: `0 0 ${frequencies.length} ${most}`, preserveAspectRatio: "none" },
    ...bars,
  );
  return html(
    "div",
    "histogram",
    html("small", "muted", edges[0]),
    plot,
    html("small", "muted", `${edges.at(-1)} cm`),
  );
}

/** @param {TaxonLengths[]} taxa */
export const lengthsView = (taxa) => [
  table(
    ["Taxon", "Lengths used", "Unchecked", "Doubtful", "Mean length", "Frequencies", "Mean biomass"],
    taxa.map((each) => [
      taxonName(each.taxon),
      each.used,
      each.unchecked,
      each.doubtful,
      each.mean_cm !== null && `${each.mean_cm.toFixed(1)} cm`,
      each.used > 0 && histogram(each),
      each.biomass_g !== null && weight(each.biomass_g),
    ]),
  ),
  hint(
    "Unchecked lengths are used, and the tables mark them as automatic. Doubtful ones are not used. ",
    "Biomass is MaxN times the mean weight, averaged over the deployments in which the taxon was measured.",
  ),
];
