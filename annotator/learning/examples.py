"""What a model may learn from an answer."""

from bisect import bisect_right
from collections.abc import Mapping, Sequence
from itertools import groupby

import numpy as np
from sqlalchemy import Row
from sqlalchemy.orm import Session

from annotator.text.spans import outermost
from annotator.text.tokens import covered, split_at, tokens_of
from annotator.text.values import Sentence
from annotator.work.exporting import sentence_of
from db import corpus, schema
from models import scheme
from models.targets import Example


def example_of(sentence: Sentence, labels: Sequence[str]) -> Example:
    """The tags allowed at each token, of the `labels` that the answer's author could choose."""
    spans = outermost(sentence.spans)
    tokens = split_at(tokens_of(sentence), spans)
    allowed = np.ones((len(tokens), scheme.tag_count(len(labels))), dtype=bool)
    if sentence.status == "finished":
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
    """A project's labels in the model's order, which is the order they were added in."""

    def __init__(self, session: Session) -> None:
        rows = corpus.labels(session)
        self.by_id: Mapping[int, str] = {row.id: row.name for row in rows}
        self.ids, self.names = list(self.by_id), list(self.by_id.values())
        self._versions = [row.label_set_version for row in rows]

    def example(self, row: Row) -> Example:
        used = [self.ids.index(label) + 1 for _, _, label in row.spans]
        offered = max([bisect_right(self._versions, row.label_set_version), *used])
        return example_of(sentence_of(row, self.by_id), self.names[:offered])


def recent_examples(session: Session, labels: LabelSet, count: int) -> list[Example]:
    """The newest answers, mixed with a steady sample of all, for a quick fit."""
    newest = corpus.answered(session, corpus.TRAINING, schema.Sentence.answer_id.desc(), count)
    rows = newest
    if len(newest) == count:
        sample = corpus.answered(session, corpus.TRAINING, schema.Sentence.digest, count)
        rows = [row for pair in zip(newest, sample, strict=True) for row in pair]
    return [labels.example(row) for row in {row.answer_id: row for row in rows}.values()]


def all_documents(session: Session, labels: LabelSet) -> list[list[Example]]:
    """Every labelled sentence among its labelled neighbours, for a retrain."""
    seen = set()
    documents = []
    rows = corpus.occurrences(session, only=corpus.TRAINING)
    for _, group in groupby(rows, key=lambda row: row.document_id):
        examples = []
        for row in group:
            key = row.text, str(row.spans)
            if row.status in ("finished", "partial") and key not in seen:
                seen.add(key)
                examples.append(labels.example(row))
        if examples:
            documents.append(examples)
    return documents
