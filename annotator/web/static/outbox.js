// Changes wait in the browser's storage until the server has them on disk, and go out in order.
// Each has a name of its own there, so two tabs never overwrite each other's.

import { patiently, pause, routesOf } from "./http.js";
import { Shelf } from "./storage.js";

export const CONFLICT = 409;
const FINAL = [CONFLICT, 413, 422];

export class Outbox {
  constructor(project, onChange) {
    this.call = routesOf(project);
    this.shelf = new Shelf(project, "outbox");
    this.onChange = onChange;
    this.obstacle = null; // why the first in line has not got through
    this.sending = null;
    this.delivered = 0;
    addEventListener("beforeunload", (event) => this.atRisk && event.preventDefault());
  }

  get entries() {
    const all = this.shelf.names.map((name) => ({ ...this.shelf.get(name), name }));
    return all.filter((entry) => entry.body); // another tab may just have sent one
  }

  get waiting() {
    return this.entries.filter((entry) => !entry.refused);
  }

  get atRisk() {
    return this.waiting.some(({ name }) => this.shelf.isFleeting(name));
  }

  /** `text` says what it was about, should it be refused. */
  add(route, body, text) {
    // The clock can go back, and the order must not.
    const newest = parseInt(this.shelf.names.at(-1) ?? 0);
    this.shelf.set(`${Math.max(Date.now(), newest + 1)}:${uniqueKey()}`, { route, body, text });
    this.flush();
  }

  undo(key, text) {
    this.add("undo", { undoes: key }, text);
  }

  /** Send a refused change again, with any of its fields replaced. */
  retry({ name, route, body, text }, fields) {
    this.add(route, { ...body, ...fields }, text);
    this.remove(name);
  }

  remove(name) {
    this.shelf.remove(name);
    this.onChange();
  }

  flush() {
    this.sending ??= this.send().finally(() => {
      this.sending = null;
      if (this.waiting.length) this.flush();
    });
    return this.sending;
  }

  /** Gives what is waiting some time to arrive, for a request that should come after it. */
  drain(ms = 1000) {
    return Promise.race([this.flush(), pause(ms)]);
  }

  async send() {
    for (let entry; (entry = this.waiting[0]);) {
      this.obstacle = await this.deliver(entry);
      this.onChange();
      if (this.obstacle) await pause(1000);
    }
    this.obstacle = null;
  }

  /** Returns the error, if it is one that may pass. */
  async deliver(entry) {
    const { name, route, body } = entry;
    const neverStored = this.entries.find(
      (e) => e.refused && body.undoes && e.body.key === body.undoes,
    );
    try {
      if (neverStored) this.shelf.remove(neverStored.name);
      else await this.call(route, body, patiently());
      this.shelf.remove(name);
      this.delivered += 1;
    } catch (error) {
      if (!FINAL.includes(error.status)) return error;
      // One that cannot be stored is set aside, so that it does not hold up the rest.
      this.shelf.set(name, { ...entry, refused: error.message, status: error.status });
    }
    return null;
  }
}

/** crypto.randomUUID is missing from a page that is served over plain HTTP on a network. */
export function uniqueKey() {
  return [...crypto.getRandomValues(new Uint32Array(4))].map((n) => n.toString(36)).join("-");
}
