// Small helpers. Text only ever enters the page as a text node or an attribute's value.

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  if (className) node.className = className;
  node.append(...children);
  return node;
}

export function button(className, onclick, ...children) {
  return Object.assign(make("button", className, ...children), { type: "button", onclick });
}

export function partsOf(root) {
  const nodes = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(nodes.map((node) => [node.dataset.part, node]));
}

/** The second half of a double click on a `data-once` button would decide on something unseen. */
export function ignoreDoubleClicks(root) {
  const listener = (event) => {
    if (event.detail === 2 && event.target.closest("[data-once]")) event.stopPropagation();
  };
  root.addEventListener("click", listener, true);
}

export function write(node, text) {
  // Screen readers announce every write, changed or not.
  if (node.textContent !== text) node.textContent = text;
}

export function percent(p) {
  // Rounding must not claim certainty either way.
  if (p > 0.995) return ">99%";
  return p < 0.005 ? "<1%" : `${Math.round(100 * p)}%`;
}

const RIGHT_TO_LEFT = /[\p{sc=Arabic}\p{sc=Hebrew}\p{sc=Syriac}\p{sc=Thaana}\p{sc=Nko}]/gu;

/** By most of its letters: dir="auto" would turn Arabic that opens with "BBC" round. */
export function directionOf(text) {
  const backward = text.match(RIGHT_TO_LEFT)?.length;
  return backward && 2 * backward > (text.match(/\p{L}/gu)?.length ?? 0) ? "rtl" : "ltr";
}

/** Tells whether any of the values differs from last time, so that drawing can be skipped. */
export function watcher() {
  let last = [];
  return (...values) => {
    const changed = values.some((value, index) => value !== last[index]) || !last.length;
    last = values;
    return changed;
  };
}
