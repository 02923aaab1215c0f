// What is drawn over a frame. Every line lies on a dark one, so that it shows on water of any colour.

import { svg } from "../lib/dom.js";
import { centre, corners, ends } from "./geometry.js";

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("../types.js").Box} Box */
/** @typedef {(point: Point) => Point} Projection */

const TAG_HEIGHT = 16;
const ARROW_PX = 44;
const STEPS = { left: [-1, 0], right: [1, 0], up: [0, -1], down: [0, 1] };

/**
 * @param {Point[]} points In the stage's pixels.
 * @param {string} style
 */
export function pathMark(points, style, closed = false) {
  const d = points.length ? `M${points.join("L")}${closed ? "Z" : ""}` : "";
  return svg("g", { class: style }, svg("path", { d, class: "shadow" }), svg("path", { d, class: "ink" }));
}

/** @type {(project: Projection, box: Box, style: string) => SVGElement} */
export const boxMark = (project, box, style) => pathMark(corners(box).map(project), style, true);

/** @type {(project: Projection, line: Box, style: string) => SVGElement} */
export const lineMark = (project, line, style) => pathMark(ends(line).map(project), style);

/** @type {(project: Projection, box: Box) => SVGElement[]} */
export const handleMarks = (project, box) =>
  corners(box)
    .map(project)
    .map(([cx, cy]) => svg("circle", { cx, cy, r: 4.5, class: "handle" }));

/**
 * Words just outside a box, where they do not cover the fish.
 * @type {(project: Projection, box: Box, words: string, style: string) => SVGElement}
 */
export function tagMark(project, box, words, style) {
  const [[x, top], , [, bottom]] = corners(box).map(project);
  return svg("text", { x, y: top > TAG_HEIGHT ? top - 5 : bottom + TAG_HEIGHT - 2, class: style }, words);
}

/**
 * @param {Projection} project
 * @param {import("../passage/types.js").Line} line
 */
export function countingLineMarks(project, { ends: line, upstream }) {
  const marks = [lineMark(project, line, "line")];
  if (!upstream) return marks;
  const [[x, y], [across, down]] = [project(centre(line)), STEPS[upstream]];
  /** @type {(along: number, aside?: number) => Point} */
  const at = (along, aside = 0) => [x + across * along - down * aside, y + down * along + across * aside];
  const [tip, [textX, textY]] = [at(ARROW_PX), at(ARROW_PX + 8)];
  const anchor = ["end", "middle", "start"][across + 1];
  return [
    ...marks,
    pathMark([at(0), tip, at(ARROW_PX - 10, 7), tip, at(ARROW_PX - 10, -7)], "line"),
    svg("text", { x: textX, y: textY + 4 + 4 * down, class: "line", "text-anchor": anchor }, "upstream"),
  ];
}
