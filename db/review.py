"""Queries on what awaits the lead."""

from collections.abc import Sequence

from sqlalchemy import Select, delete, exists, func, select
from sqlalchemy.dialects.sqlite import insert
from sqlalchemy.orm import Session

from db.answers import FLAGGED
from db.corpus import ANY_KIND, VISIBLE, is_live
from db.schema import Answer, Sentence
from db.schema.base import Rows
from db.schema.teamwork import Audit, Dismissal, Suspect

ACTIVE = ("queued", "running")
_STILL_IN_FORCE = select((Sentence.answer_id == Suspect.answer_id) & VISIBLE).where(
    Sentence.id == Suspect.sentence_id, ~Sentence.control, Sentence.status == "finished"
)
# Each gives the ids of sentences, in the order in which to look at them.
QUEUES: dict[str, Select] = {
    "disputes": select(Sentence.id)
    .where(ANY_KIND, Sentence.status == "disputed", VISIBLE)
    .order_by(Sentence.answer_id),
    "flags": select(Answer.sentence_id)
    .where(FLAGGED, is_live(Answer.sentence_id))
    .group_by(Answer.sentence_id + 0)
    .order_by(func.min(Answer.id)),
    "suspects": select(Suspect.sentence_id)
    .where(_STILL_IN_FORCE.scalar_subquery(), ~exists().where(Dismissal.key == Suspect.key))
    .order_by(Suspect.doubt.desc()),
}


def counts(session: Session) -> dict[str, int]:
    return {
        name: session.scalars(select(func.count()).select_from(query.subquery())).one()
        for name, query in QUEUES.items()
    }


def flags(session: Session, sentence_id: int) -> Sequence[Answer]:
    return session.scalars(select(Answer).where(Answer.sentence_id == sentence_id, FLAGGED)).all()


def reading_key(sentence_id: int, spans: Rows) -> str:
    """Names a sentence with these labels, whichever answer gave them."""
    return f"reading {sentence_id} {sorted(map(list, spans))}"


def dismiss(session: Session, keys: Sequence[str], by: str) -> None:
    if keys:
        rows = [{"key": key, "by": by} for key in keys]
        session.connection().execute(insert(Dismissal).on_conflict_do_nothing(), rows)


def take_back(session: Session, by: str) -> None:
    session.execute(delete(Dismissal).where(Dismissal.by == by))


def dismissed(session: Session, prefix: str) -> set[str]:
    keys = session.scalars(select(Dismissal.key).where(Dismissal.key.startswith(prefix)))
    return {key.removeprefix(prefix) for key in keys}


def last_audit(session: Session) -> Audit | None:
    return session.scalar(select(Audit).order_by(Audit.id.desc()).limit(1))
