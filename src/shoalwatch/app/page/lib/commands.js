// Whatever changes something runs through here, one at a time. A press that comes meanwhile is dropped and
// not queued, because it was aimed at what the first is about to replace.

import { StaleEdit } from "./api.js";
import { byId } from "./dom.js";
import { hideNotice, notify, notifyError } from "./notice.js";

/** @typedef {() => unknown} Command */

/** Nobody can have looked at a new frame or group in less time than this. */
const SEEN_MS = 500;
const TOO_SOON = "This had only just appeared, so that press did nothing.";

export const hooks = {
  /** @type {Command} Brings the screen up to date after an edit was refused as stale. */
  onStale: () => {},
  /** @type {Command} */
  afterCommand: () => {},
};

let running = false;
let loading = 0;
let begun = 0;
let seen = true;
let seenTimer = 0;

export const isBusy = () => running || loading > 0;

/** The time for seeing something new starts only once the page is idle. */
function showState() {
  if (!seen && !isBusy()) seenTimer ||= setTimeout(() => setSeen(true), SEEN_MS);
  document.body.ariaBusy = `${isBusy()}`;
}

/** @param {boolean} value */
function setSeen(value) {
  clearTimeout(seenTimer);
  [seen, seenTimer] = [value, 0];
  document.body.dataset.seen = `${seen}`;
  showState();
}

/** @param {Command} command */
export async function run(command) {
  if (isBusy()) return;
  running = true;
  begun += 1;
  showState();
  if (byId("notice").className !== "done") hideNotice();
  try {
    await command();
  } catch (error) {
    if (error instanceof StaleEdit) await load(hooks.onStale);
    notifyError(error);
  }
  await hooks.afterCommand();
  running = false;
  showState();
}

/**
 * Fetch and show something. It is never dropped, and no command runs until it is on the screen.
 * @param {Command} task
 */
export async function load(task) {
  loading += 1;
  begun += 1;
  showState();
  try {
    await task();
  } catch (error) {
    notifyError(error);
  }
  loading -= 1;
  showState();
}

/**
 * Bring something up to date without holding the person up. It gives way to whatever they do meanwhile.
 * @param {import("../types.js").Refresh} refresh
 */
export async function refreshIfIdle(refresh) {
  if (isBusy()) return false;
  const before = begun;
  const show = await refresh();
  if (begun !== before) return false;
  await show();
  return true;
}

/** Call it when the thing that the person is asked about has been replaced. */
export const markUnseen = () => setSeen(false);

/**
 * A command that vouches for what is shown. It does nothing until that has been there long enough to see.
 * @param {Command} command
 * @returns {Command}
 */
export const onceSeen = (command) => () => (seen ? command() : notify(TOO_SOON));
