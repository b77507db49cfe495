// Turns the pointer and the keys into edits.

import { make, partsOf } from "./dom.js";
import { Feed } from "./feed.js";
import { call, openProject, pause } from "./http.js";
import { drawStatus } from "./status.js";
import { LABEL_KEYS, drawDistribution, drawLabels, drawSentence } from "./view.js";

export async function mount(element) {
  const editor = new Editor(element, await openProject());
  editor.feed.run();
}

class Editor {
  constructor(root, project) {
    this.root = root;
    this.parts = partsOf(root);
    this.feed = new Feed(project, () => this.draw());
    this.draft = null;
    this.drawn = {};
    this.lastLabel = project.labels[0];
    this.listen();
  }

  listen() {
    const { parts, feed } = this;
    const actions = {
      save: () => this.answer("finished"),
      skip: () => this.answer("skipped"),
      back: () => feed.back(),
      undo: () => this.draft?.undo(),
      late: () => this.showLateSuggestions(),
      aside: () => (feed.aside = true),
      export: () => this.download(),
      labels: (event) => this.label(event.target.closest("button")?.dataset.label),
    };
    const then = (action) => (event) => {
      action(event);
      this.draw();
    };
    for (const [name, action] of Object.entries(actions)) {
      parts[name].addEventListener("click", then(action));
    }
    // A clicked button must not keep the focus, or Enter would press it again.
    this.root.addEventListener("mousedown", (event) => {
      if (event.target.closest("button")) event.preventDefault();
    });
    parts.sentence.addEventListener("pointerdown", then((event) => this.press(event)));
    parts.sentence.addEventListener("pointermove", (event) => this.point(event));
    parts.sentence.addEventListener("pointerleave", then(() => (this.hover = null)));
    parts.sentence.addEventListener("pointerup", then(() => this.release()));
    parts.sentence.addEventListener("pointercancel", then(() => (this.drag = this.anchor = null)));
    document.addEventListener("keydown", (event) => this.key(event));
    document.addEventListener("spanloop-quit", (event) => {
      feed.stopped = true;
      event.detail.push(Promise.race([feed.outbox.flush(), pause(3000)]));
    });
  }

  get labels() {
    return this.feed.project.labels;
  }

  get selection() {
    if (this.anchor === null) return null;
    return [Math.min(this.anchor, this.cursor), Math.max(this.anchor, this.cursor)];
  }

  /** The entity that a label's key or Delete acts on. */
  get target() {
    return this.selection ? undefined : (this.draft.at(this.hover) ?? this.draft.at(this.cursor));
  }

  tokenAt({ clientX, clientY }) {
    const node = document.elementFromPoint(clientX, clientY)?.closest(".sl-token, .sl-tag");
    const index = node?.dataset.index ?? node?.parentElement.dataset.first;
    return index === undefined ? null : Number(index);
  }

  press(event) {
    if (event.button !== 0 || !this.draft) return;
    const index = this.tokenAt(event);
    const handle = event.target.dataset.anchor;
    this.anchor = null;
    this.cursor = index;
    if (event.target.matches(".sl-remove")) {
      this.draft.remove(this.draft.at(index));
    } else if (handle !== undefined) {
      const { first, last } = this.draft.at(Number(handle));
      [this.anchor, this.cursor] = Number(handle) === first ? [first, last] : [last, first];
      this.drag = "resize";
    } else if (index !== null && !event.target.closest(".sl-tag")) {
      this.anchor = index;
      this.drag = "select";
    }
    if (this.drag) this.parts.sentence.setPointerCapture(event.pointerId);
  }

  point(event) {
    // A sentence that appears under a resting pointer is not being pointed at.
    if (!this.draft || (!this.drag && !event.movementX && !event.movementY)) return;
    const index = this.tokenAt(event);
    const onTag = document.elementFromPoint(event.clientX, event.clientY)?.closest(".sl-tag");
    if (this.drag && index !== null) this.cursor = onTag ? this.draft.at(index).last : index;
    if (index === this.hover && !this.drag) return;
    this.hover = index;
    this.drawFocus();
  }

  release() {
    if (!this.drag) return;
    // A plain click inside an entity only chooses it.
    const click = this.drag === "select" && this.anchor === this.cursor;
    if (!(click && this.draft.at(this.cursor))) this.mark(...this.selection);
    this.drag = this.anchor = null;
  }

  key(event) {
    const elsewhere = "input, textarea, select, a, summary, button:not([aria-selected=true])";
    const typing = event.target.closest?.("input, textarea, select, [contenteditable]");
    if (!this.root.checkVisibility() || typing || event.altKey) return;
    // The place of a key tells more than its character on a non-Latin layout.
    const place = /^(?:Digit|Numpad|Key)(.)$/.exec(event.code)?.[1];
    const latin = /^[a-z]$/i.test(event.key) || event.key.length > 1;
    const name = (latin && event.key !== "Process" ? event.key : (place ?? event.key)).toLowerCase();
    if ((event.ctrlKey || event.metaKey) && name !== "z") return;
    if (["enter", " "].includes(name) && event.target.closest?.(elsewhere)) return;
    const action = this.actionFor(name, event.shiftKey);
    if (!action) return;
    event.preventDefault();
    event.stopPropagation();
    // Holding a key must not accept or skip sentences unseen.
    if (!event.repeat || !["enter", "s"].includes(name)) action();
    this.draw();
  }

  actionFor(name, shift) {
    if (name === "b") return () => this.feed.back();
    if (!this.draft) return undefined;
    const label = name.length === 1 ? this.labels[LABEL_KEYS.indexOf(name)] : undefined;
    if (label !== undefined) return () => this.label(label);
    const forward = this.parts.sentence.matches(":dir(rtl)") ? -1 : 1;
    const remove = () => this.target && this.draft.remove(this.target);
    return {
      enter: () => this.answer("finished"),
      s: () => this.answer("skipped"),
      z: () => this.draft.undo(),
      m: () => this.showLateSuggestions(),
      " ": () => this.markHere(),
      delete: remove,
      backspace: remove,
      escape: () => (this.anchor = this.cursor = null),
      arrowright: () => (shift ? this.extend(forward) : this.move(forward)),
      arrowleft: () => (shift ? this.extend(-forward) : this.move(-forward)),
      arrowdown: () => this.jump(1),
      arrowup: () => this.jump(-1),
      "[": () => this.resize(-1, 0),
      "]": () => this.resize(1, 0),
    }[name];
  }

  move(step) {
    const length = this.draft.tokens.length;
    const from = this.cursor ?? (step > 0 ? -1 : length);
    this.cursor = Math.min(length - 1, Math.max(0, from + step));
    this.anchor = this.hover = null;
    this.drawn.tokens[this.cursor].scrollIntoView({ block: "nearest" });
  }

  extend(step) {
    if (this.target) return this.resize(0, step);
    const anchor = this.anchor ?? this.cursor;
    this.move(step);
    this.anchor = anchor ?? this.cursor;
  }

  /** To the next entity or doubtful token. */
  jump(step) {
    const { draft } = this;
    const stops = [...draft.tokens.keys()].filter((index) => {
      return draft.at(index)?.first === index || draft.isDoubtful(index);
    });
    if (step < 0) stops.reverse();
    const next = stops.find((index) => step * (index - (this.cursor ?? -step * Infinity)) > 0);
    this.cursor = next ?? stops[0] ?? this.cursor;
    if (this.cursor !== null) this.move(0);
  }

  resize(startStep, endStep) {
    const entity = this.target;
    if (!entity) return;
    const [first, last] = [entity.first + startStep, entity.last + endStep];
    if (first < 0 || first > last || last >= this.draft.tokens.length) return;
    this.mark(first, last, entity.label);
    [this.cursor, this.hover] = [startStep ? first : last, null];
  }

  label(label) {
    if (label === undefined) return;
    this.lastLabel = label;
    if (this.draft) this.markHere(label);
  }

  markHere(label) {
    const entity = this.target;
    const index = this.hover ?? this.cursor;
    if (this.selection) this.mark(...this.selection, label);
    else if (entity) this.mark(entity.first, entity.last, label);
    else if (index !== null) this.mark(index, index, label);
    this.drag = this.anchor = null;
  }

  mark(first, last, label) {
    this.draft.mark(first, last, label, this.lastLabel ?? this.labels[0]);
  }

  answer(status) {
    if (!this.draft) return;
    this.clock();
    this.feed.answer(status);
  }

  clock() {
    const now = performance.now();
    if (this.draft) this.draft.elapsed += now - this.since;
    this.since = now;
  }

  showLateSuggestions() {
    const { feed } = this;
    if (feed.late && this.draft === feed.newest) this.draft.suggest(feed.late);
    feed.late = null;
  }

  async download() {
    const { url, name } = await call(`projects/${this.feed.project.id}/exports`, {});
    Object.assign(make("a", ""), { href: url, download: name }).click();
  }

  draw() {
    const { parts, labels } = this;
    const draft = this.feed.current;
    if (draft !== this.draft || this.cursor === undefined) {
      this.clock();
      this.draft = draft;
      this.cursor = this.anchor = this.hover = this.drag = null;
      if (draft) parts.sentence.dataset.sentenceId = draft.id;
      else delete parts.sentence.dataset.sentenceId;
      parts.sentence.hidden = !draft;
      parts.sentence.lang = this.feed.project.language === "zh" ? "zh-Hans" : "";
    }
    if (labels !== this.drawn.labels) drawLabels(parts.labels, labels);
    // Edits replace the list of entities, so its identity says whether to draw again.
    const content = { labels, entityList: draft?.entities, shares: draft?.shares };
    if (Object.entries(content).some(([name, value]) => value !== this.drawn[name])) {
      this.drawn = { ...content, ...(draft && drawSentence(parts.sentence, draft, labels)) };
    }
    this.drawFocus();
    drawStatus(parts, this.feed);
  }

  drawFocus() {
    const { draft, drawn } = this;
    const index = this.hover ?? this.cursor;
    if (index !== drawn.focus) drawDistribution(this.parts.distribution, draft, index, this.labels);
    drawn.focus = index;
    if (!draft) return;
    const [first, last] = this.selection ?? [-1, -1];
    drawn.tokens.forEach((node, position) => {
      node.classList.toggle("selected", first <= position && position <= last);
      node.classList.toggle("cursor", position === this.cursor);
    });
    const { target } = this;
    for (const [entity, node] of drawn.entities) node.classList.toggle("target", entity === target);
  }
}
