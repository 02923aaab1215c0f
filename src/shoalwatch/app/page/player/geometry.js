// Points and boxes, in the pixels of a frame.

/** @typedef {import("../types.js").Point} Point */
/** @typedef {import("../types.js").Box} Box */

/** In pixels of the screen. A press that moves less is a click, and a smaller box is a slip. */
export const SLIP_PX = 10;

/** @type {(from: Point, to: Point) => Box} */
export const boxBetween = ([a, b], [c, d]) => [
  Math.min(a, c),
  Math.min(b, d),
  Math.max(a, c),
  Math.max(b, d),
];

/** @type {(box: Box, point: Point) => boolean} */
export const contains = ([left, top, right, bottom], [x, y]) =>
  x >= left && x <= right && y >= top && y <= bottom;

/** @type {(box: Box) => Point} */
export const sizeOf = ([left, top, right, bottom]) => [right - left, bottom - top];

/** @type {(box: Box) => number} */
export const area = (box) => sizeOf(box)[0] * sizeOf(box)[1];

/** @type {(box: Box) => Point} */
export const centre = ([left, top, right, bottom]) => [(left + right) / 2, (top + bottom) / 2];

/**
 * In order round the box, so that each is opposite the one two further on.
 * @type {(box: Box) => Point[]}
 */
export const corners = ([left, top, right, bottom]) => [
  [left, top],
  [right, top],
  [right, bottom],
  [left, bottom],
];

/** @type {(from: Point, to: Point) => number} */
export const distance = ([a, b], [c, d]) => Math.hypot(c - a, d - b);

/** @type {(box: Box, by: Box) => Box} */
export const shifted = (box, by) =>
  /** @type {Box} */ (box.map((edge, side) => Math.max(edge + by[side], 0)));

/** @type {(line: Box) => [Point, Point]} */
export const ends = ([a, b, c, d]) => [
  [a, b],
  [c, d],
];
