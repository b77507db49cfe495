"""Queries on what to hand out next, and on who holds what."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Row, func, select
from sqlalchemy.orm import Session

from db.corpus import ANY_KIND, POOL, VISIBLE
from db.schema import Answer, Lease, Sentence, Suggestion

_FREE = Sentence.id.not_in(select(Lease.sentence_id))


def leased_for_suggestion(session: Session) -> Sequence[Row]:
    query = select(Sentence.id, Sentence.text, Sentence.tokens).join(Lease)
    waiting = query.where(Lease.expires_at > time.time(), Sentence.status != "finished")
    return session.execute(waiting.where(Lease.reason != "control").order_by(Lease.id)).all()


def best_ranked(session: Session) -> int | None:
    # As a subquery, the few suggestions are walked instead of the whole pool.
    waiting = select(POOL).where(Sentence.id == Suggestion.sentence_id).scalar_subquery()
    free = Suggestion.sentence_id.not_in(select(Lease.sentence_id))
    query = select(Suggestion.sentence_id).where(waiting, free).order_by(Suggestion.rank)
    return session.scalar(query.limit(1))


def first_shuffled(session: Session, *which: ColumnElement[bool]) -> int | None:
    query = select(Sentence.id).where(*which, VISIBLE, _FREE).order_by(Sentence.digest)
    return session.scalar(query.limit(1))


def longest_set_aside(session: Session) -> int | None:
    aside = ANY_KIND, Sentence.status.in_(["skipped", "partial"])
    touched = select(func.max(Answer.id)).where(Answer.sentence_id == Sentence.id)
    query = select(Sentence.id).where(*aside, VISIBLE, _FREE).order_by(touched.scalar_subquery())
    return session.scalar(query.limit(1))


def latest_served(session: Session, count: int) -> list[bool]:
    """Whether each of the last sentences handed out was a control one, newest first."""
    held = session.scalars(select(Lease.reason == "control").order_by(Lease.id.desc())).all()
    by_people = select(Answer.sentence_id, Answer.id).where(Answer.import_id.is_(None))
    recent = by_people.order_by(Answer.id.desc()).limit(20 * count).subquery()
    # A sentence that was answered again still counts once, where it first came.
    query = (
        select(Sentence.control)
        .join(recent, recent.c.sentence_id == Sentence.id)
        .group_by(Sentence.id)
        .order_by(func.min(recent.c.id).desc())
    )
    return [*held, *session.scalars(query.limit(count))][:count]
