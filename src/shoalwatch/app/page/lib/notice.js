// The message at the foot of the window. It floats, so that nothing else moves when it shows.

import { byId, fill, html } from "./dom.js";

let timer = 0;

/**
 * A warning or an error stays until it is dismissed, or until something else is done.
 * @param {string} message
 * @param {"done" | "warning" | "error"} kind
 */
export function notify(message, kind = "done") {
  const notice = byId("notice");
  const dismiss = html("button", { onclick: hideNotice, ariaLabel: "Dismiss" }, "×");
  fill(notice, html("span", {}, message), kind !== "done" && dismiss);
  Object.assign(notice, { className: kind, hidden: false });
  clearTimeout(timer);
  if (kind === "done") timer = setTimeout(hideNotice, 5000);
}

export function hideNotice() {
  byId("notice").hidden = true;
}

/** @param {unknown} error */
export const notifyError = (error) => notify(error instanceof Error ? error.message : `${error}`, "error");

/**
 * If the edit did more than was asked, the notice stays.
 * @param {import("../types.js").Saved} saved
 */
export const notifySaved = ({ description, effects }) =>
  notify([`Saved: ${description}.`, ...effects].join(" "), effects.length ? "warning" : "done");
