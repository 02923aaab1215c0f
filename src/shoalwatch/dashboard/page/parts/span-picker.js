// Choose the time that the charts show.

import { load } from "../../../app/page/lib/commands.js";
import { fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { capitalised } from "../../../app/page/lib/format.js";
import { button, row } from "../../../app/page/lib/widgets.js";

/** @type {import("../types.js").Span[]} */
const SPANS = ["day", "week", "month", "year"];

/** It is kept from one screen to the next. With no `day`, the span ends today. */
let chosen = { span: SPANS[0], day: /** @type {string | null} */ (null) };

/** @param {() => unknown} refresh */
export function spanPicker(refresh) {
  const element = html("div", "span-picker");
  /** @param {Partial<typeof chosen>} change */
  const choose = (change) => {
    chosen = { ...chosen, ...change };
    return load(refresh);
  };
  /** @type {(sign: string, title: string, day: string | null) => HTMLElement} */
  const step = (sign, title, day) =>
    Object.assign(
      button(sign, () => choose({ day }), { viewOnly: true, disabled: !day }),
      { ariaLabel: title },
    );
  return {
    element,
    choose,
    get chosen() {
      return chosen;
    },
    /** @param {import("../types.js").History} history */
    draw({ title, earlier, later }) {
      if (!later) chosen.day = null;
      fillIfChanged(element, [title, chosen.span, later], () => [
        row(step("‹", "Earlier", earlier), html("h2", {}, title), step("›", "Later", later)),
        row(
          ...SPANS.map((span) =>
            button(capitalised(span), () => choose({ span }), {
              viewOnly: true,
              pressed: span === chosen.span,
            }),
          ),
        ),
      ]);
    },
  };
}
