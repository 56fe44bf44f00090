// Shows the frames that Python worked out. There is no arithmetic on gradients here.
"use strict";

const byId = (id) => document.getElementById(id);
const { frames, boxes, names } = JSON.parse(byId("data").textContent);
const svg = document.querySelector("#stage svg");
const slots = [...svg.querySelectorAll("[data-slot]")];
const last = frames.length - 1;
const SECONDS_PER_FRAME = 1.8;

const state = { at: 0, hidden: false, chosen: null, timer: null };

for (const slot of slots) slot.firstText = slot.querySelector("text").textContent;

// ---- Showing a frame ----

function show() {
  const frame = frames[state.at];
  const known = frames.slice(0, state.hidden ? state.at : state.at + 1);
  const texts = Object.assign({}, ...known.map((f) => f.texts));
  for (const slot of slots) {
    const key = slot.dataset.slot;
    const changes = state.at > 0 && key in frame.texts;
    const text = state.hidden && changes ? "?" : texts[key];
    slot.querySelector("text").textContent = text === undefined ? slot.firstText : `\u00a0${text}`;
    slot.classList.toggle("fresh", changes);
    slot.classList.toggle("unknown", !changes && /^(not yet|\?|× \?)$/.test(text));
  }
  for (const part of svg.querySelectorAll(".node, .edge")) {
    part.classList.toggle("lit", frame.lit.includes(part.id));
    part.classList.toggle("chosen", part.id === state.chosen);
  }
  byId("phase").textContent = frame.phase;
  byId("working").textContent = (state.hidden ? frame.question : frame.lines).join("\n");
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
}

// ---- Moving through the frames ----

function go(at, { ask = byId("quiz").checked } = {}) {
  state.at = Math.max(0, Math.min(last, at));
  state.hidden = ask && frames[state.at].question.length > 0;
  show();
  follow();
}

function next() {
  if (state.hidden) go(state.at, { ask: false });
  else if (state.at < last) go(state.at + 1);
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

// When zoomed in, bring the active node to the middle, as far as the graph still fills the stage.
function follow(node = svg.querySelector(".node.lit")) {
  if (!node || !scale()) return;
  const [box, graph, stage] = [node, svg.querySelector(".graph"), svg].map((e) => e.getBoundingClientRect());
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
  node.addEventListener("focus", () => pointers.size || follow(node));
}

const stopped = (action) => () => { pause(); action(); };
byId("slider").max = last;
byId("slider").addEventListener("input", (event) => { const at = +event.target.value; pause(); go(at); });
byId("next").addEventListener("click", stopped(next));
byId("back").addEventListener("click", stopped(back));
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
  Escape: () => choose(null),
};
const PANS = { ArrowLeft: [60, 0], ArrowRight: [-60, 0], ArrowUp: [0, 60], ArrowDown: [0, -60] };

function actionFor({ key, shiftKey, target }) {
  if (shiftKey && key in PANS) return () => pan(...PANS[key]);
  if (key === " " || key === "Enter") {
    if (target.matches(".node")) return () => choose(target.id);
    return target.matches("button, #quiz") ? null : stopped(next);
  }
  return KEYS[key] || KEYS[key.toLowerCase()];
}

document.addEventListener("keydown", (event) => {
  const action = event.ctrlKey || event.metaKey || event.altKey ? null : actionFor(event);
  if (!action) return;
  event.preventDefault();
  action();
});

// Put the working under the graph or beside it, whichever leaves the graph larger. If its text is
// still too small to read, start closer and follow the steps.
function arrange() {
  const main = document.querySelector("main");
  fit();
  main.classList.remove("beside");
  const under = scale();
  main.classList.add("beside");
  const gains = innerWidth > 640 && under < 1.5 && scale() > 1.1 * under;
  main.classList.toggle("beside", gains || innerHeight <= 480);
  if (scale() < (innerWidth > 640 ? 0.55 : 0.7)) zoom(0.8 / scale(), { x: 0, y: whole.height / 2 });
  follow(byId(frames[state.at].lit[0] ?? frames[1].lit[0]));
}

go(0);
arrange();
addEventListener("resize", arrange);
