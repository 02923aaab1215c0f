// One camera: its picture, its history, its events, and the teaching of its model.

import { address } from "../../../app/page/lib/api.js";
import { load } from "../../../app/page/lib/commands.js";
import { askForm } from "../../../app/page/lib/dialogs.js";
import { fill, fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { number } from "../../../app/page/lib/format.js";
import { button, hint, panel, row } from "../../../app/page/lib/widgets.js";
import { get, post } from "../api.js";
import { hourGrid, lineChart, passageChart } from "../parts/chart.js";
import { eventList } from "../parts/events.js";
import { presentView } from "../parts/present.js";
import { spanPicker } from "../parts/span-picker.js";
import { teachingPanel } from "../parts/teaching.js";
import { viewer } from "../parts/viewer.js";

const MEASURES = {
  activity: "Activity",
  fish: "Fish in view",
  speed: "Speed, in body lengths a second",
  height: "Height in the picture, 0 to 1",
  nearest_neighbour: "Spacing, in body lengths",
  polarisation: "Alignment, 0 to 1",
};
const MOVED =
  "Its usual day is learned afresh, so it reports no departures for about 3 days. Its history stays.";

/** @param {import("../types.js").Passage} passage */
function passageTotals({ counts, taxa }) {
  const titles = Object.keys(counts).map((direction, place) => html("th", `way-${place}`, direction));
  const rows = Object.entries(taxa).map(([taxon, totals]) =>
    html("tr", {}, html("td", {}, taxon), ...totals.map((total) => html("td", {}, number(total)))),
  );
  return rows.length
    ? html("table", "passage", html("tr", {}, html("th"), ...titles), ...rows)
    : hint("No fish was seen to cross the line.");
}

/**
 * @param {string} camera
 * @returns {import("../types.js").Screen}
 */
export function cameraScreen(camera) {
  const present = presentView(camera);
  const view = viewer(camera, present.picture);
  const teaching = teachingPanel(camera, view);
  const [picker, charts, events] = [spanPicker(drawHistory), html("div", "charts"), html("div", "stack")];
  const brief = html("input", { type: "checkbox", checked: true, onchange: () => load(drawHistory) });

  async function drawHistory() {
    const { chosen } = picker;
    const history = await get("history", { camera, ...chosen, brief: brief.checked });
    if (chosen !== picker.chosen) return;
    const { passage, by_hour: byHour } = history;
    const onPick = chosen.span === "day" ? view.goTo : undefined;
    picker.draw(history);
    fill(
      charts,
      passage && passageChart(history, passage, onPick),
      passage && passageTotals(passage),
      byHour.length > 0 && hourGrid(byHour, (day) => picker.choose({ span: "day", day })),
      ...Object.entries(MEASURES).map(([measure, title]) => lineChart(title, measure, history, onPick)),
    );
    fillIfChanged(events, history.events, () => [
      eventList(history.events, false),
      history.more_events && hint("There are more. Choose a shorter time, or leave out the brief ones."),
    ]);
  }

  const moved = () =>
    askForm("Has the camera moved?", [html("p", {}, MOVED)], "Learn afresh", () => post("moved", { camera }));
  const table = {
    href: address("api/hourly.csv", { camera }),
    download: `${camera} hourly.csv`,
    className: "button",
  };
  const element = html(
    "div",
    "page",
    html("div", "title", html("h1", {}, camera), present.state),
    html(
      "div",
      "camera",
      panel("", view.element, teaching.marking, present.numbers),
      panel(
        "",
        picker.element,
        charts,
        hint(
          "The pale band is the usual day, and amber is a departure from it. Press a day's chart to play that time.",
        ),
        row(html("a", table, "Download every hour"), button("The camera has moved", moved)),
      ),
      panel("Events", html("label", "buttons", brief, "Show brief ones too, such as startles"), events),
      teaching.element,
    ),
  );
  return {
    element,
    showNow(now) {
      present.draw(now);
      view.showNow(now);
      return teaching.isTraining() && teaching.refresh();
    },
    refresh: () => Promise.all([drawHistory(), teaching.refresh()]),
  };
}
