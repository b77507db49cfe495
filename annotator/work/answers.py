"""Stores what a person decided about a sentence, beside what they were shown."""

from collections.abc import Mapping, Sequence
from typing import Annotated, Any, Literal

from pydantic import BaseModel, Field
from sqlalchemy import delete, select, update

from annotator.errors import UserError
from annotator.project import Project
from annotator.text.spans import trim
from annotator.text.values import Span
from db import corpus
from db.schema import Answer, Lease, Occurrence, Sentence

Number = Annotated[int, Field(ge=0, lt=2**53, strict=True)]
Key = Annotated[str, Field(min_length=1, max_length=200)]
MOST_SPANS = 20_000


class Stretch(BaseModel):
    start: Number
    end: Number


class Entity(Stretch):
    label: str = Field(max_length=200)


class Submission(BaseModel):
    key: Key
    sentence_id: Number
    spans: list[Entity] = Field(max_length=MOST_SPANS)
    status: Literal["finished", "partial", "skipped"] = "finished"
    unsure: list[Stretch] = Field(default=[], max_length=MOST_SPANS)
    shown: list[Entity] | None = Field(default=None, max_length=MOST_SPANS)
    model_version: Number | None = None
    label_set_version: Number | None = None
    elapsed_ms: Annotated[float, Field(ge=0, lt=2**53)] | None = None
    replaces: Key | None = None


def submit(project: Project, user_id: int, given: Submission) -> int:
    """The answer's id, once it is on disk. Sending the same answer again changes nothing."""
    with project.db.write() as session:
        this = select(Sentence).where(Sentence.id == given.sentence_id, corpus.VISIBLE)
        sentence = session.scalar(this)
        if sentence is None:
            raise UserError(f"This project has no sentence {given.sentence_id}.")
        ids = {name: id for id, name in corpus.label_names(session).items()}
        spans = _stored(given.spans, sentence.text, ids)
        if earlier := session.scalar(select(Answer).where(Answer.key == given.key)):
            if (earlier.sentence_id, earlier.status, earlier.spans) != (
                sentence.id,
                given.status,
                spans,
            ):
                raise UserError(f"The key {given.key!r} was already used for another answer.")
            return earlier.id

        for stretch in given.unsure:
            _check_range(stretch, sentence.text)
        places = select(Occurrence).where(Occurrence.sentence_id == sentence.id)
        place = session.scalars(places.order_by(Occurrence.id).limit(1)).one()
        offered = corpus.settings(session).label_set_version
        if given.label_set_version is not None:
            offered = min(offered, given.label_set_version)
        answer = Answer(
            key=given.key,
            sentence_id=sentence.id,
            document_id=place.document_id,
            start=place.start,
            end=place.start + len(sentence.text),
            user_id=user_id,
            status=given.status,
            spans=spans,
            unsure=[[stretch.start, stretch.end] for stretch in given.unsure] or None,
            shown=None if given.shown is None else _stored(given.shown, sentence.text, ids),
            model_version=given.model_version,
            label_set_version=offered,
            elapsed_ms=None if given.elapsed_ms is None else round(given.elapsed_ms),
            replaces=given.replaces,
        )
        session.add(answer)
        session.flush()
        # A skip says nothing about the labels, so it never displaces any.
        if given.status != "skipped" or sentence.status in ("untouched", "skipped"):
            sentence.status, sentence.answer_id = given.status, answer.id
            everywhere = update(Occurrence).where(Occurrence.sentence_id == sentence.id)
            session.execute(everywhere.values(answer_id=None))
        session.execute(delete(Lease).where(Lease.sentence_id == sentence.id))
        corpus.mark_changed(session)
    return answer.id


def _stored(entities: Sequence[Entity], text: str, ids: Mapping[str, int]) -> list[list[Any]]:
    rows = set()
    for entity in entities:
        _check_range(entity, text)
        if entity.label not in ids:
            raise UserError(f"This project has no label {entity.label!r}.")
        span = trim(text, Span(entity.start, entity.end, entity.label))
        if span is None:
            raise UserError(f"The span {entity.start} to {entity.end} holds only whitespace.")
        rows.add((span.start, span.end, ids[span.label]))
    return [list(row) for row in sorted(rows)]


def _check_range(stretch: Stretch, text: str) -> None:
    if not stretch.start < stretch.end <= len(text):
        raise UserError(
            f"The span {stretch.start} to {stretch.end} does not fit a sentence of "
            f"{len(text)} characters."
        )
