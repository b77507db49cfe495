// Sentences name their labels, and a lead may rename, merge or retire one while they are open.

import { sameEntity } from "./draft.js";

/** Each name in an earlier `label_details` that has changed, with today's name or else null. */
export function renamings(earlier, { label_details: details }) {
  const nameOf = (id) => Object.keys(details).find((name) => details[name].ids.includes(id));
  const pairs = Object.entries(earlier).map(([name, { ids }]) => [name, nameOf(ids[0]) ?? null]);
  return new Map(pairs.filter(([before, now]) => before !== now));
}

export function renameDraft(draft, names) {
  const renamed = (marks) => ({ ...marks, entities: renameSpans(marks.entities, names) });
  const edited = draft.edited;
  draft.sentence = renameSentence(draft.sentence, names);
  draft.sent = { ...draft.sent, marks: renamed(draft.sent.marks) };
  draft.untouched = renamed(draft.untouched);
  draft.marks = edited ? renamed(draft.marks) : draft.untouched;
}

export function renameSentence(sentence, names) {
  const spans = (items) => renameSpans(items, names);
  return {
    ...sentence,
    saved: spans(sentence.saved),
    spans: spans(sentence.spans),
    near_misses: spans(sentence.near_misses),
    alternatives: sentence.alternatives.map((other) => ({ ...other, spans: spans(other.spans) })),
    marginals: sentence.marginals?.map((tags) => renameTags(tags, names)),
  };
}

const today = (label, names) => (names.has(label) ? names.get(label) : label);

function renameSpans(spans, names) {
  return spans
    .map((span) => ({ ...span, label: today(span.label, names) }))
    .filter((span, i, all) => span.label && all.findIndex((s) => sameEntity(s, span)) === i);
}

/** A merged label's share goes to the one that it joined, and a retired label's to O. */
function renameTags(tags, names) {
  const shares = {};
  for (const [tag, p] of Object.entries(tags)) {
    const label = tag !== "O" && today(tag.slice(2), names);
    const now = label ? tag.slice(0, 2) + label : "O";
    shares[now] = (shares[now] ?? 0) + p;
  }
  return shares;
}
