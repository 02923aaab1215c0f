// The clearest view of each fish that is being counted, since its first frame is seldom a good one.

import { fillIfChanged, html } from "../lib/dom.js";
import { button } from "../lib/widgets.js";
import { thumbnail } from "../parts/gallery.js";

const MAX_SHOWN = 12;

/** @param {import("./player.js").Player} player */
export function closeUps(player) {
  const element = html("div", "close-ups");
  player.listeners.push(() => {
    const { deployment, frame } = player;
    const shown = (frame?.fish ?? [])
      .map(({ track, taxon, has_thumbnail }, place) => ({ track, taxon, has_thumbnail, number: place + 1 }))
      .filter((fish) => fish.taxon === player.taxon)
      .slice(0, MAX_SHOWN);
    fillIfChanged(element, [deployment.name, frame?.version, shown], () =>
      shown.map(({ track, has_thumbnail, number }) =>
        button(
          [
            thumbnail({ deployment: deployment.name, track, has_thumbnail }),
            html("span", "number counted", number),
          ],
          () => player.select(track === player.selected ? null : track),
          { title: `The clearest view of fish ${number}, from anywhere along its track`, viewOnly: true },
        ),
      ),
    );
    shown.forEach(
      ({ track }, place) => (element.children[place].ariaPressed = `${track === player.selected}`),
    );
    element.hidden = !shown.length;
  });
  return element;
}
