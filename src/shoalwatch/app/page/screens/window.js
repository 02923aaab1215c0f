// The part of a deployment's footage that is counted, in pictures. It can be moved either way.

import { address, get, post } from "../lib/api.js";
import { askText } from "../lib/dialogs.js";
import { fill, fillIfChanged, html } from "../lib/dom.js";
import { clamp, clock, parseClock, same } from "../lib/format.js";
import { notify, notifySaved } from "../lib/notice.js";
import { button, callout, emptyState, hint, panel, row } from "../lib/widgets.js";
import { deploymentBar } from "../parts/deployment-bar.js";
import { isRunning, latest } from "../status.js";

const STRIP_PICTURES = 10;
const JUMP_S = 10;
/** The pictures of an edge are this far before and after it. */
const AROUND_S = 2;
const viewOnly = true;

/**
 * @param {URLSearchParams} place
 * @returns {Promise<import("../types.js").Screen>}
 */
export async function openWindow(place) {
  const bar = await deploymentBar("window", place);
  const top = html("div", "workbench-top", bar.element);
  let saved = await get("window", { name: bar.name });
  const { length_s: length } = saved;
  if (!length)
    return { element: html("div", "page", top, emptyState("There is no video to show", saved.fault)) };
  let [start, end] = saved.window;

  /** @type {(time: number, small?: boolean) => string} */
  const source = (time, small = false) =>
    address("api/window/picture", { name: bar.name, time: clamp(time, 0, length).toFixed(1), small });
  const picture = html("img", { alt: "The footage at this time" });
  const slider = html("input", { type: "range", max: `${length}`, step: "0.1", ariaLabel: "Time" });
  const [time, counted, side] = [html("span", "time"), html("div", "counted"), html("aside")];
  const keepLength = html("input", { type: "checkbox", checked: saved.fixed_length });
  const now = () => slider.valueAsNumber;

  /** While one picture is on its way, only the latest of those asked for meanwhile is fetched. */
  function showPicture() {
    time.textContent = `${clock(now(), true)} / ${clock(length)}`;
    if (picture.complete && picture.getAttribute("src") !== source(now())) picture.src = source(now());
  }
  picture.onload = picture.onerror = slider.oninput = showPicture;
  slider.onpointerup = () => slider.blur();
  /** @param {number} seconds */
  function seek(seconds) {
    slider.valueAsNumber = seconds;
    showPicture();
  }
  const step = (/** @type {number} */ seconds) => () => seek(now() + seconds);

  function startHere() {
    if (keepLength.checked) end += now() - start;
    else if (now() >= end) return notify("The start must come before the end.");
    start = now();
    draw();
  }
  function endHere() {
    if (now() <= start) return notify("The end must come after the start.");
    end = now() + 0.1 > length ? length : now();
    draw();
  }
  const isMoved = () => !same([start, end], saved.window);

  /** @param {typeof saved} fetched */
  function reset(fetched) {
    saved = fetched;
    [start, end] = saved.window;
    draw();
  }

  /** @param {[number, number] | null} value */
  async function save(value) {
    const edit = { kind: "window", value };
    notifySaved(await post("edit", { deployment: bar.name, version: saved.version, edit }));
    reset(await get("window", { name: bar.name }));
    if (saved.uncounted && !isRunning(latest.status.analysis)) await post("analysis/recount");
  }
  const saveMoved = () => isMoved() && save([start, end]);

  /** @type {(seconds: number, caption: string) => HTMLElement} */
  const still = (seconds, caption) =>
    button([html("img", { src: source(seconds, true), alt: "" }), caption], () => seek(seconds), {
      style: "still",
      viewOnly,
    });

  const around = () => Math.min(AROUND_S, (end - start) / 4);
  /** @type {(title: string, seconds: number, captions: string[]) => HTMLElement} */
  const edge = (title, seconds, [before, after]) =>
    panel(
      `${title} at ${clock(seconds, true)}`,
      html(
        "div",
        "stills",
        seconds > 0 && still(seconds - around(), before),
        seconds < length - 0.1 && still(seconds + around(), after),
      ),
    );

  function draw() {
    const counting = isRunning(latest.status.analysis);
    counted.style.left = `${(100 * start) / length}%`;
    counted.style.right = `${100 - (100 * Math.min(end, length)) / length}%`;
    fillIfChanged(side, [saved, start, end, saved.uncounted && counting], () => [
      html(
        "section",
        "panel asking",
        html("h2", {}, `${clock(end - start, end - start < 60)} is counted`),
        hint(isMoved() ? "This is not saved yet." : saved.origin),
        end > length + 1 &&
          html("p", "warning", `The footage ends at ${clock(length)}, before the window does.`),
        html(
          "div",
          "tools",
          button("Start here", startHere, { key: "I" }),
          button("End here", endHere, { key: "O" }),
        ),
        html("label", "tick", keepLength, "Move the end with the start"),
        row(
          button("Save", saveMoved, { style: "primary", key: "Enter", disabled: !isMoved() }),
          isMoved()
            ? button("Cancel", () => reset(saved), { style: "quiet" })
            : saved.moved && button("Back to the first window", () => save(null), { style: "quiet" }),
        ),
        saved.uncounted &&
          callout(
            "warn",
            html("p", {}, "Some of this window is not counted yet, and is a gap until it is."),
            counting ? "Counting…" : button("Count it", () => post("analysis/recount")),
          ),
      ),
      edge("Starts", start, ["Before", "Counted"]),
      edge("Ends", Math.min(end, length), ["Counted", "After"]),
    ]);
  }

  const strip = html("div", "filmstrip");
  const middles = Array.from(
    { length: STRIP_PICTURES },
    (_, part) => ((part + 0.5) * length) / STRIP_PICTURES,
  );
  fill(
    strip,
    ...middles.map((seconds) => html("img", { src: source(seconds, true), alt: "" })),
    counted,
    slider,
  );
  const goTo = () =>
    askText(
      "Go to a time",
      "From the start of the footage, as 12:05",
      (typed) => seek(parseClock(typed)),
      "",
      "Go",
    );
  const transport = html(
    "div",
    "transport",
    button("«", step(-JUMP_S), { title: `${JUMP_S} seconds back (Shift+←)`, viewOnly }),
    button("‹", step(-1), { title: "A second back (←)", viewOnly }),
    button("›", step(1), { title: "A second on (→)", viewOnly }),
    button("»", step(JUMP_S), { title: `${JUMP_S} seconds on (Shift+→)`, viewOnly }),
    time,
    button("Go to…", goTo, { style: "quiet" }),
  );
  seek(start);
  draw();
  const steps = {
    ArrowLeft: step(-1),
    ArrowRight: step(1),
    "Shift+ArrowLeft": step(-JUMP_S),
    "Shift+ArrowRight": step(JUMP_S),
  };
  return {
    element: html(
      "div",
      "page workbench",
      top,
      html("div", "player", html("div", "stage", picture), strip, transport),
      side,
    ),
    shortcuts: [
      { label: "← →", purpose: `Step a second; with Shift, ${JUMP_S}`, commands: steps, viewOnly },
      { label: "I  O", purpose: "Start or end the window here", commands: { i: startHere, o: endHere } },
      { label: "Enter", purpose: "Save the window", commands: { Enter: saveMoved } },
      bar.shortcut,
    ],
    onStatus: draw,
    refresh: bar.refreshWith(async () => {
      const fetched = await get("window", { name: bar.name });
      return () => (isMoved() ? (saved = fetched) : reset(fetched));
    }),
    async undoUnsaved() {
      const moved = isMoved();
      reset(saved);
      return moved;
    },
    async showChange({ screen, deployment }) {
      if (screen !== "window" || deployment !== bar.name) return false;
      reset(await get("window", { name: bar.name }));
      return true;
    },
  };
}
