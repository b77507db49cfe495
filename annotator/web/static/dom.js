// Small helpers. Text only ever enters the page as a text node.

export function make(tag, className, ...children) {
  const node = document.createElement(tag);
  node.className = className;
  node.append(...children);
  return node;
}

export function partsOf(root) {
  const nodes = [...root.querySelectorAll("[data-part]")];
  return Object.fromEntries(nodes.map((node) => [node.dataset.part, node]));
}

export function percent(p) {
  // Rounding must not claim certainty either way.
  if (p > 0.995) return ">99%";
  return p < 0.005 ? "<1%" : `${Math.round(100 * p)}%`;
}
