// The queue of fish that crossed the line, the most doubtful first. Each is a short loop to judge.

import { get, post, StaleEdit } from "../lib/api.js";
import { load, markUnseen, onceSeen, refreshIfIdle } from "../lib/commands.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { capitalised, number } from "../lib/format.js";
import { goTo, href, wholeNumber } from "../lib/navigation.js";
import { notify, notifySaved } from "../lib/notice.js";
import { badge, button, emptyState, hint, link, panel, progressBar, row, select } from "../lib/widgets.js";
import { askTaxon, isUnnamed, taxonName } from "../parts/taxon-dialog.js";
import { SIDES } from "../passage/line.js";
import { sourceBadge } from "../player/fish.js";
import { Loop } from "../player/loop.js";
import { boxMark, countingLineMarks, pathMark } from "../player/marks.js";
import { latest } from "../status.js";

/** @typedef {import("../passage/types.js").Crossing} Crossing */
/** @typedef {{ deployment: string, track: number }} Key */

/** @type {(a: Key | null, b: Key) => boolean} */
const isSame = (a, b) => a?.deployment === b.deployment && a.track === b.track;

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openCrossings(place) {
  const judged = place.has("judged");
  let queue = await get("crossings", { judged });
  /** @type {import("../passage/types.js").CrossingDetail | null} */
  let current = null;
  const [task, list, tally, empty] = ["stack task", "rows tall", "tally", "workbench-top stack"].map(
    (style) => html("div", style),
  );
  const loop = new Loop(({ fish }, project) =>
    current
      ? [
          pathMark(current.path.map(project), "trail"),
          ...countingLineMarks(project, current.line),
          ...fish.map(({ track, box }) =>
            boxMark(project, box, track === current?.track ? "counted" : "other"),
          ),
        ]
      : [],
  );

  /** @param {Key | undefined} key */
  async function show(key) {
    loop.close();
    current = key
      ? await get("crossing", { name: key.deployment, track: key.track }).catch(noneIfGone)
      : null;
    draw();
    if (current) await loop.open("video", { name: current.deployment, ...current.loop });
    markUnseen();
  }

  const position = () => queue.findIndex((each) => isSame(current, each));
  async function skip() {
    const next = queue[(position() + 1) % queue.length];
    await (next && !isSame(current, next) ? show(next) : notify("No other crossing is waiting."));
  }

  /** @type {(verdict: "accept" | "reverse" | "reject", taxon?: string) => Promise<void>} */
  async function judge(verdict, taxon = "") {
    if (!current) return;
    if (!loop.shown) return notify("There is no picture of this crossing, so it cannot be judged.");
    const [{ deployment, version, track }, later] = [current, queue.slice(position() + 1)];
    notifySaved(
      await post("edit", { deployment, version, edit: { kind: "crossing", track, verdict, taxon } }),
    );
    queue = await get("crossings", { judged });
    await show(later.find((each) => queue.some((other) => isSame(each, other))) ?? queue[0]);
  }
  const [accept, reverse, reject] = /** @type {const} */ (["accept", "reverse", "reject"]).map((verdict) =>
    onceSeen(() => judge(verdict)),
  );
  async function name() {
    const taxon = current && (await askTaxon("Name this fish, and accept its crossing"));
    if (taxon) await judge("accept", taxon);
  }

  function taskView() {
    if (!current) return [];
    const {
      direction,
      side,
      taxon,
      named_by: source,
      when,
      reasons,
      verdict,
      deployment,
      sample,
      track,
    } = current;
    return [
      html(
        "h2",
        {},
        `${SIDES[side].arrow} ${capitalised(direction)}: `,
        taxonName(taxon),
        verdict ? "" : "?",
      ),
      row(hint(when), !isUnnamed(taxon) && sourceBadge(source), verdictBadge(current)),
      hint(reasons.length ? `${capitalised(reasons.join("; "))}.` : "Nothing about it is doubtful."),
      row(
        button("Accept", accept, { style: "primary", key: "Enter" }),
        button("Skip", skip, { style: "quiet", key: "N" }),
      ),
      html(
        "div",
        "tools",
        button("Reverse", reverse, { key: "V", title: "It went the other way" }),
        button("Name", name, { key: "R", title: "Name it, and accept it" }),
        button("Reject", reject, { key: "X", title: "It is no fish, or it did not cross" }),
        link("Whole clip", href("confirm", { deployment, sample, track }), "button"),
      ),
    ];
  }

  /** @param {Crossing} crossing */
  const crossingRow = (crossing) =>
    button(
      [
        html("span", {}, crossing.when),
        html("span", "muted", crossing.direction),
        verdictBadge(crossing) || (crossing.reasons.length > 0 && badge("?", "warn")),
      ],
      () => show(crossing),
      { style: "row", pressed: isSame(current, crossing) },
    );

  function emptyView() {
    const [{ total, lacks_line: lacking }, upToDate] = [
      latest.status.passage,
      latest.status.tables_up_to_date,
    ];
    const results = link("Get your results", href("results"), "button primary");
    if (!upToDate) return emptyState("Finding the crossings…", "");
    if (judged) return emptyState("No crossing is checked yet", "Those that you judge are listed here.");
    if (lacking)
      return emptyState(
        "A camera has no line",
        "Fish are counted as they cross it.",
        link("Draw the line", href("line"), "button primary"),
      );
    return total
      ? emptyState("Every crossing is checked", "The tables follow what you said.", results)
      : emptyState(
          "No fish crossed the line",
          "See that it lies across their path.",
          link("See the line", href("line"), "button"),
          results,
        );
  }

  function draw() {
    const { passage } = latest.status;
    player.hidden = side.hidden = !current;
    fillIfChanged(empty, current ? null : [passage, latest.status.tables_up_to_date], () => [
      !current && emptyView(),
    ]);
    fillIfChanged(task, current, taskView);
    fillIfChanged(list, [queue, position()], () => queue.map(crossingRow));
    const { total, checked } = passage;
    fillIfChanged(tally, passage, () => [
      progressBar(checked / (total || 1)),
      html("span", "muted", `${number(checked)} of ${number(total)} checked`),
    ]);
  }

  /** The queue follows the tables, which are written a moment after a change. */
  async function refresh() {
    const fetched = await get("crossings", { judged });
    return () => {
      queue = fetched;
      return !current && queue.length ? load(() => show(queue[0])) : draw();
    };
  }

  const viewOnly = true;
  const step = (/** @type {1 | -1} */ frames) => () => loop.step(frames);
  const speeds = [0.25, 0.5, 1].map((speed) => /** @type {[string, string]} */ ([`${speed}`, `${speed}×`]));
  const transport = html(
    "div",
    "transport",
    loop.pauseButton,
    button("‹", step(-1), { title: "The frame before (←)", viewOnly }),
    button("›", step(1), { title: "The next frame (→)", viewOnly }),
    select("Speed", speeds, "1", (speed) => loop.setSpeed(Number(speed))),
  );
  const player = html("div", "player", loop.stage.element, transport);
  const side = html(
    "aside",
    {},
    html("section", "panel asking", task),
    panel(judged ? "Checked" : "Waiting", list),
  );
  const shown = select(
    "Show",
    [
      ["", "Crossings to check"],
      ["judged", "Crossings that are checked"],
    ],
    judged ? "judged" : "",
    (value) => goTo("crossings", { judged: value || null }),
  );

  const [deployment, track] = [place.get("deployment"), wholeNumber(place, "track")];
  await show(deployment !== null && track !== null ? { deployment, track } : queue[0]);
  return {
    element: html("div", "page workbench", html("div", "workbench-top", shown, tally), empty, player, side),
    shortcuts: [
      { label: "Enter", purpose: "Accept this crossing, and go on", commands: { Enter: accept } },
      { label: "V", purpose: "Reverse it: the fish went the other way", commands: { v: reverse } },
      { label: "R", purpose: "Name the fish, and accept it", commands: { r: name } },
      { label: "X", purpose: "Reject it: it is no fish, or did not cross", commands: { x: reject } },
      { label: "N", purpose: "Skip to the next", commands: { n: skip } },
      { label: "Space", purpose: "Pause or play", commands: { " ": () => loop.togglePause() }, viewOnly },
      {
        label: "← →",
        purpose: "Step a frame",
        commands: { ArrowLeft: step(-1), ArrowRight: step(1) },
        viewOnly,
      },
    ],
    onStatus: () => refreshIfIdle(refresh),
    async onStale() {
      queue = await get("crossings", { judged });
      await show(queue[position()] ?? queue[0]);
    },
    async showChange(change) {
      if (change.screen !== "crossings" || change.deployment === null || change.track === null) return false;
      queue = await get("crossings", { judged });
      await show({ deployment: change.deployment, track: change.track });
      return true;
    },
    close: () => loop.close(),
  };
}

/**
 * A line that has just been moved takes some crossings with it.
 * @param {Error} error
 */
const noneIfGone = (error) => (error instanceof StaleEdit ? null : Promise.reject(error));

/** @param {Crossing} crossing */
const verdictBadge = ({ verdict }) => verdict && badge(verdict, verdict === "rejected" ? "bad" : "good");
