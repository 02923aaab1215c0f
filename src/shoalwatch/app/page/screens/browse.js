// Every track of one taxon across the campaign, the least typical first, so that slips show.

import { get } from "../lib/api.js";
import { fill, html } from "../lib/dom.js";
import { clamp, counted, same } from "../lib/format.js";
import { href, remember, wholeNumber } from "../lib/navigation.js";
import { button, hint, link, row } from "../lib/widgets.js";
import { Gallery } from "../parts/gallery.js";
import { pager } from "../parts/pager.js";
import { askTaxon, NOT_FISH, taxonName, UNKNOWN } from "../parts/taxon-dialog.js";
import { cardPlace, decide } from "./name.js";

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openBrowse(place) {
  const [taxon, by] = [place.get("taxon") ?? UNKNOWN, place.get("by") === "person" ? "person" : "model"];
  let [page, pages] = [wholeNumber(place, "page") ?? 0, 1];
  const [top, actions] = [html("div", "heading"), html("div", "action-bar")];
  /** @type {Gallery<import("../types.js").Card>} */
  const gallery = new Gallery("choosing", (card) => [cardPlace(card)], drawActions);

  async function refresh() {
    const listing = await get("naming/tracks", { taxon, by, page });
    return () => {
      pages = listing.pages;
      if (!same(listing.cards, gallery.items) || !listing.count) gallery.show(listing.cards);
      const whose =
        by === "person"
          ? "that you decided"
          : taxon === UNKNOWN
            ? "of which the model is unsure"
            : "for which this is only suggested";
      const lead = `${counted(listing.count, "track")} ${whose}, the least typical first. Click any that are wrong.`;
      fill(
        top,
        html("div", {}, link("‹ Taxa", href("taxa")), html("h1", {}, taxonName(taxon)), hint(lead)),
        pager(page, pages, turn),
      );
    };
  }

  /** @param {number} wanted */
  async function turn(wanted) {
    page = clamp(wanted, 0, pages - 1);
    remember("browse", { taxon, by, page });
    gallery.mark(() => false);
    (await refresh())();
  }

  /** @param {string | null} name */
  async function nameMarked(name) {
    if (!name || !gallery.marked.length) return;
    await decide(gallery.marked, [], name);
    await turn(page);
  }
  const rename = async () =>
    gallery.marked.length && nameMarked(await askTaxon(`Name ${counted(gallery.marked.length, "track")}`));
  const markAll = () => gallery.mark(() => true);

  function drawActions() {
    const disabled = !gallery.marked.length;
    fill(
      actions,
      row(
        html("b", {}, `${gallery.marked.length} selected`),
        button("Select the page", markAll, { style: "quiet" }),
      ),
      row(
        by === "model" &&
          taxon !== UNKNOWN &&
          button("These are right", () => nameMarked(taxon), { disabled }),
        button("Rename…", rename, { key: "R", disabled }),
        taxon !== NOT_FISH && button("Not a fish", () => nameMarked(NOT_FISH), { key: "X", disabled }),
      ),
    );
  }

  (await refresh())();
  return {
    element: html("div", "page", top, gallery.element, actions),
    shortcuts: [
      { label: "R", purpose: "Rename those selected", commands: { r: rename } },
      { label: "X", purpose: "Not a fish", commands: { x: () => nameMarked(NOT_FISH) } },
      { label: "Ctrl+A", purpose: "Select the page", commands: { "Ctrl+a": markAll } },
      {
        label: "PgUp PgDn",
        purpose: "Turn the page",
        commands: { PageUp: () => turn(page - 1), PageDown: () => turn(page + 1) },
      },
      ...gallery.shortcuts,
    ],
    onStale: () => turn(page),
    showChange: () => turn(page).then(() => true),
  };
}
