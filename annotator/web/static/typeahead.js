// Keys that come faster than sentences do. They wait, and each sentence is painted before its own.

// A key after a longer pause than this is impatience with an empty screen, not part of a burst.
const BURST_MS = 500;

export class TypeAhead {
  /** `ready` returns the sentence that keys can now act on, if there is one. */
  constructor(press, ready) {
    this.press = press;
    this.ready = ready;
    this.waiting = [];
    this.last = -Infinity;
    this.scheduled = false;
  }

  /** `surely` keeps it even after a pause. */
  add(name, time, surely) {
    if (surely || time - this.last < BURST_MS) {
      this.waiting.push(name);
      this.heard(time);
    }
  }

  heard(time) {
    this.last = time;
  }

  drop() {
    this.waiting = [];
    this.last = -Infinity;
  }

  resume() {
    if (this.scheduled || !this.waiting.length || !this.ready()) return;
    this.scheduled = true;
    requestAnimationFrame(() => setTimeout(() => this.replay()));
  }

  replay() {
    const sentence = this.ready();
    while (sentence && this.ready() === sentence && this.waiting.length)
      this.press(this.waiting.shift());
    this.scheduled = false;
    this.resume();
  }
}
