// What the Review tab says about its queues.

import { button, make, write } from "./dom.js";
import { tinted } from "./labels.js";
import { row } from "./panel.js";
import { language, t } from "./words.js";

export function drawSummary(parts, { counts, audit }, queue) {
  for (const tab of parts.queues.children) {
    tab.ariaPressed = tab.dataset.queue === queue;
    write(tab.lastChild, counts[tab.dataset.queue]?.toLocaleString(language) ?? "");
  }
  const active = ["queued", "running"].includes(audit?.state);
  parts.audit.hidden = queue !== "suspects";
  parts.find.hidden = active;
  parts.cancel.hidden = parts.progress.hidden = !active;
  parts.progress.value = audit?.progress ?? 0;
  const count = audit?.sentences;
  const states = {
    active: t("Checking {count} sentences. You can go on working.", { count }),
    done: t("The last search checked {count} sentences.", { count }),
    failed: audit?.error,
  };
  write(parts.state, states[active ? "active" : audit?.state] ?? "");
}

/** Why the sentence on screen is there. */
export function reason({ queue, phrase }) {
  if (phrase) return t("Elsewhere, “{phrase}” is labelled differently.", phrase);
  return {
    disputes: t("These answers differ. Until you settle it, the sentence is not exported."),
    flags: t("Deciding on this sentence clears its flags."),
    suspects: t(
      "A model that never saw this sentence would label it differently. The likeliest mistakes come first.",
    ),
  }[queue];
}

/** Why there is none. */
export function excuse({ queue, phrases, passed, summary }) {
  if (queue === "phrases") {
    return phrases ? t("Every phrase is labelled consistently.") : t("Working…");
  }
  if (passed) {
    return t("Left for later: {count}. Choose the queue again to see them.", { count: passed });
  }
  if (queue !== "suspects" || summary.audit?.state === "done") return t("Nothing is waiting here.");
  return t(
    "A search checks each finished sentence against a model that has learnt from the others.",
  );
}

export function drawFlag({ author, note }, project) {
  const title = project.signed_in ? t("Flagged by {name}", { name: author }) : t("Flagged");
  return make("p", "notice advice", make("b", "", `⚑ ${title}`), " ", make("bdi", "", note));
}

export function phraseRow({ phrase, readings }, project, { choose, dismiss }) {
  const choices = readings.map(({ label, count }) => {
    const name = make("bdi", "", label ?? t("No label"));
    const times = make("small", "", count.toLocaleString(language));
    const node = button("sl-label", () => choose(phrase, label), name, times);
    return tinted(node, project, label);
  });
  const away = button("sl-tool", () => dismiss(phrase), t("Dismiss"));
  away.dataset.once = "";
  return row(make("bdi", "", phrase), choices, away);
}
