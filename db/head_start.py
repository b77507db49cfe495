"""Queries on what gives suggestions before there is a model of the project's own."""

from collections.abc import Sequence
from typing import Any

from sqlalchemy import Row, ScalarSelect, func, select
from sqlalchemy.orm import Session

from db.corpus import DONE, VISIBLE
from db.schema import Answer, Prediction, Sentence
from db.schema.learning import LabelMatch, Term

# Terms are looked up by this many first characters.
PREFIX = 3
# A correction is remembered for this many answers. By then the model has it.
REMEMBERED = 5000


def predicted(sentence_id: Any) -> ScalarSelect:
    """The spans that the newest file in force suggests for a sentence, or null."""
    query = select(Prediction.spans).where(
        Prediction.sentence_id == sentence_id, (Prediction.import_id + 0).in_(DONE)
    )
    return query.order_by(Prediction.id.desc()).limit(1).scalar_subquery()


def terms_with(session: Session, prefixes: Sequence[str]) -> list[Row]:
    query = select(Term.prefix, Term.text, Term.label_id)
    parts = (prefixes[first : first + 2000] for first in range(0, len(prefixes), 2000))
    return [row for part in parts for row in session.execute(query.where(Term.prefix.in_(part)))]


def term_counts(session: Session) -> dict[int, int]:
    return dict(session.execute(select(Term.label_id, func.count()).group_by(Term.label_id)).all())


def answers_containing(session: Session, phrase: str) -> Sequence[Row]:
    """The newest answers in force that had suggestions and hold this phrase."""
    newest = select(func.max(Answer.id)).scalar_subquery()
    query = (
        select(Sentence.text, Answer.shown, Answer.spans)
        .join(Answer, Answer.id == Sentence.answer_id)
        .where(Sentence.answer_id > newest - REMEMBERED, func.instr(Sentence.text, phrase) > 0)
        .where(Answer.status == "finished", Answer.shown.is_not(None))
        .where(Sentence.control.is_not(True), VISIBLE)
    )
    return session.execute(query.order_by(Sentence.answer_id.desc()).limit(10)).all()


def label_matches(session: Session) -> dict[str, int]:
    return dict(session.execute(select(LabelMatch.name, LabelMatch.label_id)).all())
