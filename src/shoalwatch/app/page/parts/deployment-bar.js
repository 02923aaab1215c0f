// The top of the screens that show one deployment: which it is, and its views.

import { get } from "../lib/api.js";
import { fillIfChanged, html } from "../lib/dom.js";
import { goTo, href } from "../lib/navigation.js";
import { button, select } from "../lib/widgets.js";
import { latest } from "../status.js";

const VIEWS = { confirm: "MaxN", tracks: "Tracks", measure: "Lengths", window: "Window", setup: "Set-up" };

/** The deployments that can be reviewed. */
export async function reviewable() {
  const { deployments } = await get("deployments");
  return deployments.filter(({ status }) => status !== "waiting" && status !== "left out");
}

/** @param {import("../types.js").DeploymentRow} deployment */
export const isWaiting = ({ checks, max_ns: maxNs }) => maxNs === null || checks.includes(false);

/**
 * @param {keyof typeof VIEWS} view
 * @param {URLSearchParams} place
 * @param {string} [first] For a place with no deployment. The default is the first with something to confirm.
 */
export async function deploymentBar(view, place, first) {
  let deployments = await reviewable();
  let name = place.get("deployment") ?? first ?? (deployments.find(isWaiting) ?? deployments[0]).name;
  const element = html("div", "deployment-bar");
  const neighbour = (/** @type {number} */ step) =>
    deployments[deployments.findIndex((each) => each.name === name) + step];
  const visit = (/** @type {number} */ step) => () =>
    neighbour(step) && goTo(view, { deployment: neighbour(step).name });

  function draw() {
    /** @type {[string, string][]} */
    const choices = deployments.map((each) => [
      each.name,
      each.checks.length && !isWaiting(each) ? `${each.name} ✓` : each.name,
    ]);
    const views = Object.entries(VIEWS).filter(
      ([screen]) => screen !== "measure" || latest.status.lengths.pairs,
    );
    const tabs = views.map(([screen, title]) =>
      html(
        "a",
        { href: href(screen, { deployment: name }), ariaCurrent: screen === view ? "page" : null },
        title,
      ),
    );
    fillIfChanged(element, [name, choices], () => [
      html(
        "div",
        "picker",
        button("‹", visit(-1), { title: "The deployment before ([)", disabled: !neighbour(-1) }),
        select("Deployment", choices, name, (deployment) => goTo(view, { deployment })),
        button("›", visit(1), { title: "The next deployment (])", disabled: !neighbour(1) }),
      ),
      html("span", "muted", `${choices.findIndex(([each]) => each === name) + 1} of ${choices.length}`),
      html("nav", { className: "tabs", ariaLabel: "Views of this deployment" }, ...tabs),
    ]);
  }
  draw();

  return {
    element,
    name,
    /** @type {import("../lib/keys.js").Shortcut} */
    shortcut: {
      label: "[ ]",
      purpose: "The deployment before, or the next",
      commands: { "[": visit(-1), "]": visit(1) },
    },
    /** @param {string} shown */
    show(shown) {
      name = shown;
      draw();
    },
    /** @type {(other: import("../types.js").Refresh) => import("../types.js").Refresh} */
    refreshWith: (other) => async () => {
      const [listed, showOther] = await Promise.all([reviewable(), other()]);
      return () => {
        deployments = listed;
        draw();
        return showOther();
      };
    },
  };
}
