// Joins and splits sentences, keeping the edits that are not yet saved. Each returns its reverse.

import { Draft, contains, contentOf, outerFirst, overlaps } from "./draft.js";
import { Refusal, unreachable } from "./http.js";
import { t } from "./words.js";

const lengthOf = (draft) => [...draft.sentence.text].length;

export function split(feed, draft, at) {
  if (draft.entities.some(({ start, end }) => start < at && at < end)) {
    throw new Refusal(422, t("That would cut an entity in two."));
  }
  return reversibly(feed, [draft], at);
}

export async function join(feed, draft, side) {
  // The neighbour that the draft knows may since have been joined or split itself.
  const { context } = await feed.call(`sentences/${draft.id}`);
  const neighbour = context[side].at(side === "before" ? -1 : 0);
  if (!neighbour) throw new Refusal(422, t("There is no sentence there in this document."));
  const other = feed.line.find(({ id }) => id === neighbour.id) ?? neighbour;
  return reversibly(feed, side === "before" ? [other, draft] : [draft, other]);
}

/** Undoing one is doing the other, which makes new sentences again, but with the old answers. */
async function reversibly(feed, drafts, at) {
  let last = null;
  async function turn() {
    const [old, front] = [drafts, drafts.indexOf(feed.current)];
    const undoing = last && {
      sentences: last.old.map(({ id }) => id),
      answers: old.map(({ sentence }) => sentence.answer_id),
    };
    drafts = await (old.length > 1 ? joinNow(feed, old, undoing) : splitNow(feed, old, at, undoing));
    at ??= drafts[0].sentence.offset;
    for (const draft of drafts) draft.visiting = Boolean(old[front]?.visiting);
    for (const { id } of old) {
      feed.drop(id);
      feed.trail.delete(id);
    }
    // A neighbour that was not open before a join is not open after its undoing.
    const open = drafts.filter((draft, index) => !last || last.old[index].marks || draft.edited);
    for (const draft of open.toReversed()) feed.show(draft);
    if (open.includes(drafts[last?.front])) feed.show(drafts[last.front]);
    last = { old, front };
    feed.wake();
  }
  await turn();
  return turn;
}

async function splitNow(feed, [draft], at, undoing) {
  const halves = await request(feed, "split", { sentence_id: draft.id, at, undoing });
  for (const half of halves) carry(draft, half, -half.sentence.offset);
  return halves;
}

async function joinNow(feed, [first, second], undoing) {
  const [joined] = await request(feed, "join", { first: first.id, second: second.id, undoing });
  carry(first, joined, 0);
  carry(second, joined, joined.sentence.offset);
  return [joined];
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
  const flag = old.marks.flag ?? draft.marks.flag;
  const marks = { entities: merged("entities"), unsure: merged("unsure"), flag };
  if (contentOf(marks) !== contentOf(draft.marks)) draft.change(marks);
}
