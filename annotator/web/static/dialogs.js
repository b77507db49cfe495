// What all dialogs share, and the small ones: the shortcuts, the guidelines and the flag.

import { make, partsOf } from "./dom.js";
import { chip, descriptionOf } from "./labels.js";
import { t } from "./words.js";

/** The parts of a dialog, which closes by its × or a click beside it. */
export function dialogIn(root, name) {
  const dialog = root.querySelector(`dialog[data-name=${name}]`);
  // On the press, since a click is also what selecting text up to the backdrop ends in.
  dialog.addEventListener("pointerdown", (event) => event.target === dialog && dialog.close());
  for (const close of dialog.querySelectorAll(".sl-close")) close.onclick = () => dialog.close();
  return { dialog, ...partsOf(dialog) };
}

/** ↑ and ↓ move the focus through a dialog's field and rows. */
export function walkWithArrows(dialog, selector) {
  dialog.addEventListener("keydown", (event) => {
    const step = { ArrowDown: 1, ArrowUp: -1 }[event.key];
    if (!step || event.isComposing || event.target.matches("select")) return;
    event.preventDefault();
    const stops = [...dialog.querySelectorAll(selector)].filter((node) => node.checkVisibility());
    stops[stops.indexOf(event.target) + step]?.focus();
  });
}

/** A dialog that only shows something, and closes by the key that opened it. */
function sheet(root, name, code) {
  const parts = dialogIn(root, name);
  parts.dialog.addEventListener("keydown", (event) => {
    if (event.code === code && !event.repeat && !event.ctrlKey && !event.metaKey)
      parts.dialog.close();
  });
  return parts;
}

export function shortcutSheet(root) {
  const { dialog } = sheet(root, "keys", "Slash");
  return () => dialog.showModal();
}

export function guidelineSheet(root) {
  const { dialog, rules, meanings } = sheet(root, "guide", "KeyG");
  return (project) => {
    rules.textContent = project.guidelines || t("The lead has not written any guidelines yet.");
    const rows = project.labels.flatMap((label) => [
      make("dt", "", chip(make("span"), project, label)),
      Object.assign(make("dd", "", descriptionOf(project, label)), { dir: "auto" }),
    ]);
    meanings.replaceChildren(...rows);
    dialog.showModal();
  };
}

/** `save` gets the note, or null to take the flag away. */
export function flagDialog(root) {
  const { dialog, form, text, unflag } = dialogIn(root, "flag");
  return (flag, save) => {
    const done = (note) => (event) => {
      event.preventDefault();
      dialog.close();
      save(note());
    };
    text.value = flag ?? "";
    unflag.hidden = flag === null;
    form.onsubmit = done(() => text.value.trim());
    unflag.onclick = done(() => null);
    dialog.showModal();
  };
}
