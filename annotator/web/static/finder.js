// Search and history: lists of sentences, any of which opens in the editor.

import { dialogIn, walkWithArrows } from "./dialogs.js";
import { button, directionOf, make } from "./dom.js";
import { pause } from "./http.js";
import { tinted } from "./labels.js";
import { STATES } from "./status.js";
import { language, t } from "./words.js";

const TYPING_MS = 150;

/** A sentence that the server has cut at its entities and at what was looked for. */
export function drawPieces(pieces, project) {
  const nodes = pieces.map(({ text, label, ends, match }) => {
    const node = make(match ? "mark" : "span", label === undefined ? "" : "labelled", text);
    if (ends) node.dataset.label = label;
    return label === undefined ? node : tinted(node, project, label);
  });
  const line = make("span", "sl-pieces", ...nodes);
  line.dir = directionOf(line.textContent);
  return line;
}

/** Fills a dialog's list a page at a time. A later request overtakes an earlier one. */
function pagedList({ dialog, hits, summary, more }, feed, open, fetchPage, whenEmpty) {
  let request = 0;
  walkWithArrows(dialog, "input, .sl-hit, [data-part=more]");

  function row({ id, pieces, status, flag, control, at }) {
    const time = { dateStyle: "medium", timeStyle: "short" };
    const facts = [
      STATES[status],
      control && t("Control sentence"),
      at && new Date(1000 * at).toLocaleString(language, time),
      flag !== null && `⚑ ${flag || t("Flagged")}`,
    ];
    const about = make("small", "", facts.filter(Boolean).join(" · "));
    const choose = () => (dialog.close(), open(id));
    const node = button("sl-hit", choose, drawPieces(pieces, feed.project), about);
    node.dataset.id = id;
    return node;
  }

  return async function load(cursor = null, delay = 0) {
    const mine = ++request;
    summary.textContent = t("Looking…");
    hits.ariaBusy = true;
    more.hidden = true;
    // What was just answered should be in the list.
    await Promise.all([pause(delay), feed.outbox.drain()]);
    if (mine !== request) return false;
    const page = await fetchPage(cursor).catch((error) => ({ hits: [], error }));
    if (mine !== request) return false;
    const rows = page.hits.map((hit) => Object.assign(row(hit), { cursor }));
    // A page that is read again replaces itself and those after it.
    const old = [...hits.children];
    const again = old.findIndex((node) => node.cursor === cursor);
    const focused = document.activeElement.dataset.id;
    hits.replaceChildren(...(again < 0 ? old : old.slice(0, again)), ...rows);
    hits.ariaBusy = false;
    if (focused) hits.querySelector(`[data-id="${focused}"]`)?.focus();
    if (again < 0 && cursor !== null) rows[0]?.focus();
    const [count, next] = [hits.children.length, page.after ?? page.before];
    const found = next ? t("The first {count}", { count }) : t("{count} in all", { count });
    summary.textContent = page.error ? page.error.message : count ? found : whenEmpty;
    more.hidden = !next;
    more.onclick = () => load(next);
    return true;
  };
}

export function historyDialog(root, feed, open) {
  const parts = dialogIn(root, "history");
  const fetchPage = (before) => feed.call(before ? `history?before=${before}` : "history");
  const load = pagedList(
    parts,
    feed,
    open,
    fetchPage,
    t("You have not answered any sentence yet."),
  );
  return async () => {
    parts.hits.replaceChildren();
    parts.dialog.showModal();
    if (await load()) parts.hits.firstChild?.focus();
  };
}

export function searchDialog(root, feed, open) {
  const parts = dialogIn(root, "search");
  const { dialog, form, words, label, annotator, state, hits } = parts;
  let last = null;
  const fetchPage = (after) => {
    const [name, person, status] = [label, annotator, state].map((select) => select.value || null);
    const filters = { label: name, annotator: person, state: status };
    return feed.call("search", { text: words.value, ...filters, after: after ?? 0 });
  };
  const load = pagedList(
    parts,
    feed,
    (id) => open((last = id)),
    fetchPage,
    t("Nothing was found."),
  );
  const renew = (delay) => {
    last = null;
    return load(null, delay);
  };
  form.addEventListener("input", (event) => event.isComposing || renew(TYPING_MS));
  words.addEventListener("compositionend", () => renew(TYPING_MS));
  form.addEventListener("submit", async (event) => {
    event.preventDefault();
    if (await renew()) hits.firstChild?.focus();
  });

  words.addEventListener("keydown", (event) => {
    const next = last !== null && [...hits.children].find((hit) => hit.dataset.id > last);
    if (!next || event.key !== "ArrowDown" || event.isComposing) return;
    event.preventDefault();
    event.stopPropagation();
    next.focus();
  });

  function offer(select, names) {
    const { value } = select;
    select.replaceChildren(select.options[0], ...names.map((name) => new Option(name, name)));
    select.value = names.includes(value) ? value : "";
  }

  return async () => {
    offer(label, feed.project.labels);
    dialog.showModal();
    words.select();
    // Someone who is working through the hits finds their place in the list, and ↓ at the next one.
    const visited = () => hits.querySelector(`[data-id="${last}"]`);
    visited()?.scrollIntoView({ block: "center" });
    if (visited()) load(visited().cursor).then(() => visited()?.classList.add("visited"));
    else renew();
    offer(annotator, await feed.call("annotators").catch(() => []));
    annotator.hidden = annotator.options.length < 3;
  };
}
