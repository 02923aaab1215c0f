// Keyboard shortcuts. Each also has a button, so none has to be known.

import { run } from "./commands.js";

/**
 * @typedef {object} Shortcut
 * @property {string} label The keys as they are shown.
 * @property {string} purpose
 * @property {Record<string, import("./commands.js").Command>} commands By the name that `keyName` gives.
 * @property {boolean} [viewOnly] It saves nothing, so it may repeat and need not wait for a command.
 */

/**
 * Such as `x`, `Ctrl+z` or `Shift+ArrowLeft`. A sign is itself, whatever was held to type it.
 * @param {KeyboardEvent} event
 */
function keyName({ key, ctrlKey, metaKey, altKey, shiftKey }) {
  if (key.length === 1 && !/[\p{L} ]/u.test(key) && (altKey || !(ctrlKey || metaKey))) return key;
  const held = [altKey && "Alt", (ctrlKey || metaKey) && "Ctrl", shiftKey && "Shift"].filter(Boolean);
  return [...held, key.length === 1 ? key.toLowerCase() : key].join("+");
}

/** @param {KeyboardEvent} event */
function belongsToControl({ target, key }) {
  if (document.querySelector("dialog[open]")) return true;
  if (!(target instanceof Element)) return false;
  if (target.matches("input:not([type=checkbox], [type=radio]), select, textarea")) return true;
  return ["Enter", " "].includes(key) && target.matches("button, a, summary, input");
}

/** @param {() => Shortcut[]} shortcuts */
export function listenForKeys(shortcuts) {
  addEventListener("keydown", (event) => {
    if (event.defaultPrevented || belongsToControl(event)) return;
    const name = keyName(event);
    const shortcut = shortcuts().find(({ commands }) => Object.hasOwn(commands, name));
    if (!shortcut) return;
    event.preventDefault();
    if (shortcut.viewOnly) shortcut.commands[name]();
    else if (!event.repeat) run(shortcut.commands[name]);
  });
  // It comes before the control's own handler, since a dialog gives the focus back to whatever had it.
  addEventListener("click", releaseFocus, { capture: true });
}

/**
 * After a click with the mouse, Enter and Space go back to being shortcuts.
 * @param {MouseEvent} event
 */
function releaseFocus({ target, detail }) {
  const control = target instanceof Element && target.closest("button, a, summary, [type=checkbox]");
  if (detail && control instanceof HTMLElement && !control.closest("dialog")) control.blur();
}
