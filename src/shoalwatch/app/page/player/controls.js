// The player as it is laid out: the picture, the buttons that move through it, and the count graph.

import { fillIfChanged, html } from "../lib/dom.js";
import { clock } from "../lib/format.js";
import { button, select } from "../lib/widgets.js";

const AROUND_S = 3;
const JUMP_S = 5;
const SPEEDS = [0.25, 0.5, 1, 2, 4];

/**
 * @param {import("./player.js").Player} player
 * @returns {{ element: HTMLElement, shortcuts: import("../lib/keys.js").Shortcut[] }}
 */
export function playerControls(player) {
  /** @param {number} seconds */
  function samplesIn(seconds) {
    const { samples, span } = player.deployment;
    return Math.max(Math.round((seconds * samples) / (span[1] - span[0] || Infinity)), 1);
  }
  const here = () => (player.videoFrame ?? player.frame)?.sample ?? 0;
  const togglePlay = () => (player.playing ? player.pause() : player.play(here()));
  const playAround = () => player.play(here() - samplesIn(AROUND_S), 2 * AROUND_S);
  function toggleBoxes() {
    player.boxesHidden = !player.boxesHidden;
    player.changed();
  }
  /** @param {string} speed */
  function setSpeed(speed) {
    player.speed = Number(speed);
    if (player.playing) player.play(here());
  }

  const viewOnly = true;
  const play = button("Play", togglePlay, { style: "play", title: "Space", viewOnly });
  const boxes = button("Hide boxes", toggleBoxes, { style: "quiet", title: "H", viewOnly });
  const time = html("span", "time");
  const toolHint = html("div", "tool-hint");
  const caption = html("p", "caption muted");
  const transport = html(
    "div",
    "transport",
    play,
    button("‹", () => player.step(-1), { title: "The frame before (←)", viewOnly }),
    button("›", () => player.step(1), { title: "The next frame (→)", viewOnly }),
    button("Replay", playAround, {
      title: `Play the ${AROUND_S} seconds each side, and come back (P)`,
      viewOnly,
    }),
    select(
      "Speed",
      SPEEDS.map((speed) => [`${speed}`, `${speed}×`]),
      "1",
      setSpeed,
    ),
    time,
    button("Zoom", () => player.toggleZoom(), { style: "quiet", title: "Z, or the mouse wheel", viewOnly }),
    boxes,
  );
  player.stage.element.append(toolHint);

  player.listeners.push(() => {
    const { frame, deployment, tool, playing } = player;
    const now = (player.videoFrame ?? frame)?.time ?? 0;
    play.textContent = playing ? "Pause" : "Play";
    boxes.ariaPressed = `${player.boxesHidden}`;
    time.textContent = `${clock(now, true)} / ${clock(deployment.span[1])}`;
    caption.textContent = frame && !playing ? `Frame ${frame.frame} of ${frame.file}` : "";
    player.graph.moveCursor(now);
    player.stage.element.classList.toggle("drawing", tool !== null);
    fillIfChanged(toolHint, tool?.hint, () =>
      tool ? [tool.hint, button("Done", () => player.useTool(null), { key: "Esc", viewOnly })] : [],
    );
  });

  const steps = {
    ArrowLeft: () => player.step(-1),
    ArrowRight: () => player.step(1),
    "Shift+ArrowLeft": () => player.step(-samplesIn(JUMP_S)),
    "Shift+ArrowRight": () => player.step(samplesIn(JUMP_S)),
  };
  const escape = () => (player.tool ? player.useTool(null) : player.select(null));
  return {
    element: html("div", "player", player.stage.element, transport, player.graph.element, caption),
    shortcuts: [
      { label: "Space", purpose: "Play or pause", commands: { " ": togglePlay }, viewOnly },
      { label: "P", purpose: "Replay the seconds around this frame", commands: { p: playAround }, viewOnly },
      { label: "← →", purpose: `Step a frame; with Shift, ${JUMP_S} seconds`, commands: steps, viewOnly },
      { label: "Z", purpose: "Zoom in or out", commands: { z: () => player.toggleZoom() }, viewOnly },
      { label: "H", purpose: "Hide or show the boxes", commands: { h: toggleBoxes }, viewOnly },
      {
        label: "Esc",
        purpose: "Put down the tool, or select nothing",
        commands: { Escape: escape },
        viewOnly,
      },
    ],
  };
}
