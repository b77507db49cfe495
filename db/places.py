"""Queries on where sentences stand in their documents."""

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.corpus import SHOWN
from db.schema import Document, Occurrence, Sentence


def first(session: Session, sentence_id: int) -> Occurrence:
    query = select(Occurrence).join(Document).where(Occurrence.sentence_id == sentence_id)
    query = query.order_by(Occurrence.id).limit(1)
    return session.scalar(query.where(SHOWN)) or session.scalars(query).one()


def neighbours(session: Session, place: Occurrence, count: int) -> dict[str, list[dict]]:
    """The sentences just before and after a place, both in reading order."""
    query = (
        select(Sentence.id, Sentence.text)
        .join(Occurrence)
        .where(Occurrence.document_id == place.document_id)
        .limit(count)
    )
    before = query.where(Occurrence.start < place.start).order_by(Occurrence.start.desc())
    after = query.where(Occurrence.start > place.start).order_by(Occurrence.start)
    return {
        "before": [row._asdict() for row in session.execute(before)][::-1],
        "after": [row._asdict() for row in session.execute(after)],
    }
