// The Labs view: a lab's text, an editor, and each task's result and hints.

import type { EditorView } from "@codemirror/view";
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
const TIME_LIMIT = 120; // and before it stops the check
const NOT_KEPT =
  "This browser cannot keep your work, or holds work that this page cannot read. Download your file before you leave.";

export async function create(): Promise<View> {
  const labs = await prepared<Lab[]>("labs");
  const python = new Python(); // its own, and a new one for each check, as on the command line
  const element = h("div", { class: "labs" });
  let shown: LabPage | undefined;
  watchWork((name) => {
    if (name === shown?.lab.name) shown.reload();
  });

  function show(lab: Lab) {
    if (shown) python.stop("");
    const page = new LabPage(lab, python);
    const menu = labMenu(labs, lab);
    const wasChoosing = document.activeElement?.matches(".labs select");
    const text = h("div", { class: "lab-text" }, menu, typeset("div", lab.html));
    element.replaceChildren(text, page.codeColumn(), page.tasksColumn());
    if (wasChoosing) menu.focus();
    shown = page;
  }

  return {
    element,
    open({ main }) {
      const named = labs[Number(main || 1) - 1];
      if (!named)
        showTrouble(`This link names no lab: they are numbered from 1 to ${labs.length}.`);
      const lab = named ?? shown?.lab ?? (labs[0] as Lab);
      if (lab !== shown?.lab) show(lab);
      python.start();
    },
    leave: () => python.stop("The check was stopped when you left this page."),
  };
}

function labMenu(labs: Lab[], current: Lab) {
  const titles = labs.map(({ title }, i): [string, string] => [String(i + 1), title]);
  const go = (number: string) => location.assign(`#lab=${number}`);
  return select(titles, String(labs.indexOf(current) + 1), go, { "aria-label": "Lab" });
}

/** The editor and the tasks of one lab. It keeps the student's work, and has Python check it. */
class LabPage {
  private readonly message = new Message();
  private readonly printed = h("pre", {
    class: "printed",
    tabindex: 0,
    hidden: true,
    role: "group",
    "aria-label": "What your code printed",
  });
  private readonly checkButton = button("Check", () => this.checkOrStop(), {
    class: "main",
    title: "Ctrl+Enter",
  });
  private readonly editor: EditorView;
  private readonly tasks: ReturnType<typeof taskItem>[];
  private isFromOtherTab = false; // such an edit must not be written back, as it may be old by then
  private isChecking = false;
  private running = "Your code"; // what the check is busy with
  private timers: number[] = [];

  constructor(
    readonly lab: Lab,
    private readonly python: Python,
  ) {
    this.editor = makeEditor(
      this.keptCode(),
      (code) => this.keep(code),
      () => this.isChecking || this.check(),
    );
    this.tasks = lab.tasks.map((task, i) =>
      taskItem(task, i, () => goToTask(this.editor, task.name)),
    );
  }

  codeColumn() {
    const tip =
      "Your work is kept in this browser. To leave the editor, press Escape and then Tab.";
    return h("div", { class: "lab-code" }, this.editor.dom, h("p", { class: "tip" }, tip));
  }

  tasksColumn() {
    const buttons = row(
      this.checkButton,
      button("Download", () => download(`${this.lab.name}.py`, this.code)),
      button("Start again", () => this.startAgain()),
    );
    const list = h("ol", {}, ...this.tasks.map((task) => task.element));
    return h("div", { class: "lab-tasks" }, buttons, this.message.element, list, this.printed);
  }

  /** Show the work that another tab has saved. */
  reload() {
    this.isFromOtherTab = true;
    const newest = this.keptCode();
    if (newest !== this.code) replaceAll(this.editor, newest);
    this.isFromOtherTab = false;
  }

  private get code() {
    return this.editor.state.doc.toString();
  }

  /** The work that this browser has kept, or else the empty lab. */
  private keptCode() {
    try {
      return loadWork(this.lab.name) ?? this.lab.starter;
    } catch {
      showTrouble(NOT_KEPT);
      return this.lab.starter;
    }
  }

  private keep(code: string) {
    if (this.isFromOtherTab) return;
    try {
      saveWork(this.lab.name, code);
    } catch {
      showTrouble(NOT_KEPT);
    }
  }

  private startAgain() {
    if (confirm("Replace your work with the empty lab?")) replaceAll(this.editor, this.lab.starter);
  }

  private checkOrStop() {
    if (this.isChecking) this.stop();
    else this.check();
  }

  /** Grade the code, and then start a fresh Python for the next check. */
  private async check() {
    const { python } = this;
    this.isChecking = true;
    this.checkButton.textContent = "Stop";
    this.message.note("Checking…");
    python.onProgress = (task) => this.watch(task);
    for (const task of this.tasks) task.tell();
    try {
      const request = { name: this.lab.name, code: this.code };
      const { result } = await python.call<Grade>("labs.check", request);
      this.showGrade(result);
    } catch (error) {
      this.message.error(error);
    }
    this.timers.forEach(clearTimeout);
    this.isChecking = false;
    this.checkButton.textContent = "Check";
    if (!this.editor.dom.isConnected) return; // another lab or view is open by now
    python.stop("");
    python.start();
  }

  private showGrade({ results, error, warning, printed }: Grade) {
    for (const [i, task] of this.tasks.entries()) task.tell(results[i]);
    const passed = results.filter(({ status }) => status === "passed").length;
    const skipped = warning && `\nSome code outside the tasks failed, and was skipped:\n${warning}`;
    if (error) this.message.error(error);
    else this.message.note(`${passed} of ${this.tasks.length} tasks passed.${skipped}`);
    this.printed.textContent = printed;
    this.printed.hidden = !printed;
  }

  /** Say which task the check has reached, and start timing it. "" is the code outside the tasks. */
  private watch(task: string) {
    this.running = task ? `The task ${task}` : "The code outside the tasks";
    this.message.note(task ? `Checking ${task}…` : "Running your code…");
    const warning = `${this.running} is still running. If it has an endless loop, press Stop.`;
    this.timers.forEach(clearTimeout);
    this.timers = [
      setTimeout(() => this.message.note(warning), 1000 * PATIENCE),
      setTimeout(() => this.stop(), 1000 * TIME_LIMIT),
    ];
  }

  private stop() {
    this.python.stop(`${this.running} was stopped, and your work is kept. Has it an endless loop?`);
  }
}

/** A task in the list, with its hints. `tell` shows its result, or clears it if there is none. */
function taskItem({ name, hints }: Lab["tasks"][number], index: number, find: () => unknown) {
  const title = button(`${index + 1}. ${name}`, find, { class: "link" });
  const status = h("span", { class: "reply" });
  const reason = h("p", { class: "reason" });
  const givenHints = h("div", { "aria-live": "polite" });
  const giveHint = () => {
    const count = givenHints.children.length;
    if (count < hints.length) givenHints.append(h("p", { class: "hint" }, hints[count]));
    hintButton.setAttribute("aria-disabled", String(givenHints.children.length === hints.length));
  };
  const hintButton = button("Hint", giveHint, { "aria-label": `Hint for task ${index + 1}` });
  return {
    element: h("li", {}, row(title, status, hintButton), reason, givenHints),
    tell(result?: Grade["results"][number]) {
      status.textContent = result?.status.replace(" attempted", "") ?? ""; // leaves "not yet"
      status.dataset.kind = { passed: "right", failed: "wrong" }[result?.status ?? ""] ?? "";
      reason.textContent = result?.reason ?? "";
    },
  };
}
