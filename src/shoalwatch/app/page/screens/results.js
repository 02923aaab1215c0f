// The species table, the report, the other tables, and exports.

import { get, post } from "../lib/api.js";
import { askFirst } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import {
  button,
  callout,
  field,
  heading,
  hint,
  link,
  panel,
  progressBar,
  row,
  select,
} from "../lib/widgets.js";
import { choosePath, pathRow } from "../parts/chooser.js";
import { foldedList, jobView } from "../parts/job.js";
import { matrixView } from "../parts/matrix.js";
import { zoneInput } from "../parts/settings.js";
import { isUnnamed } from "../parts/taxon-dialog.js";
import { runView } from "../passage/run.js";
import { isRunning, latest, nextStage } from "../status.js";
import { lengthsView } from "../stereo/summary.js";

/** @type {Record<string, string>} */
const TABLES = {
  "matrix.csv": "MaxN, with a row a deployment and a column a taxon",
  "summary.csv": "MaxN, MeanCount and first arrival, and who stands behind each",
  "detections.csv": "Every box",
  "problems.csv": "Gaps, and files that could not be read",
  "names.csv": "What the species model made of each track",
  "activity.csv": "How the fish moved",
  "events.csv": "Behaviour and sudden changes",
  "passage.csv": "Passage by clip",
  "crossings.csv": "Each fish that crossed the line, with its time",
  "passage_hourly.csv": "Passage by hour, with the time that was filmed",
  "passage_daily.csv": "Passage by day",
  "lengths.csv": "Each measured fish",
  "biomass.csv": "Weight by taxon",
};
/** @type {Record<string, string>} */
const FORMATS = {
  checkem: "CheckEM and GlobalArchive",
  "darwin-core": "Darwin Core, for OBIS and GBIF",
  eventmeasure: "EventMeasure tables",
  viame: "VIAME and DIVE tracks",
  coco: "COCO boxes",
  yolo: "YOLO boxes",
  mot: "MOT tracks",
};

/** @returns {Promise<import("../types.js").Screen>} */
export async function openResults() {
  let results = await get("results");
  let { sheet } = results;
  const zone = zoneInput(results.timezone);
  const [runs, lengths] = [html("div", "stack"), html("div", "stack")];
  const [top, matrix, tables, exporting] = [
    html("div", "stack"),
    html("div", "stack"),
    html("div", "downloads"),
    html("div", "stack"),
  ];
  const updating = html(
    "div",
    "tally",
    progressBar(null),
    html("span", "muted", "Updating after your latest changes…"),
  );
  const job = jobView(null);
  const formats = [...new Set([...Object.keys(FORMATS), ...results.formats])].filter((name) =>
    results.formats.includes(name),
  );
  const format = select(
    "Format",
    formats.map((name) => [name, FORMATS[name] ?? name]),
    formats[0],
  );

  const startExport = (overwrite = false) =>
    post("export", { format: format.value, sheet, timezone: zone.value.trim(), overwrite });
  async function replaceExport() {
    if (
      await askFirst(
        "Replace the earlier export?",
        "Any changes that you made to its files are lost.",
        "Replace",
      )
    )
      await startExport(true);
  }
  async function chooseSheet() {
    sheet = (await choosePath("Choose a sheet of metadata", "sheet")) ?? sheet;
  }
  async function chooseWeights() {
    const path = await choosePath("Choose a sheet of length-weight relations", "sheet");
    if (!path) return;
    const { taxa, messages } = await post("length-weight", { path });
    notify(
      [`Weights are known for ${counted(taxa, "taxon", "taxa")}.`, ...messages].join(" "),
      messages.length ? "warning" : "done",
    );
  }
  async function saveModel() {
    notify(
      `Saved in ${(await post("naming/model")).folder}. Next season, choose it as the species model.`,
      "warning",
    );
  }

  function draw() {
    const { max_ns: maxNs, deployments, tables_up_to_date: written, export: exported } = latest.status;
    const { purpose, passage, lengths: measured } = latest.status;
    const isSurvey = purpose === "survey";
    const unnamed = isSurvey && results.taxa.some((taxon) => !isUnnamed(taxon)) ? results.unnamed.length : 0;
    const cautions = [
      deployments.waiting > 0 &&
        `${counted(deployments.waiting, "deployment is", "deployments are")} not counted yet.`,
      deployments.to_recount > 0 &&
        `${counted(deployments.to_recount, "moved window is", "moved windows are")} not counted in full.`,
      unnamed > 0 && `${counted(unnamed, "deployment has", "deployments have")} fish with no name.`,
      isSurvey &&
        maxNs.total > maxNs.confirmed &&
        `${counted(maxNs.total - maxNs.confirmed, "MaxN is", "MaxNs are")} not confirmed, and the tables say so.`,
      measured.fish > measured.checked &&
        `${counted(measured.fish - measured.checked, "length is", "lengths are")} not checked.`,
      passage.lacks_line && "A camera has no counting line.",
      passage.doubtful > 0 &&
        `${counted(passage.doubtful, "doubtful crossing is", "doubtful crossings are")} not checked.`,
    ].filter(Boolean);
    const report =
      results.report &&
      html(
        "a",
        { href: `api/files/${results.report}`, target: "_blank", className: "button primary" },
        "Open the report",
      );
    const { screen, next } = nextStage();
    fillIfChanged(top, [cautions, next, results.report], () => [
      heading("Results", `All of these files are in ${latest.status.folder}`, report),
      cautions.length > 0 &&
        callout(
          "warn",
          html("p", {}, cautions.join(" ")),
          next && screen !== "results" && link(next, href(screen), "button"),
        ),
    ]);
    updating.hidden = written;
    fillIfChanged(runs, results.runs, () => results.runs.map(runView));
    fillIfChanged(matrix, [results, isSurvey], () => [
      isSurvey && panel("MaxN by deployment", ...matrixView(results)),
    ]);
    fillIfChanged(lengths, [results.lengths, results.relations], () => [
      results.lengths.length > 0 &&
        panel(
          "Lengths and biomass",
          ...lengthsView(results.lengths),
          row(
            button(results.relations ? "Use other weights…" : "Add weights…", chooseWeights),
            hint(
              "Biomass needs a sheet with each species' a and b, as FishBase gives them, or with weighed fish.",
            ),
          ),
        ),
    ]);
    fillIfChanged(tables, [results.tables, written], () =>
      results.tables.flatMap((name) => [
        written ? link(name, `api/files/${name}`) : html("span", "muted", name),
        hint(TABLES[name]),
      ]),
    );
    job.draw(exported);
    fillIfChanged(exporting, [exported.state, exported.outcome, sheet, results.messages], () => [
      sheet && pathRow(`With metadata from ${sheet}`, () => (sheet = "")),
      row(
        button("Export", () => startExport(), { style: "primary", disabled: isRunning(exported) }),
        exported.needs_overwrite && button("Replace the earlier export…", replaceExport),
        button(sheet ? "Use another sheet…" : "Add metadata from a sheet…", chooseSheet, { style: "quiet" }),
      ),
      foldedList("Notes on this export", results.messages, true),
    ]);
  }

  draw();
  return {
    element: html(
      "div",
      "page",
      top,
      updating,
      runs,
      matrix,
      lengths,
      html(
        "div",
        "pair",
        panel("Tables", tables),
        html(
          "div",
          "stack",
          panel(
            "Export for another tool",
            html("div", "pair", field("Format", format), field("Time zone", zone)),
            exporting,
            job.element,
          ),
          panel(
            "Names for next season",
            hint("Save what was learned from your names, to suggest names in another campaign."),
            row(button("Save the naming model", saveModel)),
          ),
        ),
      ),
    ),
    async onStatus() {
      results = await get("results");
      draw();
    },
  };
}
