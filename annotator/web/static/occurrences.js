// Label every occurrence: a phrase's other places, to tick, apply and undo as one step.

import { dialogIn, walkWithArrows } from "./dialogs.js";
import { make } from "./dom.js";
import { sameEntity } from "./draft.js";
import { drawPieces } from "./finder.js";
import { uniqueKey } from "./outbox.js";
import { t } from "./words.js";

// The server takes 500 at once, and the last page may add a hundred or so.
const MOST_LISTED = 300;
const MOST_PLACES = 500;
const AROUND = 8; // tokens

/** `done` is told how many places were labelled. */
export function occurrenceDialog(root, feed, timeline, done) {
  const { dialog, phrase, form, hits, summary, more, all, apply } = dialogIn(root, "occurrences");
  let job = null;
  const boxes = () => [...hits.querySelectorAll("input")];
  const ticked = () => boxes().flatMap((box, index) => (box.checked ? job.places[index] : []));
  walkWithArrows(dialog, ".sl-hit input, [data-part=more]");

  function count() {
    const { length } = ticked();
    apply.textContent = t("Label {count} as {label}", { count: length, label: job.entity.label });
    apply.disabled = !length;
    apply.hidden = !job.places.length;
    all.checked = length > 0 && length === job.places.length;
    all.indeterminate = length > 0 && !all.checked;
  }

  function list(places) {
    const room = places.slice(0, MOST_PLACES - job.places.length);
    const rows = room.map(({ pieces }) => {
      const box = Object.assign(make("input"), { type: "checkbox", checked: true });
      return make("label", "sl-hit", box, drawPieces(pieces, feed.project));
    });
    job.places.push(...room);
    hits.append(...rows);
    count();
  }

  async function load(after) {
    const mine = job;
    const had = job.places.length;
    summary.textContent = t("Looking…");
    more.hidden = true;
    job.loading = true;
    try {
      await feed.outbox.drain();
      const page = await feed.call("matches", { ...mine.source, after });
      if (mine !== job) return;
      list(page.matches);
      if (page.after && !page.matches.length && dialog.open) return load(page.after);
      more.hidden = !page.after || job.places.length >= MOST_LISTED;
      more.onclick = () => load(page.after);
      summary.textContent = summarise(job.places.length, page.after);
      boxes()[after ? had : 0]?.focus();
    } catch (error) {
      summary.textContent = error.message;
    }
    mine.loading = false;
  }

  function summarise(count, rest) {
    if (!count) return t("It occurs in no other unfinished sentence.");
    if (rest) return t("Untick the wrong ones. There are more, which you can label afterwards.");
    return t("Untick the wrong ones. The sentences become partly labelled, not finished.");
  }

  function submit(event) {
    event.preventDefault();
    const chosen = ticked();
    // A key that is still down, or was early, has not seen the list.
    if (event.repeat || job.loading || !chosen.length) return;
    const { draft, entity, source } = job;
    const { label } = entity;
    const places = chosen
      .filter((place) => place.sentence_id !== draft.id)
      .map(({ sentence_id, start, end }) => ({ sentence_id, start, end }));
    const chosenIn = ({ id }) =>
      chosen.filter((place) => place.sentence_id === id).map((place) => ({ ...place, label }));
    // The server's word reaches no sentence that has been on screen.
    const open = feed.line.map((other) => {
      const before = other.marks;
      for (const stretch of chosenIn(other)) if (!other.nearest(stretch)) other.place(stretch);
      return { other, before, after: other.marks };
    });
    const text = draft.textOf(entity);
    let key;
    const redo = () => {
      for (const { other, before, after } of open) if (other.marks === before) other.marks = after;
      if (!places.length) return;
      key = uniqueKey();
      const { label_set_version } = feed.project;
      feed.outbox.add("propagate", { key, source, label, places, label_set_version }, text);
      feed.outbox.drain().then(() => feed.wake());
    };
    const undo = () => {
      // Those that have come up since were given the label by the server.
      for (const other of feed.line) {
        if (open.some((known) => known.other === other)) continue;
        const after = other.marks;
        const given = (e) => !e.suggested && chosenIn(other).some((place) => sameEntity(place, e));
        for (const spread of other.entities.filter(given)) other.remove(spread);
        open.push({ other, before: other.marks, after });
      }
      for (const { other, before, after } of open) if (other.marks === after) other.marks = before;
      if (!places.length) return;
      feed.outbox.undo(key, text);
      feed.outbox.drain().then(() => feed.wake());
    };
    redo();
    timeline.add({ draft, undo, redo });
    dialog.close();
    done(chosen.length);
  }

  all.addEventListener("input", () => boxes().forEach((box) => (box.checked = all.checked)));
  form.addEventListener("input", count);
  form.addEventListener("submit", submit);
  hits.addEventListener("keydown", (event) => event.key === "Enter" && submit(event));

  return (draft, entity) => {
    const { start, end } = entity;
    job = { draft, entity, source: { sentence_id: draft.id, start, end }, places: [] };
    phrase.textContent = draft.textOf(entity);
    hits.replaceChildren();
    list(draft.repeatsOf(entity).map((stretch) => inContext(draft, stretch)));
    dialog.showModal();
    load(0);
  };
}

function inContext(draft, stretch) {
  const [first, last] = draft.range(stretch);
  const spell = (from, to) => {
    return draft.tokens
      .slice(Math.max(0, from), to)
      .map((token) => token.text + token.after)
      .join("");
  };
  const pieces = [
    { text: spell(first - AROUND, first) },
    { text: draft.textOf(stretch), match: true },
    { text: draft.tokens[last].after + spell(last + 1, last + 1 + AROUND) },
  ];
  return { sentence_id: draft.id, ...stretch, pieces };
}
