// One counting line for each camera, drawn on its busiest clip.

import { get } from "../lib/api.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { counted } from "../lib/format.js";
import { href } from "../lib/navigation.js";
import { badge, hint, link, panel } from "../lib/widgets.js";
import { linePanel } from "../passage/line.js";
import { playerControls } from "../player/controls.js";
import { Player } from "../player/player.js";
import { listenToPointer } from "../player/pointer.js";

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openLine(place) {
  let cameras = await get("cameras");
  const camera =
    cameras.find(({ name }) => name === place.get("camera")) ??
    cameras.find(({ has_line: hasLine }) => !hasLine) ??
    cameras[0];
  const player = new Player(await get("deployment", { name: camera.busiest }), null);
  const [controls, line, rest] = [playerControls(player), linePanel(player), html("div", "stack")];

  function draw() {
    const waiting = cameras.find((each) => !each.has_line && each.name !== camera.name);
    const drawn = player.deployment.line !== null;
    fillIfChanged(rest, [cameras, drawn], () => [
      drawn &&
        (waiting
          ? link("Go to the next camera", href("line", { camera: waiting.name }), "button primary")
          : link("Check the crossings", href("crossings"), "button primary")),
      cameras.length > 1 &&
        panel(
          "Cameras",
          ...cameras.map(({ name, clips, has_line: hasLine }) =>
            html(
              "div",
              "chosen-path",
              name === camera.name ? html("b", {}, name) : link(name, href("line", { camera: name })),
              badge(
                `${counted(clips, "clip")}, ${hasLine ? "with a" : "no"} line`,
                hasLine ? "good" : "warn",
              ),
            ),
          ),
        ),
      panel(
        "Where to put it",
        hint("Draw it from wall to wall, where fish are seen clearly on both sides of it."),
        hint(`This is ${camera.busiest}, which has the most fish. Play it to see where they swim.`),
      ),
    ]);
  }

  player.listeners.push(draw);
  listenToPointer(player, null);
  await player.show(player.deployment.peaks[0]?.sample ?? player.deployment.samples >> 1);
  if (!player.deployment.line) line.startDrawing();
  return {
    element: html(
      "div",
      "page workbench",
      html("div", "workbench-top"),
      controls.element,
      html("aside", {}, line.element, rest),
    ),
    shortcuts: [line.shortcut, ...controls.shortcuts],
    async refresh() {
      const [fetched, showPlayer] = await Promise.all([get("cameras"), player.refresh()]);
      return () => {
        cameras = fetched;
        draw();
        return showPlayer();
      };
    },
    showChange: async ({ screen, deployment }) =>
      screen === "setup" && deployment === camera.busiest && player.open().then(() => true),
    close: () => player.close(),
  };
}
