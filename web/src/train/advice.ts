// The diagnosis of a run, and the remedies that have been tried on copies of it, as buttons.

import { button, h } from "../dom";
import { python } from "../python/client";
import { short } from "./canvas";
import type { Session } from "./session";
import type { Diagnosis, Remedy, Settings, Trials } from "./types";

const EARLY = 30; // epochs in which a loss at chance is no alarm
const MAX_BUTTONS = 5;

/** Each further change has to earn its place, by halving the loss. */
function simplestFirst(tried: Trials["tried"]) {
  const cost = ({ loss, settings }: (typeof tried)[number]) =>
    (loss ?? Number.MAX_VALUE) * 2 ** Object.keys(settings).length;
  return tried.toSorted((a, b) => cost(a) - cost(b) || 0);
}

export class Advice {
  private readonly findings = h("div");
  private readonly tried = h("div", { class: "tried", "aria-live": "polite" });
  private readonly trier = button("Try remedies on copies", () => this.tryRemedies(), {
    hidden: true,
  });
  readonly element = h(
    "section",
    { class: "diagnosis" },
    h("h2", {}, "Diagnosis"),
    this.findings,
    this.trier,
    this.tried,
  );
  private session?: Session;
  private triedAt = -1; // the number of updates of the run that the trials are about

  constructor(
    private readonly apply: (settings: Settings) => unknown,
    private readonly failed: (error: unknown) => unknown,
  ) {}

  follow(session?: Session) {
    this.session = session;
    this.triedAt = -1;
    this.trier.hidden = true;
    this.element.classList.remove("alarm");
    this.findings.replaceChildren(h("p", {}, "Press Play, and the network starts to learn."));
    this.tried.replaceChildren();
  }

  tell({ findings, hasLearned }: Diagnosis) {
    const { epochs = 0, updates = 0 } = this.session?.frame ?? {};
    if (updates === this.triedAt) return;
    this.triedAt = -1;
    this.tried.replaceChildren();
    const shown = findings.filter(({ kind }) => kind !== "chance" || epochs >= EARLY).slice(0, 2);
    const parts = shown.map(({ problem }) => h("p", {}, problem));
    let verdict = "Nothing is wrong with the layers, but it has not learned yet.";
    if (hasLearned) verdict = "Healthy.";
    if (!updates) verdict = "Press Play, and the network starts to learn.";
    this.findings.replaceChildren(...(parts.length ? parts : [h("p", {}, verdict)]));
    this.element.classList.toggle("alarm", shown.length > 0);
    this.trier.hidden = !epochs && !this.session?.frame.hasDiverged;
  }

  private async tryRemedies() {
    const { session } = this;
    if (!session) return;
    await session.step(0);
    this.triedAt = session.frame.updates;
    this.trier.hidden = true;
    const isCurrent = () => session === this.session && session.frame.updates === this.triedAt;
    try {
      while (isCurrent()) {
        const { result } = await python.call<Trials>("training.try_remedies", { seconds: 0.4 });
        if (isCurrent()) this.showTrials(result);
        if (result.isDone) break;
      }
    } catch (error) {
      this.failed(error);
    }
  }

  private showTrials({ tried, findings, measure, progress, isDone }: Trials) {
    if (!isDone) {
      const bar = h("progress", { value: progress, "aria-label": "Trials" });
      return this.tried.replaceChildren(
        h("p", { "aria-hidden": "true" }, "Training copies of this run, each with a change…"),
        bar,
      );
    }
    const offer = ({ words, settings, loss }: Remedy & { loss: number | null }) => {
      const element = button(`With ${words}`, () => this.apply(settings));
      element.append(h("b", { class: "value" }, loss === null ? "diverges" : short(loss, 2)));
      return element;
    };
    const [cause] = findings;
    if (cause) this.findings.replaceChildren(h("p", {}, cause.problem));
    this.element.classList.toggle("alarm", Boolean(cause));
    const lead = cause?.remedy ? "Press a remedy to apply it." : "No change helped much.";
    const words = `${lead} Each number is the ${measure} that a copy reached.`;
    this.tried.replaceChildren(
      h("p", { class: "tip" }, words),
      ...simplestFirst(tried).slice(0, MAX_BUTTONS).map(offer),
    );
  }
}
