// Draws a sentence's versions one above the other. Labels hang below the line and take no width,
// so each word stands at the same place in every version.

import { button, directionOf, make } from "./dom.js";
import { contains, outerFirst } from "./draft.js";
import { tinted } from "./labels.js";
import { nameOfPerson } from "./panel.js";
import { language, t } from "./words.js";

export function drawVersions(item, project, { choose, edit }) {
  const differing = item.versions.flatMap(({ spans }) => spans.filter((span) => span.differs));
  return item.versions.map((version, index) => {
    const line = make(
      "p",
      "sl-line",
      ...item.pieces.map((piece) => drawPiece(piece, version, differing, project)),
    );
    line.dir = directionOf(item.text);
    const key = make("kbd", "", index + 1);
    const pick = button(
      "sl-button",
      () => choose(index),
      key,
      make("bdi", "", titleOf(version, item, project)),
    );
    pick.dataset.once = "";
    const change = button("sl-tool", () => edit(index), t("Edit"));
    return make("div", "sl-version", make("div", "", pick, change), line);
  });
}

function titleOf({ source, authors }, item, project) {
  const names = authors?.map((name) => nameOfPerson(name, project));
  if (source === "people") return new Intl.ListFormat(language).format(names);
  if (source === "proposed") return t("Take the fix");
  return item.status === "finished" ? t("Keep as labelled") : t("Leave unfinished");
}

function drawPiece(piece, version, differing, project) {
  const node = make("span", "", piece.text);
  const within = (stretch) => contains(stretch, piece);
  node.classList.toggle("contested", differing.some(within));
  node.classList.toggle("unsure", version.unsure.some(within));
  // Outermost first, so that a nested entity is drawn over the one that holds it.
  const spans = version.spans.filter(within).sort(outerFirst);
  if (!spans.length) return node;
  node.classList.add("marked");
  node.classList.toggle(
    "differs",
    spans.some((span) => span.differs),
  );
  node.classList.toggle(
    "closes",
    spans.some((span) => span.end === piece.end),
  );
  const opening = spans.filter((span) => span.start === piece.start).map((span) => span.label);
  if (opening.length) node.dataset.label = opening.join(" › ");
  node.title = spans.map((span) => span.label).join(" › ");
  return tinted(node, project, spans.at(-1).label);
}
