// One sentence while it is edited. An entity covers the tokens `first` to `last`, both included.

const overlaps = (a, b) => a.first <= b.last && b.first <= a.last;
const DOUBTFUL = 0.9;

export class Draft {
  constructor(sentence) {
    this.answered = null; // the key, status and spans last sent
    this.elapsed = 0;
    this.undone = [];
    this.entities = [];
    this.nested = []; // saved spans inside others: not drawn, but kept
    this.sentence = sentence;
    const longestFirst = (a, b) => b.end - b.start - (a.end - a.start);
    for (const span of sentence.saved.toSorted(longestFirst)) {
      if (!this.adopt(span)) this.nested.push(span);
    }
    this.suggest(sentence);
  }

  /** Take in a model's reading, wherever it does not clash with what is there. */
  suggest(sentence) {
    this.sentence = sentence;
    this.shares = sentence.marginals?.map(byLabel);
    for (const span of sentence.spans) this.adopt(span);
  }

  adopt({ start, end, label, confidence }) {
    const first = this.tokens.findIndex((token) => token.end > start);
    const last = this.tokens.findLastIndex((token) => token.start < end);
    const entity = { first, last, label, confidence };
    if (this.entities.some((other) => overlaps(other, entity))) return false;
    this.entities = [...this.entities, entity];
    return true;
  }

  get id() {
    return this.sentence.id;
  }

  get tokens() {
    return this.sentence.tokens;
  }

  get spans() {
    const drawn = this.entities.map(({ first, last, label }) => {
      return { start: this.tokens[first].start, end: this.tokens[last].end, label };
    });
    return [...drawn, ...this.nested].sort((a, b) => a.start - b.start);
  }

  at(index) {
    if (index === null) return undefined;
    return this.entities.find((entity) => entity.first <= index && index <= entity.last);
  }

  /** The probability of the model's likeliest tag for a token. */
  certainty(index) {
    return Math.max(...Object.values(this.sentence.marginals[index]));
  }

  isDoubtful(index) {
    return Boolean(this.shares) && this.certainty(index) < DOUBTFUL;
  }

  /** Make these tokens an entity. It takes the place, and the label, of any that it touches. */
  mark(first, last, label, fallback) {
    const touched = this.entities.filter((entity) => overlaps(entity, { first, last }));
    label ??= touched[0]?.label ?? this.likeliest(first, last) ?? fallback;
    const same = touched.some((e) => e.first === first && e.last === last && e.label === label);
    if (same || label === undefined) return;
    this.change([...this.entities.filter((e) => !touched.includes(e)), { first, last, label }]);
  }

  remove(entity) {
    this.change(this.entities.filter((other) => other !== entity));
  }

  undo() {
    this.entities = this.undone.pop() ?? this.entities;
  }

  change(entities) {
    this.undone.push(this.entities);
    this.entities = entities;
  }

  likeliest(first, last) {
    const totals = new Map();
    for (const shares of this.shares?.slice(first, last + 1) ?? []) {
      for (const [label, p] of shares) totals.set(label, (totals.get(label) ?? 0) + p);
    }
    totals.delete(null);
    return [...totals].sort((a, b) => b[1] - a[1])[0]?.[0];
  }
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
