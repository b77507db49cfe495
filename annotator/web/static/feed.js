// The sentences that this tab holds: those behind, the one on screen, and the next few.

import { Draft } from "./draft.js";
import { openProject, pause, routesOf } from "./http.js";
import { Outbox, uniqueKey } from "./outbox.js";

// More would outlast a pause of the server, but would be picked by a staler model.
const AHEAD = 3;
const MOST_BACKLOG = 20;
const BEHIND = 200;
const POLL_MS = 500;
const OWN_PROGRESS_MS = 1500;

export class Feed {
  constructor(project, onChange) {
    this.project = project;
    this.onChange = onChange;
    this.call = routesOf(project);
    this.outbox = new Outbox(project, onChange);
    this.line = []; // drafts that have been on screen and await an answer; the first is on it now
    this.waiting = []; // sentences not yet shown, so their suggestions may still change
    this.trail = new Map(); // by id in the order answered, with the draft if it was in this tab
    this.late = null; // suggestions for the sentence on screen, if it was shown with none
    this.backlog = 0; // answers typed ahead of their sentences
    this.state = this.own = null;
    this.away = false; // nobody is looking, so others may have the sentences meanwhile
    this.aside = this.offline = this.stopped = false;
    this.dry = false; // the server has no more sentences for this tab
    this.wake = () => {};

    this.leftName = `spanloop:${project.id}:${project.user}:left`;
    const left = JSON.parse(localStorage.getItem(this.leftName));
    localStorage.removeItem(this.leftName);
    this.client = left?.client ?? uniqueKey();
    this.resuming = left?.places ?? [];
    addEventListener("pagehide", () => this.leave());
    addEventListener("pageshow", (event) => event.persisted && location.reload());
    document.addEventListener("visibilitychange", () => document.hidden || this.wake());
  }

  get current() {
    return this.line[0] ?? null;
  }

  get held() {
    return [...this.resuming, ...this.line, ...this.waiting].map(({ id }) => id);
  }

  /** The last sentence answered that is not open again. */
  get previous() {
    return [...this.trail.keys()].findLast((id) => !this.line.some((draft) => draft.id === id));
  }

  /** Put a draft on screen. What was there comes back after it. */
  show(draft) {
    this.drop(draft.id);
    this.line.unshift(draft);
    this.late = null;
  }

  drop(id) {
    this.line = this.line.filter((draft) => draft.id !== id);
    this.waiting = this.waiting.filter((sentence) => sentence.id !== id);
  }

  /** Show a draft out of turn. */
  visit(draft) {
    draft.visiting = true;
    this.show(draft);
  }

  /** Show a sentence found by search or in the history, in place of one that was only looked at. */
  async open(id) {
    let draft = this.line.find((other) => other.id === id);
    // While an answer is on its way, this tab knows better than the server.
    if (this.outbox.waiting.length || this.offline) draft ??= this.trail.get(id);
    draft ??= new Draft(await this.call(`sentences/${id}`));
    const inTurn = this.line.includes(draft) && !draft.visiting;
    this.line = this.line.filter((other) => !other.visiting || other.marks !== other.untouched);
    if (inTurn) this.show(draft);
    else this.visit(draft);
    this.wake();
  }

  back() {
    const id = this.previous;
    if (id === undefined) return undefined;
    if (this.trail.get(id)) return this.visit(this.trail.get(id));
    return this.call(`sentences/${id}`).then(
      (sentence) => this.visit(new Draft(sentence)),
      (error) => {
        if (error.status === 422) this.trail.delete(id); // it has since been joined or split
        throw error;
      },
    );
  }

  /** Close what was opened out of turn, without saving it. */
  returnToQueue() {
    for (const draft of this.line) if (draft.visiting) draft.marks = draft.untouched;
    this.line = this.line.filter((draft) => !draft.visiting);
    this.advance();
  }

  /** Start afresh, since an import has come or gone. Only unsaved work is kept. */
  letGo() {
    this.line = this.line.filter((draft) => draft.marks !== draft.untouched);
    this.waiting = [];
    this.wake();
  }

  /** Answer a draft and move on. Returns the step that undoes it, if anything was sent. */
  answer(draft, status) {
    const { sent, untouched, visiting } = draft;
    const behind = this.trail.has(draft.id);
    const skipped = status === "skipped";
    // Passing a sentence again sends nothing, unless it has changed.
    const unchanged = skipped
      ? draft.marks.flag === untouched.flag
      : sent.status === status && sent.content === draft.content;
    const sending = !(visiting && unchanged);
    if (sending) this.send(draft, status);
    if (sending || behind) this.trail.set(draft.id, draft);
    if (this.trail.size > BEHIND) this.trail.delete(this.trail.keys().next().value);
    this.drop(draft.id);
    this.late = null;
    this.advance();
    this.wake();
    if (!sending) return undefined;
    return {
      undo: () => {
        this.outbox.undo(draft.sent.key, draft.sentence.text);
        Object.assign(draft, { sent, untouched, visiting });
        if (!behind) this.trail.delete(draft.id);
        this.show(draft);
      },
      redo: () => this.answer(draft, status),
      takesBack: true,
    };
  }

  send(draft, status) {
    const { sentence, marks, sent } = draft;
    const skipped = status === "skipped";
    const answer = {
      key: uniqueKey(),
      client: this.client,
      sentence_id: draft.id,
      status,
      spans: skipped ? [] : draft.spans,
      unsure: skipped ? [] : marks.unsure,
      flag: marks.flag,
      shown: draft.shown,
      model_version: sentence.model_version,
      label_set_version: this.project.label_set_version,
      elapsed_ms: Math.round(draft.elapsed),
      replaces: sent.key,
      based_on: sentence.answer_id,
    };
    this.outbox.add("answers", answer, sentence.text);
    // A skip displaces no labels, so what was saved before it still is.
    const kept = skipped && sent.status === "finished";
    draft.sent = { ...(kept ? sent : { status, content: draft.content }), key: answer.key };
    draft.untouched = marks;
    draft.elapsed = 0;
  }

  advance() {
    if (!this.line.length && this.waiting.length) this.line.push(new Draft(this.waiting.shift()));
  }

  async run() {
    // What the last visit left unsent decides which sentences can be resumed.
    await Promise.race([this.outbox.flush(), pause(1000)]);
    while (!this.stopped) {
      this.outbox.flush(); // a tab that has closed may have left answers
      const woken = new Promise((resolve) => (this.wake = resolve));
      try {
        await this.poll();
        this.offline = false;
        this.onChange();
        await this.pollOwn();
      } catch (error) {
        if (this.stopped) return;
        if (error.status === 404) return location.reload(); // another project has been opened
        this.offline = true;
      }
      this.onChange();
      await Promise.race([woken, pause(document.hidden ? 10 * POLL_MS : POLL_MS)]);
    }
  }

  async poll() {
    const inTurn = this.held.length - this.line.filter((draft) => draft.visiting).length;
    const unsent = this.outbox.waiting.flatMap((entry) => entry.body.sentence_id ?? []);
    const { away } = this;
    const count = away ? 0 : Math.max(0, AHEAD + Math.min(this.backlog, MOST_BACKLOG) - inTurn);
    const reply = await this.ask(count, [...(away ? [] : this.held), ...unsent]);
    if (reply.label_set_version !== this.project.label_set_version) await this.reread();
    this.state = reply;
    if (away) return;
    const latest = new Map(reply.held.map((sentence) => [sentence.id, sentence]));
    if (this.resuming.length) await this.resume(latest);
    const fresh = reply.sentences.filter(({ id }) => !this.held.includes(id));
    this.waiting = [...this.waiting.flatMap((old) => newer(old, latest.get(old.id))), ...fresh];
    const onScreen = latest.get(this.current?.id);
    const news = onScreen?.source && !this.current.sentence.source;
    this.late = news ? onScreen : null;
    this.dry = count > 0 && !unsent.length && !reply.sentences.length;
    this.advance();
  }

  async reread() {
    const project = await openProject();
    if (project.id === this.project.id) this.project = project;
  }

  /** One's own figures, and at first the sentences that Back goes through. */
  async pollOwn() {
    const { delivered } = this.outbox;
    const { own } = this;
    if (own && (own.delivered === delivered || Date.now() - own.at < OWN_PROGRESS_MS)) return;
    if (!own) {
      const { hits } = await this.call("history");
      this.trail = new Map([...hits.reverse().map(({ id }) => [id, null]), ...this.trail]);
    }
    const midnight = new Date().setHours(0, 0, 0, 0) / 1000;
    this.own = { ...(await this.call(`progress?since=${midnight}`)), delivered, at: Date.now() };
  }

  ask(count, holding, options) {
    const wanted = {
      count,
      holding: holding.slice(0, 1000),
      client: this.client,
      aside: this.aside,
    };
    return this.call("next", wanted, options);
  }

  async resume(latest) {
    for (const { id, work } of this.resuming) {
      let sentence = latest.get(id);
      if (work?.visiting) sentence = await this.call(`sentences/${id}`).catch(() => null);
      if (!sentence) continue;
      if (!work) {
        this.waiting.push(sentence);
        continue;
      }
      const draft = Object.assign(new Draft(sentence), { visiting: work.visiting });
      draft.sent.key = work.key;
      draft.elapsed = work.elapsed;
      draft.marks = { ...work.marks, reading: 0 };
      this.line.push(draft);
    }
    this.resuming = [];
  }

  /** Give the sentences back, but note them and any unsaved edits, to resume from there. */
  leave() {
    this.stopped = true;
    const begun = this.line.flatMap(({ id, marks, untouched, sent, elapsed, visiting }) => {
      if (marks !== untouched) return { id, work: { marks, key: sent.key, elapsed, visiting } };
      return visiting ? [] : { id };
    });
    const places = [...this.resuming, ...begun, ...this.waiting.map(({ id }) => ({ id }))];
    localStorage.setItem(this.leftName, JSON.stringify({ client: this.client, places }));
    this.ask(0, [], { keepalive: true }).catch(() => {});
  }
}

/** A waiting sentence that the newest model has yet to read keeps the last one's suggestions. */
function newer(old, latest) {
  if (!latest) return [];
  const unread = old.source && !latest.source && latest.reason === old.reason;
  return unread && latest.answer_id === old.answer_id ? old : latest;
}
