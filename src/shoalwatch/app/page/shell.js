// What surrounds every screen: the steps, undo and redo, what to do next, and any failure.

import { post } from "./lib/api.js";
import { cancelButton, openDialog } from "./lib/dialogs.js";
import { byId, fillIfChanged, html } from "./lib/dom.js";
import { percent } from "./lib/format.js";
import { href } from "./lib/navigation.js";
import { button, callout, link, row } from "./lib/widgets.js";
import { isRunning, latest, nextStage, stages } from "./status.js";

/** @typedef {Record<"undo" | "redo" | "help", () => unknown>} ShellCommands */

/**
 * @param {string} section
 * @param {ShellCommands} commands
 */
export function drawShell(section, commands) {
  const { undo, redo, failures } = latest.status;
  const steps = stages().map(({ screen, title, done }) => ({ screen, title, done }));
  const calibrates = latest.status.lengths.pairs > 0 || section === "calibrate";
  const others = {
    ...(latest.status.purpose === "passage" && { name: "Name" }),
    ...(calibrates && { calibrate: "Calibrate" }),
    taxa: "Taxa",
    teach: "Teach",
  };
  /** @type {(screen: string, ...label: import("./lib/dom.js").Child[]) => HTMLElement} */
  const tab = (screen, ...label) =>
    html("a", { href: href(screen), ariaCurrent: screen === section ? "page" : null }, ...label);
  fillIfChanged(byId("steps"), [steps, others, section], () => [
    tab("overview", "Overview"),
    ...steps.map(({ screen, title, done }, place) => tab(screen, stepMark(place, done), title)),
    html("span", "divider"),
    ...Object.entries(others).map(([screen, title]) => tab(screen, title)),
  ]);
  fillIfChanged(byId("history"), [undo, redo], () => [
    button("Undo", commands.undo, { disabled: !undo, title: undo ? `Undo ${undo.description} (U)` : "" }),
    button("Redo", commands.redo, {
      disabled: !redo,
      title: redo ? `Redo ${redo.description} (Shift+U)` : "",
    }),
    button("Keys", commands.help, { style: "quiet keys", title: "Keyboard shortcuts (?)" }),
  ]);
  const { screen, next, summary } = nextStage();
  fillIfChanged(byId("next"), [screen, next ?? summary], () =>
    next ? [html("b", {}, "Next: "), link(next, href(screen))] : [link(summary, href(screen))],
  );
  byId("saved").textContent = activity();
  fillIfChanged(byId("failures"), failures, () =>
    failures.map((failure) =>
      callout(
        "bad",
        html("p", {}, html("b", {}, "Your review is saved. "), failure),
        button("Try again", () => post("retry")),
      ),
    ),
  );
}

export function drawServerGone() {
  byId("saved").textContent = "Not connected";
  fillIfChanged(byId("failures"), "gone", () => [
    callout(
      "bad",
      html(
        "p",
        {},
        html("b", {}, "shoalwatch has stopped. "),
        "Everything you did until then is saved. Start it again on the same folder, and it opens a new page.",
      ),
    ),
  ]);
}

/** @type {(place: number, done: boolean) => HTMLElement} */
export const stepMark = (place, done) =>
  html("span", { className: done ? "mark done" : "mark", title: done ? "Done" : "" }, done ? "✓" : place + 1);

/** @param {import("./lib/keys.js").Shortcut[]} shortcuts */
export const showShortcuts = (shortcuts) =>
  openDialog("Keys on this screen", (finish) => [
    html(
      "dl",
      "shortcuts",
      ...shortcuts.flatMap(({ label, purpose }) => [
        html("dt", {}, html("kbd", {}, label)),
        html("dd", {}, purpose),
      ]),
    ),
    row(cancelButton(finish, "Close")),
  ]);

function activity() {
  const { analysis, training, verifying, tables_up_to_date: written, deployments, failures } = latest.status;
  if (isRunning(analysis)) return `${analysis.task} ${analysis.share ? percent(analysis.share) : ""}`;
  if (isRunning(training)) return `Training ${percent(training.share ?? 0)}`;
  if (!deployments.analysed) return "";
  if (failures.length && !written) return "Saved, but the tables are behind";
  if (latest.status.lengths.proposing) return "Saved. Proposing lengths…";
  if (verifying) return "Saved. Checking MaxN frames…";
  return written ? "Saved. Tables up to date" : "Saved. Updating tables…";
}
