// The sentences that this tab holds: those behind, the one on screen, and the next few.

import { Draft } from "./draft.js";
import { call, openProject, pause } from "./http.js";
import { Outbox } from "./outbox.js";

// More would outlast a pause of the server, but would be picked by a staler model.
const AHEAD = 3;
const BEHIND = 200;
const POLL_MS = 500;

export class Feed {
  constructor(project, onChange) {
    this.project = project;
    this.onChange = onChange;
    this.client = crypto.randomUUID();
    this.outbox = new Outbox(project, onChange);
    this.answered = [];
    this.stepsBack = 0;
    this.newest = null; // has been on screen, so its suggestions stay as they were
    this.waiting = [];
    this.late = null; // suggestions for `newest`, if it was shown with none
    this.aside = false;
    this.state = null;
    this.offline = false;
    this.stopped = false;
    this.wake = () => {};
    this.heldName = `spanloop:${project.id}:held`;
    this.resuming = JSON.parse(sessionStorage.getItem(this.heldName)) ?? [];
    sessionStorage.removeItem(this.heldName);
    addEventListener("pagehide", () => this.leave());
  }

  get current() {
    return this.stepsBack ? this.answered.at(-this.stepsBack) : this.newest;
  }

  get held() {
    const ids = this.waiting.map((sentence) => sentence.id);
    return [...this.resuming, ...(this.newest ? [this.newest.id] : []), ...ids];
  }

  get unsent() {
    return this.outbox.waiting.map((entry) => entry.answer.sentence_id);
  }

  back() {
    this.stepsBack = Math.min(this.stepsBack + 1, this.answered.length);
  }

  /** Answer the sentence on screen and move on. */
  answer(status) {
    const draft = this.current;
    const { sentence, answered } = draft;
    const spans = status === "skipped" ? [] : draft.spans;
    const content = JSON.stringify([status, spans]);
    // Passing a sentence again sends nothing, unless it was saved with a change.
    if (!answered || (status !== "skipped" && content !== answered.content)) {
      const key = crypto.randomUUID();
      const shown = sentence.spans.map(({ start, end, label }) => ({ start, end, label }));
      const answer = {
        key,
        sentence_id: draft.id,
        spans,
        status,
        shown: sentence.marginals && shown,
        model_version: sentence.model_version,
        label_set_version: this.project.label_set_version,
        elapsed_ms: Math.round(draft.elapsed),
        replaces: answered?.key,
      };
      this.outbox.add(answer, sentence.text);
      draft.answered = { key, status, content };
      draft.elapsed = 0;
    }
    if (this.stepsBack) {
      this.stepsBack -= 1;
    } else {
      this.answered = [...this.answered.slice(1 - BEHIND), draft];
      this.newest = this.late = null;
    }
    this.advance();
    this.wake();
  }

  advance() {
    if (!this.newest && !this.stepsBack && this.waiting.length) {
      this.newest = new Draft(this.waiting.shift());
    }
  }

  async run() {
    while (!this.stopped) {
      this.outbox.flush(); // a tab that has closed may have left answers
      const woken = new Promise((resolve) => (this.wake = resolve));
      try {
        await this.poll();
        this.offline = false;
      } catch (error) {
        if (error.status === 404) return location.reload(); // another project has been opened
        this.offline = true;
      }
      this.onChange();
      await Promise.race([woken, pause(document.hidden ? 10 * POLL_MS : POLL_MS)]);
    }
  }

  async poll() {
    const count = Math.max(0, AHEAD - this.held.length);
    const reply = await this.ask(count, [...this.held, ...this.unsent]);
    if (reply.label_set_version !== this.project.label_set_version) {
      const project = await openProject();
      if (project.id === this.project.id) this.project = project;
    }
    const latest = new Map(reply.held.map((sentence) => [sentence.id, sentence]));
    const kept = [...this.resuming, ...this.waiting.map((sentence) => sentence.id)];
    this.waiting = [...kept.map((id) => latest.get(id)).filter(Boolean), ...reply.sentences];
    this.resuming = [];
    const onScreen = latest.get(this.newest?.id);
    this.late = onScreen?.marginals && !this.newest.shares ? onScreen : null;
    this.state = reply;
    this.advance();
  }

  ask(count, holding, options) {
    const wanted = { count, holding: holding.slice(0, 1000), client: this.client, aside: this.aside };
    return call(`projects/${this.project.id}/next`, wanted, options);
  }

  /** Give the sentences back, but note them, so that a reload resumes with the same ones. */
  leave() {
    sessionStorage.setItem(this.heldName, JSON.stringify(this.held));
    this.ask(0, [], { keepalive: true }).catch(() => {});
  }
}
