// Where a page was when it closed, with its unsaved edits, for the next one to resume from.

import { Draft } from "./draft.js";
import { uniqueKey } from "./outbox.js";
import { renameDraft, renamings } from "./renaming.js";
import { Shelf } from "./storage.js";

const shelfOf = (project) => new Shelf(project, "bookmark");

export function leaveBookmark(project, client, drafts, ids) {
  const edits = drafts.map(({ sentence, marks, untouched, sent, elapsed, visiting }) => {
    return { sentence, marks, untouched, sent, elapsed, visiting };
  });
  const bookmark = { client, edits, ids, labels: project.label_details };
  shelfOf(project).set(`${Date.now()}:${client}`, bookmark);
}

/** The place of the page that closed last, and the edits of all that have closed. */
export function takeBookmark(project) {
  const shelf = shelfOf(project);
  const { names } = shelf;
  const bookmarks = names.toReversed().flatMap((name) => shelf.get(name) ?? []);
  for (const name of names) shelf.remove(name);
  const drafts = new Map();
  for (const { edits, labels } of bookmarks) {
    for (const { sentence, ...work } of edits) {
      const draft = Object.assign(new Draft(sentence), work);
      renameDraft(draft, renamings(labels, project));
      if (!drafts.has(draft.id)) drafts.set(draft.id, draft);
    }
  }
  const { client = uniqueKey(), ids = [] } = bookmarks[0] ?? {};
  return { client, drafts: [...drafts.values()], ids: ids.filter((id) => !drafts.has(id)) };
}
