// Changes wait in localStorage until the server has them on disk, and go out in order.
// Each has a storage key of its own, so two tabs never overwrite each other's.

import { pause, routesOf } from "./http.js";

export const CONFLICT = 409;
const FINAL = [CONFLICT, 413, 422];

export class Outbox {
  constructor(project, onChange) {
    this.call = routesOf(project);
    this.prefix = `spanloop:${project.id}:${project.user}:outbox:`;
    this.onChange = onChange;
    this.offline = false;
    this.sending = null;
    this.delivered = 0;
  }

  get names() {
    return Object.keys(localStorage)
      .filter((name) => name.startsWith(this.prefix))
      .sort();
  }

  get entries() {
    const all = this.names.map((name) => ({ ...JSON.parse(localStorage.getItem(name)), name }));
    return all.filter((entry) => entry.body); // another tab may just have sent one
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refused);
  }

  /** `text` says what it was about, should it be refused. */
  add(route, body, text) {
    // The clock can go back, and the order must not.
    const newest = parseInt(this.names.at(-1)?.slice(this.prefix.length) ?? 0);
    const name = `${this.prefix}${Math.max(Date.now(), newest + 1)}:${uniqueKey()}`;
    localStorage.setItem(name, JSON.stringify({ route, body, text }));
    this.flush();
  }

  undo(key, text) {
    const refused = this.entries.find((entry) => entry.refused && entry.body.key === key);
    if (refused) this.remove(refused.name);
    else this.add("undo", { undoes: key }, text);
  }

  /** Send an answer again, this time over the one from another tab. */
  insist({ name, route, body, text }) {
    this.add(route, { ...body, client: null }, text);
    this.remove(name);
  }

  remove(name) {
    localStorage.removeItem(name);
    this.onChange();
  }

  flush() {
    this.sending ??= this.send().finally(() => {
      this.sending = null;
      if (this.waiting.length) this.flush();
    });
    return this.sending;
  }

  async send() {
    for (let entry; (entry = this.waiting[0]);) {
      try {
        await this.call(entry.route, entry.body);
        localStorage.removeItem(entry.name);
        this.offline = false;
        this.delivered += 1;
      } catch ({ status, message }) {
        this.offline = !FINAL.includes(status);
        // One that can never be stored is set aside, so that it does not hold up the rest.
        if (!this.offline) {
          localStorage.setItem(entry.name, JSON.stringify({ ...entry, refused: message, status }));
        }
      }
      this.onChange();
      if (this.offline) await pause(1000);
    }
    this.offline = false;
  }
}

/** crypto.randomUUID is missing from a page that is served over plain HTTP on a network. */
export function uniqueKey() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");
}
