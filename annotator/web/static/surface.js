// A sentence that can be edited: the cursor, the selection, and what each action does to them.
// It knows nothing of the server, so any page can use it.

import { watcher } from "./dom.js";
import { overlaps } from "./draft.js";
import { lookUp } from "./keys.js";
import { LABEL_KEYS } from "./labels.js";
import { followPointer } from "./pointer.js";
import { Timeline } from "./timeline.js";
import { drawSentence } from "./view.js";

export class Surface {
  /** `onChange` is called after each draw; `onSplit` gets the offset picked in "split" mode. */
  constructor(node, project, { timeline = new Timeline(), onChange = () => {}, onSplit } = {}) {
    Object.assign(this, { node, project, timeline, onChange, onSplit });
    this.changed = watcher();
    this.marked = [];
    this.show(null);
    followPointer(this);
  }

  show(draft) {
    this.draft = draft;
    this.tokens = draft?.tokens;
    this.clear();
    this.node.scrollTop = 0;
  }

  clear() {
    this.cursor = this.anchor = this.hover = null; // token indices
    this.chosen = this.pointed = null; // the entity at each of the two, where several are
    this.mode = null; // what the next selection does: "nest", "unsure" or "split"
  }

  get selection() {
    if (this.anchor === null) return null;
    return [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor)];
  }

  /** The token that keys act on: under the pointer, or else at the cursor. */
  get focus() {
    return this.hover ?? this.cursor;
  }

  /** The entity that a label's key or Delete acts on. */
  get target() {
    const { draft } = this;
    if (!draft || this.selection || this.mode) return undefined;
    const at = (entity, index) => (draft.entities.includes(entity) ? entity : draft.at(index));
    return at(this.pointed, this.hover) ?? at(this.chosen, this.cursor);
  }

  /** What a key acts on: the selection, or an entity, a near miss or a token at the focus. */
  get subject() {
    const { draft, focus } = this;
    if (this.selection) return draft.stretch(...this.selection);
    if (focus === null) return undefined;
    return this.target ?? this.missAt(focus) ?? draft.stretch(focus, focus);
  }

  missAt(index) {
    if (this.mode) return undefined;
    return this.drawn.misses.find((miss) => overlaps(miss, this.draft.tokens[index]));
  }

  /** Hands the pointer's place to the cursor, before a dialog takes the pointer away. */
  pin() {
    const { target } = this;
    if (!this.selection) this.cursor = target ? this.draft.range(target)[0] : this.focus;
    [this.chosen, this.hover, this.pointed] = [target, null, null];
  }

  /** What a shortcut does, if anything. It needs a draft, and a `draw` afterwards. */
  actionFor(name) {
    const forward = this.node.dir === "rtl" ? -1 : 1;
    const labels = this.project.labels.slice(0, LABEL_KEYS.length);
    const table = {
      ...Object.fromEntries(labels.map((label, i) => [LABEL_KEYS[i], () => this.label(label)])),
      space: () => this.mark(this.subject, this.subject?.label, this.target),
      delete: () => this.remove(),
      backspace: () => this.remove(),
      escape: () => this.clear(),
      arrowright: () => this.move(forward),
      arrowleft: () => this.move(-forward),
      "shift+arrowright": () => this.extend(forward),
      "shift+arrowleft": () => this.extend(-forward),
      home: () => this.goTo(0),
      end: () => this.goTo(Infinity),
      arrowdown: () => this.toEntity(1),
      arrowup: () => this.toEntity(-1),
      "[": () => this.resize(-1, 0),
      "]": () => this.resize(1, 0),
      d: () => this.toDoubt(1),
      "shift+d": () => this.toDoubt(-1),
      "+": () => this.take(),
      "=": () => this.take(),
      x: () => (this.subject ? this.unsure(this.subject) : this.toggle("unsure")),
      n: () => this.toggle("nest"),
      c: () => this.draft.cut(!this.draft.letters),
    };
    return lookUp(table, name);
  }

  toggle(mode) {
    this.mode = this.mode === mode ? null : mode;
  }

  goTo(index, entity = null) {
    this.cursor = Math.min(this.draft.tokens.length - 1, Math.max(0, index));
    this.chosen = entity;
    this.anchor = this.hover = this.pointed = null;
    this.drawn.tokens[this.cursor].scrollIntoView({ block: "nearest" });
  }

  move(step) {
    this.goTo((this.cursor ?? (step > 0 ? -1 : this.draft.tokens.length)) + step);
  }

  extend(step) {
    if (this.resting) this.hover = this.pointed = null;
    if (this.target) return this.resize(0, step);
    const anchor = this.anchor ?? this.cursor;
    this.move(step);
    this.anchor = anchor ?? this.cursor;
  }

  toEntity(step) {
    const { draft } = this;
    const { entities } = draft;
    if (!entities.length) return;
    const here = entities.indexOf(
      entities.includes(this.chosen) ? this.chosen : draft.at(this.cursor),
    );
    const starts = entities.map((entity) => draft.range(entity)[0]);
    const index = here < 0 ? this.nextOf(starts, step) : (here + step) % entities.length;
    this.goTo(starts.at(index), entities.at(index));
  }

  /** Where each run of doubtful tokens, and each near miss, begins. */
  get doubts() {
    const doubtful = new Set(this.draft.doubtful);
    const runs = [...doubtful].filter((index) => !doubtful.has(index - 1));
    const misses = this.drawn.misses.map((miss) => this.draft.range(miss)[0]);
    return [...new Set([...runs, ...misses])].sort((a, b) => a - b);
  }

  toDoubt(step) {
    const { doubts } = this;
    if (doubts.length) this.goTo(doubts.at(this.nextOf(doubts, step)));
  }

  /** Which of these sorted tokens comes next from the cursor, going round at the end. */
  nextOf(stops, step) {
    if (step < 0) return stops.findLastIndex((stop) => stop < (this.cursor ?? 0));
    return Math.max(
      0,
      stops.findIndex((stop) => stop > (this.cursor ?? -1)),
    );
  }

  resize(startStep, endStep) {
    const { draft, target } = this;
    if (!target) return;
    let [first, last] = draft.range(target);
    [first, last] = [first + startStep, last + endStep];
    if (first < 0 || first > last || last >= draft.tokens.length) return;
    this.mark(draft.stretch(first, last), undefined, target);
    this.goTo(startStep ? first : last, this.chosen);
  }

  label(label) {
    this.lastLabel = label;
    if (this.draft) this.mark(this.subject, label, this.target);
  }

  /** Make a stretch an entity. It takes the place, and the label, of one that it touches. */
  mark(stretch, label, old) {
    if (!stretch) return;
    const { draft, mode } = this;
    this.anchor = this.mode = null;
    if (mode === "unsure") return this.unsure(stretch);
    if (mode === "split") return this.onSplit(stretch.start);
    if (mode !== "nest") old ??= draft.nearest(stretch);
    const choices = [label, old?.label, draft.likeliest(stretch), this.lastLabel];
    const { labels } = this.project;
    label = choices.find((choice) => labels.includes(choice)) ?? labels[0];
    if (label === undefined) return;
    const entity = this.edit(() => draft.place({ ...stretch, label }, old));
    if (this.pointed) this.pointed = entity;
    if (this.cursor === null || !overlaps(entity, draft.tokens[this.cursor])) {
      this.cursor = draft.range(entity)[1];
    }
    this.chosen = entity;
  }

  /** Accept a near miss: the given one, the one at the focus, or else the likeliest. */
  take(miss) {
    const { nearMisses, tokens } = this.draft;
    const here = this.focus === null ? null : tokens[this.focus];
    miss ??= nearMisses.find((other) => here && overlaps(other, here)) ?? nearMisses[0];
    this.mode = null;
    this.mark(miss, miss?.label);
  }

  unsure(stretch) {
    this.edit(() => this.draft.toggleUnsure(stretch));
    this.anchor = this.mode = null;
  }

  remove(entity = this.target) {
    const { draft, subject } = this;
    if (entity) return this.edit(() => draft.remove(entity));
    if (!subject) return;
    const clear = (items) => items.filter((item) => !overlaps(item, subject));
    const [entities, unsure] = [clear(draft.entities), clear(draft.marks.unsure)];
    if (entities.length + unsure.length < draft.entities.length + draft.marks.unsure.length) {
      this.edit(() => draft.change({ entities, unsure }));
    }
    this.anchor = null;
  }

  edit(change) {
    return this.timeline.edit(this.draft, change);
  }

  draw() {
    const { draft, node } = this;
    for (const [marked, name] of this.marked) marked.classList.remove(name);
    if (draft && draft.tokens !== this.tokens) this.followTokens();
    if (this.changed(draft?.marks, draft?.tokens, this.project) && draft) {
      this.drawn = drawSentence(node, draft, this.project);
      // Its tag may have pushed the entity onto the next line, out of sight.
      if (node.matches(".long"))
        this.drawn.boxes.get(this.chosen)?.scrollIntoView({ block: "nearest" });
    }
    if (!draft) node.replaceChildren();
    this.marked = draft ? this.highlights() : [];
    for (const [marked, name] of this.marked) marked.classList.add(name);
    this.onChange();
  }

  highlights() {
    const { tokens, boxes } = this.drawn;
    const [first, last] = this.selection ?? this.preview ?? [0, -1];
    return [
      ...tokens.slice(first, last + 1).map((token) => [token, "selected"]),
      [tokens[this.cursor], "cursor"],
      [tokens[this.hover], "pointed"],
      [this.hover !== null && boxes.get(this.missAt(this.hover)), "target"],
      [boxes.get(this.target), "target"],
      [this.node, this.mode && `to-${this.mode}`],
      [this.node, this.draft.letters && "letters"],
    ].filter(([node, name]) => node && name);
  }

  /** Keeps the cursor on the same text when tokens are cut or put together again. */
  followTokens() {
    for (const name of ["cursor", "anchor", "hover"]) {
      if (this[name] !== null) this[name] = this.draft.range(this.tokens[this[name]])[0];
    }
    this.tokens = this.draft.tokens;
  }
}
