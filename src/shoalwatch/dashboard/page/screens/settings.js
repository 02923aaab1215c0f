// Where alerts go, how to open the dashboard on a phone, and the disk that it uses.

import { fill, fillIfChanged, html } from "../../../app/page/lib/dom.js";
import { badge, button, hint, panel, progressBar, row } from "../../../app/page/lib/widgets.js";
import { get, post } from "../api.js";
import { rounded } from "../words.js";

const DEFAULT_KINDS =
  "a dead camera, departures from the usual day, and your model's states other than normal";

/** @param {number} bytes */
const size = (bytes) => (bytes < 1e9 ? `${rounded(bytes / 1e6)} MB` : `${rounded(bytes / 1e9)} GB`);

/** @param {import("../types.js").Settings} settings */
function alertsView({ destinations, kinds, quiet_period: quiet }) {
  if (!destinations.length)
    return [hint("No alerts are sent. In the settings file, add an address as send_to under [alerts].")];
  const list = html("div", "stack", ...destinations.map((name) => row(name)));
  async function test() {
    fill(list, ...destinations.map((name) => row(name, badge("Sending…"))));
    const answers = Object.entries(await post("test-alerts"));
    fill(
      list,
      ...answers.map(([name, taken]) => row(name, taken ? badge("Sent", "good") : badge("Failed", "bad"))),
      answers.some(([, taken]) => !taken) &&
        hint("An address fails if its server cannot be reached, or refuses the password or the picture."),
    );
  }
  return [
    html("p", {}, `Alerts are sent for ${kinds ? kinds.join(", ") || "nothing" : DEFAULT_KINDS}.`),
    hint(`The quiet period between two of one kind from one camera is ${quiet}.`),
    list,
    row(button("Send a test alert", test, { style: "primary" })),
  ];
}

/** @param {boolean} forPhones */
const phoneView = (forPhones) =>
  forPhones
    ? [
        html("p", {}, "Point a phone's camera at this code. Whoever has it can open this dashboard."),
        html("img", { className: "code", src: "api/phone.png", alt: "The dashboard's address as a QR code" }),
      ]
    : [
        hint(
          "Only this computer can open the dashboard. To admit a phone on the same network, set host in the " +
            'settings file to this computer\'s address there, such as host = "192.168.1.10".',
        ),
      ];

/** @returns {import("../types.js").Screen} */
export function settingsScreen() {
  const [alerts, phone, disk] = [0, 1, 2].map(() => html("div", "stack"));
  const panels = [panel("Alerts", alerts), panel("On a phone", phone), panel("Disk", disk)];
  return {
    element: html("div", "page narrow", ...panels),
    showNow() {},
    async refresh() {
      const settings = await get("settings");
      const { used_bytes: used, quota_bytes: quota } = settings;
      fillIfChanged(alerts, settings.destinations, () => alertsView(settings));
      fillIfChanged(phone, settings.for_phones, () => phoneView(settings.for_phones));
      fill(
        disk,
        progressBar(used / quota),
        html("p", {}, `${size(used)} is used of the quota of ${size(quota)}.`),
        hint("The oldest recordings, clips and detailed tables make room. Hourly history is kept."),
      );
    },
  };
}
