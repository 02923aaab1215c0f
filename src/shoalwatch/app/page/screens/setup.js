// What holds for a whole deployment: its soak window, regions to ignore, counting line, scale and behaviour.

import { get } from "../lib/api.js";
import { askForm, askText } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { button, field, hint, panel, row } from "../lib/widgets.js";
import { deploymentBar } from "../parts/deployment-bar.js";
import { linePanel } from "../passage/line.js";
import { playerControls } from "../player/controls.js";
import { distance, ends } from "../player/geometry.js";
import { Player } from "../player/player.js";
import { listenToPointer } from "../player/pointer.js";

/** @typedef {import("../types.js").Box} Box */
/** @typedef {import("../types.js").Edit} Edit */

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openSetup(place) {
  const bar = await deploymentBar("setup", place);
  const player = new Player(await get("deployment", { name: bar.name }), null);
  const [controls, line, side] = [playerControls(player), linePanel(player), html("aside")];
  /** @type {import("../types.js").Frame | null} Where a behaviour that is being marked begins. */
  let begun = null;

  /** @type {(tool: import("../player/pointer.js").Tool) => () => void} */
  const toggle = (tool) => () => player.useTool(player.tool?.name === tool.name ? null : tool);
  const drawRegion = toggle({
    name: "region",
    shape: "box",
    hint: "Drag over what must never be counted.",
    finish: (box) => player.save({ kind: "ignore", value: [...player.deployment.ignored, box] }),
  });
  const drawScale = toggle({
    name: "scale",
    shape: "line",
    hint: "Drag along a known length, as far from the camera as the fish are.",
    finish: (known) =>
      askText("Set the scale", "How long is that, in centimetres?", (typed) => {
        const centimetres = Number(typed.replace(",", ".").replace(/\s*cm$/i, ""));
        if (!(centimetres > 0)) throw new Error(`${typed} is not a length in centimetres.`);
        return player.save({ kind: "scale", value: distance(...ends(known)) / centimetres });
      }),
  });

  /** @type {(command: (frame: import("../types.js").Frame) => unknown) => () => unknown} */
  const onFrame = (command) => () => player.editable && player.frame && command(player.frame);
  const soak = () => player.deployment.window ?? player.deployment.span;
  const startHere = onFrame(({ time }) => player.save({ kind: "window", value: [time, soak()[1]] }));
  const endHere = onFrame(({ end_time: end }) => player.save({ kind: "window", value: [soak()[0], end] }));
  const markBehaviour = onFrame(async (frame) => {
    const first = begun;
    begun = first ? null : frame;
    draw();
    if (!first) return;
    const span = {
      start_s: Math.min(first.time, frame.time),
      end_s: Math.max(first.end_time, frame.end_time),
    };
    const known = new Set([...(await get("behaviours")), "normal", "feeding"]);
    const input = html("input", { required: true, maxLength: 200 });
    input.setAttribute("list", "behaviours");
    const options = html("datalist", { id: "behaviours" }, ...[...known].map((name) => new Option(name)));
    await askForm(
      `From ${clock(span.start_s, true)} to ${clock(span.end_s, true)}`,
      [field("What are the fish doing?", input), options],
      "Save",
      () => player.save({ kind: "interval", ...span, behaviour: input.value.trim() }),
    );
  });

  /** @type {(words: string, removal: Edit | false) => HTMLElement} */
  const item = (words, removal) =>
    html(
      "div",
      "chosen-path",
      html("span", {}, words),
      removal && button("Remove", () => player.save(removal), { style: "quiet", title: `Remove: ${words}` }),
    );

  function draw() {
    const { deployment, tool, editable } = player;
    const { window: narrowed, ignored, scale, own_scale: ownScale, intervals } = deployment;
    /** @type {(label: string, command: () => unknown, key: string, name?: string) => HTMLElement} */
    const action = (label, command, key, name) =>
      button(label, command, { key, disabled: !editable, pressed: name ? tool?.name === name : undefined });
    fillIfChanged(side, [deployment.version, tool?.name, editable, begun?.time], () => [
      panel(
        "Soak window",
        item(
          `${clock(soak()[0], true)} to ${clock(soak()[1], true)}`,
          narrowed !== null && { kind: "window", value: null },
        ),
        row(action("Start here", startHere, "I"), action("End here", endHere, "O")),
      ),
      panel(
        "Regions to ignore",
        ...ignored.map((box, number) =>
          item(`Region ${number + 1}`, { kind: "ignore", value: ignored.filter((other) => other !== box) }),
        ),
        row(action("Draw a region", drawRegion, "G", "region")),
      ),
      line.element,
      panel(
        "Scale, for one camera",
        scale
          ? item(`${scale.toFixed(2)} pixels a centimetre`, ownScale && { kind: "scale", value: null })
          : null,
        row(action("Set scale", drawScale, "K", "scale")),
      ),
      panel(
        "Behaviour",
        ...intervals.map((each) =>
          item(`${each.behaviour}, ${clock(each.start_s, true)} to ${clock(each.end_s, true)}`, {
            kind: "interval",
            ...each,
            behaviour: "",
          }),
        ),
        begun && hint(`It begins at ${clock(begun.time, true)}. Now go to its end.`),
        row(action(begun ? "It ends here" : "One begins here", markBehaviour, "B")),
      ),
    ]);
  }

  player.listeners.push(draw);
  listenToPointer(player, null);
  await player.show(player.deployment.peaks[0]?.sample ?? player.deployment.samples >> 1);
  return {
    element: html("div", "page workbench", html("div", "workbench-top", bar.element), controls.element, side),
    shortcuts: [
      {
        label: "I  O",
        purpose: "Start or end the soak window at this frame",
        commands: { i: startHere, o: endHere },
      },
      { label: "G", purpose: "Draw a region to ignore", commands: { g: drawRegion } },
      line.shortcut,
      { label: "K", purpose: "Set the scale", commands: { k: drawScale } },
      { label: "B", purpose: "Begin or end a behaviour", commands: { b: markBehaviour } },
      ...controls.shortcuts,
      bar.shortcut,
    ],
    refresh: bar.refreshWith(player.refresh),
    showChange: async (change) =>
      change.deployment === bar.name &&
      !["measure", "crossings"].includes(change.screen) &&
      player.showChange(change).then(() => true),
    close: () => player.close(),
  };
}
