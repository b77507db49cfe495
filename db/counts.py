"""Enters new rows in the running counts. Triggers on inserts would slow imports by a third."""

from sqlalchemy import Select, bindparam, func, literal, select
from sqlalchemy.dialects.sqlite import Insert, insert
from sqlalchemy.orm import Session

from db.schema import Answer, Count, Document, Occurrence, Sentence


def _adding(rows: Select) -> Insert:
    adding = insert(Count).from_select(["import_id", "status", "sentences", "places"], rows)
    sums = {name: getattr(Count, name) + adding.excluded[name] for name in ("sentences", "places")}
    return adding.on_conflict_do_update(["import_id", "status"], set_=sums)


# The + keeps SQLite off the import's index.
_SENTENCE_KIND = Sentence.import_id + 0, Sentence.status
_PLACE_KIND = Document.import_id + 0, func.coalesce(Answer.status, Sentence.status)
_SENTENCES = _adding(
    select(*_SENTENCE_KIND, func.count(), literal(0))
    .where(Sentence.id >= bindparam("first"))
    .group_by(*_SENTENCE_KIND)
)
_PLACES = _adding(
    select(*_PLACE_KIND, literal(0), func.count())
    .join_from(Occurrence, Sentence)
    .join_from(Occurrence, Document)
    .outerjoin(Answer, Answer.id == Occurrence.answer_id)
    .where(Occurrence.id >= bindparam("first"), ~Occurrence.hidden)
    .group_by(*_PLACE_KIND)
)


def add_sentences(session: Session, first_id: int) -> None:
    """Those from this id on, which have just been inserted."""
    session.connection().execute(_SENTENCES, {"first": first_id})


def add_places(session: Session, first_id: int) -> None:
    """The occurrences from this id on, which have just been inserted."""
    session.connection().execute(_PLACES, {"first": first_id})
