// Choose the footage, a sheet and the settings, and start counting.

import { get, post } from "../lib/api.js";
import { fill, fillIfChanged, html } from "../lib/dom.js";
import { baseName, counted, same } from "../lib/format.js";
import { goTo, href } from "../lib/navigation.js";
import { button, callout, heading, hint, link, panel, progressBar, row } from "../lib/widgets.js";
import { choosePath, pathRow } from "../parts/chooser.js";
import { planView } from "../parts/plan.js";
import { askSettings, describeSettings } from "../parts/settings.js";
import { isRunning, latest } from "../status.js";

/** @typedef {import("../types.js").Choices} Choices */

const PURPOSES = {
  survey: ["A survey", "MaxN at baited or fixed cameras, with lengths from stereo pairs."],
  passage: ["A fish pass", "Fish that cross a line, upstream and down, by day and hour."],
};

/** @returns {Promise<import("../types.js").Screen>} */
export async function openFootage() {
  let offered = await get("choices");
  /** @type {import("../types.js").Answers["plan"] | null} Null while it is being worked out. */
  let understood = null;
  const [top, chosen, planned] = [html("div"), html("div", "trio"), html("div", "stack")];
  const purposes = html("div", "pair");

  /** @param {Partial<Choices>} changes */
  async function change(changes) {
    await post("choices", { seen: offered.choices, wanted: { ...offered.choices, ...changes } });
    show(await get("choices"));
  }

  /** @param {typeof offered} fetched */
  async function show(fetched) {
    [offered, understood] = [fetched, null];
    draw();
    const answer = fetched.choices.inputs.length
      ? await get("plan").catch(({ message }) => ({ plan: null, fault: message }))
      : null;
    if (offered === fetched) understood = answer;
    draw();
  }

  async function addFootage() {
    const path = await choosePath("Choose footage", "footage");
    if (path) await change({ inputs: [...new Set([...offered.choices.inputs, path])] });
  }

  async function chooseSheet() {
    const sheet = await choosePath("Choose the deployment sheet", "sheet");
    if (sheet) await change({ sheet, columns: {} });
  }

  async function start() {
    await post("analysis/start");
    goTo("count");
  }

  /** @param {import("../types.js").Plan} plan */
  function calibrationNote({ deployments }) {
    const { pairs, uncalibrated } = latest.status.lengths;
    const without = deployments.filter((each) => each.right_files.length && !each.calibration).length;
    if (without <= pairs - uncalibrated) return null;
    const words =
      "Lengths need a calibration of the stereo pair. You can also count first, and calibrate later.";
    return callout("plain", html("p", {}, words), link("Calibrate", href("calibrate"), "button"));
  }

  function drawTop() {
    const [running, plan] = [isRunning(latest.status.analysis), understood?.plan];
    const count =
      plan?.date_question && offered.choices.purpose === "passage" ? 0 : (plan?.deployments.length ?? 0);
    const label = count ? `Start counting ${counted(count, "deployment")}` : "Start counting";
    fillIfChanged(top, [running, count], () => [
      heading(
        "Footage",
        "Your videos are only read. Nothing in them is changed, and nothing leaves this computer.",
        running
          ? link("Counting: see the progress", href("count"), "button")
          : button(label, start, { style: "primary", disabled: !count }),
      ),
    ]);
  }

  function draw() {
    const { choices } = offered;
    drawTop();
    fillIfChanged(purposes, choices.purpose, () =>
      Object.entries(PURPOSES).map(([purpose, [title, about]]) =>
        button([html("b", {}, title), html("span", "muted", about)], () => change({ purpose }), {
          style: "option",
          pressed: purpose === choices.purpose,
        }),
      ),
    );
    fillIfChanged(chosen, choices, () => [
      panel(
        "Videos",
        !choices.inputs.length &&
          hint(
            "A memory card, or a folder of videos or pictures. The pieces of one recording are joined, and left and right cameras are paired.",
          ),
        ...choices.inputs.map((path) =>
          pathRow(path, () => change({ inputs: choices.inputs.filter((other) => other !== path) })),
        ),
        row(
          button(choices.inputs.length ? "Add more…" : "Choose footage…", addFootage, {
            style: choices.inputs.length ? "" : "primary",
          }),
        ),
      ),
      panel(
        "Deployment sheet",
        choices.sheet
          ? pathRow(choices.sheet, () => change({ sheet: "", columns: {} }))
          : hint(
              "Optional. Your field sheet, in Excel or CSV, can give each deployment's name, files, soak window and site.",
            ),
        row(button(choices.sheet ? "Choose another…" : "Choose a sheet…", chooseSheet)),
      ),
      panel(
        "Settings",
        ...describeSettings(choices).map((line) => hint(line)),
        choices.calibration &&
          pathRow(`Calibration: ${baseName(choices.calibration)}`, () => change({ calibration: "" })),
        row(
          button("Change…", () => askSettings(offered, change)),
          choices.purpose === "survey" && link("Calibrate", href("calibrate"), "button quiet"),
        ),
      ),
    ]);
    if (!choices.inputs.length) fill(planned);
    else if (!understood) fill(planned, panel("Reading the footage…", progressBar(null)));
    else if (understood.plan)
      fill(planned, calibrationNote(understood.plan), ...planView(understood.plan, offered, change));
    else {
      const forget =
        Object.keys({ ...choices.columns, ...choices.corrections }).length > 0 || choices.date_order !== "";
      const reset = button("Forget my answers", () =>
        change({ columns: {}, corrections: {}, date_order: "" }),
      );
      fill(
        planned,
        callout(
          "bad",
          html("p", {}, understood.fault),
          row(
            button("Read it again", () => void show(offered)),
            forget && reset,
          ),
        ),
      );
    }
  }

  show(offered);
  return {
    element: html("div", "page", top, purposes, chosen, planned),
    onStatus: drawTop,
    async refresh() {
      const fetched = await get("choices");
      return () => same(fetched, offered) || void show(fetched);
    },
  };
}
