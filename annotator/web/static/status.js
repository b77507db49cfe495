// The words around the sentence: why it is here, how far the work is, and what is saved.

import { button, make, percent, watcher, write } from "./dom.js";
import { CONFLICT } from "./outbox.js";
import { t } from "./words.js";

export const STATES = {
  finished: t("Finished"),
  disputed: t("Disputed"),
  partial: t("Partly labelled"),
  skipped: t("Skipped"),
  untouched: t("Not started"),
};

export class Status {
  constructor(parts, feed) {
    this.parts = parts;
    this.feed = feed;
    this.refusedChanged = watcher();
  }

  draw() {
    const { parts, feed } = this;
    const { current: draft, outbox, state, own } = feed;
    const { entries } = outbox;
    const unsent = entries.filter((entry) => !entry.refused).length;
    const saving = feed.offline || outbox.obstacle ? "offline" : unsent ? "saving" : "saved";
    const offline = unsent
      ? t("Offline: {unsent} kept here to send later", { unsent })
      : t("Offline");
    write(parts.saving, { offline, saving: t("Saving…"), saved: t("Saved") }[saving]);
    parts.saving.dataset.state = saving;
    parts.badge.hidden = !draft?.sentence.control;
    write(parts.reason, draft ? reason(draft, feed.lost) : "");
    parts.flagged.hidden = (draft?.marks.flag ?? null) === null;
    write(parts.note, draft?.marks.flag ?? "");
    this.drawRefused(entries.filter((entry) => entry.refused));
    parts.empty.hidden = Boolean(draft);
    write(parts.own, own?.finished ? pace(own) : "");
    if (!state) return;

    const { total, finished, aside } = state.progress;
    write(parts.progress, t("{finished} of {total} finished", state.progress));
    const share = total && finished / total;
    if (parts.meter.value !== share) parts.meter.value = share; // every write repaints
    write(parts.model, model(state.model, finished));
    if (draft) return;
    const over = feed.dry && !unsent && !state.progress.untouched;
    const lead = feed.project.role === "lead";
    write(parts.outcome, over ? outcome(state.progress, lead) : waitingFor(feed, unsent));
    parts.export.hidden = !over || !finished || !lead;
    parts.aside.hidden = !over || !aside;
  }

  drawRefused(entries) {
    const { outbox } = this.feed;
    const warning = warningOf(outbox);
    if (!this.refusedChanged(warning, entries.map((entry) => entry.name).join())) return;
    const rows = entries.map((entry) => {
      const conflict = entry.status === CONFLICT;
      // With no client, an answer goes over the one from another tab.
      const retry = () => outbox.retry(entry, conflict ? { client: null } : {});
      const dismiss = () => outbox.remove(entry.name);
      const choices = [
        button("sl-button", retry, conflict ? t("Save this version instead") : t("Try again")),
        button("sl-button", dismiss, conflict ? t("Keep the earlier one") : t("Dismiss")),
      ];
      const cause = t("Not saved: {message}", { message: entry.refused });
      return make("div", "notice error", cause, " ", make("q", "", entry.text), ...choices);
    });
    if (warning) rows.unshift(make("div", "notice advice", warning));
    this.parts.refused.replaceChildren(...rows);
  }
}

function warningOf({ obstacle, atRisk }) {
  if (!obstacle) return "";
  const { status, message } = obstacle;
  const warnings = [
    status >= 500 && t("Not saved yet: {message}", { message }),
    atRisk && t("The browser's storage is full or switched off, so keep this page open."),
  ];
  return warnings.filter(Boolean).join("\n");
}

function reason(draft, lost) {
  const { sentence, sent, visiting, marks, readings } = draft;
  if (draft === lost) return t("Meanwhile this one has gone to someone else, or another tab.");
  if (marks.reading) {
    const chance = percent(readings[marks.reading].probability);
    const values = { number: marks.reading + 1, count: readings.length, chance };
    return t("Reading {number} of {count}, with a chance of {chance}.", values);
  }
  if (visiting && sent.status === "finished")
    return t("This one is finished. Enter saves any change.");
  if (visiting && sent.status === "disputed")
    return t("Answers to this one differ. Saving a change settles it.");
  if (visiting && sent.status === "skipped") return t("This one was skipped. Enter finishes it.");
  const source = {
    terms: t("The suggestions come from the term lists."),
    imported: t("The suggestions come from an imported file."),
    starter: t("The suggestions come from the starting model."),
  }[sentence.source];
  const { probability } = sentence;
  const chance =
    typeof probability === "number" &&
    t("Chance that it needs no correction: {chance}.", { chance: percent(probability) });
  return [sentence.reason, source, chance].filter(Boolean).join(" ");
}

function pace({ finished, today, seconds_each: seconds }) {
  const counts = t("You finished {finished} · {today} today", { finished, today });
  return seconds === null ? counts : `${counts} · ${t("{seconds} s each", { seconds })}`;
}

function outcome({ total, finished, aside }, lead) {
  if (!total && lead) return t("This project has no sentences yet. Import some in the Data tab.");
  if (!total) return t("This project has no sentences yet.");
  if (!aside) return t("The pool is finished: {finished} done.", { finished });
  return t("The pool is finished: {finished} done and {aside} set aside.", { finished, aside });
}

function waitingFor(feed, unsent) {
  if (feed.offline) return t("Waiting for Spanloop to come back. Your answers are kept.");
  if (unsent || !feed.dry) return t("One moment…");
  return t("The remaining sentences are open in another tab, or with someone else.");
}

function model({ version, f1, interval, activity, error, retrain }, finished) {
  if (error) return t("Learning has a problem: see the Training tab");
  if (activity) return `${activity}…`;
  if (!version && finished) return t("The first model is on its way");
  if (!version) return t("No model yet: it learns from your first answers");
  const score = (value) => Math.round(100 * value);
  const words = [t("Model {version}", { version })];
  // An F1 that could be anything is not worth a glance.
  if (interval && interval[1] - interval[0] < 0.9) {
    const [low, high] = interval.map(score);
    words.push(t("F1 {f1} ({low} to {high})", { f1: score(f1), low, high }));
  }
  if (retrain !== null) words.push(t("retraining, {done}%", { done: score(retrain) }));
  return words.join(" · ");
}
