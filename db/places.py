"""Queries on where sentences stand in their documents."""

from sqlalchemy import Row, bindparam, select
from sqlalchemy.orm import Session

from db.corpus import SHOWN
from db.schema import Document, Occurrence, Sentence

# Every poll runs these for each sentence, and building a query takes longer than running it.
_FIRST = (
    select(Occurrence.document_id, Occurrence.start)
    .join(Document)
    .where(Occurrence.sentence_id == bindparam("sentence"))
    .order_by(Occurrence.id)
    .limit(1)
)
_FIRST_SHOWN = _FIRST.where(SHOWN)
_BESIDE = (
    select(Sentence.id, Sentence.text)
    .join(Occurrence)
    .where(Occurrence.document_id == bindparam("document_id"))
    .limit(bindparam("count"))
)
_BEFORE = _BESIDE.where(Occurrence.start < bindparam("start")).order_by(Occurrence.start.desc())
_AFTER = _BESIDE.where(Occurrence.start > bindparam("start")).order_by(Occurrence.start)


def first(session: Session, sentence_id: int) -> Row:
    """Its `document_id` and `start`."""
    run, this = session.connection().execute, {"sentence": sentence_id}
    return run(_FIRST_SHOWN, this).first() or run(_FIRST, this).one()


def neighbours(session: Session, place: Row, count: int) -> dict[str, list[dict]]:
    """The sentences just before and after a place, both in reading order."""
    run, here = session.connection().execute, place._asdict() | {"count": count}
    return {
        "before": [row._asdict() for row in run(_BEFORE, here)][::-1],
        "after": [row._asdict() for row in run(_AFTER, here)],
    }
