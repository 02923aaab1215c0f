// The campaign's one list of taxa.

import { get, post } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { counted, number } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { notify, notifySaved } from "../lib/notice.js";
import { badge, button, emptyState, heading, link, panel, table } from "../lib/widgets.js";
import { choosePath } from "../parts/chooser.js";
import { foldedList } from "../parts/job.js";
import { askTaxon, isUnnamed, NOT_FISH, taxonName, UNKNOWN } from "../parts/taxon-dialog.js";

/** @returns {Promise<import("../types.js").Screen>} */
export async function openTaxa() {
  const list = html("div", "stack");

  async function loadList() {
    const path = await choosePath("Choose a species list", "sheet");
    if (path) notify(`Added a list of ${counted((await post("taxa/list", { path })).names, "name")}.`);
  }

  /** @type {(old: string, inUse: string[]) => Promise<void>} */
  async function rename(old, inUse) {
    const name = await askTaxon(`Rename ${old} everywhere`);
    if (!name || name === old) return;
    const consequence = `Every ${old} becomes ${name}, and the two are counted as one. Undo takes it back.`;
    if (inUse.includes(name) && !(await askFirst("Merge two taxa?", consequence, "Merge"))) return;
    notifySaved(await post("taxa/rename", { old, new: name }));
  }

  async function draw() {
    const [taxa, tracks] = await Promise.all([get("taxa"), get("naming/taxa")]);
    const tracksOf = new Map(tracks.map((each) => [each.taxon, each]));
    /** @type {(taxon: string) => import("../lib/dom.js").Child[]} */
    const trackLinks = (taxon) =>
      Object.entries({ person: tracksOf.get(taxon)?.named, model: tracksOf.get(taxon)?.suggested }).map(
        ([by, count]) => (count ? link(number(count), href("browse", { taxon, by })) : "0"),
      );
    const named = taxa.filter(({ name }) => !isUnnamed(name));
    const seen = named
      .filter(({ name, deployments }) => deployments || tracksOf.has(name))
      .sort((a, b) => b.total - a.total);
    const [inUse, unseen] = [seen.map(({ name }) => name), named.filter((taxon) => !seen.includes(taxon))];
    fillIfChanged(list, [taxa, tracks], () => {
      const rows = seen.map(({ name, rank, family, deployments, total }) => [
        html("span", {}, taxonName(name), " ", rank !== "species" && badge(rank)),
        family,
        number(deployments),
        number(total),
        ...trackLinks(name),
        button("Rename or merge…", () => rename(name, inUse), { style: "quiet" }),
      ]);
      const rest = [UNKNOWN, NOT_FISH]
        .filter((name) => tracksOf.has(name))
        .map((name) => [html("span", "muted", name), "", "", "", ...trackLinks(name), ""]);
      return [
        rows.length
          ? panel(
              "",
              table(
                ["Taxon", "Family", "Deployments", "Sum of MaxN", "Tracks you named", "Tracks suggested", ""],
                [...rows, ...rest],
              ),
            )
          : emptyState(
              "No fish has a name yet",
              "Taxa are listed here as you name them.",
              link("Name the fish", href("name"), "button"),
            ),
        foldedList(
          `${counted(unseen.length, "more name")} on the list, not seen so far`,
          unseen.map(({ name }) => name),
        ),
      ];
    });
  }

  await draw();
  const lead =
    "One list for the whole campaign. With your own species list, names complete as you type, and gain their families.";
  return {
    element: html("div", "page", heading("Taxa", lead, button("Add a species list…", loadList)), list),
    onStatus: draw,
    showChange: async ({ deployment }) => deployment === null,
  };
}
