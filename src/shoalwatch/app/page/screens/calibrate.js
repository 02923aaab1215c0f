// Make a stereo calibration, and say which deployments it is for.

import { get, post } from "../lib/api.js";
import { askForm } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { baseName, counted } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import { badge, button, field, heading, hint, link, panel, row, table } from "../lib/widgets.js";
import { choosePath, pathInput } from "../parts/chooser.js";
import { foldedList, jobView } from "../parts/job.js";
import { isRunning, latest } from "../status.js";

/** @typedef {() => Record<string, [label: string, control: HTMLElement, help?: string]>} Form */

/** @type {(placeholder: string, value?: string) => HTMLElement} */
const text = (placeholder, value = "") =>
  html("input", { placeholder, value, required: true, maxLength: 100 });

/** @type {{ title: string, about: string, form: Form }[]} */
const SOURCES = [
  {
    title: "From a board",
    about: "Video or stills of a chessboard or a ChArUco board, filmed under water by both cameras.",
    form: () => ({
      left: ["Left camera", pathInput("footage"), "A video, or a folder of stills."],
      right: ["Right camera", pathInput("footage")],
      board: ["Board", text("9x6"), "The inner corners, across and down."],
      square: ["Side of one square", text("25mm"), "Measure it on the board itself."],
    }),
  },
  {
    title: "From SeaGIS CAL",
    about: "The two text files that CAL exports, one for each camera.",
    form: () => ({
      left: ["Left camera's export", pathInput("sheet")],
      right: ["Right camera's export", pathInput("sheet")],
    }),
  },
  {
    title: "From EventMeasure",
    about: "Lengths that your lab measured with the same rig. Each OpCode gets a calibration of its own.",
    form: () => ({
      eventmeasure: ["Folder of tables", pathInput("folder"), "It holds _Lengths and _ImagePtPair."],
      size: ["Size of the video", text("1920x1080", "1920x1080"), "In pixels."],
    }),
  },
];

/** @param {typeof SOURCES[0]} source */
function askSource({ title, form }) {
  /** @type {ReturnType<Form>} */
  const controls = { ...form(), name: ["Name", html("input", { placeholder: "Optional", maxLength: 100 })] };
  const fields = Object.values(controls).map((each) => field(...each));
  const typed = () =>
    Object.keys(controls).map((key, place) => [key, fields[place].querySelector("input")?.value.trim()]);
  return askForm(
    `Calibrate ${title.replace("From", "from")}`,
    [html("div", "pair", ...fields)],
    "Calibrate",
    () => post("calibration/start", Object.fromEntries(typed())),
  );
}

/** @returns {Promise<import("../types.js").Screen>} */
export async function openCalibrate() {
  const job = jobView(() => post("calibration/stop"));
  const [top, sources, notes, saved, used] = ["", "trio", "", "", ""].map((style) => html("div", style));
  let [calibrations, pairs] = await Promise.all([get("calibrations"), get("stereo/pairs")]);

  /** @param {string} path */
  async function use(path) {
    const ticks = pairs.map(({ name }) => html("input", { type: "checkbox", checked: true, value: name }));
    const send = async () => {
      const some = ticks.filter(({ checked }) => checked).map(({ value }) => value);
      const deployments = some.length === ticks.length ? null : some;
      const { lacking } = await post("calibration/use", { path, deployments });
      const caution = lacking.length ? ` It has nothing for ${lacking.join(", ")}.` : "";
      notify(`${baseName(path)} is in use.${caution}`, caution ? "warning" : "done");
    };
    if (ticks.length < 2) return send();
    const invert = () => ticks.forEach((tick) => (tick.checked = !tick.checked));
    const content = [
      hint("Lengths are worked out again from their saved points. Nothing is counted again."),
      html("div", "ticks", ...ticks.map((tick) => html("label", "tick", tick, tick.value))),
      button("Invert the ticks", invert, { style: "quiet", viewOnly: true }),
    ];
    return askForm(`Which deployments is ${baseName(path)} for?`, content, "Use it", send);
  }

  async function useOther() {
    const path = await choosePath("Choose a calibration, or a folder of them", "calibration");
    if (path) await use(path);
  }

  function draw() {
    const { calibration, lengths } = latest.status;
    const disabled = isRunning(calibration);
    job.draw(calibration);
    fillIfChanged(top, lengths.pairs > 0, () => [
      heading(
        "Calibrate",
        "A calibration says how two cameras see and how they are mounted. Make a new one whenever a camera has moved in its housing.",
        lengths.pairs > 0
          ? link("Measure the fish", href("measure"), "button primary")
          : link("Back to the footage", href("footage"), "button"),
      ),
    ]);
    fillIfChanged(sources, disabled, () =>
      SOURCES.map((source) =>
        panel(
          source.title,
          hint(source.about),
          row(button("Calibrate…", () => askSource(source), { disabled })),
        ),
      ),
    );
    fillIfChanged(notes, calibrations.messages, () => [foldedList("Notes", calibrations.messages, true)]);
    fillIfChanged(saved, calibrations, () => [
      panel(
        "Calibrations",
        calibrations.saved.length
          ? table(
              ["Name", "Fit", ""],
              calibrations.saved.map(({ path, summary }) => [
                html(
                  "b",
                  "name",
                  baseName(path),
                  " ",
                  path === calibrations.chosen && badge("in use", "good"),
                ),
                summary,
                button("Use it", () => use(path), { style: "name" }),
              ]),
            )
          : hint("Those that you make here are kept in the results folder."),
        row(button("Use one from elsewhere…", useOther)),
      ),
    ]);
    const rows = pairs.map(({ name, calibration: summary }) => [
      link(name, href("measure", { deployment: name }), "name"),
      summary || badge("none", "warn"),
    ]);
    fillIfChanged(
      used,
      pairs.map((each) => [each.name, each.calibration]),
      () => [
        rows.length > 0 &&
          panel(
            counted(rows.length, "stereo deployment"),
            html("div", "scrolling", table(["Deployment", "Calibration"], rows)),
          ),
      ],
    );
  }

  draw();
  return {
    element: html("div", "page", top, sources, job.element, notes, saved, used),
    async onStatus() {
      [calibrations, pairs] = await Promise.all([get("calibrations"), get("stereo/pairs")]);
      draw();
    },
  };
}
