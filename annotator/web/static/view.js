// Draws a sentence, its marginals and the labels.

import { make, percent } from "./dom.js";

// Okabe and Ito's colours come first: they stay apart with colour blindness.
const COLOURS = ["#0072b2", "#e69f00", "#009e73", "#cc79a7", "#56b4e9", "#d55e00", "#8e6bd8",
  "#b5a800", "#8c613c", "#17a2b8"];
export const LABEL_KEYS = "1234567890qwertyuiop";
const POSITIONS = { B: "first", I: "inside", E: "last", S: "alone" };

function colour(labels, label) {
  return label === null ? "var(--outside)" : COLOURS[labels.indexOf(label) % COLOURS.length];
}

function tinted(node, labels, label) {
  node.style.setProperty("--colour", colour(labels, label));
  return node;
}

export function drawLabels(target, labels) {
  const buttons = labels.map((label, index) => {
    const key = LABEL_KEYS[index] ? [make("kbd", "", LABEL_KEYS[index].toUpperCase())] : [];
    const button = make("button", "sl-label", ...key, label);
    button.dataset.label = label;
    return tinted(button, labels, label);
  });
  const none = "This project has no labels yet. Add some in the Data tab.";
  target.replaceChildren(...(labels.length ? buttons : [none]));
}

/** Returns each token's node, and each entity's. */
export function drawSentence(target, draft, labels) {
  const tokens = draft.tokens.map((_, index) => drawToken(draft, index, labels));
  const entities = new Map();
  const nodes = [];
  for (let index = 0; index < tokens.length; index++) {
    const entity = draft.at(index);
    if (entity) {
      entities.set(entity, drawEntity(draft, entity, tokens, labels));
      index = entity.last;
    }
    nodes.push(entity ? entities.get(entity) : tokens[index], draft.tokens[index].after);
  }
  target.replaceChildren(...nodes);
  return { tokens, entities };
}

function drawToken(draft, index, labels) {
  const { text, start, end } = draft.tokens[index];
  const node = make("span", "sl-token", text);
  Object.assign(node.dataset, { index, start, end });
  if (draft.shares) {
    // The bar under a token is its distribution, each label as wide as it is likely.
    let edge = 0;
    const stops = [...draft.shares[index]]
      .sort((a, b) => b[1] - a[1])
      .map(([label, p]) => `${colour(labels, label)} ${edge}% ${(edge += 100 * p)}%`);
    node.style.backgroundImage = `linear-gradient(to right, ${stops.join()})`;
    node.dataset.probability = Math.min(99, Math.round(100 * draft.certainty(index)));
    node.classList.toggle("doubtful", draft.isDoubtful(index));
  }
  return node;
}

function drawEntity(draft, entity, tokens, labels) {
  const { first, last, label, confidence } = entity;
  const words = tokens.slice(first, last + 1).flatMap((node, offset) => {
    return first + offset < last ? [node, draft.tokens[first + offset].after] : [node];
  });
  const handle = (anchor) => {
    const node = make("span", "sl-handle");
    node.dataset.anchor = anchor;
    node.title = "Drag to resize";
    return node;
  };
  const remove = make("button", "sl-remove");
  remove.tabIndex = -1;
  remove.ariaLabel = remove.title = `Delete this ${label}`;
  const sureness = confidence === undefined ? [] : [make("small", "", percent(confidence))];
  const tag = make("span", "sl-tag", make("bdi", "", label), ...sureness, remove);
  const node = make("mark", "sl-entity", handle(last), ...words, handle(first), tag);
  const [start, end] = [draft.tokens[first].start, draft.tokens[last].end];
  Object.assign(node.dataset, { first, start, end, label });
  return tinted(node, labels, label);
}

/** One token's whole distribution: by label, and within a label by place in the entity. */
export function drawDistribution(target, draft, index, labels) {
  if (!draft?.shares) return target.replaceChildren();
  if (index === null) {
    const hint = "The bar under each token shows the model's probabilities, and a number marks " +
      "a token under 90%. Point at a token, or use the arrow keys, for its full distribution.";
    return target.replaceChildren(make("p", "", hint));
  }
  const [shares, tags] = [draft.shares[index], draft.sentence.marginals[index]];
  const share = (label) => shares.get(label) ?? 0;
  const rows = [null, ...labels].sort((a, b) => share(b) - share(a)).map((label) => {
    const bar = make("span", "sl-share");
    bar.style.setProperty("--share", `${100 * share(label)}%`);
    const places = Object.entries(POSITIONS)
      .filter(([position]) => label !== null && tags[`${position}-${label}`] >= 0.005)
      .map(([position, name]) => `${name} ${percent(tags[`${position}-${label}`])}`);
    const figure = make("b", "", `${(100 * share(label)).toFixed(1)}%`);
    const name = make("span", "", label ?? "No entity");
    const row = make("li", "", name, bar, figure, make("small", "", places.join(", ")));
    return tinted(row, labels, label);
  });
  target.replaceChildren(make("h2", "", draft.tokens[index].text), make("ul", "", ...rows));
}
