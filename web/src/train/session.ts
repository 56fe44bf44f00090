// One run: asking Python for steps at the chosen pace, and for its diagnosis now and then.

import { python } from "../python/client";
import type { Diagnosis, Frame, Run } from "./types";

const SLICE = 0.022; // seconds of training between two pictures, at most
const BETWEEN_DIAGNOSES = 1500; // milliseconds
const MAX_STEP_SECONDS = 5; // of training, for steps that are asked for by hand
const MAX_CATCH_UP = 200; // milliseconds; a longer gap between two pictures is not made up for
const FULL_SPEED = 1e6; // steps; more than a slice can take
const nextPaint = () => new Promise(requestAnimationFrame);

interface Listener {
  changed(): unknown;
  diagnosed(diagnosis: Diagnosis): unknown;
  failed(error: unknown): unknown;
}

/** Plays, pauses and steps a run that Python holds, and keeps its newest frame. */
export class Session {
  frame: Frame;
  isPlaying = false;
  isOver = false; // it has been ended, and asks Python nothing more
  private turn = 0; // the loop in `play` stops when this changes

  constructor(
    readonly run: Run,
    private readonly listener: Listener,
  ) {
    this.frame = run.frame;
  }

  /** Train until the run is paused or ends. `pace` gives the epochs a second. */
  async play(pace: () => number) {
    const turn = ++this.turn;
    let before = performance.now();
    let diagnosedAt = before - 0.8 * BETWEEN_DIAGNOSES; // the first comes soon
    let owed = 1; // the steps that are due at this pace
    this.isPlaying = true;
    let previous: Promise<unknown> | undefined;
    while (turn === this.turn && !this.frame.ending) {
      const now = performance.now();
      const seconds = Math.min(now - before, MAX_CATCH_UP) / 1000;
      owed = Math.min(FULL_SPEED, owed + seconds * pace() * this.run.batches);
      before = now;
      const asked = owed >= 1 ? this.advance(Math.floor(owed), SLICE) : undefined;
      // At full speed one request always waits, so that Python never rests while the page draws.
      await (owed < FULL_SPEED ? Promise.all([asked, nextPaint()]) : previous);
      previous = asked;
      owed %= 1;
      if (now - diagnosedAt > BETWEEN_DIAGNOSES && turn === this.turn) {
        diagnosedAt = now;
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

  /** Take this many steps, and pause. */
  async step(steps: number) {
    this.turn++;
    await this.advance(steps, MAX_STEP_SECONDS);
    this.pause();
  }

  /** Pause, and wait until the frame has every step that Python has taken. */
  settle() {
    return this.step(0);
  }

  /** Undo `end`, for when no other run could take this one's place. */
  resume() {
    this.isOver = false;
  }

  /** Stop, and ignore Python's replies from now on, since another run is to take its place. */
  end() {
    this.turn++;
    this.isOver = true;
    this.isPlaying = false;
  }

  async diagnose() {
    const diagnosis = await this.ask<Diagnosis>("training.diagnosis");
    if (diagnosis) this.listener.diagnosed(diagnosis);
  }

  /** Have Python take up to `steps` steps within `seconds`, and keep the frame after them. */
  private async advance(steps: number, seconds: number) {
    const request = { steps, seconds, is_playing: this.isPlaying };
    const frame = await this.ask<Frame>("training.advance", request);
    this.frame = frame ?? this.frame;
    this.listener.changed();
  }

  /** Call Python. Returns undefined if the session is over or the call fails. */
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
