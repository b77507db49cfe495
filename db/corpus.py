"""Queries on labels, sentences and answers."""

from collections import Counter
from collections.abc import Iterator, Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, and_, bindparam, exists, func, select, update
from sqlalchemy.orm import Session

from db.labels import label_names as label_names
from db.labels import labels as labels
from db.schema import Answer, Count, Document, Import, Occurrence, Sentence, Settings

IN_FORCE = and_(Import.done, ~Import.withdrawn)
DONE = select(Import.id).where(IN_FORCE).scalar_subquery()
# The occurrences that count, in a query that joins them to their documents.
SHOWN = and_(~Occurrence.hidden, (Document.import_id + 0).in_(DONE))
# The + stops SQLite from preferring the import's index to the queue's.
VISIBLE = (Sentence.import_id + 0).in_(DONE)
# True of every row, but it lets a query by status use the queue's index.
ANY_KIND = Sentence.control.in_([False, True])
CONTROL = and_(Sentence.control, VISIBLE)
TRAINING = and_(
    ~Sentence.control, Sentence.status.in_(["finished", "partial", "disputed"]), VISIBLE
)
FINISHED = and_(ANY_KIND, Sentence.status == "finished", VISIBLE)
# Those for which a fix may be proposed.
CHECKED = and_(~Sentence.control, Sentence.status == "finished", VISIBLE)
SCORED = and_(Sentence.control, Sentence.status == "finished", VISIBLE)
POOL = and_(~Sentence.control, Sentence.status == "untouched", VISIBLE)

_IN_FORCE = func.coalesce(Occurrence.answer_id, Sentence.answer_id)
_STATUS = func.coalesce(Answer.status, "untouched")
_ANSWERED = (
    Sentence.text,
    Sentence.tokens,
    _STATUS.label("status"),
    Answer.spans,
    Answer.unsure,
    Answer.label_set_version,
)
# Every poll or answer runs these, and building a query takes longer than running it.
_SETTINGS = select(Settings)
_CHANGED = update(Settings).values(revision=Settings.revision + 1)
_SENTENCE = select(Sentence).where(Sentence.id == bindparam("id"), VISIBLE)
_SENTENCES = select(Sentence).where(Sentence.id.in_(bindparam("ids", expanding=True)))
_COUNTS = (
    select(Count.status, func.sum(Count.sentences), func.sum(Count.places))
    .where(Count.import_id.in_(DONE), Count.status != "retired")
    .group_by(Count.status)
)


class Labelled(NamedTuple):
    """How much there is to learn from. Any new or changed label changes it."""

    sentences: int
    last_answer_id: int


def settings(session: Session) -> Settings:
    return session.scalars(_SETTINGS).one()


def mark_changed(session: Session) -> None:
    session.connection().execute(_CHANGED)


def visible_sentence(session: Session, sentence_id: int) -> Sentence | None:
    return session.scalar(_SENTENCE, {"id": sentence_id})


def sentences(session: Session, ids: Sequence[int]) -> Sequence[Sentence]:
    return session.scalars(_SENTENCES, {"ids": ids}).all()


def is_live(sentence_id: Any) -> ColumnElement[bool]:
    """True unless the sentence, which was in the pool, has been withdrawn, joined or split."""
    retired = select(Sentence.id).where(ANY_KIND, Sentence.status == "retired").correlate(None)
    visible = select(VISIBLE).where(Sentence.id == sentence_id).scalar_subquery()
    # Unless an import is withdrawn, no sentence need be looked up.
    return sentence_id.not_in(retired) & (~exists().where(Import.withdrawn) | visible)


def labelled(session: Session, which: ColumnElement[bool] = TRAINING) -> Labelled:
    query = select(func.count(), func.coalesce(func.max(Sentence.answer_id), 0)).where(which)
    return Labelled(*session.execute(query).one())


def answered(session: Session, which: ColumnElement[bool], order: Any, limit: int) -> Sequence[Row]:
    """Distinct sentences, each with the answer in force."""
    query = (
        select(Sentence.answer_id, *_ANSWERED)
        .join(Answer, Answer.id == Sentence.answer_id)
        .where(which)
    )
    return session.execute(query.order_by(order).limit(limit)).all()


def occurrences(session: Session, *, only: ColumnElement[bool] | None = None) -> Iterator[Row]:
    """Every place a sentence occurs, in the order of import, with the answer in force there."""
    query = (
        select(Occurrence.document_id, Occurrence.start, Document.meta, *_ANSWERED)
        .join_from(Occurrence, Sentence)
        .join_from(Occurrence, Document)
        .outerjoin(Answer, Answer.id == _IN_FORCE)
        .where(SHOWN, *([] if only is None else [only]))
        .order_by(Occurrence.document_id, Occurrence.start)
    )
    yield from session.execute(query.execution_options(yield_per=2000))


def occurrence_counts(session: Session) -> Counter[str]:
    """The places where sentences occur, by the status of the answer in force there."""
    return +Counter({status: places for status, _, places in session.execute(_COUNTS)})


def sentence_counts(session: Session) -> Counter[str]:
    """Distinct sentences by status."""
    return +Counter({status: distinct for status, distinct, _ in session.execute(_COUNTS)})


def pool_after(session: Session, digest: int | None, limit: int) -> Sequence[Row]:
    """Untouched sentences in shuffled order, from where an earlier call stopped."""
    query = select(Sentence.id, Sentence.digest, Sentence.text, Sentence.tokens).where(POOL)
    if digest is not None:
        query = query.where(Sentence.digest > digest)
    return session.execute(query.order_by(Sentence.digest).limit(limit)).all()


def among(session: Session, ids: Sequence[int], which: ColumnElement[bool]) -> set[int]:
    # Selected and not filtered on, the condition cannot lure SQLite into scanning the pool.
    query = select(Sentence.id, which).where(Sentence.id.in_(ids))
    return {sentence_id for sentence_id, holds in session.execute(query) if holds}
