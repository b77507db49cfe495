// The words around the sentence: why it is here, how far the work is, and what is saved.

import { make, percent } from "./dom.js";

const count = (n) => n.toLocaleString("en");
const sentences = (n) => `${count(n)} sentence${n === 1 ? "" : "s"}`;

function write(node, text) {
  // Screen readers announce every write, changed or not.
  if (node.textContent !== text) node.textContent = text;
}

export function drawStatus(parts, feed) {
  const { current: draft, outbox, state } = feed;
  const unsent = outbox.waiting.length;
  const saving = feed.offline || outbox.offline ? "offline" : unsent ? "saving" : "saved";
  const offline = `Offline${unsent ? `: ${count(unsent)} kept here until it is back` : ""}`;
  write(parts.saving, { offline, saving: "Saving…", saved: "Saved" }[saving]);
  parts.saving.dataset.state = saving;
  parts.back.disabled = feed.stepsBack === feed.answered.length;
  parts.save.disabled = parts.skip.disabled = !draft;
  parts.undo.disabled = !draft?.undone.length;
  parts.late.hidden = !feed.late || draft !== feed.newest;
  parts.badge.hidden = !draft?.sentence.control;
  write(parts.reason, draft ? reason(draft) : "");
  drawRefused(parts.refused, outbox);
  parts.empty.hidden = Boolean(draft);
  if (!state) return;

  const { total, finished, untouched, aside } = state.progress;
  write(parts.progress, `${count(finished)} of ${count(total)} finished`);
  parts.meter.value = total && finished / total;
  write(parts.model, model(state.model));
  const over = !untouched && !unsent;
  write(parts.outcome, over ? outcome(state.progress) : waitingFor(feed, unsent));
  parts.export.hidden = !over || !finished;
  parts.aside.hidden = !over || !aside;
}

function reason({ sentence, answered }) {
  if (answered) return `You ${answered.status} this one earlier. Enter saves it as it stands.`;
  if (sentence.probability === null) return sentence.reason;
  const chance = percent(sentence.probability);
  return `${sentence.reason} Chance that it needs no correction: ${chance}.`;
}

function outcome({ total, finished, aside }) {
  if (!total) return "This project has no sentences yet. Import some in the Data tab.";
  if (!aside) return `The pool is finished: ${sentences(finished)}, all done.`;
  return `The pool is finished: ${sentences(finished)} done and ${count(aside)} set aside.`;
}

function waitingFor(feed, unsent) {
  if (feed.offline) return "Waiting for Spanloop to come back. Your answers are kept.";
  return unsent ? "One moment…" : "The remaining sentences are open in another tab.";
}

function model({ version, f1, interval, activity, error, retrain }) {
  if (error) return "Learning has a problem: see the Training tab";
  if (activity) return `${activity}…`;
  if (!version) return "No model yet: it learns from your first answers";
  const score = (value) => Math.round(100 * value);
  const words = [`Model ${version}`];
  if (interval) words.push(`F1 ${score(f1)} (${interval.map(score).join(" to ")})`);
  if (retrain !== null) words.push(`retraining, ${score(retrain)}%`);
  return words.join(" · ");
}

function drawRefused(target, outbox) {
  const entries = outbox.refused;
  if (entries.length === target.children.length) return;
  const rows = entries.map(({ name, text, refused }) => {
    const dismiss = make("button", "sl-button", "Dismiss");
    dismiss.addEventListener("click", () => outbox.remove(name));
    return make("li", "notice error", `Not saved: ${refused} `, make("q", "", text), dismiss);
  });
  target.replaceChildren(...rows);
}
