// A list of events, each with its clip.

import { address } from "../../../app/page/lib/api.js";
import { cancelButton, openDialog } from "../../../app/page/lib/dialogs.js";
import { html } from "../../../app/page/lib/dom.js";
import { capitalised } from "../../../app/page/lib/format.js";
import { badge, hint, row } from "../../../app/page/lib/widgets.js";
import { duration } from "../words.js";

/** @typedef {import("../types.js").FarmEvent} FarmEvent */

/** @param {FarmEvent} event */
function showClip({ camera, kind, when, message, clip }) {
  const src = address("api/video", { camera, folder: "clips", file: clip });
  const video = html("video", {
    src,
    controls: true,
    autoplay: true,
    loop: true,
    muted: true,
    playsInline: true,
  });
  const content = (/** @type {(answer: null) => void} */ finish) => [
    video,
    hint(`${camera}, ${when}. ${message}`),
    row(cancelButton(finish, "Close")),
  ];
  return openDialog(capitalised(kind), content, "wide");
}

/**
 * @param {FarmEvent} event
 * @param {boolean} withCamera
 */
function eventItem(event, withCamera) {
  const { camera, kind, when, seconds, message, clip } = event;
  const src = address("api/thumbnail", { camera, file: clip });
  const play = { className: "clip", ariaLabel: `Play the clip of ${kind}`, onclick: () => showClip(event) };
  return html(
    "li",
    {},
    html(
      "div",
      {},
      row(html("strong", {}, capitalised(kind)), seconds === null && badge("Going on", "warn")),
      hint([withCamera && camera, when, seconds && `for ${duration(seconds)}`].filter(Boolean).join(" · ")),
      html("p", {}, message),
    ),
    clip && html("button", play, html("img", { loading: "lazy", src, alt: "" })),
  );
}

/**
 * @param {FarmEvent[]} events
 * @param {boolean} withCamera
 */
export const eventList = (events, withCamera) =>
  events.length
    ? html("ul", "events", ...events.map((event) => eventItem(event, withCamera)))
    : hint("There are none.");
