// Ask for a name from the campaign's one list. A new name is made only when it is meant.

import { get } from "../lib/api.js";
import { cancelButton, openDialog } from "../lib/dialogs.js";
import { fill, html } from "../lib/dom.js";
import { clamp } from "../lib/format.js";
import { row } from "../lib/widgets.js";

const MAX_SHOWN = 8;

export const NOT_FISH = "not a fish";
export const UNKNOWN = "unknown";

/** @param {string} taxon */
export const isUnnamed = (taxon) => taxon === "fish" || taxon === UNKNOWN;

/**
 * A taxon as a reader expects it: a name in italics, and a placeholder upright.
 * @param {string} taxon
 */
export const taxonName = (taxon) => html(isUnnamed(taxon) || taxon === NOT_FISH ? "span" : "i", {}, taxon);

/**
 * @param {string} title
 * @returns {Promise<string | null>}
 */
export const askTaxon = (title) =>
  openDialog(title, (finish) => {
    const input = html("input", {
      ariaLabel: "Name",
      placeholder: "Type any part of a name",
      autocomplete: "off",
      spellcheck: false,
      maxLength: 200,
    });
    const [list, advice] = [html("div", { className: "completions", role: "listbox" }), html("p", "muted")];
    /** @type {{ name: string, note: string }[]} */
    let options = [];
    let chosen = -1;

    function draw() {
      const item = (/** @type {typeof options[0]} */ { name, note }, /** @type {number} */ place) =>
        html(
          "div",
          {
            role: "option",
            ariaSelected: `${place === chosen}`,
            onclick: ({ detail }) => detail < 2 && finish(name),
          },
          taxonName(name),
          html("span", "muted", note),
        );
      fill(list, ...options.map(item));
      list.children[chosen]?.scrollIntoView({ block: "nearest" });
      advice.textContent =
        chosen >= 0
          ? "Enter takes the marked name."
          : options.length
            ? "Choose with ↓ or a click, or type more."
            : "A genus or a family will do.";
    }

    async function complete() {
      const typed = input.value;
      const { matches, spelling, meant } = await get("taxa/complete", { typed });
      if (typed !== input.value) return;
      options = matches
        .toSorted((a, b) => Number(b.name === meant) - Number(a.name === meant))
        .slice(0, MAX_SHOWN)
        .map(({ name, rank, family }) => ({ name, note: rank === "species" ? family : rank }));
      if (spelling && !options.some(({ name }) => name === spelling))
        options.push({ name: spelling, note: "Add as a new name" });
      chosen = options.findIndex(({ name }) => name === meant);
      draw();
    }

    const search = () => complete().catch((error) => ((chosen = -1), (advice.textContent = error.message)));
    let searching = search();
    input.oninput = () => (searching = search());
    input.onkeydown = async (event) => {
      const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
      if (!step && event.key !== "Enter") return;
      event.preventDefault();
      await searching;
      if (step) chosen = clamp(chosen + step, 0, options.length - 1);
      else if (options[chosen]) finish(options[chosen].name);
      draw();
    };
    return [input, list, advice, row(cancelButton(finish))];
  });
