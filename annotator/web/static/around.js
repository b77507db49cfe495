// What is drawn around the sentence: its neighbours, near misses and probabilities.

import { button, directionOf, make, percent, watcher, write } from "./dom.js";
import { tinted } from "./labels.js";
import { TABLE_ROWS, drawDistribution, drawTable, showRow } from "./marginals.js";
import { t } from "./words.js";

const MOST_CHIPS = 6;

export class Around {
  constructor(parts, surface) {
    this.parts = parts;
    this.surface = surface;
    this.wide = this.table = false;
    this.page = 0;
    const names = ["context", "chips", "focus", "table", "row"];
    this.changed = Object.fromEntries(names.map((name) => [name, watcher()]));
  }

  draw() {
    const { parts, changed } = this;
    const { draft, project, focus, cursor, target } = this.surface;
    if (changed.context(draft, this.wide)) this.drawContext(draft);
    if (changed.chips(draft?.marks, project)) this.drawChips(draft, project);
    if (changed.focus(draft?.shares, draft?.tokens, focus, project)) {
      drawDistribution(parts.distribution, draft, focus, project);
      this.page = focus === null ? 0 : Math.floor(draft.tokens[focus].source / TABLE_ROWS);
    }
    const spoken = draft && cursor !== null ? [draft.tokens[cursor].text, target?.label] : [];
    write(parts.spoken, spoken.filter(Boolean).join(", "));
    parts.table.hidden = !this.table || !draft;
    if (changed.table(this.table, draft?.shares, project, this.page) && this.table) {
      drawTable(parts.table, draft, project, this.page, (page) => {
        this.page = page;
        this.draw();
      });
    }
    if (changed.row(this.table, focus, this.page) && this.table) {
      showRow(parts.table, focus === null ? null : draft.tokens[focus].source);
    }
  }

  drawContext(draft) {
    const { parts } = this;
    for (const side of ["before", "after"]) {
      const all = draft?.sentence.context[side] ?? [];
      const near = side === "before" ? all.slice(-1) : all.slice(0, 1);
      const text = (this.wide ? all : near).map((sentence) => sentence.text).join(" ");
      const row = parts[side].parentElement;
      parts[side].replaceChildren(make("span", "", text));
      parts[side].dir = directionOf(text);
      row.classList.toggle("none", !text);
      row.classList.toggle("wide", this.wide);
      // Once there has been context its room is kept, so that the sentence stays in one place.
      if (text) parts.before.parentElement.hidden = parts.after.parentElement.hidden = false;
    }
  }

  drawChips(draft, project) {
    const { surface } = this;
    surface.preview = null;
    const chip = (item, figure, act) => {
      const words = [make("bdi", "", draft.textOf(item)), make("b", "", item.label), figure];
      const node = button("sl-chip", () => (act(item), surface.draw()), ...words);
      const preview = (range) => () => {
        surface.preview = range;
        surface.draw();
      };
      node.onpointerenter = node.onfocus = preview(draft.range(item));
      node.onpointerleave = node.onblur = preview(null);
      return tinted(node, project, item.label);
    };
    const misses = (draft?.nearMisses ?? []).slice(0, MOST_CHIPS).map((miss) => {
      return chip(miss, percent(miss.confidence), (item) => surface.take(item));
    });
    const crossing = (draft ? surface.drawn.crossing : []).map((entity) => {
      const node = chip(entity, "×", (item) => surface.remove(item));
      node.title = t("Delete this {label}", entity);
      node.classList.add("saved");
      return node;
    });
    const group = (chips, ...title) => (chips.length ? [make("span", "", ...title), ...chips] : []);
    this.parts.chips.replaceChildren(
      ...group(misses, t("Also possible"), " ", make("kbd", "", "+")),
      ...group(crossing, t("Overlapping")),
    );
  }
}
