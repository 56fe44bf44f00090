// One run: asking Python for steps at the chosen pace, and for its diagnosis now and then.

import { python } from "../python/client";
import type { Diagnosis, Frame, Run } from "./types";

const SLICE = 0.022; // seconds of training between two pictures, at most
const BETWEEN_DIAGNOSES = 1500; // milliseconds
const nextPaint = () => new Promise(requestAnimationFrame);

interface Listener {
  changed(): unknown;
  diagnosed(diagnosis: Diagnosis): unknown;
  failed(error: unknown): unknown;
}

export class Session {
  frame: Frame;
  isPlaying = false;
  isOver = false;
  private turn = 0; // each press of Play has its own

  constructor(
    readonly run: Run,
    private readonly listener: Listener,
  ) {
    this.frame = run.frame;
  }

  /** `pace` gives the epochs a second. */
  async play(pace: () => number) {
    const turn = ++this.turn;
    let before = performance.now();
    let diagnosed = before - 0.8 * BETWEEN_DIAGNOSES; // the first comes soon
    let owed = 1; // steps
    this.isPlaying = true;
    let ahead: Promise<unknown> | undefined;
    while (turn === this.turn && !this.frame.ending) {
      const now = performance.now();
      owed = Math.min(1e6, owed + (Math.min(now - before, 200) / 1000) * pace() * this.run.batches);
      before = now;
      const asked = owed >= 1 ? this.advance(Math.floor(owed), SLICE) : undefined;
      // At full speed one request always waits, so that Python never rests while the page draws.
      await (owed < 1e6 ? Promise.all([asked, nextPaint()]) : ahead);
      ahead = asked;
      owed %= 1;
      if (now - diagnosed > BETWEEN_DIAGNOSES && turn === this.turn) {
        diagnosed = now;
        this.diagnose();
      }
    }
    if (turn === this.turn) this.pause();
  }

  pause() {
    this.turn++;
    this.isPlaying = false;
    this.listener.changed();
    this.advance(0, 0); // with every number up to date
    this.diagnose();
  }

  async step(steps: number) {
    this.turn++;
    await this.advance(steps, 5);
    this.pause();
  }

  /** It goes on after all, since no other run could take its place. */
  resume() {
    this.isOver = false;
  }

  /** Another run takes its place. */
  end() {
    this.turn++;
    this.isOver = true;
    this.isPlaying = false;
  }

  async diagnose() {
    const found = await this.ask<Diagnosis>("training.diagnosis");
    if (found) this.listener.diagnosed(found);
  }

  private async advance(steps: number, seconds: number) {
    const request = { steps, seconds, is_playing: this.isPlaying };
    const frame = await this.ask<Frame>("training.advance", request);
    this.frame = frame ?? this.frame;
    this.listener.changed();
  }

  private async ask<T>(request: string, parameters?: object) {
    if (this.isOver) return;
    try {
      const { result } = await python.call<T>(request, parameters);
      return this.isOver ? undefined : result;
    } catch (error) {
      this.turn++;
      this.isPlaying = false;
      this.listener.failed(error);
    }
  }
}
