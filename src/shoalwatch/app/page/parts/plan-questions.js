// What the plan cannot work out by itself: a column's meaning, an ambiguous date, and the time zone.

import { askForm } from "../lib/dialogs.js";
import { html } from "../lib/dom.js";
import { capitalised } from "../lib/format.js";
import { button, callout, field, row } from "../lib/widgets.js";
import { zoneInput } from "./settings.js";

/** @type {(question: string, why: string, ...answers: HTMLElement[]) => HTMLElement} */
const ask = (question, why, ...answers) =>
  callout("warn", html("p", {}, html("b", {}, question), " ", why), row(...answers));

/**
 * @param {import("../types.js").Plan} plan
 * @param {import("../types.js").Choices} choices
 * @param {import("./plan.js").Change} change
 */
export function planQuestions({ questions, date_question: date, deployments }, choices, change) {
  const ownZone = Intl.DateTimeFormat().resolvedOptions().timeZone;
  function askZone() {
    const input = zoneInput("");
    return askForm("Time zone", [field("Where was it filmed?", input)], "Save", () =>
      change({ timezone: input.value.trim() }),
    );
  }
  const needsZone =
    choices.purpose === "passage" && !choices.timezone && deployments.some((each) => each.start_time);
  return [
    ...questions.map(({ column, cause, choices: answers }) =>
      ask(
        `What does the column “${column}” hold?`,
        `${capitalised(cause)}.`,
        ...answers.map(({ meaning, description }) =>
          button(capitalised(description), () =>
            change({ columns: { ...choices.columns, [column]: meaning } }),
          ),
        ),
      ),
    ),
    date &&
      ask(
        "Which date is meant?",
        date.question,
        ...date.answers.map(([order, day]) => button(day, () => change({ date_order: order }))),
      ),
    needsZone &&
      ask(
        "In which time zone was this filmed?",
        "Without one, hours are as the cameras gave them, and a change of the clocks is not allowed for.",
        button(ownZone, () => change({ timezone: ownZone }), { title: "That of this computer" }),
        button("Another…", askZone),
      ),
  ];
}
