// What the lead's tabs share: loading when shown, and saying what came of an action.

import { make, partsOf } from "./dom.js";
import { openProject, routesOf } from "./http.js";
import { t } from "./words.js";

export class Panel {
  constructor(element) {
    this.root = element.querySelector(".sl-panel");
    this.parts = partsOf(element);
    new IntersectionObserver((entries) => entries.at(-1).isIntersecting && this.open()).observe(
      this.root,
    );
  }

  /** Labels, people and answers all change while a tab is hidden. */
  open() {
    return this.attempt(async () => {
      this.project = await openProject();
      this.call = routesOf(this.project);
      await this.load();
    });
  }

  /** Shows why it failed, or the text that it returns. Resolves to whether it worked. */
  async attempt(action) {
    try {
      this.say(await action(), "done");
      return true;
    } catch (error) {
      if (error.status === undefined) throw error;
      this.say(error.message, "error");
      return false;
    }
  }

  say(text, kind) {
    const note = make("p", `notice ${kind}`, text);
    note.role = kind === "error" ? "alert" : "status";
    this.parts.said.replaceChildren(...(typeof text === "string" ? [note] : []));
  }
}

export function row(head, ...cells) {
  const first = Object.assign(make("th", "", head), { scope: "row" });
  return make("tr", "", first, ...cells.map((cell) => make("td", "", ...[cell].flat())));
}

/** Someone who works alone has not given a name. */
export function nameOfPerson(name, { user_name: own, signed_in: named }) {
  return name === own && !named ? t("You") : name;
}

export function field(tag, label, properties) {
  return Object.assign(make(tag), { ariaLabel: label }, properties);
}

export function onSubmit(form, action) {
  form.addEventListener("submit", (event) => {
    event.preventDefault();
    action(form.elements);
  });
}
