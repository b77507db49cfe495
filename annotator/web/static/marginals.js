// The model's probabilities in full: one token's distribution, and the table of all of them.

import { button, make, percent } from "./dom.js";
import { tinted } from "./labels.js";
import { t } from "./words.js";

const MOST_BARS = 5;
export const TABLE_ROWS = 100;

const nameOf = (label) => make("bdi", "", label ?? t("No entity"));

/** How a label's share divides by the token's place in the entity. */
function places(tags, label) {
  const names = { B: t("first"), I: t("inside"), E: t("last"), S: t("alone") };
  return Object.entries(names)
    .filter(([place]) => label !== null && tags[`${place}-${label}`] >= 0.005)
    .map(([place, name]) => `${name} ${percent(tags[`${place}-${label}`])}`)
    .join(", ");
}

export function drawDistribution(target, draft, index, project) {
  if (!draft?.shares) return target.replaceChildren();
  if (index === null) {
    const hint = t(
      "A bar marks each token that the model is under 90% sure of, and a number those under 75%. Point at any token for its probabilities.",
    );
    return target.replaceChildren(make("p", "", hint));
  }
  const share = (label) => draft.sharesAt(index).get(label) ?? 0;
  const likeliest = [null, ...project.labels].sort((a, b) => share(b) - share(a));
  const rows = likeliest.slice(0, MOST_BARS).map((label) => {
    const bar = make("span", "sl-share");
    bar.style.setProperty("--share", `${100 * share(label)}%`);
    const figure = make("b", "", `${(100 * share(label)).toFixed(1)}%`);
    const parts = make("small", "", places(draft.tags(index), label));
    return tinted(make("li", "", nameOf(label), bar, figure, parts), project, label);
  });
  const { text } = draft.sentence.tokens[draft.tokens[index].source];
  target.replaceChildren(make("h2", "", make("bdi", "", text)), make("ul", "", ...rows));
}

/** A page of tokens by all labels. `turnTo` is called with the number of another page. */
export function drawTable(target, draft, project, page, turnTo) {
  if (!draft?.shares) {
    return target.replaceChildren(make("p", "", t("This sentence came with no probabilities.")));
  }
  const { tokens, marginals } = draft.sentence;
  const labels = [null, ...project.labels];
  const heading = (scope, content) => Object.assign(make("th", "", content), { scope });
  const head = labels.map((label) => tinted(heading("col", nameOf(label)), project, label));
  const rows = tokens.slice(page * TABLE_ROWS, (page + 1) * TABLE_ROWS).map(({ text }, row) => {
    const index = page * TABLE_ROWS + row;
    const cells = labels.map((label) => {
      const p = draft.shares[index].get(label) ?? 0;
      if (p < 0.0005) return make("td", "nil", "0");
      const cell = tinted(make("td", "", (100 * p).toFixed(1)), project, label);
      cell.style.setProperty("--share", `${50 * p}%`);
      cell.title = places(marginals[index], label);
      return cell;
    });
    const line = make("tr", "", heading("row", make("bdi", "", text)), ...cells);
    line.dataset.token = index;
    return line;
  });
  const top = make("thead", "", make("tr", "", heading("col", t("Token, %")), ...head));
  const pages = Array.from({ length: Math.ceil(tokens.length / TABLE_ROWS) }, (_, number) => {
    const range = `${number * TABLE_ROWS + 1}–${Math.min(tokens.length, (number + 1) * TABLE_ROWS)}`;
    return Object.assign(
      button("sl-tool", () => turnTo(number), range),
      { ariaPressed: number === page },
    );
  });
  const table = make("table", "", top, make("tbody", "", ...rows));
  target.replaceChildren(...(pages.length > 1 ? pages : []), table);
}

/** Marks a token's row and scrolls the table to it. The page itself stays where it is. */
export function showRow(target, index) {
  target.querySelector(".current")?.classList.remove("current");
  const row = target.querySelector(`[data-token="${index}"]`);
  row?.classList.add("current");
  if (row) target.scrollTop = row.offsetTop - target.clientHeight / 2;
}
