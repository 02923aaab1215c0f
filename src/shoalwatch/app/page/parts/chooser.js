// Choose a folder or a file, among those that the server allows.

import { get } from "../lib/api.js";
import { cancelButton, openDialog } from "../lib/dialogs.js";
import { fill, html } from "../lib/dom.js";
import { baseName, counted } from "../lib/format.js";
import { button, hint, row } from "../lib/widgets.js";

/** @typedef {"footage" | "sheet" | "folder" | "calibration"} Wanted */

let lastFolder = "";

/**
 * @param {string} title
 * @param {Wanted} wanted For footage or a calibration, a folder or one file will do.
 * @returns {Promise<string | null>}
 */
export const choosePath = (title, wanted) =>
  openDialog(
    title,
    (finish) => {
      const path = html("input", {
        ariaLabel: "Folder",
        placeholder: "Choose a place below, or paste a folder's path",
      });
      const [top, entries, foot] = [html("form", "path"), html("div", "entries"), html("div", "stack")];
      const problem = html("p", { className: "problem", role: "alert" });
      const viewOnly = true;

      /** @param {import("../types.js").Entry} entry */
      function entryRow(entry) {
        const open = () => (entry.kind === "folder" ? list(entry.path) : finish(entry.path));
        const disabled = !["folder", wanted, wanted === "calibration" && "sheet"].includes(entry.kind);
        const element = html("button", { className: `row ${entry.kind}`, disabled }, entry.name);
        element.onclick = ({ detail }) => detail < 2 && open(); // a double click opens one folder, not two
        return element;
      }

      /** @param {string} folder */
      async function list(folder) {
        const listing = await get("folders", { path: folder }).catch(
          (error) => void (problem.textContent = error.message),
        );
        if (!listing) return;
        [problem.textContent, path.value, lastFolder] = ["", listing.path, listing.path];
        const shown = listing.entries.filter(
          ({ kind }) => kind !== "other" && (kind !== "calibration" || kind === wanted),
        );
        const footage = shown.filter(({ kind }) => kind === "footage").length;
        const takeFolder = wanted !== "sheet" && listing.path;
        fill(
          top,
          button("↑ Up", () => list(listing.parent), { disabled: !listing.path, viewOnly }),
          path,
        );
        fill(
          entries,
          ...shown.map(entryRow),
          !shown.length && hint("There are no folders, videos or sheets here."),
          listing.left_out > 0 && hint(`And ${counted(listing.left_out, "more file")}.`),
        );
        entries.scrollTop = 0;
        fill(
          foot,
          takeFolder &&
            wanted === "footage" &&
            hint(
              `${counted(footage, "video or picture", "videos or pictures")} here. Folders inside it are read too.`,
            ),
          row(
            cancelButton(finish),
            takeFolder &&
              button(`Use “${baseName(listing.path)}”`, () => finish(listing.path), {
                style: "primary",
                viewOnly,
              }),
          ),
        );
      }

      top.onsubmit = (event) => {
        event.preventDefault();
        list(path.value.trim().replace(/^"|"$/g, ""));
      };
      list(lastFolder).then(() => (top.hasChildNodes() ? undefined : list("")));
      return [top, problem, entries, foot];
    },
    "wide",
  );

/**
 * A control for a form, which holds a path that was chosen or pasted.
 * @param {Wanted} wanted
 */
export function pathInput(wanted) {
  const input = html("input", { required: true });
  const choose = async () =>
    (input.value =
      (await choosePath(`Choose the ${wanted === "sheet" ? "file" : wanted}`, wanted)) ?? input.value);
  return html("div", "path", input, button("Choose…", choose, { viewOnly: true }));
}

/** @type {(path: string, remove: () => unknown) => HTMLElement} */
export const pathRow = (path, remove) =>
  html("div", "chosen-path", html("span", {}, path), button("Remove", remove, { style: "quiet" }));
