// Mark what the fish are doing, and train a model on the marks.

import { askForm } from "../../../app/page/lib/dialogs.js";
import { fill, fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { counted } from "../../../app/page/lib/format.js";
import { notify } from "../../../app/page/lib/notice.js";
import { button, callout, field, hint, panel, progressBar, row } from "../../../app/page/lib/widgets.js";
import { get, post } from "../api.js";
import { duration, farmClock } from "../words.js";

/** @typedef {import("../types.js").Teaching} Teaching */

const ADVICE =
  "To teach your own states, such as feeding, mark at least 2 minutes of each on 3 or more days, " +
  "and as much that is normal. The button under the picture marks what is shown, live or played back.";

/** @param {Teaching["marks"]} marks */
function totals(marks) {
  const lines = [...new Set(marks.map(({ behaviour }) => behaviour))].map((name) => {
    const own = marks.filter(({ behaviour }) => behaviour === name);
    const seconds = own.reduce((sum, mark) => sum + mark.seconds, 0);
    return `${name}: ${duration(seconds)} on ${counted(new Set(own.map(({ day }) => day)).size, "day")}`;
  });
  return html("ul", "totals", ...lines.map((line) => html("li", {}, line)));
}

/**
 * @param {string} camera
 * @param {ReturnType<typeof import("./viewer.js").viewer>} viewer
 */
export function teachingPanel(camera, viewer) {
  const [marking, marked, progress, model] = [0, 1, 2, 3].map(() => html("div", "stack"));
  const list = html("details");
  /** @type {{unix: number, offset: number} | null} */
  let start = null;
  /** @type {Teaching | null} */
  let view = null;
  const isTraining = () => ["running", "stopping"].includes(view?.job?.state ?? "");

  /** @type {(path: string, body?: object) => Promise<void>} */
  const act = async (path, body) => {
    await post(path, { camera }, body);
    await refresh();
  };

  /** @param {typeof start} time */
  function setStart(time) {
    start = time;
    const since = time && `Marking from ${farmClock(time.unix, time.offset).slice(11)}`;
    const buttons = time
      ? [
          button("End the interval here", finishMark, { style: "primary" }),
          button("Cancel", () => setStart(null)),
        ]
      : [button("Start an interval here", () => setStart(viewer.shown()))];
    fill(marking, row(...buttons, since && html("span", "muted", since)));
  }

  async function finishMark() {
    const times = { start_s: Number(start?.unix), end_s: viewer.shown().unix };
    const names = new Set(["normal", "feeding", ...(view?.marks ?? []).map(({ behaviour }) => behaviour)]);
    const input = html("input", { required: true, maxLength: 60, autocapitalize: "off" });
    const choices = [...names].map((name) =>
      html("button", { type: "button", onclick: () => (input.value = name) }, name),
    );
    const title = `Name these ${duration(Math.abs(times.end_s - times.start_s))}`;
    const save = () => act("mark", { ...times, behaviour: input.value });
    if (await askForm(title, [field("What were the fish doing?", input), row(...choices)], "Save", save)) {
      setStart(null);
      notify("The interval is saved, and its footage will be kept.");
    }
  }

  /** @param {import("../types.js").Mark} mark */
  const markRow = ({ id, behaviour, when, seconds, start_s: from }) =>
    row(
      html("span", {}, `${behaviour} · ${when} · ${duration(seconds)}`),
      button("Play", () => viewer.goTo(from), { style: "quiet", viewOnly: true }),
      button("Remove", () => act("unmark", { id }), { style: "quiet" }),
    );

  /** @param {Teaching} teaching */
  function modelView({ marks, job, model: card, in_use: inUse }) {
    if (isTraining()) return [row(button("Stop training", () => act("stop-training")))];
    const lines = [
      ...Object.entries(card?.scores ?? {}).map((pair) => pair.join(": ")),
      ...(card?.limits ?? []),
    ];
    return [
      job?.outcome && callout(job.state === "failed" ? "bad" : "good", html("p", {}, job.outcome)),
      card && html("p", {}, `The newest model knows ${card.labels.join(", ")}.`),
      card && html("ul", "lines", ...lines.map((line) => html("li", {}, line))),
      inUse && hint(inUse === "newest" ? "It is in use." : "An earlier model is in use."),
      row(
        marks.length > 0 &&
          button("Train a model", () => act("train"), { title: "It takes up to 5 minutes." }),
        card && inUse !== "newest" && button("Use this model", () => act("use-model", { use: true })),
        inUse && button("Stop using a model", () => act("use-model", { use: false })),
      ),
    ];
  }

  async function refresh() {
    const teaching = (view = await get("teaching", { camera }));
    const { marks, job } = teaching;
    element.hidden = marking.hidden = !teaching.records;
    fillIfChanged(list, marks, () => [html("summary", {}, "All intervals"), ...marks.map(markRow)]);
    fillIfChanged(marked, marks, () => [marks.length > 0 && totals(marks), marks.length > 0 && list]);
    fill(progress, isTraining() && progressBar(job?.share ?? null), isTraining() && hint("Training"));
    fillIfChanged(model, { ...teaching, job: [job?.state, job?.outcome] }, () => modelView(teaching));
  }

  const element = panel("Teach a model", hint(ADVICE), marked, progress, model);
  setStart(null);
  return { element, marking, refresh, isTraining };
}
