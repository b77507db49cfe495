"""What a model may learn from an answer."""

from bisect import bisect_right
from collections.abc import Iterator, Sequence
from itertools import groupby

import numpy as np
from sqlalchemy import Row
from sqlalchemy.orm import Session

from annotator.text.spans import outermost
from annotator.text.tokens import covered, split_at, tokens_of
from annotator.text.values import Sentence, Span
from db import corpus, schema
from db.labels import Names, every_label
from models import scheme
from models.learner import mixed
from models.targets import Example

# In sentences. A longer one is cut, so that a retrain can pause while it reads them.
LONGEST_DOCUMENT = 2000


def example_of(sentence: Sentence, labels: Sequence[str]) -> Example:
    """The tags allowed at each token, of the `labels` that the answer's author could choose."""
    spans = outermost(sentence.spans)
    tokens = split_at(tokens_of(sentence), spans)
    allowed = np.ones((len(tokens), scheme.tag_count(len(labels))), dtype=bool)
    if sentence.status in ("finished", "disputed"):
        allowed[:] = np.arange(allowed.shape[1]) == scheme.OUTSIDE
    doubts = [covered(tokens, start, end) for start, end in sentence.unsure]
    for span in spans:
        first, end = covered(tokens, span.start, span.end)
        if any(left < end and first < right for left, right in doubts):
            doubts.append((first, end))
        elif first < end:
            allowed[first:end] = False
            tags = scheme.entity_tags(labels.index(span.label), end - first)
            allowed[np.arange(first, end), tags] = True
    for first, end in doubts:
        allowed[first:end] = True
    return Example([sentence.text[start:end] for start, end in tokens], allowed)


class LabelSet:
    """Every label that a project has had, in the model's order: the order they were added in.

    Merged and retired ones keep their places, and no example allows their tags.
    """

    def __init__(self, session: Session) -> None:
        rows = every_label(session)
        self.by_id = Names(rows)
        self.ids = [row.id for row in rows]
        self.names = [self.by_id[id] for id in self.ids]
        self._versions = [row.label_set_version for row in rows]

    def example(self, row: Row) -> Example:
        spans = self.by_id.current(row.spans)
        used = {id for _, _, id in spans}
        known = bisect_right(self._versions, row.label_set_version)
        # An answer speaks of a later label by using it, or from before its retirement.
        # Only a run of labels can be unknown.
        for place, id in enumerate(self.ids[known:], known):
            if id in used or (id in self.by_id and self.by_id.offered(id, row.label_set_version)):
                known = place + 1
            elif id in self.by_id:
                break
        offered = self.ids[:known]
        beyond = [span for span in spans if span[2] not in offered]
        sentence = Sentence(
            row.text,
            tokens=row.tokens and tuple(map(tuple, row.tokens)),
            spans=tuple(Span(start, end, str(id)) for start, end, id in spans),
            status=row.status,
            unsure=tuple((stretch[0], stretch[1]) for stretch in (*(row.unsure or ()), *beyond)),
        )
        return example_of(sentence, list(map(str, offered)))


def recent_examples(session: Session, labels: LabelSet, count: int) -> list[Example]:
    """The newest answers, mixed with a steady sample of all, for a quick fit."""
    newest = corpus.answered(session, corpus.TRAINING, schema.Sentence.answer_id.desc(), count)
    steady = newest
    if len(newest) == count:
        steady = corpus.answered(session, corpus.TRAINING, schema.Sentence.digest, count)
    rows = {row.answer_id: row for row in (*newest, *steady)}
    order = mixed([row.answer_id for row in newest], [row.answer_id for row in steady])
    return [labels.example(rows[id]) for id in order]


def all_documents(session: Session, labels: LabelSet) -> Iterator[list[Example]]:
    """Every labelled sentence among its labelled neighbours, for a retrain."""
    # Fetched at once: while a snapshot is open, the database's log can only grow.
    return _documents(list(corpus.occurrences(session, only=corpus.TRAINING)), labels)


def _documents(rows: list[Row], labels: LabelSet) -> Iterator[list[Example]]:
    seen = set()
    for _, group in groupby(rows, key=lambda row: row.document_id):
        examples = []
        for row in group:
            key = row.text, str(row.spans)
            if row.status in ("finished", "partial", "disputed") and key not in seen:
                seen.add(key)
                examples.append(labels.example(row))
            if len(examples) == LONGEST_DOCUMENT:
                yield examples
                examples = []
        if examples:
            yield examples
