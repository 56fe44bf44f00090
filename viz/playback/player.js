// Shows the frames that Python worked out. There is no arithmetic on gradients here.
"use strict";

const byId = (id) => document.getElementById(id);
const { frames, boxes, names } = JSON.parse(byId("data").textContent);
const svg = document.querySelector("#stage svg");
const slots = [...svg.querySelectorAll("[data-slot]")];
const explainsNodes = frames.some((frame) => frame.added.length);
const last = frames.length - 1;
const TRIES = 3;
const SECONDS_PER_FRAME = 1.8;

const state = { at: 0, hidden: false, chosen: null, timer: null, asked: 0, misses: 0 };

const textOf = (slot) => slot.querySelector("text") ?? slot; // a figure's slot is the text itself
for (const slot of slots) slot.firstText = textOf(slot).textContent;

// A weight stays in the middle of its wire when its number gets longer.
for (const label of svg.querySelectorAll(".label:has(polygon)")) {
  const [text, ...others] = label.querySelectorAll("text");
  if (others.length) continue;
  const xs = [...label.querySelector("polygon").points].map((point) => point.x);
  text.setAttribute("x", (Math.min(...xs) + Math.max(...xs)) / 2);
  text.setAttribute("text-anchor", "middle");
  label.classList.add("weight");
}

// ---- Showing a frame ----

function show() {
  const frame = frames[state.at];
  const known = frames.slice(0, state.hidden ? state.at : state.at + 1);
  const texts = Object.assign({}, ...known.map((f) => f.texts));
  for (const slot of slots) {
    const key = slot.dataset.slot;
    const changes = state.at > 0 && key in frame.texts;
    const text = state.hidden && changes ? "?" : texts[key];
    const indent = textOf(slot) === slot ? "" : "\u00a0";
    textOf(slot).textContent = text === undefined ? slot.firstText : indent + text;
    slot.classList.toggle("fresh", changes);
    slot.classList.toggle("unknown", !changes && /^(not yet|\?|× \?)$/.test(text));
  }
  for (const part of svg.querySelectorAll(".node, .edge")) {
    part.classList.toggle("lit", frame.lit.includes(part.id));
    part.classList.toggle("chosen", part.id === state.chosen);
  }
  byId("phase").textContent = frame.phase;
  byId("working").innerHTML = state.hidden ? frame.hidden : frame.html; // Python escaped the labels
  const question = state.hidden && frame.questions[state.asked];
  byId("ask").hidden = !question;
  byId("asked").textContent = question ? question[0] : "";
  byId("slider").value = state.at;
  byId("slider").setAttribute("aria-valuetext", `${frame.phase}, frame ${state.at} of ${last}`);
  byId("next").textContent = state.hidden ? "Reveal" : "Next";
  byId("next").setAttribute("aria-disabled", state.at === last && !state.hidden);
  byId("back").setAttribute("aria-disabled", state.at === 0);
  byId("play").textContent = state.timer ? "Pause" : "Play";
  showDetails(known);
}

function showDetails(known) {
  const element = (tag, text) => Object.assign(document.createElement(tag), { textContent: text });
  const parts = (boxes[state.chosen] || []).flatMap((node) => {
    const added = known.flatMap((f) => f.added).filter(([to]) => to === node);
    const lines = added.length ? added.map(([, line]) => line) : ["Nothing yet."];
    return [element("h2", `Added into the gradient of ${names[node]}`),
            ...lines.map((line) => element("p", line))];
  });
  const tip = element("p", "Click a node to see what was added into its gradient.");
  byId("details").replaceChildren(...(parts.length ? parts : [tip]));
  byId("details").hidden = !explainsNodes;
}

// ---- Moving through the frames ----

function go(at, { ask = byId("quiz").checked } = {}) {
  state.at = Math.max(0, Math.min(last, at));
  state.hidden = ask && frames[state.at].hidden !== "";
  state.asked = state.misses = 0;
  byId("reply").textContent = byId("answer").value = "";
  byId("panel").scrollTop = 0;
  show();
  follow();
}

function next() {
  if (state.hidden) go(state.at, { ask: false });
  else if (state.at < last) go(state.at + 1);
}

function check(event) {
  event.preventDefault();
  const { questions } = frames[state.at];
  const [kind, message] = replyTo(byId("answer").value, questions[state.asked][1]);
  state.misses += kind === "wrong";
  const isDone = kind === "right" || state.misses === TRIES;
  if (isDone) Object.assign(state, { asked: state.asked + 1, misses: 0 });
  if (state.asked === questions.length) {
    byId("answer").blur();
    next();
  } else {
    show();
    byId("answer").select();
  }
  byId("reply").textContent = message + (isDone && kind !== "right" ? " That was the last try." : "");
}

const back = () => go(state.at - 1, { ask: false });

function pause() {
  clearInterval(state.timer);
  state.timer = null;
  show();
}

function play() {
  if (state.timer) return pause();
  const isOver = () => state.at === last && !state.hidden;
  state.timer = setInterval(() => { next(); if (isOver()) pause(); }, SECONDS_PER_FRAME * 1000);
  if (isOver()) go(0); else next();
}

function choose(id) {
  state.chosen = state.chosen === id ? null : id;
  show();
  if (state.chosen) byId("details").scrollIntoView({ block: "nearest" });
}

// ---- Pan and zoom ----

const view = svg.viewBox.baseVal;
const whole = { x: view.x, y: view.y, width: view.width, height: view.height };
const inGraph = (x, y) => new DOMPoint(x, y).matrixTransform(svg.getScreenCTM().inverse());
const scale = () => svg.getScreenCTM()?.a; // none, or 0, while a notebook hides the player
const fit = () => Object.assign(view, whole);

function zoom(factor, at = { x: view.x + view.width / 2, y: view.y + view.height / 2 }) {
  const k = Math.min(2 * whole.width, Math.max(80, view.width / factor)) / view.width;
  Object.assign(view, {
    x: at.x - (at.x - view.x) * k, y: at.y - (at.y - view.y) * k,
    width: view.width * k, height: view.height * k,
  });
}

function pan(right, down) {
  view.x -= right / scale();
  view.y -= down / scale();
}

// The smallest rectangle around some elements.
function around(elements) {
  const all = elements.map((element) => element.getBoundingClientRect());
  const [left, top] = ["left", "top"].map((side) => Math.min(...all.map((r) => r[side])));
  const [right, bottom] = ["right", "bottom"].map((side) => Math.max(...all.map((r) => r[side])));
  return { left, top, right, bottom };
}

// When zoomed in, bring what changed to the middle, as far as the graph still fills the stage.
// If that does not fit, zoom out until it does.
function follow(parts = [...svg.querySelectorAll(".node.lit, .fresh")]) {
  if (!parts.length || !scale()) return;
  const stage = svg.getBoundingClientRect();
  const wanted = around(parts);
  const fits = Math.min((stage.width - 30) / (wanted.right - wanted.left),
                        (stage.height - 30) / (wanted.bottom - wanted.top));
  if (fits < 1 && view.width < whole.width) zoom(Math.max(fits, view.width / whole.width));
  const [box, graph] = [around(parts), around([svg.querySelector(".graph")])];
  const shift = (low, high) => {
    const toMiddle = (thing) => (stage[low] + stage[high] - thing[low] - thing[high]) / 2;
    const [least, most] = [stage[high] - graph[high], stage[low] - graph[low]];
    return least > most ? toMiddle(graph) : Math.max(least, Math.min(most, toMiddle(box)));
  };
  const room = Math.min(box.left - stage.left, stage.right - box.right,
                        box.top - stage.top, stage.bottom - box.bottom);
  if (room < 12) pan(shift("left", "right"), shift("top", "bottom"));
}

const pointers = new Map();
let dragged = 0;

svg.addEventListener("pointerdown", (event) => { pointers.set(event.pointerId, event); dragged = 0; });
for (const end of ["pointerup", "pointercancel", "pointerleave"]) {
  svg.addEventListener(end, (event) => pointers.delete(event.pointerId));
}
svg.addEventListener("pointermove", (event) => {
  const before = pointers.get(event.pointerId);
  if (!before) return;
  pointers.set(event.pointerId, event);
  const other = [...pointers.values()].find((p) => p !== event);
  const apart = (a, b) => Math.hypot(a.clientX - b.clientX, a.clientY - b.clientY);
  dragged += apart(event, before);
  if (other) zoom(apart(event, other) / (apart(before, other) || 1), inGraph(other.clientX, other.clientY));
  else pan(event.clientX - before.clientX, event.clientY - before.clientY);
});
svg.addEventListener("wheel", (event) => {
  if (window !== window.top && !event.ctrlKey) return; // in a notebook, the wheel scrolls the page
  event.preventDefault();
  zoom(event.deltaY < 0 ? 1.15 : 1 / 1.15, inGraph(event.clientX, event.clientY));
}, { passive: false });

// ---- Buttons and keys ----

for (const node of svg.querySelectorAll(".node:not(.label, .wire)")) {
  node.setAttribute("tabindex", 0);
  node.setAttribute("role", "button");
  node.addEventListener("click", () => dragged < 6 && choose(node.id));
  node.addEventListener("focus", () => pointers.size || follow([node]));
}

const stopped = (action) => () => { pause(); action(); };
byId("slider").max = last;
byId("slider").addEventListener("input", (event) => { const at = +event.target.value; pause(); go(at); });
byId("next").addEventListener("click", stopped(next));
byId("back").addEventListener("click", stopped(back));
byId("ask").addEventListener("submit", check);
// A mouse click leaves no focus on a control, so that Space is always Next.
document.addEventListener("click", ({ detail, target }) => {
  if (detail && !target.closest("#ask")) setTimeout(() => document.activeElement.blur());
});
byId("play").addEventListener("click", play);
byId("quiz").addEventListener("change", () => go(state.at, { ask: false }));
byId("zoom-in").addEventListener("click", () => zoom(1.4));
byId("zoom-out").addEventListener("click", () => zoom(1 / 1.4));
byId("fit").addEventListener("click", fit);

const KEYS = {
  ArrowRight: stopped(next), PageDown: stopped(next), // a presenter's clicker sends Page keys
  ArrowLeft: stopped(back), PageUp: stopped(back),
  Home: stopped(() => go(0)), End: stopped(() => go(last, { ask: false })),
  p: play, q: () => byId("quiz").click(),
  "+": () => zoom(1.4), "=": () => zoom(1.4), "-": () => zoom(1 / 1.4), 0: fit,
  Escape: () => { choose(null); frameElement?.closest("[tabindex]")?.focus(); },
};
const PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

function actionFor({ key, shiftKey, target }) {
  if (target.matches("#answer")) return key === "Escape" ? () => target.blur() : null;
  if (state.hidden && /^[\d.(−-]$/.test(key) && !byId("ask").hidden) return void byId("answer").focus();
  if (shiftKey && key in PANS) return () => pan(...PANS[key]);
  if (key === " " || key === "Enter") {
    if (target.matches(".node")) return () => choose(target.id);
    return target.matches("button, #quiz") ? null : stopped(next);
  }
  return KEYS[key] || KEYS[key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  if (event.ctrlKey || event.metaKey || event.altKey || (event.shiftKey && event.key === "Enter")) {
    // These belong to the notebook around the player, which cannot hear keys inside a frame.
    const passedOn = new KeyboardEvent("keydown", event);
    const cell = event.target.matches("#answer") ? null : frameElement?.closest("[tabindex]");
    if (cell && !cell.dispatchEvent(passedOn)) event.preventDefault();
    return;
  }
  const action = actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

// Put the working under the graph or beside it, whichever leaves the graph larger. If its text is
// still too small to read, start closer and follow the steps.
function arrange() {
  const main = document.querySelector("main");
  const before = { x: view.x, y: view.y, width: view.width, height: view.height };
  fit();
  main.classList.remove("beside");
  main.style.setProperty("--working", `${Math.min(tallestWorking(), 0.5 * innerHeight)}px`);
  const [under, overflows] = [scale(), tallestWorking() > 0.5 * innerHeight];
  main.classList.add("beside");
  const gains = innerWidth > 640 && scale() > (overflows ? 0.8 : 1.1) * under;
  main.classList.toggle("beside", gains || innerHeight <= 480);
  if (before.width !== startWidth) Object.assign(view, before); // the viewer has zoomed
  else {
    if (scale() < (innerWidth > 640 ? 0.55 : 0.7)) zoom(0.8 / scale(), { x: 0, y: whole.height / 2 });
    startWidth = view.width;
  }
  follow(state.at ? undefined : frames[1].lit.slice(0, 1).map(byId));
}

// In pixels, with room for a question. The longest working is taken as the tallest.
function tallestWorking() {
  const longest = frames.slice(1).reduce((a, b) => (b.html.length > a.html.length ? b : a));
  byId("working").innerHTML = longest.html;
  const height = byId("working").offsetHeight + 6.5 * byId("phase").offsetHeight;
  show();
  return height;
}

let startWidth = view.width;
go(0);
arrange();
addEventListener("resize", arrange);
