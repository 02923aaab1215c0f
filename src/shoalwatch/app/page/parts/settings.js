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

/** @param {Choices} choices */
export const describeSettings = ({ start, duration, detector, species, rate, effort, sheet }) => [
  `Count from ${start || "the start"} ${duration ? `for ${duration}` : "to the end"}${sheet ? ", unless the sheet says otherwise" : ""}.`,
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
    start: timeInput(choices.start, "0:00"),
    duration: timeInput(choices.duration, "To the end"),
    timezone: text("timezone", "Australia/Perth, or +08:00"),
    time_lapse: timeInput(choices.time_lapse, "Not a time-lapse"),
    detector: modelSelect("Detector", detectors, choices.detector),
    species: modelSelect("Species model", ["", ...species], choices.species),
    effort: select("Effort", EFFORTS, choices.effort),
    rate: text("rate", "5"),
  };
  const form = html(
    "div",
    "pair",
    field("Counting starts at", controls.start, "In each video, as 2:30 or 150s."),
    field("Soak time", controls.duration, "As 60m or 1:00:00."),
    field("Detector", controls.detector, "general is the more accurate, and fast the quicker."),
    field("Species model", controls.species, "One that you saved last season, for instance."),
    field("Effort", controls.effort),
    field("Frames analysed a second", controls.rate),
    field("Time zone of the sheet", controls.timezone),
    field("Time between time-lapse frames", controls.time_lapse),
  );
  const typed = () =>
    Object.fromEntries(Object.entries(controls).map(([option, { value }]) => [option, value.trim()]));
  return askForm("Settings", [form], "Save", () => change(typed()));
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
