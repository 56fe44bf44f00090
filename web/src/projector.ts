// Projector mode: large type, nothing but the subject, and the Page keys that a clicker sends.

const listeners: ((isOn: boolean) => unknown)[] = [];

export const isProjecting = () => document.documentElement.classList.contains("projector");

/** Call `listener` whenever projector mode is switched on or off. */
export function onProjector(listener: (isOn: boolean) => unknown) {
  listeners.push(listener);
}

/** Switch projector mode on or off. */
export function project(isOn: boolean) {
  document.documentElement.classList.toggle("projector", isOn);
  const toggle = document.getElementById("projector");
  toggle?.setAttribute("aria-pressed", String(isOn));
  toggle?.replaceChildren(isOn ? "Leave" : "Projector");
  toggle?.blur(); // so that Space goes to the view
  for (const listener of listeners) listener(isOn);
}

/** Make the Projector button work, and let Escape leave the mode. */
export function startProjector() {
  document.getElementById("projector")?.addEventListener("click", () => project(!isProjecting()));
  document.addEventListener("keydown", ({ key }) => {
    if (key === "Escape" && isProjecting() && !document.querySelector("dialog[open]"))
      project(false);
  });
}
