// Show the screen that the address names, and keep it up to date.

import { load } from "../../app/page/lib/commands.js";
import { byId, fill, fillIfChanged, html } from "../../app/page/lib/dom.js";
import { callout } from "../../app/page/lib/widgets.js";
import { get } from "./api.js";
import { cameraScreen } from "./screens/camera.js";
import { overviewScreen } from "./screens/overview.js";
import { settingsScreen } from "./screens/settings.js";

const NOW_MS = 1000;
const REFRESH_MS = 20_000;
const GONE = "There is no answer from the farm's computer. What you see here is out of date.";

/** @type {import("./types.js").Screen | null} */
let screen = null;
let refreshedAt = 0;

/** @param {string[]} problems */
const showProblems = (problems) =>
  fillIfChanged(byId("failures"), problems, () =>
    problems.map((each) => callout("bad", html("p", {}, each))),
  );

async function show() {
  const place = new URLSearchParams(location.hash.slice(1));
  const now = await get("now");
  const camera = now.cameras.find(({ name }) => name === place.get("camera"));
  const inSettings = place.has("settings");
  const next = inSettings ? settingsScreen() : camera ? cameraScreen(camera.name) : overviewScreen(now);
  fill(
    byId("places"),
    html("a", { href: "#", ariaCurrent: inSettings ? null : "page" }, "Cameras"),
    html("a", { href: "#settings", ariaCurrent: inSettings ? "page" : null }, "Alerts and phone"),
  );
  screen = next;
  fill(byId("screen"), next.element);
  scrollTo(0, 0);
  next.showNow(now);
  refreshedAt = Date.now();
  await next.refresh();
}

async function poll() {
  try {
    if (!screen) await show();
    else if (!document.hidden) {
      const now = await get("now");
      await screen.showNow(now);
      showProblems(now.problems);
      document.body.classList.remove("stale");
      if (Date.now() - refreshedAt > REFRESH_MS) {
        refreshedAt = Date.now();
        await screen.refresh();
      }
    }
  } catch {
    showProblems([GONE]);
    document.body.classList.add("stale");
  }
  setTimeout(poll, NOW_MS);
}

addEventListener("hashchange", () => load(show));
await load(show);
poll();
