// What every view shares: the server, the state, and small pieces of page. Users' text only ever becomes text nodes.

export const $ = (id) => document.getElementById(id);
export const state = { project: null, number: 0, overview: null };
export const here = (path = "") => `api/deployments/${state.number}${path}`;

export async function api(path, body) {
  const post = { method: "POST", headers: { "Content-Type": "application/json" }, body: JSON.stringify(body) };
  const response = await fetch(path, body && post).catch(() => {
    throw new Error("The review has stopped, so that was not done. All before it is saved. Start it again to go on.");
  });
  const answer = await response.json();
  if (!response.ok) throw new Error(answer.error);
  return answer;
}

export async function act(edit) {
  state.overview = await api(here("/actions"), edit);
  $("saved").textContent = "Saved";
}

// Commands run one after another, so that quick keys act on what the last one left.
let queue = Promise.resolve();
let waiting = 0;
export function run(command) {
  document.body.ariaBusy = ++waiting > 0;
  queue = queue
    .then(command)
    .catch((error) => notify(error.message, true))
    .finally(() => (document.body.ariaBusy = --waiting > 0));
}

let hiding;
export function notify(words, bad = false) {
  Object.assign($("notice"), { textContent: words, className: bad ? "bad" : "", hidden: false });
  clearTimeout(hiding);
  hiding = setTimeout(() => ($("notice").hidden = true), bad ? 10000 : 3000);
}

export function element(tag, properties = {}, ...children) {
  const made = Object.assign(document.createElement(tag), properties);
  made.append(...children);
  return made;
}

export function shape(tag, attributes, ...children) {
  const made = document.createElementNS("http://www.w3.org/2000/svg", tag);
  for (const [name, value] of Object.entries(attributes)) made.setAttribute(name, value);
  made.append(...children);
  return made;
}

export const row = (words, done, current, command) =>
  element("button", { className: `row${done ? " done" : ""}${current ? " current" : ""}`, onclick: () => run(command) }, words);

export function clock(seconds) {
  const tenths = Math.round(seconds * 10);
  return `${Math.floor(tenths / 600)}:${((tenths % 600) / 10).toFixed(1).padStart(4, "0")}`;
}

// Resolves to what was typed or chosen, or to null.
export function ask(question, choices = []) {
  const input = $("answer");
  let shown = [];
  let chosen = -1;
  const draw = () =>
    $("choices").replaceChildren(
      ...shown.map((name, place) =>
        element("button", { type: "button", className: place === chosen ? "row current" : "row", onclick: () => finish(name) }, name),
      ),
    );
  const finish = (name) => ((input.value = name), (chosen = -1), $("ask").close("done"));
  input.oninput = () => {
    const typed = input.value.toLowerCase().split(/\s+/);
    shown = [...new Set(choices)].filter((name) => typed.every((word) => name.toLowerCase().includes(word))).slice(0, 8);
    chosen = -1;
    draw();
  };
  input.onkeydown = (event) => {
    if (event.key === "Enter") finish(shown[chosen] ?? input.value);
    else if (event.key === "Tab") input.value = shown[Math.max(chosen, 0)] ?? input.value;
    else if (event.key === "ArrowDown") chosen = Math.min(chosen + 1, shown.length - 1);
    else if (event.key === "ArrowUp") chosen = Math.max(chosen - 1, -1);
    else return;
    event.preventDefault();
    event.stopPropagation();
    draw();
  };
  $("question").textContent = question;
  input.value = $("ask").returnValue = "";
  input.oninput();
  $("ask").showModal();
  return new Promise((resolve) => ($("ask").onclose = () => resolve($("ask").returnValue ? input.value.trim() : null)));
}

export const askName = (question) => ask(question, [...state.overview.taxa, ...state.project.species]);
