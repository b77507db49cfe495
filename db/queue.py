"""Queries on what to hand out next, and on who holds what.

Those that every poll or answer needs are built once: building takes longer than running them.
"""

import time
from collections.abc import Sequence

from sqlalchemy import Row, bindparam, delete, exists, func, select, update
from sqlalchemy.orm import Session

from db.answers import given
from db.corpus import ANY_KIND, POOL, VISIBLE
from db.schema import Answer, Lease, Sentence, Suggestion
from db.schema.teamwork import Overlap

FREE = Sentence.id.not_in(select(Lease.sentence_id))

_OWN = (Lease.user_id == bindparam("user")) & Lease.client.is_not_distinct_from(bindparam("tab"))
_HOLDING = Lease.sentence_id.in_(bindparam("holding", expanding=True))
_HELD = select(Lease.sentence_id, Lease.reason, Lease.expires_at).where(_OWN)
_DROP = delete(Lease).where(
    (Lease.expires_at < bindparam("now")) | (_OWN & Lease.client.is_not(None) & ~_HOLDING)
)
_LEASE = select(Lease.id).where(Lease.sentence_id == bindparam("sentence"))
_RENEW = update(Lease).where(_HOLDING)
_WANTED = exists().where(Overlap.sentence_id == Lease.sentence_id, Overlap.missing > 0)
_END = delete(Lease).where(
    Lease.sentence_id == bindparam("sentence"),
    (Lease.user_id == bindparam("user")) | (bindparam("finished") & ~_WANTED),
)
# As a subquery, the few suggestions are walked instead of the whole pool.
_WAITING = select(POOL & FREE).where(Sentence.id == Suggestion.sentence_id).scalar_subquery()
_RANKED = (
    select(Suggestion.sentence_id)
    .where(_WAITING)
    .order_by(Suggestion.rank)
    .limit(bindparam("count"))
)
_SHUFFLED = (
    select(Sentence.id)
    .where(Sentence.control == bindparam("control"), Sentence.status == "untouched", VISIBLE, FREE)
    .order_by(Sentence.digest)
    .limit(bindparam("count"))
)
_LAST_LEASED = select(Lease.reason == "control").order_by(Lease.id.desc()).limit(bindparam("count"))
_RECENT = (
    select(Answer.id, Answer.sentence_id)
    .where(Answer.import_id.is_(None), given())
    .order_by(Answer.id.desc())
    .limit(bindparam("count") * 20)
    .subquery()
)
# A sentence that was answered again still counts once, where it first came.
_LAST_ANSWERED = (
    select(select(Sentence.control).where(Sentence.id == _RECENT.c.sentence_id).scalar_subquery())
    .select_from(_RECENT)
    .group_by(_RECENT.c.sentence_id)
    .order_by(func.min(_RECENT.c.id).desc())
    .limit(bindparam("count"))
)


def held(session: Session, user_id: int, client: str | None) -> dict[int, Row]:
    """A client's leases, by sentence."""
    rows = session.connection().execute(_HELD, {"user": user_id, "tab": client})
    return {row.sentence_id: row for row in rows}


def is_leased(session: Session, sentence_id: int) -> bool:
    return session.connection().scalar(_LEASE, {"sentence": sentence_id}) is not None


def drop(session: Session, user_id: int, client: str | None, holding: Sequence[int]) -> None:
    """End the leases that have run out, and those that this client is no longer holding."""
    values = {"user": user_id, "tab": client, "holding": holding, "now": time.time()}
    session.connection().execute(_DROP, values)


def renew(session: Session, sentence_ids: Sequence[int], until: float) -> None:
    session.connection().execute(_RENEW, {"holding": sentence_ids, "expires_at": until})


def end_lease(session: Session, sentence_id: int, user_id: int, *, finished: bool) -> None:
    """After an answer. Another holder keeps it, unless the answer has left them nothing to do."""
    values = {"sentence": sentence_id, "user": user_id, "finished": finished}
    session.connection().execute(_END, values)


def leased_for_suggestion(session: Session) -> Sequence[Row]:
    query = select(Sentence.id, Sentence.text, Sentence.tokens).join(Lease)
    wanted = (Sentence.status != "finished") | (Lease.reason == "again")
    unaided = Sentence.control | (Lease.reason == "overlap")
    waiting = query.where(Lease.expires_at > time.time(), wanted, ~unaided)
    return session.execute(waiting.order_by(Lease.id)).all()


def best_ranked(session: Session, count: int) -> Sequence[int]:
    return session.connection().scalars(_RANKED, {"count": count}).all()


def shuffled(session: Session, count: int, *, control: bool) -> Sequence[int]:
    return session.connection().scalars(_SHUFFLED, {"count": count, "control": control}).all()


def set_aside(session: Session, count: int, user_id: int, *, again: bool) -> Sequence[int]:
    """Those that this person has put aside twice come only `again`, or the pool would never end."""
    aside = ANY_KIND, Sentence.status.in_(["skipped", "partial"]), VISIBLE, FREE
    theirs = Answer.sentence_id == Sentence.id, Answer.user_id + 0 == user_id, given()
    unmet = select(Sentence.id).where(*aside, ~exists().where(*theirs))
    met = select(Sentence.id).where(*aside, *theirs).group_by(Sentence.id)
    met = (met if again else met.having(func.count() < 2)).order_by(func.max(Answer.id))
    ids = [*session.scalars(unmet.limit(count))]
    # This one reads them all, and a file may have brought any number.
    return ids if len(ids) == count else [*ids, *session.scalars(met.limit(count - len(ids)))]


def latest_served(session: Session, count: int) -> list[bool]:
    """Whether each of the last sentences handed out was a control one, newest first."""
    served: list[bool] = []
    for query in (_LAST_LEASED, _LAST_ANSWERED):
        if len(served) < count:
            served += session.connection().scalars(query, {"count": count})
    return served[:count]
