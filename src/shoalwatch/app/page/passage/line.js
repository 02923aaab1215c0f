// The counting line: drawing it, saying which side is upstream, and showing both on a frame.

import { cancelButton, openDialog } from "../lib/dialogs.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { number } from "../lib/format.js";
import { button, hint, row } from "../lib/widgets.js";
import { sizeOf } from "../player/geometry.js";

/** @typedef {import("../types.js").Box} Box */
/** @typedef {import("./types.js").Side} Side */

/** @type {Record<Side, { words: string, arrow: string }>} */
export const SIDES = {
  left: { words: "to the left", arrow: "←" },
  right: { words: "to the right", arrow: "→" },
  up: { words: "towards the top", arrow: "↑" },
  down: { words: "towards the bottom", arrow: "↓" },
};

/**
 * @param {import("../player/player.js").Player} player
 * @returns {{ element: HTMLElement, startDrawing: () => void, shortcut: import("../lib/keys.js").Shortcut }}
 */
export function linePanel(player) {
  const element = html("section", "panel");

  /** @param {Box} ends */
  async function saveLine(ends) {
    player.showSketch(ends, true);
    const answer = await askUpstream(ends, player.deployment.camera_clips);
    player.showSketch(null);
    if (answer) await player.save({ kind: "line", value: ends, ...answer });
  }

  /** @type {import("../player/pointer.js").Tool} */
  const tool = { name: "line", shape: "line", hint: "Drag right across the fishes' path.", finish: saveLine };
  const toggle = () => player.useTool(player.tool === tool ? null : tool);

  player.listeners.push(() => {
    const { line, camera_clips: clips } = player.deployment;
    const drawing = player.tool === tool;
    fillIfChanged(element, [line, clips, drawing, player.editable], () => [
      html("h2", {}, "Counting line"),
      hint(describe(line, clips)),
      row(
        button(line ? "Draw again" : "Draw a line", toggle, {
          key: "C",
          disabled: !player.editable,
          pressed: drawing,
        }),
        line && button("Set upstream…", () => saveLine(line.ends)),
        line &&
          line.drawn_for !== "folder" &&
          button(
            "Remove",
            () => player.save({ kind: "line", value: null, whole_camera: line.drawn_for === "camera" }),
            { style: "quiet" },
          ),
      ),
    ]);
  });
  return {
    element,
    startDrawing: () => player.useTool(tool),
    shortcut: { label: "C", purpose: "Draw the counting line", commands: { c: toggle } },
  };
}

/** @type {(line: import("../types.js").Deployment["line"], clips: number) => string} */
function describe(line, clips) {
  if (!line) return "Each fish that crosses it is counted once, in its direction.";
  const scope =
    line.drawn_for === "clip" || clips < 2 ? "this clip" : `all ${number(clips)} clips of this camera`;
  const side = line.upstream ? `Upstream is ${SIDES[line.upstream].words}.` : "No side is upstream yet.";
  return `It counts the fish in ${scope}. ${side}`;
}

/** @type {(ends: Box, clips: number) => Promise<{ upstream: Side | null, whole_camera: boolean } | null>} */
function askUpstream(ends, clips) {
  const [width, height] = sizeOf(ends).map(Math.abs);
  /** @type {Side[]} */
  const sides = height > width ? ["left", "right"] : ["up", "down"];
  const whole = html("input", { type: "checkbox", checked: true });
  return openDialog(
    "Which way is upstream in the picture?",
    (finish) => {
      /** @type {(label: string, upstream: Side | null, style?: string) => HTMLElement} */
      const choice = (label, upstream, style) =>
        button(label, () => finish({ upstream, whole_camera: whole.checked }), { style, viewOnly: true });
      return [
        html("div", "pair", ...sides.map((side) => choice(`${SIDES[side].arrow} Upstream is ${side}`, side))),
        clips > 1 &&
          html("label", "tick", whole, `Use this line for all ${number(clips)} clips, and later ones`),
        row(choice(`Count ${sides.join(" and ")}`, null, "quiet"), cancelButton(finish)),
      ];
    },
    "aside",
  );
}
