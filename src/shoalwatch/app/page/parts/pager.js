// Pages of a long gallery.

import { html } from "../lib/dom.js";
import { button, row } from "../lib/widgets.js";

/** @type {(page: number, pages: number, turn: (page: number) => unknown) => HTMLElement | false} */
export const pager = (page, pages, turn) =>
  pages > 1 &&
  row(
    button("‹", () => turn(page - 1), { title: "The page before (Page Up)", disabled: page === 0 }),
    html("span", "muted", `Page ${page + 1} of ${pages}`),
    button("›", () => turn(page + 1), { title: "The next page (Page Down)", disabled: page + 1 >= pages }),
  );
