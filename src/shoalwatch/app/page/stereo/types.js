// What the server sends of stereo pairs, their calibrations and their lengths.

/** @typedef {import("../types.js").Point} Point */
/** @typedef {"left" | "right"} Camera */
/** @typedef {Record<Camera, number>} Times Of two frames, each on its own camera's clock. */
/** @typedef {(Point | null)[]} Ends The snout and the tail, as far as they are placed. */
/** @typedef {{ length_mm: number, range_mm: number, rms_mm: number, precision_mm: number }} Measurement */

/**
 * @typedef {object} StereoFish
 * @property {number} track
 * @property {string} taxon
 * @property {"pending" | "failed" | "rejected" | "proposal" | "accepted" | "clicks"} state
 * @property {number} time On the left camera's clock: where it was measured, or else its MaxN frame.
 * @property {number} shift_s How far its right frame lies from the one that the sync gives.
 * @property {Record<Camera, Ends>} ends
 * @property {Measurement | null} measurement
 * @property {string[]} doubts
 */

/**
 * @typedef {object} StereoDeployment
 * @property {string} name
 * @property {number} version
 * @property {boolean} paired
 * @property {string} calibration Its summary; empty if it has none.
 * @property {StereoFish[]} fish
 */

/**
 * @typedef {object} CameraFrame
 * @property {number} time
 * @property {number} frame_s
 * @property {Point} size
 * @property {string} caption
 * @property {string} jpeg Empty if the camera recorded nothing then.
 */

/**
 * @typedef {Record<Camera, CameraFrame> & {
 *   box: import("../types.js").Box | null, sync: string, sure: boolean
 * }} FramePair
 */

/**
 * @typedef {object} Preview
 * @property {Record<Camera, Point[][]>} curves In each view, the epipolar line of each of the other's ends.
 * @property {Measurement | null} measurement
 * @property {string[]} doubts
 */

/** @typedef {{ calibrated: boolean, fish: number, checked: number, pending: number }} LengthCounts */
/** @typedef {{ name: string, calibration: string, counts: LengthCounts | null }} PairRow */
/** @typedef {{ saved: { path: string, summary: string }[], chosen: string, messages: string[] }} Calibrations */

/**
 * @typedef {object} TaxonLengths
 * @property {string} taxon
 * @property {number} used
 * @property {number} unchecked How many of those that are used no person has seen.
 * @property {number} doubtful
 * @property {number | null} mean_cm
 * @property {number[]} edges_cm
 * @property {number[]} frequencies
 * @property {number | null} biomass_g
 */

export {};
