// The whole job at a glance.

import { fillIfChanged, html } from "../lib/dom.js";
import { baseName } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { heading, hint, link, panel } from "../lib/widgets.js";
import { stepMark } from "../shell.js";
import { latest, nextStage, stages } from "../status.js";

/** @returns {Promise<import("../types.js").Screen>} */
export async function openOverview() {
  const list = html("ol", "stages");
  function draw() {
    const current = nextStage().screen;
    fillIfChanged(list, stages(), () =>
      stages().map(({ screen, title, done, summary, next }, place) =>
        html(
          "li",
          screen === current ? "current" : "",
          stepMark(place, done),
          html("div", {}, html("h2", {}, title), hint(summary)),
          link(next ?? "Open", href(screen), screen === current ? "button primary" : "button"),
        ),
      ),
    );
  }
  draw();
  const { folder } = latest.status;
  const element = html(
    "div",
    "page narrow",
    heading(baseName(folder), `Everything you do is saved at once in ${folder}`),
    list,
    html(
      "div",
      "pair",
      panel(
        "Taxa",
        hint("Load your species list, and rename or merge a taxon everywhere at once."),
        link("See the taxa", href("taxa")),
      ),
      panel(
        "Teach the detector",
        hint("If it misses your fish, or boxes other things, correct 30 frames and train it."),
        link("Teach it", href("teach")),
      ),
    ),
  );
  return { element, onStatus: draw };
}
