// The People tab.

import { button, make } from "./dom.js";
import { field, onSubmit, Panel, row } from "./panel.js";
import { t } from "./words.js";

export const mount = (element) => new People(element);

class People extends Panel {
  constructor(element) {
    super(element);
    const { inviting, overlap, copy, value } = this.parts;
    onSubmit(inviting, async ({ person, role }) => {
      if (await this.change("invite", { name: person.value, role: role.value })) inviting.reset();
    });
    onSubmit(overlap, ({ share, people }) => {
      this.change("overlap", { share: share.valueAsNumber / 100, people: people.valueAsNumber });
    });
    copy.onclick = () => {
      value.select();
      // The clipboard's own interface is missing over plain HTTP.
      if (document.execCommand("copy")) this.say(t("Copied."), "done");
    };
  }

  async load() {
    this.draw(await this.call("people"));
  }

  async change(route, body) {
    const worked = await this.attempt(async () => {
      const team = await this.call(`people/${route}`, body);
      this.draw(team);
      return this.reveal(team, body.name) ? undefined : t("Saved.");
    });
    const own = body.name === this.project.user_name;
    if (worked && own && !["token", "invite-again"].includes(route)) location.reload();
    return worked;
  }

  reveal({ invitation, token, url }, name) {
    const { secret, about, value } = this.parts;
    secret.hidden = !(invitation || token);
    if (secret.hidden) return false;
    about.textContent = token
      ? t("A script with this token acts as {name}. It is shown only now.", { name })
      : t("Send this link to {name}, who then chooses a password. It works once, within a week.", {
          name,
        });
    value.value = token ?? (url ?? location.origin) + invitation;
    value.focus();
    value.select();
    return true;
  }

  draw({ people, overlap, url }) {
    const { parts } = this;
    parts.alone.hidden = people.length > 0;
    parts.team.hidden = parts.sharing.hidden = !people.length;
    parts.local.hidden = Boolean(url);
    parts.rows.replaceChildren(...people.map((person) => this.person(person)));
    parts.overlap.elements.share.value = Number((100 * overlap.share).toFixed(2));
    parts.overlap.elements.people.value = overlap.people;
    parts.waiting.textContent = overlap.waiting
      ? t("Waiting for another person: {count}", { count: overlap.waiting })
      : "";
  }

  person({ name, role, joined, invited, sign_ins: signIns, tokens }) {
    const roles = field("select", t("Role of {name}", { name }));
    roles.append(new Option(t("Annotator"), "annotator"), new Option(t("Lead"), "lead"));
    roles.value = role;
    roles.onchange = async () =>
      (await this.change("role", { name, role: roles.value })) || (roles.value = role);
    const act = (title, route, more) =>
      button("sl-tool", () => this.change(route, { name, ...more }), title);
    const unjoined = invited ? t("Invited") : t("The invitation has expired");
    const access = [
      make("span", "", !joined ? unjoined : signIns ? t("Signed in") : t("Signed out")),
    ];
    if (signIns) access.push(act(t("Sign out everywhere"), "revoke", { kind: "sign-in" }));
    if (tokens)
      access.push(
        act(t("Revoke tokens ({count})", { count: tokens }), "revoke", { kind: "token" }),
      );
    const remove = () => {
      if (confirm(t("Remove {name}? Their answers stay.", { name })))
        this.change("remove", { name });
    };
    return row(make("bdi", "", name), roles, access, [
      act(joined ? t("New password") : t("Invite again"), "invite-again"),
      act(t("New token"), "token"),
      button("sl-tool", remove, t("Remove")),
    ]);
  }
}
