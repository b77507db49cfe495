// Whether someone is at the editor, and how long they have looked at each sentence.

const AWAY_MS = 5 * 60_000;
// The editor draws twice a second, so after a longer gap the machine has been asleep.
const LONGEST_GAP_MS = 3000;

export class Presence {
  /** `onReturn` is called at a sign of life while `away`, which may be in another tab. */
  constructor(root, onReturn) {
    this.root = root;
    this.draft = null;
    this.seen = this.away = false;
    this.since = this.touched = performance.now();
    const notice = () => {
      this.touched = performance.now();
      if (this.away) requestAnimationFrame(onReturn);
    };
    for (const name of ["keydown", "pointermove", "click"]) {
      document.addEventListener(name, notice, true);
    }
  }

  /** Credits the time since the last call to what was on screen. From now on, `draft` is. */
  look(draft) {
    const now = performance.now();
    const gap = now - this.since;
    if (this.draft && this.seen && !document.hidden && gap < LONGEST_GAP_MS) {
      this.draft.elapsed += gap;
    }
    Object.assign(this, { draft, since: now, seen: this.root.checkVisibility() });
    this.away = !this.seen || now - this.touched > AWAY_MS;
  }
}
