// A student's work, kept in this browser as {"version": 1, "code": "..."} under the lab's name.

const VERSION = 1;
const keyOf = (lab: string) => `chalkgrad.lab.${lab}`;

/** It throws if there is work that cannot be read. That is then never written over. */
export function loadWork(lab: string): string | undefined {
  const text = localStorage.getItem(keyOf(lab));
  if (text === null) return undefined;
  const { version, code } = JSON.parse(text);
  if (version !== VERSION || typeof code !== "string") throw new Error("unknown format");
  return code;
}

export function saveWork(lab: string, code: string) {
  loadWork(lab);
  localStorage.setItem(keyOf(lab), JSON.stringify({ version: VERSION, code }));
}

/** Calls back when another tab changes a lab's work. */
export function watchWork(changed: (lab: string) => unknown) {
  addEventListener(
    "storage",
    ({ key }) => key?.startsWith(keyOf("")) && changed(key.slice(keyOf("").length)),
  );
}
