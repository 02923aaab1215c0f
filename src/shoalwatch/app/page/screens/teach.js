// Teach the detector: correct the frames of which it is least sure, train it on them, and count again.

import { get, post } from "../lib/api.js";
import { markUnseen, onceSeen } from "../lib/commands.js";
import { askFirst, askForm } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { baseName, clock, counted } from "../lib/format.js";
import { goTo } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import {
  badge,
  button,
  emptyState,
  field,
  heading,
  hint,
  panel,
  progressBar,
  row,
  select,
} from "../lib/widgets.js";
import { foldedList, jobView } from "../parts/job.js";
import { playerControls } from "../player/controls.js";
import { fishPanel } from "../player/fish.js";
import { Player } from "../player/player.js";
import { isRunning, latest } from "../status.js";

/** @typedef {import("../types.js").Teaching["frames"][0]} FrameToLabel */

const MIN_FRAMES = 10;
/** @type {[string, string][]} */
const BUDGETS = [
  ["5", "5 minutes"],
  ["15", "15 minutes"],
  ["60", "An hour"],
];

/** @returns {Promise<import("../types.js").Screen>} */
export async function openTeach() {
  let teaching = await get("teaching");
  const first = teaching.frames.find(({ labelled }) => !labelled) ?? teaching.frames[0];
  if (!first)
    return { element: emptyState("There are no frames to label", "None of the footage could be read.") };
  const player = new Player(await get("deployment", { name: first.deployment }), null);
  const [controls, fish, job] = [
    playerControls(player),
    fishPanel(player),
    jobView(() => post("training/stop")),
  ];
  const [top, task, list, said] = [
    html("div"),
    html("section", "panel asking task"),
    html("div", "rows"),
    html("div"),
  ];
  let current = first;

  /** @param {FrameToLabel} frame */
  async function visit(frame) {
    [current, player.selected] = [frame, null];
    player.stage.setView(1);
    await player.open({ name: frame.deployment, sample: frame.sample });
    markUnseen();
  }

  const isCurrent = (/** @type {FrameToLabel} */ frame) =>
    frame.deployment === current.deployment && frame.sample === current.sample;

  async function onward() {
    teaching = await get("teaching");
    const own = teaching.frames.findIndex(isCurrent);
    const next = [...teaching.frames.slice(own + 1), ...teaching.frames].find(({ labelled }) => !labelled);
    if (next) await visit(next);
    else notify("Every frame is labelled. Now train the detector.");
  }

  const confirm = onceSeen(async () => {
    if (!player.frame || !player.editable) return;
    const names = Object.fromEntries(
      player.frame.fish.map(({ track, taxon }) => [track, teaching.vouch_for_names ? taxon : ""]),
    );
    await player.save({ kind: "confirm", sample: player.frame.sample, names });
    await onward();
  });

  function train() {
    const minutes = select("Time", BUDGETS, "5");
    const about = hint(
      `It learns from the ${counted(teaching.labelled, "frame")} in which you have checked every fish. You can go on working meanwhile.`,
    );
    return askForm("Train the detector", [about, field("Train for", minutes)], "Start", () =>
      post("training/start", { minutes: Number(minutes.value) }),
    );
  }

  /** @param {string} detector */
  async function countAgain(detector) {
    const { choices } = await get("choices");
    const consequence =
      "Every deployment is analysed again, which takes as long as it did before. Your review is kept.";
    if (
      choices.inputs.length &&
      !(await askFirst(`Count again with ${baseName(detector)}?`, consequence, "Count again"))
    )
      return;
    await post("choices", { seen: choices, wanted: { ...choices, detector } });
    if (choices.inputs.length) await post("analysis/start", { overwrite: true });
    else
      notify(
        `${baseName(detector)} is now the detector. Choose the footage and its sheet again, and start.`,
        "warning",
      );
    goTo(choices.inputs.length ? "count" : "footage");
  }

  function draw() {
    const { frames, labelled, detectors, messages } = teaching;
    const [done, running, newest] = [
      frames.filter((frame) => frame.labelled).length,
      isRunning(latest.status.training),
      detectors.at(-1),
    ];
    const lead =
      labelled < MIN_FRAMES
        ? `Label ${counted(MIN_FRAMES - labelled, "more frame")} before training. All ${frames.length} are better.`
        : `${counted(labelled, "frame")} labelled. Train the detector on them, and then count again with it.`;
    job.draw(latest.status.training);
    fillIfChanged(top, [lead, running, newest, labelled], () => [
      heading(
        "Teach the detector",
        lead,
        button("Train…", train, {
          style: newest ? "" : "primary",
          disabled: running || labelled < Math.min(MIN_FRAMES, frames.length),
        }),
        newest &&
          button(`Count again with ${baseName(newest)}…`, () => countAgain(newest), { style: "primary" }),
      ),
    ]);
    fillIfChanged(said, [messages], () => [
      foldedList(
        latest.status.training.state === "done"
          ? "Its scores on frames that it did not learn from"
          : "What the training said",
        messages,
      ),
    ]);
    fillIfChanged(task, [done, player.editable, player.frame?.fish.length, player.frame?.confirmed], () => [
      html("h2", {}, player.frame?.confirmed ? "This frame is labelled" : "Does every fish have a box?"),
      hint("Add those that were missed, and remove boxes that are not on fish."),
      row(
        button(`Yes: ${player.frame?.fish.length ?? 0} fish`, confirm, {
          style: "primary",
          key: "Enter",
          disabled: !player.editable,
        }),
        button("Skip", onward, { style: "quiet", key: "N" }),
      ),
      html(
        "div",
        "tally",
        progressBar(done / frames.length),
        html("span", "muted", `${done} of ${frames.length} labelled`),
      ),
    ]);
    fillIfChanged(list, [frames, current], () =>
      frames.map((frame) =>
        button(
          [
            html("span", {}, `${frame.deployment}, ${clock(frame.time, true)}`),
            frame.labelled && badge("✓", "good"),
          ],
          () => visit(frame),
          {
            style: "row",
            pressed: isCurrent(frame),
          },
        ),
      ),
    );
  }

  player.listeners.push(draw);
  await visit(first);
  let trainingState = latest.status.training.state;
  return {
    element: html(
      "div",
      "page workbench",
      html("div", "workbench-top stack", top, job.element, said),
      controls.element,
      html("aside", {}, task, fish.element, panel("Frames it is least sure of", list)),
    ),
    shortcuts: [
      { label: "Enter", purpose: "Every fish in this frame has a box", commands: { Enter: confirm } },
      { label: "N", purpose: "Skip to the next frame", commands: { n: onward } },
      ...controls.shortcuts,
      ...fish.shortcuts,
    ],
    async onStatus() {
      if (trainingState !== latest.status.training.state) teaching = await get("teaching");
      trainingState = latest.status.training.state;
      draw();
    },
    async refresh() {
      const [fetched, showPlayer] = await Promise.all([get("teaching"), player.refresh()]);
      return () => {
        teaching = fetched;
        draw();
        return showPlayer();
      };
    },
    showChange: (change) => player.showChange(change).then(() => true),
    close: () => player.close(),
  };
}
