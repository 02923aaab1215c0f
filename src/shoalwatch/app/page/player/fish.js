// The fish of the frame that is shown: their list, and the commands that correct them.

import { fillIfChanged, html } from "../lib/dom.js";
import { goTo } from "../lib/navigation.js";
import { notify } from "../lib/notice.js";
import { badge, button, hint } from "../lib/widgets.js";
import { askTaxon, isUnnamed, taxonName } from "../parts/taxon-dialog.js";
import { centre, distance, shifted } from "./geometry.js";
import { listenToPointer } from "./pointer.js";

/** @typedef {import("../types.js").Box} Box */
/** @typedef {import("../types.js").Fish} Fish */

/** @param {import("../types.js").NameSource} source */
export const sourceBadge = (source) =>
  (source === "suggestion" || source === "model") && badge("suggested", "warn");

/**
 * @param {import("./player.js").Player} player
 * @returns {{ element: HTMLElement, shortcuts: import("../lib/keys.js").Shortcut[] }}
 */
export function fishPanel(player) {
  const sample = () => player.frame?.sample ?? 0;

  /** @type {(command: (fish: Fish) => unknown) => () => unknown} */
  const onFish = (command) => () => {
    if (!player.editable) return notify("Pause on a frame first.");
    return player.selectedFish
      ? command(player.selectedFish)
      : notify("First select a fish: click it, or press ↓.");
  };

  /** @type {(box: Box, more: { track?: number, taxon?: string }) => Promise<void>} */
  async function saveBox(box, more) {
    await player.save({ kind: "box", sample: sample(), box, ...more });
    const offset = (/** @type {Fish} */ fish) => distance(centre(fish.box), centre(box));
    player.select(player.frame?.fish.toSorted((a, b) => offset(a) - offset(b))[0]?.track ?? null);
  }

  /** @param {Box} box */
  const addBox = (box) =>
    saveBox(box, { taxon: player.taxon && !isUnnamed(player.taxon) ? player.taxon : "" });
  function toggleAdding() {
    const words = `Drag a box round each missed ${player.taxon ?? "fish"}.`;
    player.useTool(
      player.tool?.name === "add"
        ? null
        : { name: "add", hint: words, shape: "box", finish: addBox, stays: true },
    );
  }
  function addInMiddle() {
    const [[x, y], reach] = [player.stage.middle, 30 / player.stage.scale];
    return player.editable && addBox(shifted([x, y, x, y], [-reach, -reach, reach, reach]));
  }

  const reject = onFish(({ track }) => player.save({ kind: "reject", tracks: [track] }));
  const removeBox = onFish(({ track }) => player.save({ kind: "box", sample: sample(), track }));
  const split = onFish(({ track }) => player.save({ kind: "split", sample: sample(), track }));
  const rename = onFish(async ({ track }) => {
    const taxon = await askTaxon("Name this fish, along its whole track");
    if (taxon) await player.save({ kind: "rename", tracks: [track], taxon });
  });
  const measure = onFish(({ track }) => {
    const { name: deployment, paired, scale } = player.deployment;
    if (paired && !scale) return goTo("measure", { deployment, track, time: player.frame?.time });
    if (!scale) return notify("A length needs a scale. Set one under Set-up first.", "warning");
    const [words, shown] = ["Click the snout, and then the tail.", sample()];
    /** @param {Box} points */
    const finish = (points) =>
      shown === sample()
        ? player.save({ kind: "length", sample: shown, track, points })
        : notify("The frame changed, so nothing was measured.");
    player.useTool({ name: "length", hint: words, shape: "line", finish });
  });

  /** @param {number} step */
  function selectNext(step) {
    const fish = player.frame?.fish ?? [];
    const place = fish.findIndex(({ track }) => track === player.selected);
    player.select(fish.at(place < 0 ? Math.min(step, 0) : (place + step) % fish.length)?.track ?? null);
  }

  /** @type {(prefix: string, edges: (x: number, y: number) => Box) => Record<string, () => unknown>} */
  const nudges = (prefix, edges) =>
    Object.fromEntries(
      Object.entries({ Left: [-1, 0], Right: [1, 0], Up: [0, -1], Down: [0, 1] }).map(([name, [x, y]]) => [
        `${prefix}Arrow${name}`,
        onFish(({ track, box }) =>
          saveBox(shifted(box, edges((5 * x) / player.stage.scale, (5 * y) / player.stage.scale)), { track }),
        ),
      ]),
    );

  /** @type {(fish: Fish, place: number) => HTMLElement} */
  function fishRow({ track, taxon, named_by: source, length_px: length }, place) {
    const { scale } = player.deployment;
    const label = [
      html("span", `number ${player.taxon === null || taxon === player.taxon ? "counted" : ""}`, place + 1),
      taxonName(taxon),
      !isUnnamed(taxon) && sourceBadge(source),
      length && scale ? badge(`${(length / scale).toFixed(1)} cm`) : null,
    ];
    const pressed = track === player.selected;
    return button(label, () => player.select(pressed ? null : track), {
      style: "row",
      pressed,
      viewOnly: true,
    });
  }

  const [tools, list] = [html("div", "stack"), html("div", "rows")];
  player.listeners.push(() => {
    const { frame, selected, tool, taxon, editable } = player;
    const disabled = !(editable && player.selectedFish);
    fillIfChanged(tools, [disabled, editable, tool?.name], () => [
      html(
        "div",
        "tools",
        button("Add a fish", toggleAdding, { key: "A", disabled: !editable, pressed: tool?.name === "add" }),
        button("Rename", rename, {
          key: "R",
          disabled,
          title: "Name the selected fish, along its whole track",
        }),
        button("Not a fish", reject, {
          key: "X",
          disabled,
          title: "Leave its whole track out of the counts",
        }),
        button("Remove box", removeBox, { key: "Del", disabled, title: "From this frame only" }),
        button("Split track", split, { key: "S", disabled, title: "From this frame on, it is another fish" }),
        button("Measure", measure, { key: "L", disabled, pressed: tool?.name === "length" }),
      ),
    ]);
    fillIfChanged(list, [frame?.fish, selected, taxon], () =>
      frame?.fish.length ? frame.fish.map(fishRow) : [hint("No fish is boxed here.")],
    );
    const current = list.querySelector("[aria-pressed=true]");
    if (current instanceof HTMLElement && !player.playing)
      list.scrollTop = current.offsetTop - list.clientHeight / 2;
  });
  listenToPointer(player, (track, box) => saveBox(box, { track }));

  return {
    element: html("section", "panel", html("h2", {}, "Fish in this frame"), tools, list),
    shortcuts: [
      {
        label: "↓ ↑",
        purpose: "Select a fish",
        commands: { ArrowDown: () => selectNext(1), ArrowUp: () => selectNext(-1) },
        viewOnly: true,
      },
      {
        label: "A",
        purpose: "Add fish by dragging; with Shift, put a box in the middle",
        commands: { a: toggleAdding, "Shift+a": addInMiddle },
      },
      {
        label: "Ctrl+arrows",
        purpose: "Move the selected box; with Shift, resize it",
        commands: {
          ...nudges("Ctrl+", (x, y) => [x, y, x, y]),
          ...nudges("Ctrl+Shift+", (x, y) => [0, 0, x, y]),
        },
      },
      { label: "R", purpose: "Rename its track", commands: { r: rename } },
      { label: "X", purpose: "Not a fish: leave out its track", commands: { x: reject } },
      {
        label: "Del",
        purpose: "Remove only this box",
        commands: { Delete: removeBox, Backspace: removeBox },
      },
      { label: "S", purpose: "Split its track from this frame on", commands: { s: split } },
      { label: "L", purpose: "Measure its length", commands: { l: measure } },
    ],
  };
}
