// The Annotate tab: ties the keys and the buttons to the sentence, the feed and the dialogs.

import { Around } from "./around.js";
import { flagDialog, guidelineSheet, shortcutSheet } from "./dialogs.js";
import { ignoreDoubleClicks, make, partsOf, watcher, write } from "./dom.js";
import { Feed } from "./feed.js";
import { historyDialog, searchDialog } from "./finder.js";
import { Refusal, openProject } from "./http.js";
import { isHeld, listenForKeys, lookUp } from "./keys.js";
import { drawLabels } from "./labels.js";
import { occurrenceDialog } from "./occurrences.js";
import { labelPicker } from "./picker.js";
import { Presence } from "./presence.js";
import { join, split } from "./reshape.js";
import { Status } from "./status.js";
import { Surface } from "./surface.js";
import { Timeline } from "./timeline.js";
import { TypeAhead } from "./typeahead.js";
import { t } from "./words.js";

// A button's data-do is one of these names too.
const KEYS = {
  enter: "save",
  s: "skip",
  b: "back",
  escape: "leave",
  z: "undo",
  "ctrl+z": "undo",
  "shift+z": "redo",
  "ctrl+shift+z": "redo",
  "ctrl+y": "redo",
  m: "reading",
  "shift+m": "readingBack",
  a: "everywhere",
  l: "pick",
  f: "flag",
  k: "splitHere",
  j: "joinAfter",
  "shift+j": "joinBefore",
  ".": "context",
  v: "table",
  g: "guide",
  h: "history",
  "/": "search",
  "?": "keys",
};
// These need no sentence on screen.
const ALWAYS = ["back", "undo", "redo", "guide", "history", "search", "keys", "aside", "export"];

export async function mount(element) {
  new Editor(element.querySelector(".sl-editor"), await openProject()).feed.run();
}

class Editor {
  constructor(root, project) {
    this.root = root;
    const parts = (this.parts = partsOf(root.querySelector(".sl-main")));
    this.buttons = [...root.querySelectorAll("[data-do]")];
    this.timeline = new Timeline();
    this.feed = new Feed(project, {
      onChange: () => this.draw(),
      onRename: () => {
        // These still speak of the old names.
        this.timeline.clear();
        root.querySelector(":is([data-name=picker], [data-name=occurrences])[open]")?.close();
      },
    });
    this.presence = new Presence(root, () => {
      this.draw();
      if (!this.feed.away) this.feed.wake();
    });
    this.surface = new Surface(parts.sentence, project, {
      timeline: this.timeline,
      onChange: () => this.drawControls(),
      onSplit: (at) => this.run(() => this.reshape(split, at)),
    });
    this.around = new Around(parts, this.surface);
    this.status = new Status(parts, this.feed);
    this.ahead = new TypeAhead(
      (name) => this.press(name),
      () => !this.busy && this.draft,
    );
    this.projectChanged = watcher();
    this.busy = false;
    this.said = "";
    this.commands = { ...this.editing(), ...this.dialogs() };
    this.listen();
  }

  get draft() {
    return this.feed.current;
  }

  get inDialog() {
    return Boolean(this.root.querySelector("dialog[open]"));
  }

  editing() {
    const { feed, surface, around } = this;
    return {
      save: () => this.answer("finished"),
      skip: () => this.answer("skipped"),
      back: () => feed.back(),
      leave: () =>
        surface.cursor !== null || surface.mode ? surface.clear() : this.commands.close(),
      close: () => feed.returnToQueue(),
      undo: () => this.travel("undo"),
      redo: () => this.travel("redo"),
      doubt: () => surface.toDoubt(1),
      reading: () => this.read(1),
      readingBack: () => this.read(-1),
      unsure: () => surface.toggle("unsure"),
      nest: () => surface.toggle("nest"),
      letters: () => this.draft.cut(!this.draft.letters),
      split: () => surface.toggle("split"),
      splitHere: () => {
        if (surface.focus === null) return surface.toggle("split");
        return this.reshape(split, this.draft.tokens[surface.focus].start);
      },
      joinAfter: () => this.reshape(join, "after"),
      joinBefore: () => this.reshape(join, "before"),
      context: () => (around.wide = !around.wide),
      table: () => {
        around.table = !around.table;
        around.draw();
        this.parts.table.scrollIntoView({ block: "nearest" });
      },
      aside: () => ((feed.aside = true), feed.wake()),
      export: async () => {
        const { url, name } = await feed.call("exports", {});
        Object.assign(make("a"), { href: url, download: name }).click();
      },
    };
  }

  dialogs() {
    const { root, feed, surface, timeline } = this;
    const open = (id) => this.run(() => feed.open(id));
    const [pick, flag, guide] = [labelPicker(root), flagDialog(root), guidelineSheet(root)];
    const everywhere = occurrenceDialog(root, feed, timeline, (count) => {
      this.run(() => (this.said = t("Labelled {count} more. Z undoes them all.", { count })));
    });
    return {
      pick: () => {
        surface.pin();
        pick(feed.project, (label) => this.run(() => surface.label(label)));
      },
      flag: () => {
        const { draft } = this;
        flag(draft.marks.flag, (note) =>
          this.run(() => surface.edit(() => draft.change({ flag: note }))),
        );
      },
      everywhere: () => {
        const { draft } = this;
        const entity = surface.target ?? (draft.entities.length === 1 && draft.entities[0]);
        if (entity) everywhere(draft, entity);
        else this.said = t("First point at the entity, or click it.");
      },
      guide: () => guide(feed.project),
      history: historyDialog(root, feed, open),
      search: searchDialog(root, feed, open),
      keys: shortcutSheet(root),
    };
  }

  listen() {
    const { root, feed } = this;
    for (const node of this.buttons) {
      node.addEventListener("click", () => this.busy || this.run(this.commands[node.dataset.do]));
    }
    ignoreDoubleClicks(root);
    // A clicked button must not keep the focus, or Enter would press it again.
    root.addEventListener("mousedown", (event) => {
      if (!event.target.closest(".sl-main button, .sl-token, .sl-entity")) return;
      event.preventDefault();
      document.activeElement.blur();
    });
    // Nor must a clicked tab, which would take the arrow keys.
    document.addEventListener("click", ({ target, detail }) => {
      if (detail && target.closest("[role=tab][aria-selected]"))
        target.closest("[role=tab]").blur();
    });
    listenForKeys(root, (name, event) => feed.stopped || this.key(name, event));
    document.addEventListener("spanloop:imports", () => this.run(() => feed.letGo()));
    document.addEventListener("spanloop:quit", (event) => {
      feed.stopped = true;
      event.detail.push(feed.outbox.drain(3000));
    });
  }

  key(name, event) {
    const command = lookUp(KEYS, name);
    const waits =
      this.busy || this.ahead.waiting.length || (!this.draft && !ALWAYS.includes(command));
    if (!command && !this.surface.actionFor(name)) return;
    event.preventDefault();
    if (isHeld(event, name)) return;
    if (waits) {
      this.ahead.add(name, event.timeStamp, this.busy);
      this.draw();
    } else {
      this.ahead.heard(event.timeStamp);
      this.press(name);
    }
  }

  press(name) {
    this.run(this.commands[lookUp(KEYS, name)] ?? this.surface.actionFor(name));
  }

  /** Carry out an action and draw. While one waits for the server, keys wait for it. */
  async run(action) {
    this.said = "";
    this.presence.look(this.draft);
    try {
      const result = action();
      if (result instanceof Promise && !this.inDialog) {
        this.busy = true;
        await result.finally(() => (this.busy = false));
      }
    } catch (error) {
      this.said = error.message;
      if (!(error instanceof Refusal)) reportError(error);
    }
    this.draw();
  }

  answer(status) {
    const step = this.feed.answer(this.draft, status);
    if (step) this.timeline.add(step);
  }

  travel(direction) {
    const step = this.timeline.take(direction);
    if (!step) return undefined;
    if (step.draft && step.draft !== this.draft) {
      const inLine = this.feed.line.includes(step.draft);
      this.feed[inLine ? "show" : "visit"](step.draft);
    }
    if (step.takesBack && direction === "undo") {
      this.said = t("That answer is taken back. Enter saves it again.");
    }
    const result = step[direction]();
    if (!(result instanceof Promise)) return undefined;
    return result.catch((error) => {
      this.timeline.take(direction === "undo" ? "redo" : "undo");
      throw error;
    });
  }

  /** Bring in suggestions that came late, or step through the model's other readings. */
  read(step) {
    const { feed, draft } = this;
    const { length } = draft.readings;
    const { reason } = draft.sentence;
    if (feed.late) this.surface.edit(() => draft.suggest({ ...feed.late, reason }));
    else if (length > 1)
      this.surface.edit(() => draft.read((draft.marks.reading + step + length) % length));
  }

  async reshape(change, where) {
    const { timeline } = this;
    const reverse = await change(this.feed, this.draft, where);
    // Earlier steps are about sentences that may be gone. So are later ones, once it is undone.
    timeline.clear();
    timeline.add({ undo: () => reverse().then(() => timeline.keepOneRedo()), redo: reverse });
  }

  draw() {
    const { parts, surface, draft, feed } = this;
    this.presence.look(draft);
    feed.away = this.presence.away;
    if (this.projectChanged(feed.project)) {
      surface.project = feed.project;
      drawLabels(parts.labels, feed.project, (label) => this.run(() => surface.label(label)));
    }
    if (draft !== surface.draft) {
      surface.show(draft);
      if (draft) parts.sentence.dataset.sentenceId = draft.id;
      else delete parts.sentence.dataset.sentenceId;
    }
    parts.sentence.hidden = !draft;
    surface.draw();
    this.status.draw();
    if (this.inDialog || (!draft && (feed.offline || feed.dry))) this.ahead.drop();
    feed.backlog = this.ahead.waiting.filter((key) => ["enter", "s"].includes(key)).length;
    this.ahead.resume();
  }

  drawControls() {
    const { feed, draft, surface, timeline, around, parts } = this;
    around.draw();
    const hints = {
      nest: t("Select the inner or outer entity."),
      unsure: t("Select the stretch that you are unsure of."),
      split: t("Choose the token that begins the second sentence."),
    };
    write(parts.said, hints[surface.mode] ?? this.said);
    parts.late.hidden = !feed.late;
    parts.close.hidden = !draft?.visiting;
    const enabled = {
      back: feed.previous !== undefined,
      undo: timeline.past.length,
      redo: timeline.future.length,
      doubt: draft && surface.doubts.length,
      reading: feed.late || draft?.readings.length > 1,
      everywhere: draft?.entities.length && !draft.sentence.control,
    };
    const pressed = {
      [surface.mode]: true,
      letters: draft?.letters,
      table: around.table,
      context: around.wide,
    };
    for (const node of this.buttons) {
      const name = node.dataset.do;
      node.disabled = !(name in enabled ? enabled[name] : draft || ALWAYS.includes(name));
      if (node.ariaPressed !== null) node.ariaPressed = Boolean(pressed[name]);
    }
  }
}
