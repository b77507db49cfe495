"""Queries on what to hand out next, and on who holds what."""

import time
from collections.abc import Sequence

from sqlalchemy import ColumnElement, Row, exists, func, select
from sqlalchemy.orm import Session

from db.answers import given
from db.corpus import ANY_KIND, POOL, VISIBLE
from db.schema import Answer, Lease, Sentence, Suggestion

FREE = Sentence.id.not_in(select(Lease.sentence_id))


def leased_for_suggestion(session: Session) -> Sequence[Row]:
    query = select(Sentence.id, Sentence.text, Sentence.tokens).join(Lease)
    wanted = (Sentence.status != "finished") | (Lease.reason == "again")
    unaided = Sentence.control | (Lease.reason == "overlap")
    waiting = query.where(Lease.expires_at > time.time(), wanted, ~unaided)
    return session.execute(waiting.order_by(Lease.id)).all()


def best_ranked(session: Session) -> int | None:
    # As a subquery, the few suggestions are walked instead of the whole pool.
    waiting = select(POOL).where(Sentence.id == Suggestion.sentence_id).scalar_subquery()
    free = Suggestion.sentence_id.not_in(select(Lease.sentence_id))
    query = select(Suggestion.sentence_id).where(waiting, free).order_by(Suggestion.rank)
    return session.scalar(query.limit(1))


def first_shuffled(session: Session, *which: ColumnElement[bool]) -> int | None:
    query = select(Sentence.id).where(*which, VISIBLE, FREE).order_by(Sentence.digest)
    return session.scalar(query.limit(1))


def longest_set_aside(session: Session, user_id: int, *, again: bool) -> int | None:
    """Those that this person has put aside twice come only `again`, or the pool would never end."""
    aside = Sentence.status.in_(["skipped", "partial"]), VISIBLE, FREE
    met = exists().where(Answer.sentence_id == Sentence.id, Answer.user_id + 0 == user_id, given())
    if unmet := session.scalar(select(Sentence.id).where(ANY_KIND, *aside, ~met).limit(1)):
        return unmet
    query = (
        select(Sentence.id)
        .join(Answer, Answer.sentence_id == Sentence.id)
        .where(ANY_KIND, *aside, Answer.user_id + 0 == user_id, given())
        .group_by(Sentence.id)
        .order_by(func.max(Answer.id))
    )
    return session.scalar((query if again else query.having(func.count() < 2)).limit(1))


def latest_served(session: Session, count: int) -> list[bool]:
    """Whether each of the last sentences handed out was a control one, newest first."""
    held = session.scalars(select(Lease.reason == "control").order_by(Lease.id.desc())).all()
    by_people = select(Answer.sentence_id, Answer.id).where(given())
    recent = by_people.order_by(Answer.id.desc()).limit(20 * count).subquery()
    # A sentence that was answered again still counts once, where it first came.
    query = (
        select(Sentence.control)
        .join(recent, recent.c.sentence_id == Sentence.id)
        .group_by(Sentence.id)
        .order_by(func.min(recent.c.id).desc())
    )
    return [*held, *session.scalars(query.limit(count))][:count]
