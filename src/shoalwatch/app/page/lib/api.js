// Requests to the server. Addresses are relative, so each carries the token of the page's own.

/** @typedef {Record<string, string | number | boolean | null | undefined>} Query */

export class ServerGone extends Error {
  constructor() {
    super("shoalwatch has stopped, so that was not done. Everything before it is saved.");
  }
}

/** The edit was made on a view that had gone out of date. */
export class StaleEdit extends Error {}

/**
 * @param {string} path
 * @param {Query} query
 */
export function address(path, query = {}) {
  const pairs = Object.entries(query).flatMap(([key, value]) =>
    value === null || value === undefined ? [] : [[key, `${value}`]],
  );
  return pairs.length ? `${path}?${new URLSearchParams(pairs)}` : path;
}

/**
 * @param {string} path
 * @param {Query} query
 * @param {RequestInit} options
 */
export async function request(path, query, options = {}) {
  const response = await fetch(address(`api/${path}`, query), options).catch((error) => {
    throw options.signal?.aborted ? error : new ServerGone();
  });
  if (response.ok) return response;
  if (response.status === 403) throw new ServerGone(); // a later start has taken the port
  const { error } = await response.json().catch(() => ({ error: response.statusText }));
  throw response.status === 409 ? new StaleEdit(error) : new Error(error);
}

/**
 * @template {keyof import("../types.js").Answers} Path
 * @param {Path} path
 * @param {Query} query
 * @returns {Promise<import("../types.js").Answers[Path]>}
 */
export const get = async (path, query = {}) => (await request(path, query)).json();

/**
 * @template {keyof import("../types.js").Replies} Path
 * @param {Path} path
 * @param {object} body
 * @returns {Promise<import("../types.js").Replies[Path]>}
 */
export async function post(path, body = {}) {
  const headers = { "Content-Type": "application/json" };
  return (await request(path, {}, { method: "POST", headers, body: JSON.stringify(body) })).json();
}
