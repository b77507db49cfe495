// The sentences that this tab holds: those behind, the one on screen, and the next few.

import { leaveBookmark, takeBookmark } from "./bookmark.js";
import { Draft, contentOf } from "./draft.js";
import { Refusal, openProject, patiently, pause, routesOf } from "./http.js";
import { Outbox, uniqueKey } from "./outbox.js";
import { renameDraft, renameSentence, renamings } from "./renaming.js";

// More would outlast a pause of the server, but would be picked by a staler model.
const AHEAD = 3;
const MOST_BACKLOG = 20;
const BEHIND = 200;
const POLL_MS = 500;
const OWN_PROGRESS_MS = 1500;
// Another project has been opened, or someone else has signed in.
const OUTDATED = [404, 412];

export class Feed {
  /** `onRename` is called when labels that were in use have been renamed, merged or retired. */
  constructor(project, { onChange, onRename }) {
    Object.assign(this, { project, onChange, onRename });
    const { client, drafts, ids } = takeBookmark(project);
    this.client = client;
    this.call = routesOf(project);
    this.outbox = new Outbox(project, onChange);
    this.line = drafts; // those that have been on screen and await an answer; the first is on it
    this.resuming = ids; // the sentences that the last page held
    this.waiting = []; // sentences not yet shown, so their suggestions may still change
    this.trail = new Map(); // by id in the order answered, with the draft if it was in this tab
    this.latest = new Map(); // the server's last word on each sentence that this tab holds
    this.lost = null; // the draft on screen, if its sentence has gone to someone else
    this.backlog = 0; // answers typed ahead of their sentences
    this.state = this.own = null;
    this.away = false; // nobody is looking, so others may have the sentences meanwhile
    this.aside = this.offline = this.stopped = false;
    this.dry = false; // the server has no more sentences for this tab
    this.wake = () => {};
    addEventListener("pagehide", () => this.leave());
    addEventListener("pageshow", (event) => event.persisted && location.reload());
    document.addEventListener("visibilitychange", () => document.hidden || this.wake());
  }

  get current() {
    return this.line[0] ?? null;
  }

  get held() {
    return [...[...this.line, ...this.waiting].map(({ id }) => id), ...this.resuming];
  }

  /** The sentence on screen with its suggestions, if it was shown with none. */
  get late() {
    const sentence = this.latest.get(this.current?.id);
    return sentence?.source && !this.current.sentence.source ? sentence : null;
  }

  /** The last sentence answered that is not open again. */
  get previous() {
    return [...this.trail.keys()].findLast((id) => !this.line.some((draft) => draft.id === id));
  }

  /** Put a draft on screen. What was there comes back after it. */
  show(draft) {
    this.drop(draft.id);
    this.line.unshift(draft);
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
    const draft = this.line.find((other) => other.id === id) ?? (await this.recall(id));
    const inTurn = this.line.includes(draft) && !draft.visiting;
    this.line = this.line.filter((other) => !other.visiting || other.edited);
    if (inTurn) this.show(draft);
    else this.visit(draft);
    this.wake();
  }

  async back() {
    const id = this.previous;
    if (id === undefined) return;
    try {
      this.visit(await this.recall(id));
    } catch (error) {
      if (error.status === 422) this.trail.delete(id); // it has since been joined or split
      throw error;
    }
  }

  /** This tab's draft of a sentence, unless it was refused or has been changed elsewhere. */
  async recall(id) {
    const known = this.trail.get(id);
    // While an answer is on its way, this tab knows better than the server.
    if (known && (this.outbox.waiting.length || this.offline)) return known;
    const stored = new Draft(await this.call(`sentences/${id}`));
    if (known?.sent.key !== stored.sent.key) return stored;
    const { status, marks } = known.sent;
    return status === "skipped" || contentOf(marks) === contentOf(stored.sent.marks)
      ? known
      : stored;
  }

  /** Close what was opened out of turn, without saving it. Edits out of sight come up first. */
  returnToQueue() {
    const { current } = this;
    if (current?.visiting) current.marks = current.untouched;
    this.line = this.line.filter((draft) => !draft.visiting || draft.edited);
    this.advance();
  }

  /** Start afresh, since an import has come or gone. Only unsaved work is kept. */
  letGo() {
    this.line = this.line.filter((draft) => draft.edited);
    this.waiting = [];
    this.wake();
  }

  /** Answer a draft and move on. Returns the step that undoes it, if anything was sent. */
  answer(draft, status) {
    const { sent, untouched, visiting, elapsed } = draft;
    const behind = this.trail.has(draft.id);
    const skipped = status === "skipped";
    // Passing a sentence again sends nothing, unless it has changed.
    const unchanged = skipped
      ? draft.marks.flag === untouched.flag
      : draft.done && contentOf(sent.marks) === contentOf(draft.marks);
    const sending = !(visiting && unchanged);
    if (sending) this.send(draft, status);
    else if (skipped) draft.marks = untouched; // or Back would show its edits as saved
    if (draft === this.lost) this.lost = null;
    if (sending || behind) this.trail.set(draft.id, draft);
    if (this.trail.size > BEHIND) this.trail.delete(this.trail.keys().next().value);
    this.drop(draft.id);
    this.advance();
    this.wake();
    if (!sending) return undefined;
    return {
      undo: () => {
        this.outbox.undo(draft.sent.key, draft.sentence.text);
        Object.assign(draft, { sent, untouched, visiting, elapsed });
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
    const kept = skipped && draft.done;
    draft.sent = { ...(kept ? sent : { status, marks }), key: answer.key };
    draft.untouched = marks;
    draft.elapsed = 0;
  }

  advance() {
    if (!this.line.length && this.waiting.length) this.line.push(new Draft(this.waiting.shift()));
  }

  async run() {
    // What the last visit left unsent decides which sentences can be resumed.
    await this.outbox.drain();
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
        if (OUTDATED.includes(error.status)) return location.reload();
        if (!(error instanceof Refusal)) reportError(error);
        this.offline = true;
        this.onChange();
      }
      await Promise.race([woken, pause(document.hidden ? 10 * POLL_MS : POLL_MS)]);
    }
  }

  async poll() {
    const { away, held, current, outbox } = this;
    const inTurn = held.length - this.line.filter((draft) => draft.visiting).length;
    const { waiting: underWay, delivered } = outbox;
    const unsent = underWay.flatMap((entry) => entry.body.sentence_id ?? []);
    const count = away ? 0 : Math.max(0, AHEAD + Math.min(this.backlog, MOST_BACKLOG) - inTurn);
    const reply = await this.ask(count, [...(away ? [] : held), ...unsent]);
    if (reply.label_set_version !== this.project.label_set_version) await this.reread();
    this.state = reply;
    if (away) return;
    const latest = (this.latest = new Map(reply.held.map((sentence) => [sentence.id, sentence])));
    this.waiting = [
      ...this.resuming.flatMap((id) => latest.get(id) ?? []),
      ...this.waiting.flatMap((old) => newer(old, latest.get(old.id))),
    ];
    this.resuming = [];
    this.waiting.push(...reply.sentences.filter(({ id }) => !this.held.includes(id)));
    // An answer or an undo that crossed this request would explain a missing sentence too.
    const quiet = !underWay.length && !outbox.waiting.length && outbox.delivered === delivered;
    if (quiet && current && current === this.current) this.checkLease(current);
    this.dry = count > 0 && !unsent.length && !reply.sentences.length;
    this.advance();
  }

  /** A lost sentence stays on screen, but as a visit, which can be left without an answer. */
  checkLease(draft) {
    if (this.latest.has(draft.id)) this.lost = null;
    else if (!draft.visiting && !draft.done) {
      this.lost = Object.assign(draft, { visiting: true });
    }
  }

  async reread() {
    const project = await openProject();
    if (project.id !== this.project.id || project.user !== this.project.user) return;
    const names = renamings(this.project.label_details, project);
    this.project = project;
    if (!names.size) return;
    for (const draft of new Set([...this.line, ...this.trail.values()])) {
      if (draft) renameDraft(draft, names);
    }
    this.waiting = this.waiting.map((sentence) => renameSentence(sentence, names));
    this.latest = new Map();
    this.onRename();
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
    this.onChange();
  }

  ask(count, holding, options = patiently()) {
    const wanted = {
      count,
      holding: holding.slice(0, 1000),
      client: this.client,
      aside: this.aside,
    };
    return this.call("next", wanted, options);
  }

  /** Give the sentences back, but note them and any unsaved edits, to resume from there. */
  leave() {
    this.stopped = true;
    const edited = this.line.filter((draft) => draft.edited);
    const visited = this.line.filter((draft) => draft.visiting).map(({ id }) => id);
    const inTurn = this.held.filter((id) => !visited.includes(id));
    leaveBookmark(this.project, this.client, edited, inTurn);
    this.ask(0, [], { keepalive: true }).catch(() => {});
  }
}

/** A waiting sentence that the newest model has yet to read keeps the last one's suggestions. */
function newer(old, latest) {
  if (!latest) return [];
  const unread = old.source && !latest.source && latest.reason === old.reason;
  return unread && latest.answer_id === old.answer_id ? old : latest;
}
