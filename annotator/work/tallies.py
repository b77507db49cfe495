"""Counts, once a sentence, how its independent answers coincide, so that agreement is a sum."""

import json
from collections import Counter
from collections.abc import Iterator, Sequence
from itertools import combinations

from sqlalchemy import Row, bindparam, func, select, true, update
from sqlalchemy.orm import Session

from annotator.project import Project
from annotator.text import values
from annotator.text.spans import outermost
from annotator.text.tokens import covered, split_at, tokens_of
from db import bulk, corpus
from db.labels import Names
from db.schema import Answer, Sentence
from db.schema.teamwork import Comparison

OUTSIDE = 0
PIECE = 50  # sentences whose answers can be compared in about 10 ms
# ("token", user, label, user, label, …), ("entity", user, user, label, how many of the two
# marked it), or ("sentence", user, user, …)
Pattern = tuple
_COMPARED = (
    select(Comparison.id, Comparison.answer_ids, Sentence.text, Sentence.tokens)
    .join(Sentence)
    .where(Sentence.id.in_(bindparam("ids", expanding=True)))
)


def count(session: Session, sentence_ids: Sequence[int]) -> None:
    rows = session.execute(_COMPARED, {"ids": sentence_ids}).all()
    if not rows:
        return
    names = corpus.label_names(session)
    said = select(Answer.id, Answer.user_id, Answer.spans, Answer.unsure, Answer.label_set_version)
    ids = [id for row in rows for id in row.answer_ids]
    answers = {answer.id: answer for answer in session.execute(said.where(Answer.id.in_(ids)))}
    changes = []
    for row in rows:
        versions = sorted((answers[id] for id in row.answer_ids), key=lambda a: a.user_id)
        tally = Counter(_patterns(row, versions, names))
        changes.append({"id": row.id, "tally": {json.dumps(key): n for key, n in tally.items()}})
    session.execute(update(Comparison), changes)


def catch_up(project: Project) -> None:
    """Count those that an import or a change of labels has left uncounted."""
    with project.db.read() as session:
        ids = session.scalars(
            select(Comparison.sentence_id).where(Comparison.tally.is_(None))
        ).all()
    bulk.in_short_writes(project.db, bulk.pieces_of(ids, PIECE), count)


def totals(session: Session) -> Counter[Pattern]:
    entry = func.json_each(Comparison.tally).table_valued("key", "value")
    query = (
        select(entry.c.key, func.sum(entry.c.value))
        .join_from(Comparison, entry, true())
        .where(corpus.is_live(Comparison.sentence_id))
        .group_by(entry.c.key)
    )
    return Counter({tuple(json.loads(key)): total for key, total in session.execute(query)})


def _patterns(sentence: Row, versions: Sequence[Row], names: Names) -> Iterator[Pattern]:
    yield ("sentence", *(answer.user_id for answer in versions))
    common = min(answer.label_set_version for answer in versions)
    readings = [
        {(start, end, id) for start, end, id in names.current(answer.spans)} for answer in versions
    ]
    # A label that someone did not have yet is no disagreement, nor is what they left unsure.
    late = {span for reading in readings for span in reading if not names.offered(span[2], common)}
    doubts = [[*(answer.unsure or ())] for answer in versions]
    for one, other in combinations(range(len(versions)), 2):
        pair = versions[one].user_id, versions[other].user_id
        for span in (readings[one] | readings[other]) - late:
            if not any(a < span[1] and span[0] < b for a, b in doubts[one] + doubts[other]):
                yield "entity", *pair, span[2], (span in readings[one]) + (span in readings[other])

    whole = tokens_of(values.Sentence(sentence.text, tokens=sentence.tokens))
    tokens = split_at(whole, [span[:2] for reading in readings for span in reading])
    columns = []
    for reading, unsure in zip(readings, doubts, strict=True):
        column: list[int | None] = [OUTSIDE] * len(tokens)
        unknown = [(row[0], row[1], None) for row in (*unsure, *late)]
        for start, end, label in (*outermost(sorted(reading)), *unknown):
            first, last = covered(tokens, start, end)
            column[first:last] = [label] * (last - first)
        columns.append(column)
    for labels in zip(*columns, strict=True):
        said = [(a.user_id, id) for a, id in zip(versions, labels, strict=True) if id is not None]
        if len(said) > 1:
            yield ("token", *(part for pair in said for part in pair))
