// The table of MaxN, with a row a deployment and a column a taxon. Each number leads to its frame.

import { html } from "../lib/dom.js";
import { href } from "../lib/navigation.js";
import { hint, link } from "../lib/widgets.js";
import { isUnnamed, taxonName } from "./taxon-dialog.js";

/** @param {import("../types.js").Results} results */
export function matrixView({ taxa, rows, confirmed, suggested, unnamed }) {
  if (!taxa.length) return [];
  const [sure, unsure] = [confirmed, suggested].map(
    (pairs) => new Set(pairs.map((each) => JSON.stringify(each))),
  );
  const leftOver = new Map(taxa.some(isUnnamed) ? [] : unnamed.map((each) => [each.deployment, each]));

  /** @type {(deployment: string, taxon: string, count: number | null, style?: string) => HTMLElement} */
  function cell(deployment, taxon, count, style = "") {
    if (!count) return html("td", "muted", count);
    const pair = JSON.stringify([deployment, taxon]);
    const styles = [style, sure.has(pair) && "confirmed", unsure.has(pair) && "suggestion"];
    return html("td", styles.filter(Boolean).join(" "), link(count, href("confirm", { deployment, taxon })));
  }

  const head = html(
    "tr",
    {},
    html("th", {}, "Deployment"),
    leftOver.size > 0 && html("th", {}, "No name"),
    ...taxa.map((taxon) => html("th", {}, taxonName(taxon))),
  );
  const body = rows.map(([name, counts]) => {
    const own = leftOver.get(name);
    return html(
      "tr",
      {},
      html("th", {}, name),
      leftOver.size > 0 && cell(name, own?.taxon ?? "", own?.count ?? null, "unnamed"),
      ...counts.map((count, place) => cell(name, taxa[place], count)),
    );
  });
  return [
    html("div", "scrolling", html("table", "matrix", html("thead", {}, head), html("tbody", {}, ...body))),
    hint(
      "Click a number to see its frame. It has a tick once you have confirmed it, and a question mark while it rests on a suggested name. ",
      "A blank is not a zero: the taxon was not looked for, or the sample is not valid.",
      leftOver.size > 0 && " Fish with no name are not a taxon, so matrix.csv leaves them out.",
    ),
  ];
}
