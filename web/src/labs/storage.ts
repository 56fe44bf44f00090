// A student's work, kept in this browser as {"version": 1, "code": "..."} under the lab's name.

const VERSION = 1;
const keyOf = (lab: string) => `chalkgrad.lab.${lab}`;

/** The code that is kept for a lab, if there is any. It throws if that cannot be read. */
export function loadWork(lab: string): string | undefined {
  const text = localStorage.getItem(keyOf(lab));
  if (text === null) return undefined;
  const { version, code } = JSON.parse(text);
  if (version !== VERSION || typeof code !== "string") throw new Error("unknown format");
  return code;
}

/** Keep a lab's code. It throws if the browser keeps nothing, or holds work that cannot be read. */
export function saveWork(lab: string, code: string) {
  loadWork(lab); // so that work that cannot be read is never written over
  localStorage.setItem(keyOf(lab), JSON.stringify({ version: VERSION, code }));
}

/** Calls back when another tab changes a lab's work. */
export function watchWork(changed: (lab: string) => unknown) {
  const prefix = keyOf("");
  addEventListener("storage", ({ key }) => {
    if (key?.startsWith(prefix)) changed(key.slice(prefix.length));
  });
}
