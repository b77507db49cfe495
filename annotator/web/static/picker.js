// Type-ahead for labels, in the editor and in Review.

import { dialogIn } from "./dialogs.js";
import { make } from "./dom.js";
import { chip, descriptionOf } from "./labels.js";
import { t } from "./words.js";

let pickers = 0;

/** Adds the dialog to `root`. Returns what opens it, given a project and what to do with a label. */
export function labelPicker(root) {
  const { typed, options } = drawPicker(root, `sl-options-${++pickers}`);
  const { dialog } = dialogIn(root, "picker");
  let project, choose, found, active;

  function filter() {
    const wanted = typed.value.trim().toLowerCase();
    const rank = (label) => rankOf(label, descriptionOf(project, label), wanted);
    found = project.labels.filter((label) => rank(label) >= 0).sort((a, b) => rank(a) - rank(b));
    const rows = found.map((label, index) => {
      const about = make("span", "", descriptionOf(project, label));
      const row = make("li", "", chip(make("span"), project, label), about);
      const onclick = () => pick(label);
      return Object.assign(row, { id: `${options.id}-${index}`, role: "option", onclick });
    });
    options.replaceChildren(...rows);
    activate(0);
  }

  function activate(index) {
    active = (index + found.length) % found.length;
    [...options.children].forEach((row, position) => (row.ariaSelected = position === active));
    typed.setAttribute("aria-activedescendant", options.children[active]?.id ?? "");
    options.children[active]?.scrollIntoView({ block: "nearest" });
  }

  function pick(label) {
    dialog.close();
    choose(label);
  }

  typed.addEventListener("input", filter);
  typed.addEventListener("keydown", (event) => {
    // Enter and the arrows belong to an input method while it composes.
    if (event.isComposing || event.keyCode === 229 || !found.length) return;
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (step) activate(active + step);
    else if (event.key === "Enter") pick(found[active]);
    else return;
    event.preventDefault();
  });
  return (...wanted) => {
    [project, choose] = wanted;
    typed.value = "";
    dialog.showModal();
    filter();
  };
}

/** The lower, the better the fit; -1 if there is none. */
function rankOf(label, description, wanted) {
  const name = label.toLowerCase();
  const initials = name.split(/[\s_-]+/).map((word) => word[0]);
  return [
    name === wanted,
    name.startsWith(wanted),
    initials.join("") === wanted,
    name.includes(wanted),
    description.toLowerCase().includes(wanted),
  ].indexOf(true);
}

function drawPicker(root, id) {
  const ariaLabel = t("Find a label");
  const typed = Object.assign(make("input"), {
    placeholder: t("Type part of a label's name"),
    autocomplete: "off",
    role: "combobox",
    ariaExpanded: true,
    ariaLabel,
  });
  typed.setAttribute("aria-controls", id);
  const close = Object.assign(make("button", "sl-close", "×"), { ariaLabel: t("Close") });
  const options = make("ul", "sl-options");
  Object.assign(options, { id, role: "listbox", ariaLabel: t("Labels") });
  const sheet = make("div", "sl-sheet", make("header", "", typed, close), options);
  const dialog = Object.assign(make("dialog", "narrow", sheet), { ariaLabel });
  dialog.dataset.name = "picker";
  root.append(dialog);
  return { typed, options };
}
