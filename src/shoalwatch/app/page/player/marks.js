// What is drawn over a frame. Every line lies on a dark one, so that it shows on water of any colour.

import { svg } from "../lib/dom.js";
import { corners, ends } from "./geometry.js";

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("../types.js").Box} Box */
/** @typedef {(point: Point) => Point} Projection */

const TAG_HEIGHT = 16;

/**
 * @param {Point[]} points
 * @param {string} style
 */
function outlined(points, style) {
  const d = `M${points.join("L")}${points.length > 2 ? "Z" : ""}`;
  return svg("g", { class: style }, svg("path", { d, class: "shadow" }), svg("path", { d, class: "ink" }));
}

/** @type {(project: Projection, box: Box, style: string) => SVGElement} */
export const boxMark = (project, box, style) => outlined(corners(box).map(project), style);

/** @type {(project: Projection, line: Box, style: string) => SVGElement} */
export const lineMark = (project, line, style) => outlined(ends(line).map(project), style);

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
