"""Queries on what to hand out next, and on who holds what."""

import time
from collections.abc import Sequence

from sqlalchemy import Row, exists, func, select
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


def best_ranked(session: Session, count: int) -> Sequence[int]:
    # As a subquery, the few suggestions are walked instead of the whole pool.
    waiting = select(POOL).where(Sentence.id == Suggestion.sentence_id).scalar_subquery()
    free = Suggestion.sentence_id.not_in(select(Lease.sentence_id))
    query = select(Suggestion.sentence_id).where(waiting, free).order_by(Suggestion.rank)
    return session.scalars(query.limit(count)).all()


def shuffled(session: Session, count: int, *, control: bool) -> Sequence[int]:
    untouched = Sentence.control.is_(control), Sentence.status == "untouched"
    query = select(Sentence.id).where(*untouched, VISIBLE, FREE).order_by(Sentence.digest)
    return session.scalars(query.limit(count)).all()


def set_aside(session: Session, count: int, user_id: int, *, again: bool) -> Sequence[int]:
    """Those that this person has put aside twice come only `again`, or the pool would never end."""
    aside = ANY_KIND, Sentence.status.in_(["skipped", "partial"]), VISIBLE, FREE
    theirs = Answer.sentence_id == Sentence.id, Answer.user_id + 0 == user_id, given()
    unmet = select(Sentence.id).where(*aside, ~exists().where(*theirs))
    met = select(Sentence.id).where(*aside, *theirs).group_by(Sentence.id)
    met = (met if again else met.having(func.count() < 2)).order_by(func.max(Answer.id))
    return [id for query in (unmet, met) for id in session.scalars(query.limit(count))][:count]


def latest_served(session: Session, count: int) -> list[bool]:
    """Whether each of the last sentences handed out was a control one, newest first."""
    held = session.scalars(select(Lease.reason == "control").order_by(Lease.id.desc())).all()
    control = select(Sentence.control).where(Sentence.id == Answer.sentence_id).scalar_subquery()
    query = select(Answer.sentence_id, control).where(Answer.import_id.is_(None), given())
    recent = session.execute(query.order_by(Answer.id.desc()).limit(20 * count)).all()
    # A sentence that was answered again still counts once, where it first came.
    return [*held, *reversed(dict(reversed(recent)).values())][:count]
