// Opens the screen that the address names, keeps it up to date, and undoes and redoes.

import { post, ServerGone } from "./lib/api.js";
import { hooks, load, refreshIfIdle } from "./lib/commands.js";
import { byId, fill } from "./lib/dom.js";
import { listenForKeys } from "./lib/keys.js";
import { here, href } from "./lib/navigation.js";
import { notify, notifyError } from "./lib/notice.js";
import { emptyState, link } from "./lib/widgets.js";
import { openBrowse } from "./screens/browse.js";
import { openCalibrate } from "./screens/calibrate.js";
import { openConfirm } from "./screens/confirm.js";
import { openCount } from "./screens/count.js";
import { openCrossings } from "./screens/crossings.js";
import { openFootage } from "./screens/footage.js";
import { openLine } from "./screens/line.js";
import { openMeasure } from "./screens/measure.js";
import { openName } from "./screens/name.js";
import { openOverview } from "./screens/overview.js";
import { openResults } from "./screens/results.js";
import { openSetup } from "./screens/setup.js";
import { openTaxa } from "./screens/taxa.js";
import { openTeach } from "./screens/teach.js";
import { openTracks } from "./screens/tracks.js";
import { openWindow } from "./screens/window.js";
import { drawServerGone, drawShell, showShortcuts } from "./shell.js";
import { fetchNaming, fetchStatus, latest } from "./status.js";

/** @typedef {import("./types.js").Screen} Screen */

const POLL_MS = 1000;

/** @type {Record<string, { open: (place: URLSearchParams) => Promise<Screen>, section?: string, needsResults?: true }>} */
const SCREENS = {
  overview: { open: openOverview },
  footage: { open: openFootage },
  count: { open: openCount },
  name: { open: openName, needsResults: true },
  confirm: { open: openConfirm, needsResults: true },
  tracks: { open: openTracks, needsResults: true, section: "confirm" },
  setup: { open: openSetup, needsResults: true, section: "confirm" },
  window: { open: openWindow, needsResults: true, section: "count" },
  measure: { open: openMeasure, needsResults: true },
  calibrate: { open: openCalibrate },
  line: { open: openLine, needsResults: true },
  crossings: { open: openCrossings, needsResults: true },
  results: { open: openResults, needsResults: true },
  taxa: { open: openTaxa },
  browse: { open: openBrowse, needsResults: true, section: "taxa" },
  teach: { open: openTeach, needsResults: true },
};

/** @type {Screen | null} */
let screen = null;
let section = "overview";
let openings = 0;
let shownRevision = -1;

async function openScreen() {
  const [{ screen: asked, place }, opening] = [here(), ++openings];
  const name = Object.hasOwn(SCREENS, asked) ? asked : "overview";
  const { open, needsResults } = SCREENS[name];
  screen?.close?.();
  for (const dialog of document.querySelectorAll("dialog")) dialog.close();
  [screen, section] = [null, SCREENS[name].section ?? name];
  await Promise.all([fetchStatus(), latest.naming ?? fetchNaming()]);
  drawShell(section, commands);
  const { revision, deployments } = latest.status;
  const opened = needsResults && !deployments.analysed ? nothingYet() : await open(place).catch(cannotOpen);
  if (opening !== openings) return opened.close?.();
  [screen, shownRevision] = [opened, revision];
  fill(byId("screen"), opened.element);
  scrollTo(0, opened.scroll ?? 0);
}

/** @returns {Screen} */
const nothingYet = () => ({
  element: emptyState(
    "Nothing has been counted yet",
    "This opens as soon as the first deployment is done.",
    latest.status.unfinished
      ? link("See the progress", href("count"), "button")
      : link("Choose footage", href("footage"), "button primary"),
  ),
  onStatus: () => latest.status.deployments.analysed && load(openScreen),
});

/** @type {(error: Error) => Screen} */
const cannotOpen = (error) => ({
  element: emptyState(
    "This cannot be shown",
    error.message,
    link("Go to the overview", href("overview"), "button"),
  ),
});

/** @param {"undo" | "redo"} direction */
async function travel(direction) {
  if (direction === "undo" && (await screen?.undoUnsaved?.())) return;
  const step = latest.status[direction];
  if (!step) return notify(`There is nothing to ${direction}.`);
  const change = await post(direction, { step: step.id });
  const undone = direction === "undo";
  if (!(await screen?.showChange?.(change, undone)) && change.deployment !== null) {
    history.pushState(null, "", href(change.screen, { deployment: change.deployment }));
    await openScreen();
    await screen?.showChange?.(change, undone);
  }
  notify(`${undone ? "Undid" : "Redid"} ${change.description}.`);
}

const commands = {
  undo: () => travel("undo"),
  redo: () => travel("redo"),
  help: () => showShortcuts(shortcuts()),
};

/** @returns {import("./lib/keys.js").Shortcut[]} */
const shortcuts = () => [
  ...(screen?.shortcuts ?? []),
  { label: "U", purpose: "Undo; also Ctrl+Z", commands: { u: commands.undo, "Ctrl+z": commands.undo } },
  {
    label: "Shift+U",
    purpose: "Redo; also Ctrl+Y",
    commands: { "Shift+u": commands.redo, "Ctrl+y": commands.redo, "Ctrl+Shift+z": commands.redo },
  },
  { label: "?", purpose: "Show these keys", commands: { "?": commands.help } },
];

/** @param {() => Promise<unknown>} fetchFirst */
async function update(fetchFirst) {
  try {
    await fetchFirst();
    drawShell(section, commands);
    const [shown, { revision }] = [screen, latest.status];
    await shown?.onStatus?.();
    if (shown?.refresh && revision !== shownRevision && (await refreshIfIdle(shown.refresh)))
      shownRevision = revision;
  } catch (error) {
    if (error instanceof ServerGone) drawServerGone();
    else notifyError(error);
  }
}

async function poll() {
  await update(() => Promise.all([fetchStatus(), fetchNaming()]));
  setTimeout(poll, POLL_MS);
}

hooks.afterCommand = () => update(fetchStatus);
hooks.onStale = async () => (screen?.onStale ?? (await screen?.refresh?.()))?.();
listenForKeys(shortcuts);
addEventListener("hashchange", () => load(openScreen));
await load(openScreen);
setTimeout(poll, POLL_MS);
