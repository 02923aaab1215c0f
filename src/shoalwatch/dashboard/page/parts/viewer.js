// A camera's picture: live, or played back from its recordings.

import { address } from "../../../app/page/lib/api.js";
import { load } from "../../../app/page/lib/commands.js";
import { html } from "../../../app/page/lib/dom.js";
import { clamp } from "../../../app/page/lib/format.js";
import { notify } from "../../../app/page/lib/notice.js";
import { button, row } from "../../../app/page/lib/widgets.js";
import { get } from "../api.js";
import { farmClock } from "../words.js";

const STEP_S = 30;

/**
 * @param {string} camera
 * @param {HTMLElement} livePicture
 */
export function viewer(camera, livePicture) {
  /** @type {import("../types.js").Recording | null} */
  let recording = null;
  let present = { unix: 0, offset: 0, heardAt: 0 };
  const video = html("video", {
    controls: true,
    muted: true,
    playsInline: true,
    autoplay: true,
    hidden: true,
  });
  const clock = html("input", { type: "datetime-local", step: "1", ariaLabel: "The time that is shown" });

  /** The time of what is on the screen. */
  const shown = () =>
    recording
      ? { unix: recording.start_s + video.currentTime, offset: recording.offset_s }
      : { unix: present.unix + (performance.now() - present.heardAt) / 1000, offset: present.offset };

  function draw() {
    [video.hidden, livePicture.hidden, live.ariaPressed] = [!recording, Boolean(recording), `${!recording}`];
    forward.disabled = !recording;
    if (document.activeElement !== clock) clock.value = farmClock(shown().unix, shown().offset);
  }

  function goLive() {
    recording = null;
    video.pause();
    draw();
  }

  /** @param {{unix_s: number} | {clock: string}} time */
  async function play(time) {
    const found = (recording = await get("recording", { camera, ...time }));
    const at = clamp(found.asked_s, found.start_s, Math.max(found.end_s - 1, found.start_s));
    if (Math.abs(at - found.asked_s) > STEP_S) notify("That time is not recorded, so another is shown.");
    video.src = address("api/video", { camera, folder: "recordings", file: found.file });
    video.currentTime = at - found.start_s;
    draw();
  }

  /** @param {number} unix */
  const playFrom = (unix) => load(() => play({ unix_s: unix }));
  const back = button(`−${STEP_S} s`, () => playFrom(shown().unix - STEP_S), { viewOnly: true });
  const forward = button(`+${STEP_S} s`, () => playFrom(shown().unix + STEP_S), { viewOnly: true });
  const live = button("Live", goLive, { viewOnly: true });
  clock.onchange = () => clock.value >= "2000" && load(() => play({ clock: clock.value }));
  video.ontimeupdate = draw;
  video.onended = () => recording && !recording.is_last && playFrom(recording.end_s + 0.01);

  const element = html("div", "stack viewer", livePicture, video, row(back, forward, live, clock));
  return {
    element,
    shown,
    /** @param {number} unix */
    goTo(unix) {
      element.scrollIntoView({ block: "nearest", behavior: "smooth" });
      return playFrom(unix);
    },
    /** @param {import("../types.js").Now} now */
    showNow(now) {
      present = { unix: now.unix_s, offset: now.offset_s, heardAt: performance.now() };
      draw();
    },
  };
}
