// Numbers and times as the dashboard words them.

import { counted } from "../../app/page/lib/format.js";

/** @param {number} value */
export const rounded = (value) => value.toLocaleString("en", { maximumSignificantDigits: 3 });

/**
 * Activity is shown in thousandths, which spares the reader a row of zeros.
 * @param {string} measure
 * @param {number} value
 */
export const measured = (measure, value) => rounded(measure === "activity" ? 1000 * value : value);

/** @param {number} seconds */
export function duration(seconds) {
  if (seconds < 90) return counted(Math.round(seconds), "second");
  if (seconds < 5400) return counted(Math.round(seconds / 60), "minute");
  return seconds < 172_800 ? `${(seconds / 3600).toFixed(1)} hours` : `${Math.round(seconds / 86_400)} days`;
}

/**
 * 2030-05-01T08:00:00, by the farm's clock.
 * @param {number} unix
 * @param {number} offset
 */
export const farmClock = (unix, offset) => new Date(1000 * (unix + offset)).toISOString().slice(0, 19);

/** @param {string} camera */
export const cameraLink = (camera) => `#${new URLSearchParams({ camera })}`;
