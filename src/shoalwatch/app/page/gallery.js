// The view of every track, with similar fish together.

import { navigation } from "./checking.js";
import { $, act, api, askName, clock, element, here, run, state } from "./common.js";

let listing = { tracks: [], pages: 1, count: 0 };
let page = 0;
let cursor = 0;
let selected = new Set();
const pictures = new Map();

async function load() {
  const query = new URLSearchParams({ page, unchecked: $("unchecked").checked });
  if ($("taxon").selectedIndex > 0) query.set("taxon", $("taxon").value);
  listing = await api(here(`/tracks?${query}`));
  if (page >= listing.pages) return turn(listing.pages - 1);
  cursor = Math.max(Math.min(cursor, listing.tracks.length - 1), 0);
  selected = new Set();
  $("cards").replaceChildren(...listing.tracks.map(card));
  tracks.draw();
}

function turn(to) {
  [page, cursor] = [Math.max(0, Math.min(to, listing.pages - 1)), 0];
  pictures.clear();
  return load();
}

function card(track, place) {
  const source = here(`/thumbnails/${track.track}${track.thumbnail === null ? `?sample=${track.sample}` : ""}`);
  if (!pictures.has(source)) pictures.set(source, element("img", { src: source, alt: "", loading: "lazy" }));
  const hint = track.taxon === "unknown" && track.guess ? `${track.guess}?` : `${clock(track.time)}, ${track.frames} frames`;
  const onclick = (event) => {
    if (!(event.shiftKey || event.ctrlKey || event.metaKey)) selected.clear();
    if (event.ctrlKey || event.metaKey) toggle(place);
    move(place, event.shiftKey);
  };
  return element("figure", { className: track.status, role: "option", onclick, ondblclick: () => run(open) }, pictures.get(source), element("b", {}, track.taxon), element("span", {}, hint));
}

const toggle = (place) => selected.delete(place) || selected.add(place);

function move(to, extending) {
  to = Math.max(0, Math.min(to, listing.tracks.length - 1));
  for (let place = Math.min(cursor, to); extending && place <= Math.max(cursor, to); place++) selected.add(place);
  cursor = to;
  tracks.draw();
}

const chosen = () => (selected.size ? [...selected] : [cursor]).map((place) => listing.tracks[place]?.track).filter(Boolean);
const open = () => listing.tracks[cursor] && navigation.inspect(listing.tracks[cursor]);

async function decide(kind, more = {}) {
  if (!chosen().length) return;
  await act({ kind, tracks: chosen(), ...more });
  const filtered = $("unchecked").checked || kind === "merge" || (kind === "rename" && $("taxon").selectedIndex > 0);
  cursor = filtered ? Math.min(cursor, ...selected) : Math.max(cursor, ...selected) + 1;
  await load();
}

const columns = () => getComputedStyle($("cards")).gridTemplateColumns.split(" ").length;
const steps = { ArrowLeft: () => -1, ArrowRight: () => 1, ArrowUp: () => -columns(), ArrowDown: columns };
const arrows = (prefix) => Object.fromEntries(Object.entries(steps).map(([key, step]) => [prefix + key, () => move(cursor + step(), prefix !== "")]));

export const tracks = {
  enter() {
    $("taxon").selectedIndex = 0;
    $("cards").replaceChildren("Sorting the tracks by their looks…");
    return turn(0);
  },
  refresh: load,
  draw() {
    [...$("cards").children].forEach((figure, place) => {
      figure.ariaSelected = selected.has(place);
      figure.classList.toggle("cursor", place === cursor);
    });
    $("cards").children[cursor]?.scrollIntoView({ block: "nearest" });
    const filter = Math.max($("taxon").selectedIndex, 0);
    $("taxon").replaceChildren(...["All taxa", ...state.overview.taxa].map((name) => new Option(name, name)));
    $("taxon").selectedIndex = filter;
    $("page").textContent = `${listing.count} tracks, page ${page + 1} of ${listing.pages}`;
    $("lead").textContent = listing.count ? "Similar fish lie together. Select several, then accept, reject or rename them." : "There are no such tracks.";
    $("list").replaceChildren(element("h2", {}, `${chosen().length} selected`));
  },
  keys: [
    ["← → ↑ ↓", "Move (Shift: select a run)", { ...arrows(""), ...arrows("Shift+") }],
    ["Space", "Select or unselect", { " ": () => (toggle(cursor), tracks.draw()) }],
    ["Ctrl+A", "Select the page", { "Ctrl+a": () => ((selected = new Set(listing.tracks.keys())), tracks.draw()) }],
    ["Esc", "Select none", { Escape: () => (selected.clear(), tracks.draw()) }],
    ["A", "Accept", { a: () => decide("accept") }],
    ["X", "Reject", { x: () => decide("reject") }],
    ["R", "Rename", { r: () => askName(`Rename ${chosen().length} track(s) to`).then((taxon) => taxon && decide("rename", { taxon })) }],
    ["M", "Merge into one fish", { m: () => decide("merge") }],
    ["Enter", "See it in its frame, to split or measure", { Enter: open }],
    ["N", "Next page", { n: () => turn(page + 1) }],
    ["P", "Previous page", { p: () => turn(page - 1) }],
  ],
};

for (const id of ["taxon", "unchecked"]) $(id).onchange = ({ target }) => (target.blur(), run(() => turn(0)));
