// How the files and the sheet were understood, with the means to correct it.

import { run } from "../lib/commands.js";
import { askForm } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { baseName, capitalised, clock, counted } from "../lib/format.js";
import { badge, button, field, hint, panel, row, select, table, timeInput } from "../lib/widgets.js";
import { foldedList } from "./job.js";
import { planQuestions } from "./plan-questions.js";

/** @typedef {import("../types.js").Choices} Choices */
/** @typedef {import("../types.js").PlannedDeployment} PlannedDeployment */
/** @typedef {(changes: Partial<Choices>) => Promise<void>} Change */

const MAX_ROWS = 500;
const MAX_NAMES = 4;

/**
 * @param {import("../types.js").Plan} plan
 * @param {import("../types.js").Answers["choices"]} offered
 * @param {Change} change
 */
export function planView(plan, { choices, meanings }, change) {
  /** @type {(column: string, meaning: string) => Promise<void>} */
  const answer = (column, meaning) => change({ columns: { ...choices.columns, [column]: meaning } });
  const columns = plan.columns.map(({ title, example, meaning, description }) => {
    const others = meanings.filter((each) => each.meaning !== meaning);
    /** @type {[string, string][]} */
    const options = [{ meaning, description: description || "not yet known" }, ...others].map((each) => [
      each.meaning,
      capitalised(each.description),
    ]);
    return [
      title,
      example,
      select(`Meaning of ${title}`, options, meaning, (value) => run(() => answer(title, value))),
    ];
  });
  const { deployments } = plan;
  const length = deployments.reduce((sum, each) => sum + (each.footage_s ?? 0), 0);
  const pairs = deployments.filter(({ right_files: right }) => right.length).length;
  const warned = deployments.filter(({ warnings }) => warnings.length).length;
  return [
    ...planQuestions(plan, choices, change),
    deployments.length > 0 &&
      panel(
        `${counted(deployments.length, "deployment")}${pairs ? ` (${counted(pairs, "stereo pair")})` : ""}, with ${clock(length)} of footage`,
        hint(
          warned
            ? `${counted(warned, "has", "have")} a warning. Look before you start.`
            : "Check the names and the times to be counted before you start.",
        ),
        ...(columns.length ? [] : plan.notes.map((note) => html("p", "warning", note))),
        foldedList(
          `${counted(plan.skipped.length, "file")} will be passed over`,
          plan.skipped.map(({ file, deployment, cause }) => `${file || deployment}: ${cause}`),
          plan.skipped.length < 5,
        ),
        html(
          "div",
          "scrolling",
          table(
            ["Deployment", "Files", "Filmed", "Length", "Counted", ""],
            deployments.slice(0, MAX_ROWS).map((each) => deploymentRow(each, choices, change)),
          ),
        ),
        deployments.length > MAX_ROWS &&
          hint(`And ${counted(deployments.length - MAX_ROWS, "more", "more")}.`),
      ),
    columns.length > 0 &&
      panel(
        "How the sheet was read",
        ...plan.notes.map((note) => hint(note)),
        table(["Column", "Example", "Read as"], columns),
      ),
  ];
}

/** @type {(deployment: PlannedDeployment, choices: Choices, change: Change) => import("../lib/dom.js").Child[]} */
function deploymentRow(deployment, choices, change) {
  const {
    name,
    files,
    right_files: right,
    footage_s: length,
    warnings,
    grouping,
    calibration,
    camera,
  } = deployment;
  const [filmed, source] = deployment.clock.split(", ");
  const original = Object.keys(choices.corrections).find((key) => choices.corrections[key].name === name);
  return [
    html(
      "div",
      {},
      html("b", {}, name),
      " ",
      original !== undefined && badge("corrected"),
      camera && choices.purpose === "passage" && hint(`Camera ${camera}`),
      calibration && hint(`Calibration ${baseName(calibration)}`),
      ...warnings.map((words) => html("p", "warning", capitalised(words))),
    ),
    html(
      "div",
      {},
      fileList(right.length ? "Left: " : "", files),
      right.length > 0 && fileList("Right: ", right),
      files.length + right.length > 1 && html("small", "muted", capitalised(grouping)),
    ),
    html("div", source ? "" : "muted", html("div", "name", filmed), source && html("small", "muted", source)),
    length ? clock(length) : "",
    windowWords(deployment, choices.purpose),
    row(
      button("Correct…", () => correct(deployment, original ?? name, choices, change), { style: "quiet" }),
      original !== undefined &&
        button(
          "Reset",
          () =>
            change({
              corrections: Object.fromEntries(
                Object.entries(choices.corrections).filter(([key]) => key !== original),
              ),
            }),
          { style: "quiet" },
        ),
    ),
  ];
}

/** @type {(camera: string, files: import("../types.js").PlannedFile[]) => HTMLElement} */
function fileList(camera, files) {
  const names = files.map((file) => (file.found ? file.name : `${file.name} (missing)`));
  const folded = names.length > MAX_NAMES && foldedList(camera + counted(names.length, "file"), names);
  return folded || html("div", {}, camera && html("span", "muted", camera), names.join(" + "));
}

/** @type {(deployment: PlannedDeployment, purpose: string) => string} */
function windowWords({ start_s: start, duration_s: duration }, purpose) {
  if (start !== null) return `${clock(start)} to ${duration ? clock(start + duration) : "the end"}`;
  if (duration) return `${clock(duration)} from touchdown`;
  return purpose === "passage" ? "All" : "Touchdown to haul";
}

/** @type {(deployment: PlannedDeployment, key: string, choices: Choices, change: Change) => Promise<unknown>} */
function correct({ name, start_s: start, duration_s: duration }, key, { corrections }, change) {
  const written = (/** @type {number} */ seconds) => clock(seconds, !Number.isInteger(seconds));
  const named = html("input", { value: name, required: true, maxLength: 200 });
  const from = timeInput(start === null ? "" : written(start), "At touchdown");
  const soak = timeInput(duration ? written(duration) : "", "To the haul, or the end");
  const fields = [
    field("Name", named),
    field("Counting starts at", from, "From the start of its first file, as 2:30 or 1:02:30."),
    field("Soak time", soak, "As 60m or 1:00:00."),
  ];
  return askForm(`Correct ${name}`, fields, "Save", () => {
    const correction = { name: named.value.trim(), start: from.value.trim(), duration: soak.value.trim() };
    return change({ corrections: { ...corrections, [key]: correction } });
  });
}
