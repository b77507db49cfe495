"""Queries on work that several people share."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import ColumnElement, Select, exists, func, select, true
from sqlalchemy.orm import Session, aliased

from db.answers import given
from db.corpus import VISIBLE
from db.queue import FREE
from db.schema import Answer, Sentence, User
from db.schema.teamwork import Overlap, Revisit


def is_annotator(session: Session, user_id: int) -> bool:
    return session.scalar(select(User.role).where(User.id == user_id)) == "annotator"


def may_see(session: Session, user_id: int) -> ColumnElement[bool]:
    """Where this person may see the answer in force.

    An annotator sees their own, a file's, and unfinished work that they may have to complete.
    """
    if not is_annotator(session, user_id):
        return true()
    answer = aliased(Answer)
    shared = answer.import_id.is_not(None) | answer.status.in_(["partial", "skipped"])
    blind = exists().where(Overlap.sentence_id == answer.sentence_id)
    allowed = exists().where(
        answer.id == Sentence.answer_id, (answer.user_id == user_id) | (shared & ~blind)
    )
    return Sentence.answer_id.is_(None) | allowed.correlate(Sentence)


def is_overlap(session: Session, sentence_id: int) -> bool:
    return bool(session.scalar(select(Overlap.id).where(Overlap.sentence_id == sentence_id)))


def wants_more_people(session: Session, sentence_id: int) -> bool:
    return bool(session.scalar(select(Overlap.missing).where(Overlap.sentence_id == sentence_id)))


def is_sent_again(session: Session, sentence_id: int) -> bool:
    return bool(session.scalar(select(Revisit.pending).where(Revisit.sentence_id == sentence_id)))


def second_opinions(
    session: Session, count: int, user_id: int, most_tries: int | None, *, only: int | None = None
) -> Sequence[int]:
    """Those that others have finished and this person has put aside `most_tries` times at most."""
    finished = exists().where(*_theirs(user_id, Overlap), Answer.status == "finished")
    query = select(Overlap.sentence_id).where(Overlap.missing > 0, ~finished)
    query = query.where(_is(Overlap, "finished", "disputed"))
    if most_tries is not None:
        tries = select(func.count()).where(*_theirs(user_id, Overlap)).scalar_subquery()
        query = query.where(tries <= most_tries)
    return _first(session, query.order_by(Overlap.missing, Overlap.id), Overlap, count, only)


def revisits(
    session: Session, count: int, user_id: int, most_tries: int | None, *, only: int | None = None
) -> Sequence[int]:
    """Those likeliest to hold the label that they were sent round again for."""
    query = select(Revisit.sentence_id).where(Revisit.pending.is_(True), _is(Revisit, "finished"))
    # Whoever is still to label it unaided must not be shown the answer.
    waiting = exists().where(Overlap.sentence_id == Revisit.sentence_id, Overlap.missing > 0)
    finished = exists().where(*_theirs(user_id, Revisit), Answer.status == "finished")
    query = query.where(~waiting | finished)
    if most_tries is not None:
        since = select(Sentence.answer_id).where(Sentence.id == Revisit.sentence_id)
        later = Answer.id > since.correlate(Revisit).scalar_subquery()
        tries = select(func.count()).where(*_theirs(user_id, Revisit), later).scalar_subquery()
        query = query.where(tries <= most_tries)
    return _first(session, query.order_by(Revisit.likelihood.desc()), Revisit, count, only)


def _theirs(user_id: int, table: Any) -> list[ColumnElement[bool]]:
    return [Answer.sentence_id == table.sentence_id, Answer.user_id + 0 == user_id, given()]


def _is(table: Any, *statuses: str) -> ColumnElement[bool]:
    # As a subquery, the short table is walked instead of all finished sentences.
    holds = select(Sentence.status.in_(statuses) & VISIBLE & FREE)
    return holds.where(Sentence.id == table.sentence_id).scalar_subquery()


def _first(
    session: Session, query: Select, table: Any, count: int, only: int | None
) -> Sequence[int]:
    query = query if only is None else query.where(table.sentence_id == only)
    return session.scalars(query.limit(count)).all()
