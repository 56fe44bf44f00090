// The Labs view: a lab's text, an editor, and each task's result and hints.

import { button, download, h, row, select, typeset } from "../dom";
import type { View } from "../link";
import { Message, showTrouble } from "../messages";
import { Python, prepared } from "../python/client";
import { goToTask, makeEditor, replaceAll } from "./editor";
import { loadWork, saveWork, watchWork } from "./storage";
import "./labs.css";

interface Lab {
  name: string;
  title: string;
  html: string;
  starter: string;
  tasks: { name: string; hints: string[] }[];
}
interface Grade {
  error: string;
  warning: string;
  printed: string;
  results: { status: string; reason: string }[];
}
const PATIENCE = 10; // seconds for one task, before the page asks about an endless loop
const TIME_LIMIT = 120;
const NOT_KEPT =
  "This browser cannot keep your work, or holds work that this page cannot read. Download your file before you leave.";

export async function create(): Promise<View> {
  const labs = await prepared<Lab[]>("labs");
  const python = new Python(); // its own, and a new one for each check, as on the command line
  const element = h("div", { class: "labs" });
  let shown: { lab: Lab; reload(): void } | undefined;
  watchWork((name) => name === shown?.lab.name && shown.reload());

  function show(lab: Lab, number: number) {
    const message = new Message();
    const printed = h("pre", {
      class: "printed",
      tabindex: 0,
      hidden: true,
      role: "group",
      "aria-label": "What your code printed",
    });
    const kept = () => {
      try {
        return loadWork(lab.name) ?? lab.starter;
      } catch {
        showTrouble(NOT_KEPT);
        return lab.starter;
      }
    };
    let isFromOtherTab = false; // such an edit must not be written back, as it may be old by then
    const keep = (code: string) => {
      if (isFromOtherTab) return;
      try {
        saveWork(lab.name, code);
      } catch {
        showTrouble(NOT_KEPT);
      }
    };
    const editor = makeEditor(kept(), keep, () => isChecking || check());
    const code = () => editor.state.doc.toString();
    const tasks = lab.tasks.map((task, i) => taskItem(task, i, () => goToTask(editor, task.name)));
    let isChecking = false;

    let running = "Your code"; // what the check is busy with
    let timers: number[] = [];
    const stop = () =>
      python.stop(`${running} was stopped, and your work is kept. Has it an endless loop?`);

    function watch(task: string) {
      running = task ? `The task ${task}` : "The code outside the tasks";
      message.note(task ? `Checking ${task}…` : "Running your code…");
      const worry = () =>
        message.note(`${running} is still running. If it has an endless loop, press Stop.`);
      timers.forEach(clearTimeout);
      timers = [setTimeout(worry, 1000 * PATIENCE), setTimeout(stop, 1000 * TIME_LIMIT)];
    }

    async function check() {
      if (isChecking) return stop();
      isChecking = true;
      checker.textContent = "Stop";
      message.note("Checking…");
      python.onProgress = watch;
      for (const task of tasks) task.tell();
      try {
        const { result: grade } = await python.call<Grade>("labs.check", {
          name: lab.name,
          code: code(),
        });
        for (const [i, task] of tasks.entries()) task.tell(grade.results[i]);
        const passed = grade.results.filter(({ status }) => status === "passed").length;
        const skipped =
          grade.warning &&
          `\nSome code outside the tasks failed, and was skipped:\n${grade.warning}`;
        if (grade.error) message.error(grade.error);
        else message.note(`${passed} of ${tasks.length} tasks passed.${skipped}`);
        Object.assign(printed, { textContent: grade.printed, hidden: !grade.printed });
      } catch (error) {
        message.error(error);
      }
      timers.forEach(clearTimeout);
      isChecking = false;
      checker.textContent = "Check";
      if (!editor.dom.isConnected) return;
      python.stop("");
      python.start();
    }

    const checker = button("Check", check, { class: "main", title: "Ctrl+Enter" });
    const again = () =>
      confirm("Replace your work with the empty lab?") && replaceAll(editor, lab.starter);
    const titles = labs.map(({ title }, i): [string, string] => [String(i + 1), title]);
    const chooser = select(titles, String(number), (to) => location.assign(`#lab=${to}`), {
      "aria-label": "Lab",
    });
    const wasChoosing = document.activeElement?.matches(".labs select");
    element.replaceChildren(
      h("div", { class: "lab-text" }, chooser, typeset("div", lab.html)),
      h(
        "div",
        { class: "lab-code" },
        editor.dom,
        h(
          "p",
          { class: "tip" },
          "Your work is kept in this browser. To leave the editor, press Escape and then Tab.",
        ),
      ),
      h(
        "div",
        { class: "lab-tasks" },
        row(
          checker,
          button("Download", () => download(`${lab.name}.py`, code())),
          button("Start again", again),
        ),
        message.element,
        h("ol", {}, ...tasks.map((task) => task.element)),
        printed,
      ),
    );
    if (wasChoosing) chooser.focus();
    const reload = () => {
      isFromOtherTab = true;
      const newest = kept();
      if (newest !== code()) replaceAll(editor, newest);
      isFromOtherTab = false;
    };
    shown = { lab, reload };
  }

  return {
    element,
    open({ main }) {
      const lab = labs[Number(main || 1) - 1];
      if (!lab) showTrouble(`This link names no lab: they are numbered from 1 to ${labs.length}.`);
      if (!shown || (lab && lab !== shown.lab)) {
        if (shown) python.stop("");
        show(lab ?? (labs[0] as Lab), lab ? Number(main || 1) : 1);
      }
      python.start();
    },
    leave: () => python.stop("The check was stopped when you left this page."),
  };
}

function taskItem({ name, hints }: Lab["tasks"][number], index: number, find: () => unknown) {
  const [status, reason, given] = [
    h("span", { class: "reply" }),
    h("p", { class: "reason" }),
    h("div", { "aria-live": "polite" }),
  ];
  const hint = button(
    "Hint",
    () => {
      if (given.children.length < hints.length)
        given.append(h("p", { class: "hint" }, hints[given.children.length]));
      hint.setAttribute("aria-disabled", String(given.children.length === hints.length));
    },
    { "aria-label": `Hint for task ${index + 1}` },
  );
  return {
    element: h(
      "li",
      {},
      row(button(`${index + 1}. ${name}`, find, { class: "link" }), status, hint),
      reason,
      given,
    ),
    tell(result?: Grade["results"][number]) {
      status.textContent = result?.status.replace(" attempted", "") ?? "";
      status.dataset.kind = { passed: "right", failed: "wrong" }[result?.status ?? ""] ?? "";
      reason.textContent = result?.reason ?? "";
    },
  };
}
