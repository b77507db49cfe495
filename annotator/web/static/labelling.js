// The Labels tab.

import { button, make } from "./dom.js";
import { openProject } from "./http.js";
import { colourOf, tinted } from "./labels.js";
import { field, onSubmit, Panel, row } from "./panel.js";
import { language, t } from "./words.js";

export const mount = (element) => new Labels(element);

class Labels extends Panel {
  constructor(element) {
    super(element);
    const { adding, guiding } = this.parts;
    onSubmit(
      adding,
      async ({ names }) => (await this.change("add", { names: names.value })) && adding.reset(),
    );
    onSubmit(guiding, ({ text }) => this.change("guidelines", { text: text.value }));
  }

  async load() {
    const { text } = this.parts.guiding.elements;
    // What has been typed and not saved survives a look at another tab.
    if (text.value === text.defaultValue) text.value = this.project.guidelines;
    text.defaultValue = this.project.guidelines;
    this.draw(await this.call("labels"));
  }

  change(route, body) {
    return this.attempt(async () => {
      const labels = await this.call(`labels/${route}`, body);
      this.project = await openProject();
      // Drawing the rows again would take the focus from the next field.
      if (route === "edit") this.drawAround(labels);
      else this.draw(labels);
      return t("Saved.");
    });
  }

  draw(labels) {
    const rows = labels.toSorted((a, b) => a.retired - b.retired);
    this.parts.rows.replaceChildren(
      ...rows.map((label) => (label.retired ? this.retired(label) : this.inUse(label))),
    );
    this.drawAround(labels);
  }

  drawAround(labels) {
    this.labels = labels.filter((label) => !label.retired);
    for (const menu of this.parts.rows.querySelectorAll("select")) {
      const others = this.labels.filter(({ id }) => id !== Number(menu.dataset.id));
      menu.replaceChildren(
        new Option(t("Merge into…"), ""),
        ...others.map(({ id, name }) => new Option(name, id)),
      );
    }
    const late = this.labels.filter((label) => label.unchecked);
    this.parts.late.hidden = !late.length;
    this.parts.lateRows.replaceChildren(...late.map((label) => this.late(label)));
  }

  inUse(label) {
    const { id, name } = label;
    const editable = (key, title, properties) => {
      const node = field("input", title, { value: label[key], ...properties });
      node.onchange = async () => {
        if (await this.change("edit", { id, [key]: node.value })) label[key] = node.value;
        else node.value = label[key];
      };
      return node;
    };
    const merging = field("select", t("Merge {name} into", { name }));
    merging.dataset.id = id;
    merging.onchange = () => {
      const [into] = merging.selectedOptions;
      const question = t(
        "Merge {name} into {other}? Its entities become {other}, and this cannot be undone.",
        { name: label.name, other: into.text },
      );
      merging.value = "";
      if (confirm(question)) this.change("merge", { id, into: Number(into.value) });
    };
    const retire = button("sl-button", () => this.change("retire", { id }), t("Retire"));
    retire.title = t(
      "Its entities are kept, but not shown, learnt or exported until you restore it.",
    );
    return row(
      editable("name", t("Name of {name}", { name }), { dir: "auto" }),
      editable("colour", t("Colour of {name}", { name }), {
        type: "color",
        value: colourOf(this.project, name),
      }),
      editable("description", t("Description of {name}", { name }), { dir: "auto" }),
      label.entities.toLocaleString(language),
      [merging, retire],
    );
  }

  retired({ id, name, entities }) {
    const note = make(
      "span",
      "sl-hint",
      t("Retired: its entities are kept, but not shown, learnt or exported."),
    );
    const restore = button("sl-button", () => this.change("restore", { id }), t("Restore"));
    return row(make("s", "", name), "", note, entities.toLocaleString(language), restore);
  }

  late({ id, name, unchecked, sent_again: waiting }) {
    const [text, title, route] = waiting
      ? [t("Waiting to be checked again: {count}", { count: waiting }), t("Stop"), "stop-sending"]
      : [
          t("Sentences finished before it: {count}", { count: unchecked }),
          t("Send round again"),
          "send-again",
        ];
    const label = tinted(make("bdi", "sl-label", name), this.project, name);
    return row(
      label,
      text,
      button("sl-button", () => this.change(route, { id }), title),
    );
  }
}
