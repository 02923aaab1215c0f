// A few seconds of one track, close up and in a loop.

import { cancelButton, openDialog } from "../lib/dialogs.js";
import { href } from "../lib/navigation.js";
import { link, row } from "../lib/widgets.js";
import { Loop } from "../player/loop.js";
import { boxMark } from "../player/marks.js";

/** @param {import("./gallery.js").Pictured} track */
export async function showClip({ deployment, track, sample }) {
  const loop = new Loop(({ fish }, project) => fish.map(({ box }) => boxMark(project, box, "counted")));
  loop.open("track-video", { name: deployment, track });
  const player = link("Open in the player", href("confirm", { deployment, sample, track }), "button");
  await openDialog(
    deployment,
    (finish) => [loop.stage.element, row(cancelButton(finish, "Close"), loop.pauseButton, player)],
    "wide clip",
  );
  loop.close();
}
