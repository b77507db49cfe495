// One sentence while it is edited. Entities and unsure stretches are code-point offsets.
// Every edit replaces `marks` whole, so an earlier value is all that an undo needs.

export const overlaps = (a, b) => a.start < b.end && b.start < a.end;
export const contains = (a, b) => a.start <= b.start && b.end <= a.end;
const sameExtent = (a, b) => a.start === b.start && a.end === b.end;
export const sameEntity = (a, b) => sameExtent(a, b) && a.label === b.label;
const nested = (a, b) => contains(a, b) || contains(b, a);
export const outerFirst = (a, b) => a.start - b.start || b.end - a.end;
export const plain = ({ start, end, label }) => ({ start, end, label });
/** What an answer with these marks would say. */
export const contentOf = (marks) =>
  JSON.stringify([marks.entities.map(plain), marks.unsure, marks.flag]);

export const DOUBTFUL = 0.9;
const GRAPHEMES = new Intl.Segmenter();

export class Draft {
  #marks;
  #sentence;

  /** `sentence` is as the server gives it; only `text`, `tokens` and `saved` are required. */
  constructor(sentence) {
    this.elapsed = 0;
    this.letters = false;
    this.visiting = false; // it is on screen out of turn
    this.#marks = {
      entities: sentence.saved.toSorted(outerFirst),
      unsure: sentence.unsure ?? [],
      flag: sentence.flag ?? null,
      reading: 0,
    };
    this.sent = { key: sentence.own_key ?? null, status: sentence.status, marks: this.marks };
    this.suggest(sentence);
    this.untouched = this.marks;
  }

  /** Take in a model's reading, wherever it does not clash with what is there. */
  suggest(sentence) {
    this.sentence = { spans: [], near_misses: [], alternatives: [], ...sentence };
    this.tokens = null;
    this.read(0);
  }

  get sentence() {
    return this.#sentence;
  }

  set sentence(sentence) {
    this.#sentence = sentence;
    this.shares = sentence.marginals?.map(byLabel);
  }

  get id() {
    return this.sentence.id;
  }

  get marks() {
    return this.#marks;
  }

  set marks(marks) {
    this.#marks = marks;
    const edges = new Set(this.tokens?.flatMap(({ start, end }) => [start, end]));
    if (!this.tokens || this.edges.some((edge) => !edges.has(edge))) this.cut();
  }

  change(fields) {
    this.marks = { ...this.marks, ...fields };
  }

  get edited() {
    return this.marks !== this.untouched;
  }

  /** Whether it has a finished answer, or several that differ. */
  get done() {
    return ["finished", "disputed"].includes(this.sent.status);
  }

  get entities() {
    return this.marks.entities;
  }

  get spans() {
    return this.entities.map(plain);
  }

  /** What was suggested at first, or null if nothing was. */
  get shown() {
    return this.sentence.source ? this.sentence.spans.map(plain) : null;
  }

  get edges() {
    return [...this.entities, ...this.marks.unsure].flatMap(({ start, end }) => [start, end]);
  }

  /** Cuts the server's tokens at the marks' edges, or into single letters. */
  cut(letters = this.letters) {
    const edges = new Set(this.edges);
    this.letters = letters;
    this.tokens = this.sentence.tokens.flatMap((token, source) => {
      return pieces(token, edges, letters).map((piece) => ({ ...piece, source }));
    });
  }

  /** The indices of the first and last token of a stretch. */
  range({ start, end }) {
    const first = this.tokens.findIndex((token) => token.end > start);
    return [first, this.tokens.findLastIndex((token) => token.start < end)];
  }

  stretch(first, last) {
    return { start: this.tokens[first].start, end: this.tokens[last].end };
  }

  textOf(stretch) {
    const [first, last] = this.range(stretch);
    const words = this.tokens.slice(first, last).map((token) => token.text + token.after);
    return words.join("") + (this.tokens[last]?.text ?? "");
  }

  /** The innermost entity at a token. */
  at(index) {
    const token = this.tokens[index];
    return token && this.entities.findLast((entity) => overlaps(entity, token));
  }

  tags(index) {
    return this.sentence.marginals[this.tokens[index].source];
  }

  sharesAt(index) {
    return this.shares[this.tokens[index].source];
  }

  /** The probability of the model's likeliest tag for a token. */
  certainty(index) {
    return Math.max(...Object.values(this.tags(index)));
  }

  /** The tokens that the model is unsure of, less those that the person has since decided. */
  get doubtful() {
    if (!this.shares) return [];
    const { entities, unsure, reading } = this.marks;
    const dropped = this.readings[reading].spans.filter(
      (s) => !entities.some((e) => sameEntity(e, s)),
    );
    const decided = [...entities.filter((entity) => !entity.suggested), ...dropped, ...unsure];
    return [...this.tokens.keys()].filter((index) => {
      return (
        this.certainty(index) < DOUBTFUL && !decided.some((d) => overlaps(d, this.tokens[index]))
      );
    });
  }

  /** Likely entities off the best path, likeliest first, where the person has not decided. */
  get nearMisses() {
    const settled = (miss) => (e) => sameEntity(e, miss) || (!e.suggested && overlaps(e, miss));
    const open = this.sentence.near_misses.filter((miss) => !this.entities.some(settled(miss)));
    return open.sort((a, b) => b.confidence - a.confidence);
  }

  get readings() {
    return [this.sentence, ...this.sentence.alternatives];
  }

  /** Swap what is suggested for another of the model's readings. The person's own work stays. */
  read(reading) {
    const own = this.entities.filter((entity) => !entity.suggested);
    const free = this.readings[reading].spans.filter((span) => !own.some((e) => overlaps(e, span)));
    const suggested = free.map((span) => ({ ...span, suggested: true }));
    this.change({ entities: [...own, ...suggested].sort(outerFirst), reading });
  }

  /** Of the entities that a stretch touches, the one that it is most like. */
  nearest(stretch) {
    const likeness = ({ start, end }) =>
      (Math.min(end, stretch.end) - Math.max(start, stretch.start)) /
      (Math.max(end, stretch.end) - Math.min(start, stretch.start));
    const touched = this.entities.filter((entity) => overlaps(entity, stretch));
    return touched.sort((a, b) => likeness(b) - likeness(a))[0];
  }

  /**
   * Add an entity in place of `old`, and return it. Others that it touches go, unless they were
   * nested with `old` and still are. With no `old`, whatever nests with it stays.
   */
  place(entity, old) {
    const twin = this.entities.find((other) => sameEntity(other, entity));
    if (twin && (twin === old || !old)) return twin;
    const stays = (other) => {
      if (other === old || other === twin) return false;
      if (!overlaps(other, entity) || (old && sameExtent(old, entity))) return true;
      return nested(other, entity) && (!old || nested(other, old));
    };
    const added = plain(entity);
    this.change({ entities: [...this.entities.filter(stays), added].sort(outerFirst) });
    return added;
  }

  remove(entity) {
    this.change({ entities: this.entities.filter((other) => other !== entity) });
  }

  /** Mark a stretch as unsure or, if it already is, take that mark away. */
  toggleUnsure({ start, end }) {
    const touched = this.marks.unsure.filter((other) => overlaps(other, { start, end }));
    const unsure = this.marks.unsure.filter((other) => !touched.includes(other));
    if (!touched.some((other) => contains(other, { start, end }))) {
      start = Math.min(start, ...touched.map((other) => other.start));
      unsure.push({ start, end: Math.max(end, ...touched.map((other) => other.end)) });
    }
    this.change({ unsure: unsure.sort(outerFirst) });
  }

  /** The model's likeliest label for a stretch, if it has any view. */
  likeliest(stretch) {
    const exact = [...this.sentence.spans, ...this.nearMisses].find((s) => sameExtent(s, stretch));
    if (exact || !this.shares) return exact?.label;
    const totals = new Map();
    const [first, last] = this.range(stretch);
    for (let index = first; index <= last; index++) {
      for (const [label, p] of this.sharesAt(index))
        totals.set(label, (totals.get(label) ?? 0) + p);
    }
    totals.delete(null);
    return [...totals].sort((a, b) => b[1] - a[1])[0]?.[0];
  }

  /** The stretches elsewhere in this sentence that spell the same and are not yet in an entity. */
  repeatsOf(entity) {
    const [first, last] = this.range(entity);
    const phrase = this.textOf(entity);
    const found = [];
    for (let index = 0; index + last - first < this.tokens.length; index++) {
      if (this.tokens[index].text !== this.tokens[first].text) continue;
      const stretch = this.stretch(index, index + last - first);
      const taken = [...this.entities, ...found].some((other) => overlaps(other, stretch));
      if (!taken && this.textOf(stretch) === phrase) found.push(stretch);
    }
    return found;
  }
}

function pieces(token, edges, letters) {
  let inner = letters;
  for (let at = token.start + 1; at < token.end && !inner; at++) inner = edges.has(at);
  if (!inner) return [token];
  const found = [];
  let at = token.start;
  for (const { segment } of GRAPHEMES.segment(token.text)) {
    // Spreading a string yields code points, which is what offsets count.
    [...segment].forEach((character, index) => {
      if (!found.length || edges.has(at) || (letters && !index)) {
        found.push({ text: "", start: at, after: "" });
      }
      const piece = found.at(-1);
      piece.text += character;
      piece.end = ++at;
    });
  }
  found.at(-1).after = token.after;
  return found;
}

/** Tags such as B-PER and I-PER summed by label. Outside is null. */
function byLabel(marginals) {
  const shares = new Map();
  for (const [tag, p] of Object.entries(marginals)) {
    const label = tag === "O" ? null : tag.slice(2);
    shares.set(label, (shares.get(label) ?? 0) + p);
  }
  return shares;
}
