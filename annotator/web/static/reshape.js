// Joins and splits sentences, keeping the edits that are not yet saved. Each returns its reverse.

import { Draft, contains, outerFirst, overlaps } from "./draft.js";
import { Refusal, unreachable } from "./http.js";
import { t } from "./words.js";

const lengthOf = (draft) => [...draft.sentence.text].length;

export async function split(feed, draft, at) {
  if (draft.entities.some(({ start, end }) => start < at && at < end)) {
    throw new Refusal(422, t("That would cut an entity in two."));
  }
  return reverseOf(feed, await splitNow(feed, [draft], at), at);
}

export async function join(feed, draft, side) {
  // The neighbour that the draft knows may since have been joined or split itself.
  const { context } = await feed.call(`sentences/${draft.id}`);
  const neighbour = context[side].at(side === "before" ? -1 : 0);
  if (!neighbour) throw new Refusal(422, t("There is no sentence there in this document."));
  const other = feed.line.find(({ id }) => id === neighbour.id) ?? neighbour;
  const pair = side === "before" ? [other, draft] : [draft, other];
  const joined = await joinNow(feed, pair);
  return reverseOf(feed, joined, joined[0].sentence.offset);
}

/** Undoing one is doing the other, and makes new sentences again. */
function reverseOf(feed, drafts, at) {
  return async () => {
    drafts = await (drafts.length > 1 ? joinNow(feed, drafts) : splitNow(feed, drafts, at));
  };
}

async function splitNow(feed, [draft], at) {
  const halves = await request(feed, "split", { sentence_id: draft.id, at });
  for (const half of halves) carry(draft, half, -half.sentence.offset);
  return replace(feed, [draft], halves);
}

async function joinNow(feed, [first, second]) {
  const [joined] = await request(feed, "join", { first: first.id, second: second.id });
  carry(first, joined, 0);
  carry(second, joined, joined.sentence.offset);
  return replace(feed, [first, second], [joined]);
}

async function request(feed, route, body) {
  // Answers to the old sentences have to arrive while they still exist.
  if (!feed.offline && !feed.outbox.obstacle) await feed.outbox.drain(5000);
  if (feed.outbox.waiting.length) throw unreachable();
  return (await feed.call(route, body)).sentences.map((sentence) => new Draft(sentence));
}

/** What was on screen for the old sentence takes the place of what is saved for that stretch. */
function carry(old, draft, shift) {
  if (!old.marks) return;
  const whole = { start: 0, end: lengthOf(draft) };
  const region = { start: shift, end: shift + lengthOf(old) };
  const merged = (name) => {
    const moved = old.marks[name].map((item) => ({
      ...item,
      start: item.start + shift,
      end: item.end + shift,
    }));
    const inside = moved
      .filter((item) => overlaps(item, whole))
      .map((item) => {
        return { ...item, start: Math.max(0, item.start), end: Math.min(whole.end, item.end) };
      });
    const others = draft.marks[name].filter((item) => !contains(region, item));
    return [...others, ...inside].sort(outerFirst);
  };
  draft.change({
    entities: merged("entities"),
    unsure: merged("unsure"),
    flag: old.marks.flag ?? draft.marks.flag,
  });
}

function replace(feed, old, drafts) {
  for (const { id } of old) {
    feed.drop(id);
    feed.trail.delete(id);
  }
  for (const draft of drafts.toReversed()) feed.show(draft);
  feed.wake();
  return drafts;
}
