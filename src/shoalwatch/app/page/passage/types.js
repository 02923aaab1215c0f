// What the server sends of counting lines and the fish that cross them.

/** @typedef {"left" | "right" | "up" | "down"} Side */
/** @typedef {{ ends: import("../types.js").Box, upstream: Side | null }} Line */

/**
 * @typedef {object} CameraRow
 * @property {string} name Empty if it is the only one.
 * @property {number} clips
 * @property {boolean} has_line
 * @property {string} busiest The clip with the most fish.
 */

/**
 * @typedef {object} Crossing
 * @property {string} deployment
 * @property {number} track
 * @property {string} when
 * @property {string} direction
 * @property {string} taxon
 * @property {string[]} reasons Why it is doubtful.
 * @property {"" | "accepted" | "reversed" | "rejected"} verdict
 */

/**
 * @typedef {Crossing & {
 *   version: number, line: Line, side: Side, path: import("../types.js").Point[], named_by: import("../types.js").NameSource,
 *   sample: number, loop: { sample: number, seconds: number }
 * }} CrossingDetail
 */

/**
 * @typedef {object} PassageDay
 * @property {string} date
 * @property {number} observed_s
 * @property {(number | null)[]} counts In the order of the directions. Null where nothing was filmed.
 * @property {{ hour: number, observed_s: number, counts: (number | null)[] }[]} hours
 */

/**
 * @typedef {object} Run One camera's passage.
 * @property {string} camera
 * @property {[string, string]} directions The net count is the second less the first.
 * @property {[taxon: string, counts: number[]][]} taxa
 * @property {number} untimed Crossings with no clock time, which are in no day.
 * @property {PassageDay[]} days
 */

export {};
