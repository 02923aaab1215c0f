// Nobody should name a fish that was never on the screen. A group is sized to fit, or else is scrolled through.

import { markUnseen } from "../lib/commands.js";
import { notify } from "../lib/notice.js";

const MIN_CARD_PX = 170;
const MAX_CARD_PX = 340;
/** A card's caption and the gap below it. */
const EXTRA_PX = 36;

/**
 * @param {HTMLElement} grid
 * @param {HTMLElement} bar It covers the foot of the window.
 */
export function groupView(grid, bar) {
  let furthest = 0;
  const noteScroll = () => (furthest = Math.max(furthest, scrollY));
  const room = () => innerHeight - bar.offsetHeight - (grid.getBoundingClientRect().top + scrollY);

  function fit() {
    const [count, width] = [grid.children.length, grid.clientWidth];
    const height = (/** @type {number} */ columns) =>
      Math.ceil(count / columns) * ((2 * width) / (3 * columns) + EXTRA_PX);
    let columns = Math.max(Math.round(width / MAX_CARD_PX), 1);
    while (height(columns) > room() && width / (columns + 1) >= MIN_CARD_PX) columns += 1;
    grid.style.gridTemplateColumns = `repeat(${columns}, 1fr)`;
  }
  const resizing = new ResizeObserver(() => requestAnimationFrame(fit));
  resizing.observe(grid);
  addEventListener("scroll", noteScroll);

  return {
    /** Call it when the grid has new cards. */
    reset() {
      scrollTo(0, (furthest = 0));
      fit();
    },
    /** Whether every card has been in view. If not, it scrolls on to the next of them. */
    allShown() {
      if (grid.offsetHeight - noteScroll() <= room() + EXTRA_PX) return true;
      scrollTo(0, furthest + (innerHeight - bar.offsetHeight) * 0.9);
      notify("There are more in this group. Look at these too, and then answer.");
      markUnseen();
      return false;
    },
    close() {
      resizing.disconnect();
      removeEventListener("scroll", noteScroll);
    },
  };
}
