// The browser's storage, which may be full or switched off. What it will not take stays in memory.

const overflow = new Map();

/** What the action returns, or undefined if the browser refuses it. */
function tried(action) {
  try {
    return action();
  } catch {
    return undefined;
  }
}

/** Values under one heading, kept apart for each project and person. */
export class Shelf {
  constructor(project, heading) {
    this.prefix = `spanloop:${project.id}:${project.user}:${heading}:`;
  }

  get names() {
    const all = new Set([...(tried(() => Object.keys(localStorage)) ?? []), ...overflow.keys()]);
    const own = [...all].filter((name) => name.startsWith(this.prefix));
    return own.map((name) => name.slice(this.prefix.length)).sort();
  }

  get(name) {
    const key = this.prefix + name;
    return overflow.get(key) ?? tried(() => JSON.parse(localStorage.getItem(key))) ?? null;
  }

  set(name, value) {
    const key = this.prefix + name;
    overflow.set(key, value);
    tried(() => {
      localStorage.setItem(key, JSON.stringify(value));
      overflow.delete(key);
    });
  }

  remove(name) {
    overflow.delete(this.prefix + name);
    tried(() => localStorage.removeItem(this.prefix + name));
  }

  /** Whether a value would go with the page. */
  isFleeting(name) {
    return overflow.has(this.prefix + name);
  }
}
