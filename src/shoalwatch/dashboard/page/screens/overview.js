// All the cameras at once.

import { fill, fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { panel } from "../../../app/page/lib/widgets.js";
import { get } from "../api.js";
import { lineChart, passageChart } from "../parts/chart.js";
import { eventList } from "../parts/events.js";
import { presentView } from "../parts/present.js";
import { spanPicker } from "../parts/span-picker.js";
import { cameraLink } from "../words.js";

/** @param {string} name */
function card(name) {
  const [present, chart, href] = [presentView(name), html("div"), cameraLink(name)];
  const title = html("div", "title", html("h2", {}, html("a", { href }, name)), present.state);
  const element = panel(
    "",
    title,
    html("a", { href, tabIndex: -1 }, present.picture),
    present.numbers,
    chart,
  );
  return { name, present, chart, element };
}

/**
 * @param {import("../types.js").Now} first
 * @returns {import("../types.js").Screen}
 */
export function overviewScreen(first) {
  const cards = first.cameras.map(({ name }) => card(name));
  const [picker, events] = [spanPicker(refresh), html("div")];

  async function refresh() {
    const { chosen } = picker;
    const histories = await Promise.all(cards.map(({ name }) => get("history", { camera: name, ...chosen })));
    if (chosen !== picker.chosen) return;
    picker.draw(histories[0]);
    histories.forEach((history, place) =>
      fill(
        cards[place].chart,
        history.passage ? passageChart(history, history.passage) : lineChart("Activity", "activity", history),
      ),
    );
    const latest = await get("alerts");
    fillIfChanged(events, latest, () => [eventList(latest, true)]);
  }

  const grid = html("div", "cameras", ...cards.map(({ element }) => element));
  return {
    element: html("div", "page", picker.element, grid, panel("Latest alerts", events)),
    showNow: (now) => cards.forEach(({ present }) => present.draw(now)),
    refresh,
  };
}
