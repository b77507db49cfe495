// The Review tab: one sentence at a time from a queue, settled by a key or an edit.

import { directionOf, ignoreDoubleClicks, write } from "./dom.js";
import { Draft, plain } from "./draft.js";
import { isHeld, listenForKeys } from "./keys.js";
import { drawLabels } from "./labels.js";
import { uniqueKey } from "./outbox.js";
import { Panel } from "./panel.js";
import { labelPicker } from "./picker.js";
import { drawFlag, drawSummary, excuse, phraseRow, reason } from "./queues.js";
import { renameDraft, renamings } from "./renaming.js";
import { Surface } from "./surface.js";
import { Timeline } from "./timeline.js";
import { drawVersions } from "./versions.js";
import { t } from "./words.js";

export const mount = (element) => new Review(element);

const POLL_MS = 1500;

class Review extends Panel {
  queue = "disputes";
  phrase = null; // { phrase, label } while its exceptions are gone through
  items = [];
  passed = 0; // how many have been left for later, and so still head the queue
  done = []; // the keys of decisions, for undo

  constructor(element) {
    super(element);
    const { parts } = this;
    this.surface = new Surface(parts.sentence, null);
    this.pickLabel = labelPicker(this.root);
    for (const tab of parts.queues.children) tab.onclick = () => this.switchTo(tab.dataset.queue);
    parts.find.onclick = () => this.act(() => this.post("audit", {}));
    parts.cancel.onclick = () => this.act(() => this.post("audit/cancel", {}));
    parts.undo.onclick = () => this.undo();
    parts.later.onclick = () => this.later();
    parts.leave.onclick = () => this.edit(null);
    parts.settle.onclick = () => this.settle();
    parts.pick.onclick = () => this.findLabel();
    ignoreDoubleClicks(this.root);
    // A button that kept the focus after a click would take the next Enter for itself.
    this.root.addEventListener(
      "click",
      ({ target, detail }) => detail && target.closest("button")?.blur(),
    );
    listenForKeys(this.root, (name, event) => this.summary && this.key(name, event));
    setInterval(() => this.poll(), POLL_MS);
  }

  open() {
    return (this.opening = super.open());
  }

  async switchTo(queue) {
    await Promise.all([this.opening, this.busy]);
    this.act(() => this.show(queue));
  }

  async load() {
    const { surface, project } = this;
    const names = renamings(surface.project?.label_details ?? {}, project);
    surface.project = project;
    if (surface.draft && names.size) {
      renameDraft(surface.draft, names);
      surface.timeline.clear();
      this.items.splice(1);
    }
    drawLabels(this.parts.labels, project, (label) => this.label(label));
    this.summary = await this.call("review");
    if (surface.draft) return surface.draw();
    const { counts } = this.summary;
    const waiting = counts[this.queue] === 0 && Object.keys(counts).find((queue) => counts[queue]);
    await this.show(waiting || this.queue);
  }

  /** One thing at a time, so that no key decides on a sentence that is not yet on screen. */
  async act(action) {
    if (this.busy || !this.summary) return;
    this.busy = this.attempt(action).finally(() => (this.busy = null));
    await this.busy;
    this.draw();
  }

  async post(route, body) {
    this.summary = await this.call(`review/${route}`, body);
  }

  async poll() {
    if (this.busy || !this.summary || document.hidden || !this.root.checkVisibility()) return;
    const before = this.summary;
    const summary = await this.call("review").catch(() => before);
    if (this.busy || this.summary !== before) return;
    this.summary = summary;
    drawSummary(this.parts, summary, this.queue);
    if (!this.items.length && summary.counts[this.queue] > this.passed) this.act(() => this.fill());
  }

  async show(queue, phrase = null) {
    Object.assign(this, { queue, phrase, items: [], passed: 0, phrases: null });
    this.surface.show(null);
    if (queue === "phrases" && !phrase) {
      this.draw();
      this.phrases = await this.call("review/phrases");
    } else {
      await this.fill();
    }
    this.draw();
  }

  async fill() {
    if (this.items.length) return;
    this.items = this.phrase
      ? await this.call("review/phrases/exceptions", { ...this.phrase, offset: this.passed })
      : await this.call(`review/queues/${this.queue}?offset=${this.passed}`);
    if (this.phrase && !this.items.length) await this.show("phrases");
  }

  key(name, event) {
    const { surface } = this;
    const versions = this.items[0]?.versions ?? [];
    const own = surface.draft
      ? {
          enter: () => this.settle(),
          l: () => this.findLabel(),
          ...(surface.mode || surface.selection ? {} : { escape: () => this.edit(null) }),
        }
      : {
          ...Object.fromEntries(versions.map((_, index) => [index + 1, () => this.choose(index)])),
          e: () => this.edit(0),
          s: () => this.later(),
        };
    own.z = own["ctrl+z"] = () => this.undo();
    const action = Object.hasOwn(own, name) ? own[name] : surface.draft && surface.actionFor(name);
    if (!action) return;
    event.preventDefault();
    if (isHeld(event, name)) return;
    action();
    surface.draw();
  }

  choose(index) {
    const { source, spans, unsure } = this.items[0].versions[index];
    this.decide(source === "saved" ? null : spans.map(plain), unsure);
  }

  settle() {
    const { draft } = this.surface;
    this.decide(
      draft.spans,
      draft.marks.unsure.map(({ start, end }) => ({ start, end })),
    );
  }

  decide(spans, unsure) {
    return this.act(async () => {
      const { id, answer_id, flags } = this.items[0];
      const { label_set_version } = this.surface.draft ? this.project : this.items[0];
      const key = uniqueKey();
      const vouch =
        this.queue === "suspects" ||
        (this.queue === "phrases" && Boolean(!spans || this.surface.draft));
      try {
        await this.post("decisions", {
          key,
          sentence_id: id,
          answer_id,
          spans,
          unsure,
          vouch,
          label_set_version,
          flags: flags.map((flag) => flag.id),
        });
      } catch (error) {
        if (error.status === 409) await this.show(this.queue, this.phrase);
        throw error;
      }
      this.done.push({ key, item: this.items.shift(), queue: this.queue, phrase: this.phrase });
      this.surface.show(null);
      await this.fill();
    });
  }

  later() {
    return this.act(async () => {
      if (this.items.shift()) this.passed++;
      await this.fill();
    });
  }

  dismiss(phrase) {
    return this.act(async () => {
      const key = uniqueKey();
      await this.call("review/phrases/dismiss", { key, phrase });
      this.done.push({ key, queue: "phrases" });
      this.phrases = this.phrases.filter((other) => other.phrase !== phrase);
    });
  }

  undo() {
    const { surface } = this;
    if (surface.draft) {
      surface.timeline.take("undo")?.undo();
      return surface.draw();
    }
    return this.act(async () => {
      const last = this.done.at(-1);
      if (!last) return;
      await this.post("undo", { undoes: last.key });
      this.done.pop();
      await this.show(last.queue, last.phrase);
      // It comes first again, wherever its place in the queue is.
      this.items.sort((a, b) => (b.id === last.item?.id) - (a.id === last.item?.id));
    });
  }

  edit(index) {
    const [item] = this.items;
    const version = item?.versions[index];
    this.surface.timeline = new Timeline();
    this.surface.show(
      version
        ? new Draft({ ...item, saved: version.spans.map(plain), unsure: version.unsure })
        : null,
    );
    this.draw();
  }

  label(label) {
    this.surface.label(label);
    this.surface.draw();
  }

  findLabel() {
    this.surface.pin();
    this.pickLabel(this.project, (label) => this.label(label));
  }

  draw() {
    const { parts, surface, project, queue } = this;
    const [item] = this.items;
    const editing = Boolean(surface.draft);
    drawSummary(parts, this.summary, queue);
    const listing = queue === "phrases" && !this.phrase;
    parts.phrases.hidden = !(listing && this.phrases?.length);
    if (listing) this.drawPhrases();
    parts.card.classList.toggle("bare", !parts.phrases.hidden);
    parts.card.dataset.item = item?.id ?? "";

    const actions = { choose: (index) => this.choose(index), edit: (index) => this.edit(index) };
    parts.versions.replaceChildren(...(item ? drawVersions(item, project, actions) : []));
    parts.flags.replaceChildren(...(item?.flags ?? []).map((flag) => drawFlag(flag, project)));
    for (const side of ["before", "after"]) {
      const text = item?.context[side][0]?.text ?? "";
      Object.assign(parts[side], { textContent: text, dir: directionOf(text) });
    }
    write(parts.why, item ? reason(this) : "");
    write(parts.empty, item ? "" : excuse(this));
    const keys = editing
      ? t("Select, label and delete as in the editor.")
      : t("Press a version's number, or E to edit.");
    write(parts.keys, item ? keys : "");
    parts.editing.hidden = parts.leave.hidden = parts.settle.hidden = !editing;
    parts.later.hidden = editing || !item;
    parts.undo.disabled = !editing && !this.done.length;
    surface.draw();
  }

  drawPhrases() {
    const actions = {
      choose: (phrase, label) => this.act(() => this.show("phrases", { phrase, label })),
      dismiss: (phrase) => this.dismiss(phrase),
    };
    const rows = (this.phrases ?? []).map((entry) => phraseRow(entry, this.project, actions));
    this.parts.phraseRows.replaceChildren(...rows);
  }
}
