// A few seconds of one track, close up and in a loop.

import { cancelButton, openDialog } from "../lib/dialogs.js";
import { href } from "../lib/navigation.js";
import { button, link, row } from "../lib/widgets.js";
import { boxMark } from "../player/marks.js";
import { Stage } from "../player/stage.js";
import { playVideo, readVideo } from "../player/video.js";

/** @typedef {import("../types.js").VideoFrame} VideoFrame */

/** @param {import("./gallery.js").Pictured} track */
export async function showClip({ deployment, track, sample }) {
  /** @type {VideoFrame[]} */
  const frames = [];
  /** @type {VideoFrame | null} */
  let shown = null;
  let playback = new AbortController();
  /** @type {Stage} */
  const stage = new Stage(
    () => shown?.fish.map(({ box }) => boxMark(stage.projection(), box, "counted")) ?? [],
  );
  const reading = new AbortController();

  /** @type {(frame: VideoFrame, picture: ImageBitmap) => void} */
  function show(frame, picture) {
    shown = frame;
    stage.show(picture, frame.size);
  }

  async function loop() {
    const { signal } = (playback = new AbortController());
    let from = shown ? frames.indexOf(shown) + 1 : 0;
    for (; frames.length > 1 && !signal.aborted; from = 0)
      await playVideo(frames.slice(from), 1, signal, show);
  }

  const pause = button(
    "Pause",
    () => {
      pause.textContent = playback.signal.aborted ? "Pause" : "Play";
      if (playback.signal.aborted) loop();
      else playback.abort();
    },
    { disabled: true, viewOnly: true },
  );

  stage.show(null, [4, 3], "Reading the video…");
  playVideo(
    readVideo("track-video", { name: deployment, track }, reading.signal),
    1,
    reading.signal,
    (frame, picture) => {
      frames.push(frame);
      show(frame, picture);
    },
  )
    .then(() => {
      pause.disabled = frames.length < 2;
      return reading.signal.aborted ? undefined : loop();
    })
    .catch((error) => stage.show(null, [4, 3], error.message));

  const player = link("Open in the player", href("confirm", { deployment, sample, track }), "button");
  await openDialog(
    deployment,
    (finish) => [stage.element, row(cancelButton(finish, "Close"), pause, player)],
    "wide clip",
  );
  reading.abort();
  playback.abort();
}
