// What the pointer does on a frame. One tool is in hand at a time, and only a tool can add anything.

import { run } from "../lib/commands.js";
import { notify } from "../lib/notice.js";
import { area, boxBetween, contains, corners, distance, shifted, sizeOf, SLIP_PX } from "./geometry.js";

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("../types.js").Box} Box */
/** @typedef {import("./player.js").Player} Player */

/**
 * @typedef {object} Tool
 * @property {string} name
 * @property {string} hint
 * @property {"box" | "line"} shape A line is drawn by a drag, or by a click on each end.
 * @property {(shape: Box) => unknown} finish
 * @property {boolean} [stays] It is still in hand after it has been used.
 */

/**
 * @typedef {object} Drag
 * @property {(event: PointerEvent) => Box | void} move Gives the shape so far, if it draws one.
 * @property {(shape: Box) => unknown} [finish]
 */

/**
 * @param {Player} player
 * @param {((track: number, box: Box) => unknown) | null} moveBox Null where fish cannot be selected or changed.
 */
export function listenToPointer(player, moveBox) {
  const { stage } = player;
  const { overlay } = stage;
  /** @type {{ down: PointerEvent, drag: Drag, moved: boolean, frame: object } | null} */
  let press = null;

  /** @type {(shape: Box, kind: "box" | "line", finish: (shape: Box) => unknown) => void} */
  function complete(shape, kind, finish) {
    const sides = sizeOf(shape).map((side) => Math.abs(side) * stage.scale);
    if ((kind === "box" ? Math.min(...sides) : Math.hypot(...sides)) < SLIP_PX) {
      notify("That was too small to be meant, so nothing changed. For a small fish, zoom in first.");
      return;
    }
    run(() => {
      if (player.tool && !player.tool.stays) player.useTool(null);
      return finish(shape);
    });
  }

  /** @type {(down: PointerEvent) => Drag} */
  function dragFrom(down) {
    const [start, { tool, selectedFish: fish }] = [stage.pointAt(down), player];
    if (tool) {
      const from = player.lineStart ?? start;
      /** @type {(to: Point) => Box} */
      const shapeTo = (to) => (tool.shape === "box" ? boxBetween(from, to) : [...from, ...to]);
      return { move: (event) => shapeTo(stage.pointAt(event)), finish: tool.finish };
    }
    if (fish && moveBox) {
      const finish = (/** @type {Box} */ box) => moveBox(fish.track, box);
      const held = corners(fish.box).findIndex((corner) => distance(corner, start) * stage.scale < SLIP_PX);
      const fixed = corners(fish.box)[(held + 2) % 4];
      if (held >= 0) return { move: (event) => boxBetween(fixed, stage.pointAt(event)), finish };
      /** @type {(to: Point) => Box} */
      const movedTo = ([x, y]) => shifted(fish.box, [x - start[0], y - start[1], x - start[0], y - start[1]]);
      if (contains(fish.box, start)) return { move: (event) => movedTo(stage.pointAt(event)), finish };
    }
    return { move: stage.panFrom(down) };
  }

  /** @param {Point} point */
  function click(point) {
    const { tool, lineStart, frame } = player;
    if (!tool) {
      if (!moveBox) return;
      const under = frame?.fish.filter(({ box }) => contains(box, point)) ?? [];
      player.select(under.sort((a, b) => area(a.box) - area(b.box))[0]?.track ?? null);
    } else if (tool.shape === "line" && !lineStart) {
      player.lineStart = point;
    } else if (lineStart && distance(lineStart, point) * stage.scale >= SLIP_PX) {
      complete([...lineStart, ...point], "line", tool.finish);
    }
  }

  overlay.onpointerdown = (down) => {
    if (down.button || !down.isPrimary) return;
    if (player.playing) player.pause();
    else if (player.editable && player.frame) {
      overlay.setPointerCapture(down.pointerId);
      press = { down, drag: dragFrom(down), moved: false, frame: player.frame };
    }
  };
  overlay.onpointermove = (event) => {
    if (press) {
      press.moved ||= distance([press.down.x, press.down.y], [event.x, event.y]) >= SLIP_PX;
      if (press.moved) player.showSketch(press.drag.move(event) ?? null);
    } else if (player.lineStart) {
      player.showSketch([...player.lineStart, ...stage.pointAt(event)]);
    }
  };
  overlay.onpointerup = overlay.onpointercancel = (event) => {
    const [ended, shape] = [press, player.sketch];
    press = null;
    player.showSketch(null);
    if (ended?.frame !== player.frame || event.type === "pointercancel") return;
    if (!ended.moved) click(stage.pointAt(ended.down));
    else if (shape && ended.drag.finish) complete(shape, player.tool?.shape ?? "box", ended.drag.finish);
  };
  stage.zoomWithWheel();
}
