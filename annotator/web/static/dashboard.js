// The Dashboard tab.

import { make } from "./dom.js";
import { tinted } from "./labels.js";
import { Panel, nameOfPerson, row } from "./panel.js";
import { STATES } from "./status.js";
import { language, t } from "./words.js";

export const mount = (element) => new Dashboard(element);

const formatter = (options) => (value) => value?.toLocaleString(language, options) ?? "–";
const digits = (count) => ({ minimumFractionDigits: count, maximumFractionDigits: count });
const whole = formatter(digits(0));
const share = formatter({ style: "percent" });
const alpha = formatter(digits(2));
const f1 = (value) => formatter(digits(1))(value === null ? null : 100 * value);
const scores = (agreement) => [f1(agreement.f1), alpha(agreement.alpha)];

function sized(node, part, all) {
  node.style.setProperty("--size", all ? part / all : 0);
  return node;
}

const bar = (value, most) =>
  make("div", "sl-bar", make("span", "", whole(value)), sized(make("i"), value, most));

class Dashboard extends Panel {
  async load() {
    const found = await this.call("dashboard");
    const { parts, project } = this;
    this.root.classList.toggle("uncompared", !found.agreement.sentences);
    this.drawTiles(found);
    this.drawProgress(found.sentences);
    this.drawDays(found.days);

    const busiest = Math.max(...found.people.map((person) => person.sentences));
    parts.working.hidden = !found.people.length;
    parts.people.replaceChildren(
      ...found.people.map(({ name, sentences, pace, changed, agreement }) => {
        const who = make("bdi", "", nameOfPerson(name, project));
        return row(
          who,
          bar(sentences, busiest),
          whole(pace),
          share(changed),
          whole(agreement.sentences || null),
          ...scores(agreement),
        );
      }),
    );
    const commonest = Math.max(...found.labels.map((label) => label.entities));
    parts.labels.replaceChildren(
      ...found.labels.map(({ name, entities, agreement }) => {
        return tinted(
          row(make("bdi", "", name), bar(entities, commonest), ...scores(agreement)),
          project,
          name,
        );
      }),
    );
    parts.paired.hidden = !found.pairs.length;
    parts.pairs.replaceChildren(
      ...found.pairs.map(({ names, agreement }) => {
        return row(
          new Intl.ListFormat(language).format(names),
          whole(agreement.sentences),
          ...scores(agreement),
        );
      }),
    );
  }

  drawTiles({ sentences, labels, agreement, review }) {
    const total = Object.values(sentences).reduce((sum, count) => sum + count);
    const entities = labels.reduce((sum, label) => sum + label.entities, 0);
    const tiles = [
      [
        t("Finished"),
        t("{done} of {total}", { done: sentences.finished, total }),
        t("Entities in them: {count}", { count: entities }),
      ],
      agreement.sentences
        ? [
            t("Agreement"),
            `F1 ${f1(agreement.f1)} · α ${alpha(agreement.alpha)}`,
            t("Sentences compared: {count}", { count: agreement.sentences }),
          ]
        : [
            t("Agreement"),
            t("None yet"),
            t("It comes once two people have labelled the same sentence"),
          ],
      [
        t("To review"),
        whole(review.disputes + review.flags),
        t("Disagreements: {disputes}, flags: {flags}", review),
      ],
    ];
    this.parts.tiles.replaceChildren(
      ...tiles.map(([title, value, note]) => {
        return make("div", "", make("dt", "", title), make("dd", "", value), make("dd", "", note));
      }),
    );
  }

  drawProgress(sentences) {
    const states = Object.keys(STATES).filter((state) => sentences[state]);
    this.parts.stack.replaceChildren(
      ...states.map((state) => sized(make("i", state), sentences[state], 1)),
    );
    this.parts.legend.replaceChildren(
      ...states.map((state) => {
        return make("li", state, `${STATES[state]} `, make("b", "", whole(sentences[state])));
      }),
    );
  }

  drawDays(days) {
    const most = Math.max(...days.map((day) => day.sentences));
    this.parts.daily.hidden = !days.length;
    this.parts.days.replaceChildren(
      ...days.map(({ date, sentences }) => {
        const day = new Date(date).toLocaleDateString(language, {
          month: "numeric",
          day: "numeric",
          timeZone: "UTC",
        });
        return make(
          "li",
          "",
          make("b", "", whole(sentences)),
          sized(make("i"), sentences, most),
          day,
        );
      }),
    );
  }
}
