"""Enters new rows in the running counts. Triggers on inserts would slow imports by a third."""

from sqlalchemy import Select, func, literal, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from db.schema import Answer, Count, Document, Occurrence, Sentence


def add_sentences(session: Session, first_id: int) -> None:
    """Those from this id on, which have just been inserted."""
    # The + keeps SQLite off the import's index.
    kind = Sentence.import_id + 0, Sentence.status
    query = select(*kind, func.count(), literal(0)).where(Sentence.id >= first_id)
    _add(session, query.group_by(*kind))


def add_places(session: Session, first_id: int) -> None:
    """The occurrences from this id on, which have just been inserted."""
    kind = Document.import_id + 0, func.coalesce(Answer.status, Sentence.status)
    query = (
        select(*kind, literal(0), func.count())
        .join_from(Occurrence, Sentence)
        .join_from(Occurrence, Document)
        .outerjoin(Answer, Answer.id == Occurrence.answer_id)
        .where(Occurrence.id >= first_id, ~Occurrence.hidden)
    )
    _add(session, query.group_by(*kind))


def _add(session: Session, rows: Select) -> None:
    adding = insert(Count).from_select(["import_id", "status", "sentences", "places"], rows)
    sums = {name: getattr(Count, name) + adding.excluded[name] for name in ("sentences", "places")}
    session.connection().execute(adding.on_conflict_do_update(["import_id", "status"], set_=sums))
