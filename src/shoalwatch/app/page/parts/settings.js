// The options of an analysis, in an ecologist's words.

import { askForm } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { field, select, timeInput } from "../lib/widgets.js";
import { choosePath } from "./chooser.js";

/** @typedef {import("../types.js").Choices} Choices */
/** @typedef {import("../types.js").Option} Option */

const ELSEWHERE = "…";
/** @type {[string, string][]} */
const EFFORTS = [
  ["standard", "Standard"],
  ["thorough", "Thorough: slower"],
  ["skim", "Quick: MaxN only"],
];

/** @type {[string, string][]} */
const DATE_ORDERS = [
  ["", "Work it out, or ask"],
  ["dmy", "Day first"],
  ["mdy", "Month first"],
  ["ymd", "Year first"],
];

/** @param {Choices} choices */
export const describeSettings = ({
  start,
  duration,
  timezone,
  detector,
  species,
  rate,
  effort,
  sheet,
  purpose,
}) => [
  `Count from ${start || (purpose === "survey" ? "touchdown" : "the start")} ${duration ? `for ${duration}` : purpose === "survey" ? "to the haul" : "to the end"}${sheet ? ", unless the sheet says otherwise" : ""}.`,
  ...(timezone ? [`Time zone: ${timezone}.`] : []),
  `Detector: ${baseName(detector)}${effort === "standard" ? "" : `, ${effort}`}, at ${rate === "all" ? "every frame" : `${rate || 5} frames a second`}.`,
  ...(species ? [`Species model: ${baseName(species)}.`] : []),
];

/**
 * @param {import("../types.js").Answers["choices"]} offered
 * @param {(changes: Partial<Choices>) => Promise<void>} change
 */
export function askSettings({ choices, detectors, species }, change) {
  /** @type {(option: Option, placeholder: string) => HTMLInputElement} */
  const text = (option, placeholder) =>
    html("input", { value: choices[option], placeholder, maxLength: 200 });
  const controls = {
    start: timeInput(choices.start, "At touchdown"),
    duration: timeInput(choices.duration, "To the haul, or the end"),
    timezone: zoneInput(choices.timezone),
    date_order: select("Dates in file names", DATE_ORDERS, choices.date_order),
    camera_clock: text("camera_clock", "Local time"),
    time_lapse: timeInput(choices.time_lapse, "Not a time-lapse"),
    detector: modelSelect("Detector", detectors, choices.detector),
    species: modelSelect("Species model", ["", ...species], choices.species),
    effort: select("Effort", EFFORTS, choices.effort),
    rate: text("rate", "5"),
  };
  const form = html(
    "div",
    "pair",
    field("Counting starts at", controls.start, "As 2:30 or 150s. Give 0 to count all the footage."),
    field("Soak time", controls.duration, "As 60m or 1:00:00."),
    field("Detector", controls.detector, "general is the more accurate, and fast the quicker."),
    field("Species model", controls.species, "One that you saved last season, for instance."),
    field("Effort", controls.effort),
    field("Frames analysed a second", controls.rate),
    field("Time zone", controls.timezone, "Of the place where it was filmed."),
    field(
      "The cameras' clocks were set to",
      controls.camera_clock,
      "UTC or +01:00, if they ignore summer time.",
    ),
    field("Dates in file names", controls.date_order),
    field("Time between time-lapse frames", controls.time_lapse),
  );
  const typed = () =>
    Object.fromEntries(Object.entries(controls).map(([option, { value }]) => [option, value.trim()]));
  return askForm("Settings", [form], "Save", () => change(typed()));
}

/**
 * It completes the names of zones as they are typed.
 * @param {string} value
 */
export function zoneInput(value) {
  if (!document.getElementById("zones")) {
    const zones = Intl.supportedValuesOf("timeZone").map((zone) => new Option(zone));
    document.body.append(html("datalist", { id: "zones" }, ...zones));
  }
  const input = html("input", { value, placeholder: "Australia/Perth, or +08:00", maxLength: 200 });
  input.setAttribute("list", "zones");
  return input;
}

/** @type {(label: string, models: string[], chosen: string) => HTMLSelectElement} */
function modelSelect(label, models, chosen) {
  /** @type {[string, string][]} */
  const known = [...new Set([...models, chosen])].map((model) => [
    model,
    baseName(model) || "None: I will name the fish",
  ]);
  const element = select(label, [...known, [ELSEWHERE, "From a folder…"]], chosen, async (value) => {
    if (value !== ELSEWHERE) return;
    element.value = chosen;
    const path = await choosePath("Choose the model's folder", "folder");
    if (path) element.add(new Option(baseName(path), path, false, true), known.length);
  });
  return element;
}
