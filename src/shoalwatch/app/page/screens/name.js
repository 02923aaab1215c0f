// Name the whole campaign, a group of look-alikes at a time.

import { get, post } from "../lib/api.js";
import { markUnseen, onceSeen } from "../lib/commands.js";
import { fill, fillIfChanged, html } from "../lib/dom.js";
import { clock, counted, number } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import { badge, button, callout, emptyState, hint, link, progressBar, row } from "../lib/widgets.js";
import { Gallery } from "../parts/gallery.js";
import { groupView } from "../parts/group-view.js";
import { askTaxon, NOT_FISH, taxonName, UNKNOWN } from "../parts/taxon-dialog.js";
import { fetchStatus, latest } from "../status.js";

/** @typedef {import("../types.js").Card} Card */
/** @typedef {import("../types.js").Group} Group */

/** @type {Map<number, { group: Group, odd: Card[] }>} What each step decided, to show again if it is undone. */
const decided = new Map();

/** @param {Card} card */
export const cardPlace = ({ deployment, time_s: time, sets_maxn: setsMaxN }) =>
  html(
    "span",
    { className: "place", title: deployment },
    html("span", {}, deployment),
    clock(time),
    setsMaxN && badge("MaxN"),
  );

/** @type {(tracks: Card[], odd: Card[], taxon: string) => Promise<import("../types.js").Replies["naming/decisions"]>} */
export async function decide(tracks, odd, taxon) {
  const ids = (/** @type {Card[]} */ cards) => cards.map(({ id }) => id);
  const answer = await post("naming/decisions", {
    tracks: ids(tracks),
    odd: ids(odd),
    ...(taxon === NOT_FISH ? { not_fish: true } : { taxon }),
  });
  notify(`Saved: ${counted(tracks.length, "track")} as ${answer.taxon ?? taxon}.`);
  return answer;
}

/** @returns {Promise<import("../types.js").Screen>} */
export async function openName() {
  /** @type {Group | null} */
  let group = null;
  const [standing, question, answers, empty] = [
    html("div", "stack"),
    html("div", "question"),
    html("div", "action-bar"),
    html("div"),
  ];
  /** @type {Gallery<Card>} */
  const gallery = new Gallery("taking-out", (card) => [cardPlace(card)], drawAnswers);
  const view = groupView(gallery.element, answers);

  /** @type {(next: Group | null, odd?: Card[]) => void} */
  function show(next, odd = []) {
    group = next;
    markUnseen();
    gallery.show(next?.cards ?? [], (card) =>
      odd.some(({ deployment, track }) => card.deployment === deployment && card.track === track),
    );
    const these = next?.cards.length === 1 ? "Is this" : "Are these";
    const title = next?.guess
      ? [`${these} `, taxonName(next.guess), "?"]
      : [next?.cards.length === 1 ? "What is this?" : "What are these?"];
    const advice = (next?.cards.length ?? 0) > 1 ? " Click any that do not belong, to take them out." : "";
    fill(question, next && html("h1", {}, ...title), next && hint(next.why, advice));
    drawStanding();
    view.reset();
  }

  /** @param {import("../types.js").NextGroup} next */
  function showNext(next) {
    latest.naming = next.progress;
    show(next.group);
  }

  /** @param {string | null} taxon */
  async function answer(taxon) {
    const [shown, odd] = [group, gallery.marked];
    if (!shown || !taxon || !gallery.unmarked.length) return;
    const reply = await decide(gallery.unmarked, odd, taxon);
    showNext(reply);
    await fetchStatus();
    if (latest.status.undo) decided.set(latest.status.undo.id, { group: shown, odd });
  }

  const answering = (/** @type {string | null | undefined} */ taxon) =>
    onceSeen(() => taxon && view.allShown() && answer(taxon));
  const askName = async () =>
    gallery.unmarked.length &&
    view.allShown() &&
    answer(await askTaxon(`Name ${counted(gallery.unmarked.length, "track")}`));
  const skip = onceSeen(
    async () =>
      group && show((await post("naming/skips", { tracks: group.cards.map(({ id }) => id) })).group),
  );

  function drawAnswers() {
    const kept = gallery.unmarked.length;
    const [disabled, guess] = [!kept, group?.guess];
    answers.hidden = !group;
    const offers = (group?.alternatives ?? []).map((name, place) =>
      button(taxonName(name), answering(name), { key: `${place + 1}`, disabled }),
    );
    fill(
      answers,
      html("div", "buttons alternatives", ...offers),
      row(
        guess &&
          button([html("span", {}, `Yes: ${kept} × `, taxonName(guess))], answering(guess), {
            style: "primary",
            key: "Enter",
            disabled,
          }),
        button(guess ? "Another name…" : `Name ${kept === 1 ? "it" : `these ${kept}`}…`, askName, {
          style: guess ? "" : "primary",
          key: "N",
          disabled,
        }),
      ),
      row(
        button("Not a fish", answering(NOT_FISH), { key: "X", disabled }),
        button("Cannot tell", answering(UNKNOWN), { key: "C", disabled }),
        button("Skip", skip, { style: "quiet", key: "S" }),
      ),
    );
  }

  function drawStanding() {
    const { state, message, tracks, named, rejected, suggested, unsure, taxa, settled, advice } =
      latest.naming;
    const onward = link("Confirm the MaxNs", href("confirm"), "button primary");
    fillIfChanged(standing, [latest.naming, !group], () => {
      if (state !== "ready" || !tracks) return [];
      const shares = /** @type {const} */ ([
        ["yours", named + rejected, "decided by you"],
        ["suggested", suggested, "suggested"],
        ["unsure", unsure, "without a name"],
      ]);
      const bar = shares.map(([style, count]) =>
        Object.assign(html("span", style), { style: `flex-grow: ${count}` }),
      );
      const legend = shares.map(([style, count, words]) =>
        html("span", `key ${style}`, `${number(count)} ${words}`),
      );
      return [
        html("div", "shares", ...bar),
        html(
          "p",
          "legend muted",
          ...legend,
          link(counted(taxa, "taxon", "taxa"), href("taxa")),
          !settled && html("span", "advice", advice),
        ),
        settled && group && callout("good", html("p", {}, advice), onward),
      ];
    });
    fillIfChanged(empty, [!group, state, message, tracks], () => {
      if (group) return [];
      if (state === "loading") return [emptyState("Getting the fish ready", message, progressBar(null))];
      if (state === "unavailable")
        return [
          emptyState(
            "Groups cannot be made",
            message,
            link("Name tracks by deployment", href("tracks"), "button"),
          ),
        ];
      return [
        emptyState(
          tracks ? "There is nothing more to ask" : "No fish have been found to name",
          tracks ? advice : "",
          onward,
        ),
      ];
    });
  }

  const alternative = (/** @type {number} */ place) => () => answering(group?.alternatives[place])();
  const fetchNext = async () => showNext(await get("naming/next"));
  await fetchNext();

  return {
    element: html("div", "page", standing, question, gallery.element, empty, answers),
    shortcuts: [
      {
        label: "Enter",
        purpose: "Agree with the suggested name",
        commands: { Enter: () => (group?.guess ? answering(group.guess)() : askName()) },
      },
      { label: "N", purpose: "Give another name", commands: { n: askName } },
      {
        label: "1 to 4",
        purpose: "Give one of the other likely names",
        commands: Object.fromEntries([0, 1, 2, 3].map((place) => [place + 1, alternative(place)])),
      },
      { label: "X", purpose: "Not a fish", commands: { x: answering(NOT_FISH) } },
      { label: "C", purpose: "Cannot tell what it is", commands: { c: answering(UNKNOWN) } },
      { label: "S", purpose: "Skip this group for now", commands: { s: skip } },
      ...gallery.shortcuts,
    ],
    // A group that the person is looking at is never taken away. If it has gone stale, the server says so.
    async onStatus() {
      drawStanding();
      const { group: next } =
        group || latest.naming.state !== "ready" ? { group: null } : await get("naming/next");
      if (next && !group) show(next);
    },
    onStale: fetchNext,
    close: view.close,
    async showChange({ id, deployment }, undone) {
      const earlier = decided.get(id);
      if (!earlier && deployment !== null) return false;
      if (earlier && undone) show(earlier.group, earlier.odd);
      else await fetchNext();
      return true;
    },
  };
}
