// The analysis as it runs, and every deployment with where it stands.

import { get, post } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { clock, counted } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import { badge, button, emptyState, heading, hint, link, panel, table } from "../lib/widgets.js";
import { foldedList, jobView } from "../parts/job.js";
import { taxonName } from "../parts/taxon-dialog.js";
import { isRunning, latest, nextStage, stages } from "../status.js";

/** @typedef {import("../types.js").DeploymentRow} DeploymentRow */

const TONES = /** @type {const} */ ({
  complete: "good",
  partial: "warn",
  unreadable: "bad",
  waiting: "plain",
  "left out": "plain",
});
const TAXA_SHOWN = 3;
const MAX_ROWS = 500;

/** @returns {Promise<import("../types.js").Screen>} */
export async function openCount() {
  const job = jobView(() => post("analysis/stop"));
  const [top, notes, list] = [html("div"), html("div"), html("div")];

  async function replaceResults() {
    const consequence = `${latest.status.analysis.outcome} Your review is kept, and is laid over the new results.`;
    if (await askFirst("Replace earlier results?", consequence, "Replace them"))
      await post("analysis/start", { overwrite: true });
  }

  /** @type {(name: string, leftOut: boolean) => Promise<void>} */
  async function leaveOut(name, leftOut) {
    await post("deployments/leave-out", { name, left_out: leftOut });
    notify(
      leftOut
        ? `${name} is left out of every table and export. Nothing of it is lost.`
        : `${name} is back in the tables.`,
    );
  }

  /** @param {DeploymentRow} deployment */
  function deploymentRow({ name, status, max_ns: maxNs, checks, problems, window: span }) {
    const open = status !== "waiting" && status !== "left out";
    const confirmed = checks.filter(Boolean).length;
    const fullest = (maxNs ?? [])
      .slice(0, TAXA_SHOWN)
      .flatMap(({ taxon, count }, place) => [place > 0 && ", ", `${count} `, taxonName(taxon)]);
    const more = maxNs && maxNs.length > TAXA_SHOWN && ` and ${maxNs.length - TAXA_SHOWN} more`;
    return [
      open ? link(name, href("confirm", { deployment: name })) : html("span", "muted", name),
      html(
        "div",
        {},
        badge(status, TONES[status]),
        ...problems.map((problem) => html("p", "warning", problem)),
      ),
      open &&
        span &&
        link(span.map((time) => clock(time)).join(" to "), href("window", { deployment: name }), "name"),
      maxNs && html("span", {}, ...fullest, more, maxNs.length === 0 && checks.length > 0 && "No fish found"),
      checks.length > 0 &&
        badge(`${confirmed} of ${checks.length}`, confirmed === checks.length ? "good" : "plain"),
      status !== "waiting" &&
        button(open ? "Leave out" : "Bring back", () => leaveOut(name, open), { style: "quiet" }),
    ];
  }

  function drawRun() {
    const { analysis, unfinished, deployments } = latest.status;
    const [running, { screen, next }] = [isRunning(analysis), nextStage()];
    const lead = running
      ? "You can review finished deployments meanwhile. If you stop, it goes on later from where it was."
      : stages()[1].summary;
    job.draw(analysis);
    fillIfChanged(
      top,
      [lead, unfinished, running, analysis.needs_overwrite, next, deployments.to_recount],
      () => [
        heading(
          "Count",
          lead,
          analysis.needs_overwrite &&
            button("Replace earlier results…", replaceResults, { style: "primary" }),
          unfinished &&
            !running &&
            !analysis.needs_overwrite &&
            button("Resume", () => post("analysis/start"), { style: "primary" }),
          deployments.to_recount > 0 &&
            !running &&
            button("Count the moved windows", () => post("analysis/recount"), { style: "primary" }),
          next && !["count", "footage"].includes(screen) && link(next, href(screen), "button primary"),
        ),
      ],
    );
  }

  async function refresh() {
    const { deployments, total, skipped, messages } = await get("deployments", { limit: MAX_ROWS });
    return () => {
      fillIfChanged(notes, [skipped, messages], () => [
        foldedList(
          `${counted(skipped.length, "file was", "files were")} passed over`,
          skipped,
          skipped.length < 5,
        ),
        foldedList("What the run said", messages),
      ]);
      fillIfChanged(list, [deployments, total], () => [
        deployments.length
          ? panel(
              "",
              table(
                ["Deployment", "Status", "Window", "MaxN", "Confirmed", ""],
                deployments.map(deploymentRow),
              ),
              deployments.length < total &&
                hint(`And ${counted(total - deployments.length, "more", "more")}, which summary.csv lists.`),
            )
          : emptyState(
              "There are no deployments yet",
              "They are listed here once counting has started.",
              link("Choose footage", href("footage"), "button"),
            ),
      ]);
    };
  }

  drawRun();
  (await refresh())();
  return {
    element: html("div", "page", top, job.element, notes, list),
    async onStatus() {
      drawRun();
      (await refresh())(); // it also fills in behind the page, with no change to the record
    },
  };
}
