// Answers wait in localStorage until the server has them on disk, and go out in order.
// Each has a storage key of its own, so two tabs never overwrite each other's.

import { call, pause } from "./http.js";

export class Outbox {
  constructor(project, onChange) {
    this.path = `projects/${project.id}/answers`;
    this.prefix = `spanloop:${project.id}:${project.user}:`;
    this.onChange = onChange;
    this.offline = false;
    this.sending = null;
    this.stamp = 0;
  }

  entries() {
    const names = Object.keys(localStorage).filter((name) => name.startsWith(this.prefix));
    return names.sort().map((name) => ({ name, ...JSON.parse(localStorage.getItem(name)) }));
  }

  get waiting() {
    return this.entries().filter((entry) => entry.answer && !entry.refused);
  }

  get refused() {
    return this.entries().filter((entry) => entry.refused);
  }

  add(answer, text) {
    this.stamp = Math.max(Date.now(), this.stamp + 1);
    const name = `${this.prefix}${this.stamp}:${answer.key}`;
    localStorage.setItem(name, JSON.stringify({ answer, text }));
    this.flush();
  }

  remove(name) {
    localStorage.removeItem(name);
    this.onChange();
  }

  flush() {
    this.sending ??= this.send().finally(() => (this.sending = null));
    return this.sending;
  }

  async send() {
    for (let entry; (entry = this.waiting[0]); ) {
      const { name, answer, text } = entry;
      try {
        await call(this.path, answer);
        localStorage.removeItem(name);
        this.offline = false;
      } catch (error) {
        this.offline = error.status !== 422;
        // One that can never be stored is set aside, so that it does not hold up the rest.
        if (!this.offline) {
          localStorage.setItem(name, JSON.stringify({ answer, text, refused: error.message }));
        }
      }
      this.onChange();
      if (this.offline) await pause(1000);
    }
  }
}
