// Undo and redo. A step is { undo, redo }, with the `draft` that should then be on screen.

const MOST_STEPS = 1000;

export class Timeline {
  past = [];
  future = [];

  add(step) {
    this.past = [...this.past.slice(1 - MOST_STEPS), step];
    this.future = [];
  }

  /** Records whatever `change` does to a draft's marks, and returns what it returns. */
  edit(draft, change) {
    const before = draft.marks;
    const result = change();
    const after = draft.marks;
    if (after !== before) {
      this.add({ draft, undo: () => (draft.marks = before), redo: () => (draft.marks = after) });
    }
    return result;
  }

  /** Moves one step and returns it, for the caller to carry out. */
  take(direction) {
    const [from, to] = direction === "undo" ? [this.past, this.future] : [this.future, this.past];
    const step = from.pop();
    if (step) to.push(step);
    return step;
  }

  keepOneRedo() {
    this.future = this.future.slice(-1);
  }

  clear() {
    this.past = [];
    this.future = [];
  }
}
