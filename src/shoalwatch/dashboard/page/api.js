// The dashboard's requests.

import { request } from "../../app/page/lib/api.js";

/** @typedef {import("../../app/page/lib/api.js").Query} Query */

/** A phone that has left the farm's network gets no answer at all. */
const PATIENCE_MS = 10_000;

/**
 * @template {keyof import("./types.js").Answers} Path
 * @param {Path} path
 * @param {Query} query
 * @returns {Promise<import("./types.js").Answers[Path]>}
 */
export const get = async (path, query = {}) =>
  (await request(path, query, { signal: AbortSignal.timeout(PATIENCE_MS) })).json();

/**
 * @param {string} path
 * @param {Query} query
 * @param {object} body
 */
export async function post(path, query = {}, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, query, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
