// A camera as it is now: its picture, its state and its numbers.

import { address } from "../../../app/page/lib/api.js";
import { fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { capitalised, number } from "../../../app/page/lib/format.js";
import { badge, hint } from "../../../app/page/lib/widgets.js";
import { measured } from "../words.js";

/** @param {Record<string, number>} counts */
const total = (counts) => Object.values(counts).reduce((sum, count) => sum + count, 0);

/**
 * @param {import("../types.js").Status | null} status
 * @returns {[title: string, value: string][]}
 */
function facts(status) {
  const {
    counts,
    crowded,
    activity = null,
    usual_activity: usual,
    state,
    passage_today: passage,
  } = status ?? {};
  const level =
    activity === null
      ? "–"
      : usual
        ? `${(activity / usual).toFixed(1)} × usual`
        : measured("activity", activity);
  /** @type {[string, string][]} */
  const rows = [
    ["Fish in view", counts ? `${number(total(counts))}${crowded ? " or more" : ""}` : "–"],
    ["Activity", level],
  ];
  if (state) rows.push(["State", state]);
  for (const [direction, taxa] of Object.entries(passage ?? {}))
    rows.push([`${capitalised(direction)} today`, number(total(taxa))]);
  return rows;
}

/** @param {string} name */
export function presentView(name) {
  const image = html("img", { alt: `What ${name} sees`, hidden: true });
  const [picture, state, numbers] = [html("div", "picture", image), html("span"), html("div", "stack")];
  return {
    picture,
    state,
    numbers,
    /** @param {import("../types.js").Now} now */
    draw(now) {
      const camera = now.cameras.find((each) => each.name === name);
      if (!camera) return;
      const { status, headline, tone, detail } = camera;
      const live = Boolean(status && !status.problem);
      if (camera.has_picture && image.complete && picture.offsetParent && (live || image.hidden))
        Object.assign(image, {
          src: address("api/picture", { camera: name, at: now.unix_s }),
          hidden: false,
        });
      picture.dataset.note = live ? "" : camera.has_picture ? "The last picture" : "No picture yet";
      fillIfChanged(state, [headline, tone], () => [badge(headline, tone)]);
      const rows = facts(status);
      fillIfChanged(numbers, [rows, detail], () => [
        html(
          "dl",
          "facts",
          ...rows.map(([title, value]) => html("div", {}, html("dt", {}, title), html("dd", {}, value))),
        ),
        detail && hint(detail),
      ]);
    },
  };
}
