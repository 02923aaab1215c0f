// The address says which screen is open and where in it, so that Back and a reload return there.

import { address } from "./api.js";

/** @type {(screen: string, place?: import("./api.js").Query) => string} */
export const href = (screen, place = {}) => address(`#${screen}`, place);

/** @type {(screen: string, place?: import("./api.js").Query) => void} */
export const goTo = (screen, place) => void (location.hash = href(screen, place));

/** @type {(screen: string, place: import("./api.js").Query) => void} */
export const remember = (screen, place) => history.replaceState(null, "", href(screen, place));

export function here() {
  const [screen, query] = location.hash.slice(1).split("?");
  return { screen, place: new URLSearchParams(query) };
}

/** @type {(place: URLSearchParams, key: string) => number | null} */
export const wholeNumber = (place, key) =>
  /^\d+$/.test(place.get(key) ?? "") ? Number(place.get(key)) : null;
