// A project's labels: their colours, keys and buttons.

import { button, make } from "./dom.js";
import { t } from "./words.js";

export const LABEL_KEYS = [..."1234567890qwertyuiop"];

export function colourOf(project, label) {
  return project.label_details[label]?.colour ?? "var(--sl-faint)";
}

export function tinted(node, project, label) {
  node.style.setProperty("--colour", colourOf(project, label));
  return node;
}

export const descriptionOf = (project, label) => project.label_details[label]?.description ?? "";

/** A label's name in its colour, after its key if it has one. */
export function chip(node, project, label) {
  const key = LABEL_KEYS[project.labels.indexOf(label)];
  node.classList.add("sl-label");
  node.append(...(key ? [make("kbd", "", key.toUpperCase())] : []), make("bdi", "", label));
  node.dataset.label = label;
  return tinted(node, project, label);
}

export function drawLabels(target, project, choose) {
  const buttons = project.labels.map((label) => {
    const node = chip(
      button("", () => choose(label)),
      project,
      label,
    );
    node.title = descriptionOf(project, label);
    return node;
  });
  const none = t("This project has no labels yet. A lead can add some in the Labels tab.");
  target.replaceChildren(...(buttons.length ? buttons : [none]));
  target.classList.toggle("many", buttons.length > 12);
}
