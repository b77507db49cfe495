"""Queries on work that several people share."""

from collections.abc import Sequence
from functools import cache
from typing import Any

from sqlalchemy import ColumnElement, Select, bindparam, exists, func, select, true
from sqlalchemy.orm import Session, aliased

from db.answers import given
from db.corpus import VISIBLE
from db.queue import FREE
from db.schema import Answer, Sentence, User
from db.schema.teamwork import Overlap, Revisit

_OVERLAPS = select(Overlap.sentence_id).where(
    Overlap.sentence_id.in_(bindparam("ids", expanding=True))
)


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


def overlaps(session: Session, sentence_ids: Sequence[int]) -> set[int]:
    """Those of these sentences that are for several people."""
    return set(session.scalars(_OVERLAPS, {"ids": sentence_ids}))


def is_sent_again(session: Session, sentence_id: int) -> bool:
    return bool(session.scalar(select(Revisit.pending).where(Revisit.sentence_id == sentence_id)))


def second_opinions(
    session: Session, count: int, user_id: int, most_tries: int | None, *, only: int | None = None
) -> Sequence[int]:
    """Those that others have finished and this person has put aside `most_tries` times at most."""
    values = {"count": count, "user": user_id, "tries": most_tries, "only": only}
    return session.scalars(_second_opinions(only is not None), values).all()


def revisits(
    session: Session, count: int, user_id: int, most_tries: int | None, *, only: int | None = None
) -> Sequence[int]:
    """Those likeliest to hold the label that they were sent round again for."""
    values = {"count": count, "user": user_id, "tries": most_tries, "only": only}
    return session.scalars(_revisits(only is not None), values).all()


@cache
def _second_opinions(one: bool) -> Select:
    query = _offered(Overlap, one, ["finished", "disputed"])
    query = query.where(Overlap.missing > 0, ~_has_finished(Overlap))
    return query.order_by(Overlap.missing, Overlap.id)


@cache
def _revisits(one: bool) -> Select:
    since = select(Sentence.answer_id).where(Sentence.id == Revisit.sentence_id).correlate(Revisit)
    query = _offered(Revisit, one, ["finished"], Answer.id > since.scalar_subquery())
    # Whoever is still to label it unaided must not be shown the answer.
    waiting = exists().where(Overlap.sentence_id == Revisit.sentence_id, Overlap.missing > 0)
    query = query.where(Revisit.pending.is_(True), ~waiting | _has_finished(Revisit))
    return query.order_by(Revisit.likelihood.desc())


def _offered(table: Any, one: bool, statuses: list[str], *counted: ColumnElement[bool]) -> Select:
    """The table's free sentences with these statuses, but those that the person keeps passing."""
    # As a subquery, the short table is walked instead of all finished sentences.
    free = select(Sentence.status.in_(statuses) & VISIBLE & FREE)
    tries = select(func.count()).where(*_theirs(table), *counted).scalar_subquery()
    query = select(table.sentence_id).where(
        free.where(Sentence.id == table.sentence_id).scalar_subquery(),
        bindparam("tries").is_(None) | (tries <= bindparam("tries")),
        table.sentence_id == bindparam("only") if one else true(),
    )
    return query.limit(bindparam("count"))


def _has_finished(table: Any) -> ColumnElement[bool]:
    return exists().where(*_theirs(table), Answer.status == "finished")


def _theirs(table: Any) -> list[ColumnElement[bool]]:
    sentence = Answer.sentence_id == table.sentence_id
    return [sentence, Answer.user_id + 0 == bindparam("user"), given()]
