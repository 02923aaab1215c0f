// One deployment's tracks, with look-alikes together.

import { get, post } from "../lib/api.js";
import { run } from "../lib/commands.js";
import { fill, html } from "../lib/dom.js";
import { clamp, clock, counted, same } from "../lib/format.js";
import { goTo, remember, wholeNumber } from "../lib/navigation.js";
import { notifySaved } from "../lib/notice.js";
import { badge, button, hint, row, select } from "../lib/widgets.js";
import { deploymentBar } from "../parts/deployment-bar.js";
import { Gallery } from "../parts/gallery.js";
import { pager } from "../parts/pager.js";
import { askTaxon, isUnnamed, taxonName } from "../parts/taxon-dialog.js";
import { sourceBadge } from "../player/fish.js";

/** @typedef {import("../types.js").Track} Track */
/** @typedef {{ selection: string, taxon: string | null, page: number }} Filter */

/** @type {[string, string][]} */
const SELECTIONS = [
  ["counted", "Counted"],
  ["unchecked", "Not yet checked"],
  ["rejected", "Not fish"],
];

/** @type {Map<string, { filter: Filter, scroll: number }>} Where each deployment's gallery was left. */
const leftAt = new Map();

/** @param {Track} track */
const caption = ({ taxon, named_by: source, checked, time, frames }) => [
  html(
    "span",
    "place",
    html("span", {}, taxonName(taxon)),
    (!isUnnamed(taxon) && sourceBadge(source)) || (checked && badge("✓", "good")),
  ),
  html("span", "place", `${clock(time)}, ${counted(frames, "frame")}`),
];

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openTracks(place) {
  const bar = await deploymentBar("tracks", place);
  const { name } = bar;
  const asked = {
    selection: place.get("selection") ?? "counted",
    taxon: place.get("taxon"),
    page: wholeNumber(place, "page") ?? 0,
  };
  let filter = (!place.has("selection") && leftAt.get(name)?.filter) || asked;
  let listing = await get("tracks", { name, ...filter });
  const [filters, actions] = [html("div", "heading"), html("div", "action-bar")];
  const gallery = new Gallery("choosing", caption, drawActions);

  /** @type {(shown: typeof listing, isMarked?: (track: Track) => boolean) => void} */
  function show(shown, isMarked) {
    [listing, filter] = [shown, { ...filter, page: shown.page }];
    remember("tracks", { deployment: name, ...filter });
    gallery.show(listing.tracks, isMarked);
    /** @type {[string, string][]} */
    const taxa = [...new Set([...listing.taxa, filter.taxon ?? []].flat())].map((taxon) => [taxon, taxon]);
    fill(
      filters,
      row(
        select("Show", SELECTIONS, filter.selection, (selection) =>
          run(() => reload({ selection, page: 0 })),
        ),
        select("Taxon", [["", "All taxa"], ...taxa], filter.taxon ?? "", (taxon) =>
          run(() => reload({ taxon: taxon || null, page: 0 })),
        ),
        hint(`${counted(listing.count, "track")}${listing.count ? ". Click to select." : ""}`),
      ),
      pager(listing.page, listing.pages, turn),
    );
  }

  /** @param {Partial<Filter>} changes */
  async function reload(changes = {}) {
    const shown = await get("tracks", { name, ...filter, ...changes });
    filter = { ...filter, ...changes };
    show(shown, () => false);
  }
  const turn = (/** @type {number} */ page) => reload({ page: clamp(page, 0, listing.pages - 1) });

  /** @param {import("../types.js").Edit} edit */
  async function save(edit) {
    notifySaved(await post("edit", { deployment: name, version: listing.version, edit }));
    await reload();
  }

  const tracks = () => gallery.marked.map(({ track }) => track);
  const rejectedShown = () => filter.selection === "rejected";
  /** @type {(command: () => unknown) => () => unknown} */
  const onCounted = (command) => () => tracks().length > 0 && !rejectedShown() && command();
  const bringBack = () => tracks().length > 0 && save({ kind: "accept", tracks: tracks() });
  const accept = onCounted(() =>
    save({
      kind: "accept-names",
      names: Object.fromEntries(gallery.marked.map(({ track, taxon }) => [track, taxon])),
    }),
  );
  const reject = onCounted(() => save({ kind: "reject", tracks: tracks() }));
  const merge = onCounted(() => save({ kind: "merge", tracks: tracks() }));
  const rename = onCounted(async () => {
    const taxon = await askTaxon(`Name ${counted(tracks().length, "track")}`);
    if (taxon) await save({ kind: "rename", tracks: tracks(), taxon });
  });
  const markAll = () => gallery.mark(() => true);
  const inspect = onCounted(() =>
    goTo("confirm", { deployment: name, sample: gallery.marked[0].sample, track: tracks()[0] }),
  );

  function drawActions() {
    const count = tracks().length;
    const disabled = !count;
    fill(
      actions,
      row(html("b", {}, `${count} selected`), button("Select the page", markAll, { style: "quiet" })),
      rejectedShown()
        ? row(button("Count these as fish", bringBack, { disabled }))
        : row(
            button("Accept", accept, {
              key: "A",
              disabled,
              title: "They are fish, and any names shown are right",
            }),
            button("Rename…", rename, { key: "R", disabled }),
            button("Not a fish", reject, { key: "X", disabled }),
            button("Merge", merge, {
              key: "M",
              disabled: count < 2,
              title: "They are one and the same fish",
            }),
            button("Open in the player", inspect, {
              key: "O",
              disabled: count !== 1,
              title: "To split or measure it",
            }),
          ),
    );
  }

  show(listing);
  return {
    element: html("div", "page", bar.element, filters, gallery.element, actions),
    scroll: leftAt.get(name)?.scroll,
    shortcuts: [
      { label: "A", purpose: "Accept those selected, with the names shown", commands: { a: accept } },
      { label: "R", purpose: "Rename them", commands: { r: rename } },
      { label: "X", purpose: "Not a fish", commands: { x: reject } },
      { label: "M", purpose: "Merge them into one fish", commands: { m: merge } },
      { label: "O", purpose: "Open it in the player", commands: { o: inspect } },
      { label: "Ctrl+A", purpose: "Select the page", commands: { "Ctrl+a": markAll } },
      {
        label: "PgUp PgDn",
        purpose: "Turn the page",
        commands: { PageUp: () => turn(filter.page - 1), PageDown: () => turn(filter.page + 1) },
      },
      ...gallery.shortcuts,
      bar.shortcut,
    ],
    refresh: bar.refreshWith(async () => {
      const shown = await get("tracks", { name, ...filter });
      // Track numbers may mean other fish in another version, so a selection does not outlive its own.
      return () =>
        same(shown, listing) || show(shown, shown.version === listing.version ? undefined : () => false);
    }),
    /** The tracks that it changed are shown selected. */
    async showChange({ deployment }) {
      if (deployment !== null && deployment !== name) return false;
      const before = listing.tracks;
      const shown = await get("tracks", { name, ...filter });
      if (same(shown.tracks, before) && deployment !== null) return false;
      show(shown, (track) => !before.some((other) => same(other, track)));
      return true;
    },
    close: () => void leftAt.set(name, { filter, scroll: scrollY }),
  };
}
