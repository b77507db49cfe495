// Draws a sentence with its entities, unsure stretches and doubts.
// Labels and figures are generated content, so the node's text is the sentence and nothing else.

import { directionOf, make, percent } from "./dom.js";
import { DOUBTFUL, contains, overlaps } from "./draft.js";
import { colourOf, tinted } from "./labels.js";
import { t } from "./words.js";

// A young model doubts most tokens a little, and a number under each would drown the worst.
const GRAVE = 0.75;
const NARROW = /^[-.,:;'’/()[\]]$/;
const LONG = 150; // tokens
const lastDrawn = new WeakMap();

/**
 * Returns the tokens' nodes, the entities' and near misses' nodes by what they draw, and the
 * entities that cross another and so cannot be drawn in the line.
 */
export function drawSentence(target, draft, project) {
  const tokens = draft.tokens.map((_, index) => drawToken(draft, index));
  for (const index of draft.doubtful) {
    markDoubt(tokens[index], draft.sharesAt(index), project);
    tokens[index].classList.toggle("gravely", draft.certainty(index) < GRAVE);
  }
  // A hyphen is too narrow for a figure between its neighbours' figures.
  for (const index of draft.doubtful) {
    const crowded = [-1, 1].some((step) => tokens[index + step]?.classList.contains("gravely"));
    if (crowded && NARROW.test(draft.tokens[index].text)) tokens[index].classList.remove("gravely");
  }
  const unsure = new Set();
  for (const stretch of draft.marks.unsure) {
    const [first, last] = draft.range(stretch);
    for (let index = first; index <= last; index++) tokens[index].classList.add("unsure");
    for (let index = first; index < last; index++) unsure.add(index);
  }
  const misses = [];
  for (const miss of draft.nearMisses) {
    if (![...draft.entities, ...misses].some((other) => overlaps(other, miss))) misses.push(miss);
  }

  const pending = [...draft.entities, ...misses].sort((a, b) => a.start - b.start);
  const [boxed, crossing] = [[], []];
  const line = document.createDocumentFragment();
  const open = [];
  const append = (node) => (open.at(-1)?.node ?? line).append(node);
  draft.tokens.forEach((token, index) => {
    while (pending[0]?.start < token.end) {
      const item = pending.shift();
      if (open.length && !contains(open.at(-1).item, item)) {
        crossing.push(item);
        continue;
      }
      const node = openBox(item, misses.includes(item), project);
      open.at(-1)?.node.classList.add("outer");
      append(node);
      open.push({ item, node });
      boxed.push(item);
    }
    append(tokens[index]);
    while (open.at(-1)?.item.end <= (draft.tokens[index + 1]?.start ?? Infinity)) {
      const { item, node } = open.pop();
      if (!misses.includes(item)) node.append(handle("end"), drawTag(item));
    }
    if (token.after) append(unsure.has(index) ? make("span", "unsure", token.after) : token.after);
  });
  if (lastDrawn.get(target) === draft) patch(target, [...line.childNodes]);
  else {
    target.dir = directionOf(draft.sentence.text);
    target.lang = project.language === "zh" ? "zh-Hans" : (project.language ?? "");
    target.classList.toggle("long", draft.sentence.tokens.length > LONG);
    target.replaceChildren(line);
  }
  lastDrawn.set(target, draft);
  const nodes = target.querySelectorAll(".sl-entity, .sl-miss");
  const boxes = new Map(boxed.map((item, index) => [item, nodes[index]]));
  return { tokens: [...target.querySelectorAll(".sl-token")], boxes, misses, crossing };
}

/** Replaces only the part that differs, since styling a thousand new tokens takes frames. */
function patch(target, fresh) {
  const old = [...target.childNodes];
  const most = Math.min(old.length, fresh.length);
  let [head, tail] = [0, 0];
  while (head < most && old[head].isEqualNode(fresh[head])) head++;
  while (head + tail < most && old.at(-1 - tail).isEqualNode(fresh.at(-1 - tail))) tail++;
  for (const node of old.slice(head, old.length - tail)) node.remove();
  const middle = document.createDocumentFragment();
  middle.append(...fresh.slice(head, fresh.length - tail));
  target.insertBefore(middle, old[old.length - tail] ?? null);
}

function drawToken(draft, index) {
  const { text, start, end } = draft.tokens[index];
  const node = make("span", "sl-token", text);
  node.setAttribute("data-index", index);
  node.setAttribute("data-start", start);
  node.setAttribute("data-end", end);
  if (draft.shares) {
    node.setAttribute("data-probability", Math.min(99, Math.round(100 * draft.certainty(index))));
  }
  return node;
}

/** The bar under a doubtful token is its distribution, each label as wide as it is likely. */
function markDoubt(node, shares, project) {
  let edge = 0;
  const stops = [...shares]
    .sort((a, b) => b[1] - a[1])
    .map(([label, p]) => `${colourOf(project, label)} ${edge}% ${(edge += 100 * p)}%`);
  node.style.setProperty("--shares", `linear-gradient(to right, ${stops.join()})`);
  node.classList.add("doubtful");
}

function openBox(item, isMiss, project) {
  const { start, end, label } = item;
  const node = isMiss ? make("span", "sl-miss") : make("mark", "sl-entity", handle("start"));
  Object.assign(node.dataset, { start, end, label });
  if (isMiss) node.title = t("Click to add this as {label}", { label });
  return tinted(node, project, label);
}

function handle(edge) {
  const node = make("span", "sl-handle");
  node.dataset.edge = edge;
  node.title = t("Drag to resize");
  return node;
}

function drawTag({ label, confidence }) {
  const remove = make("button", "sl-remove");
  remove.tabIndex = -1;
  remove.ariaLabel = remove.title = t("Delete this {label}", { label });
  const name = make("span", "sl-name");
  name.dataset.label = label;
  if (typeof confidence === "number") {
    name.dataset.confidence = percent(confidence);
    name.classList.toggle("doubtful", confidence < DOUBTFUL);
  }
  return make("span", "sl-tag", name, remove);
}
