// Questions that need an answer before anything else is done.

import { html } from "./dom.js";
import { field, row } from "./widgets.js";

/** @typedef {import("./dom.js").Child} Child */

/**
 * Show a dialog until `finish` is called. Escape and Cancel give null.
 * @template Answer
 * @param {string} title
 * @param {(finish: (answer: Answer | null) => void) => Child[]} content
 * @returns {Promise<Answer | null>}
 */
export function openDialog(title, content, style = "") {
  return new Promise((resolve) => {
    const dialog = html("dialog", { className: style, ariaLabel: title }, html("h2", {}, title));
    /** @param {Answer | null} answer */
    const finish = (answer) => {
      dialog.close();
      dialog.remove();
      resolve(answer);
    };
    dialog.onclose = () => finish(null);
    dialog.append(html("div", "stack", ...content(finish)));
    document.body.append(dialog);
    dialog.showModal();
  });
}

/** @param {(answer: null) => void} finish */
export const cancelButton = (finish, label = "Cancel") =>
  html("button", { type: "button", onclick: () => finish(null) }, label);

/**
 * Whether the form was submitted. `save` runs first, and an error from it keeps the form open.
 * @param {string} title
 * @param {Child[]} content
 * @param {string} verb
 * @param {() => unknown} save
 */
export async function askForm(title, content, verb, save = () => {}) {
  const answer = await openDialog(title, (finish) => {
    const problem = html("p", { className: "problem", role: "alert" });
    const submit = html("button", "primary", verb);
    const form = html("form", "stack", ...content, problem, row(cancelButton(finish), submit));
    form.onsubmit = async (event) => {
      event.preventDefault();
      submit.disabled = true;
      try {
        await save();
        finish(true);
      } catch (error) {
        problem.textContent = /** @type {Error} */ (error).message;
        submit.disabled = false;
      }
    };
    return [form];
  });
  return Boolean(answer);
}

/**
 * Cancel has the focus, so a second press of Enter agrees to nothing.
 * @param {string} title
 * @param {string} consequence
 * @param {string} verb
 */
export const askFirst = (title, consequence, verb) => askForm(title, [html("p", {}, consequence)], verb);

/**
 * @param {string} title
 * @param {string} label
 * @param {(text: string) => unknown} save
 */
export function askText(title, label, save, value = "", verb = "Save") {
  const input = html("input", { value, required: true, maxLength: 200 });
  return askForm(title, [field(label, input)], verb, () => save(input.value.trim()));
}
