"""Queries for exports."""

from collections import defaultdict
from collections.abc import Iterator, Sequence

from sqlalchemy import ColumnElement, Row, String, case, exists, func, select, type_coerce
from sqlalchemy.orm import Session, aliased

from db import answers, corpus
from db.schema import Answer, Document, Occurrence, Sentence

_ORIGIN = func.coalesce(Occurrence.original_id, Occurrence.id)


def places(
    session: Session, states: Sequence[str] | None, *, user_id: int | None, whole_documents: bool
) -> Iterator[Row]:
    """Where sentences occur, in order, each with the answer in force there or one person's.

    With `whole_documents`, repeats come too, since a document may hold both new text and old.
    """
    chosen: ColumnElement[int] = case(
        (Sentence.status == "disputed", Sentence.answer_id),
        else_=func.coalesce(Occurrence.answer_id, Sentence.answer_id),
    )
    if user_id is not None:
        here = aliased(Answer)
        own = select(here.id).where(here.id == Occurrence.answer_id, here.user_id + 0 == user_id)
        chosen = func.coalesce(own.correlate(Occurrence).scalar_subquery(), _answer_by(user_id))
    status = func.coalesce(Answer.status, "untouched")
    which: list[ColumnElement[bool]] = [(Document.import_id + 0).in_(corpus.DONE)]
    if not whole_documents:
        which.append(~Occurrence.hidden)
    if states is not None:
        which.append(status.in_(states))
    query = (
        select(
            *(Occurrence.document_id, Occurrence.start, Occurrence.hidden, Document.meta),
            *(Sentence.text, Sentence.tokens, status.label("status")),
            *(
                Answer.spans,
                Answer.unsure,
                Answer.user_id,
                Answer.label_set_version,
                _ORIGIN.label("origin"),
            ),
        )
        .join_from(Occurrence, Sentence)
        .join_from(Occurrence, Document)
        .outerjoin(Answer, Answer.id == chosen)
        .where(*which)
        .order_by(Occurrence.document_id, Occurrence.start)
    )
    yield from session.connection().execute(query.execution_options(yield_per=2000))


def meta_of_repeats(session: Session, *, whole_documents: bool) -> dict[int, list[str]]:
    """By origin, the metadata as JSON of the records that are written only as repeats of it."""
    query = (
        select(_ORIGIN, type_coerce(Document.meta, String))
        .join_from(Occurrence, Document)
        .where(Occurrence.hidden, Document.meta.is_not(None))
        .where((Document.import_id + 0).in_(corpus.DONE))
    )
    if whole_documents:
        shown = aliased(Occurrence)
        has_shown = exists().where(shown.document_id == Document.id, ~shown.hidden)
        query = query.where(~has_shown)
    found = defaultdict(list)
    for origin, meta in session.connection().execute(query.order_by(Occurrence.id)):
        found[origin].append(meta)
    return found


def _answer_by(user_id: int) -> ColumnElement[int]:
    """Their last word in person or, failing that, in a file; a skip only if there is no other."""
    theirs = aliased(Answer)
    query = select(theirs.id).where(
        theirs.sentence_id == Sentence.id, theirs.user_id + 0 == user_id, answers.standing(theirs)
    )
    in_person = theirs.key.is_not(None) & theirs.batch.is_(None)
    order = (theirs.status == "skipped"), in_person.desc(), theirs.id.desc()
    return query.order_by(*order).limit(1).correlate(Sentence).scalar_subquery()


def document_text(session: Session, document_id: int) -> str:
    query = select(Document.text).where(Document.id == document_id)
    return session.connection().execute(query).scalar_one()


def count_disputed(session: Session) -> int:
    disputed = corpus.ANY_KIND, Sentence.status == "disputed", corpus.VISIBLE
    return session.execute(select(func.count()).where(*disputed)).scalar_one()
