// Whatever changes something runs through here, one at a time. A press that comes meanwhile is dropped and
// not queued, because it was aimed at what the first is about to replace.

import { StaleEdit } from "./api.js";
import { byId } from "./dom.js";
import { hideNotice, notifyError } from "./notice.js";

/** @typedef {() => unknown} Command */

/** Nobody can have looked at a new frame or group in less time than this. */
const SEEN_MS = 500;

export const hooks = {
  /** @type {Command} Brings the screen up to date after an edit was refused as stale. */
  onStale: () => {},
  /** @type {Command} */
  afterCommand: () => {},
};

let running = false;
let loading = 0;
let begun = 0;
let seenAt = 0;

const showBusy = () => (document.body.ariaBusy = `${running || loading > 0}`);

export const isBusy = () => running || loading > 0;

/** @param {Command} command */
export async function run(command) {
  if (isBusy()) return;
  running = true;
  begun += 1;
  showBusy();
  if (byId("notice").className !== "done") hideNotice();
  try {
    await command();
  } catch (error) {
    if (error instanceof StaleEdit) await load(hooks.onStale);
    notifyError(error);
  }
  await hooks.afterCommand();
  running = false;
  showBusy();
}

/**
 * Fetch and show something. It is never dropped, and no command runs until it is on the screen.
 * @param {Command} task
 */
export async function load(task) {
  loading += 1;
  begun += 1;
  showBusy();
  try {
    await task();
  } catch (error) {
    notifyError(error);
  }
  loading -= 1;
  showBusy();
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
export function markUnseen() {
  seenAt = performance.now() + SEEN_MS;
  document.body.dataset.seen = "false";
  setTimeout(() => (document.body.dataset.seen = `${performance.now() >= seenAt}`), SEEN_MS + 5);
}

/**
 * A command that vouches for what is shown. It does nothing until that has been there long enough to see.
 * @param {Command} command
 * @returns {Command}
 */
export const onceSeen = (command) => () => (performance.now() >= seenAt ? command() : undefined);
