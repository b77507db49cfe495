"""Joins two sentences or splits one. The documents stay as they are, and answers move along."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any

from pydantic import BaseModel, Field
from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from annotator.errors import UserError
from annotator.formats.common import SENTENCE_LIMIT
from annotator.project import Project
from annotator.text.tokens import split_at
from annotator.work import carrying
from annotator.work.answers import Number, sentence_with, settle
from annotator.work.carrying import Part, labels_at, together
from annotator.work.imports import exclusively
from annotator.work.presenting import present, whole_tokens
from db import answers, corpus, counts, repeats, sharing
from db.loading import digest_of
from db.schema import Answer, Document, Lease, Occurrence, Prediction, Sentence
from db.schema.base import Rows
from db.schema.teamwork import Overlap, Revisit


class Undoing(BaseModel):
    """A split or join that reverses the last one, whose sentences get their own answers back."""

    sentences: list[Number] = Field(max_length=2)  # those from before it
    answers: list[Number | None] = Field(max_length=2)  # in force just after it


def split(
    project: Project, user_id: int, sentence_id: int, at: int, undoing: Undoing | None = None
) -> list[dict[str, Any]]:
    """Both halves, each with the `offset` at which it began. Every occurrence is split."""
    with _between_imports(project) as session:
        old = _changeable(session, user_id, sentence_id)
        left, right = old.text[:at].rstrip(), old.text[at:].lstrip()
        if not left or not right:
            raise UserError("A split needs text on both sides.")
        carried, names = carrying.last_words(session, old.id), corpus.label_names(session)
        places = session.scalars(select(Occurrence).where(Occurrence.sentence_id == old.id)).all()
        rivals = answers.outcomes(session, [old.id])[old.id].versions
        for answer in (*rivals, *(labels_at(session, place) for place in places)):
            if answer and any(start < at < end for start, end, _ in names.current(answer.spans)):
                raise UserError("That would cut a saved entity in two. Change it and save first.")
        parts = [Part(0, len(left)), Part(len(old.text) - len(right), len(old.text))]
        earlier = _earlier(session, undoing, [old], [old.text[slice(*part)] for part in parts])
        halves = []
        for index, part in enumerate(parts):
            tokens = old.tokens and part.of(split_at(map(tuple, old.tokens), [(at, at)]))
            half, known = _sentence(
                session, old.text[slice(*part)], tokens, old.control, old.import_id
            )
            if earlier:
                carrying.back(session, earlier[index], half)
            else:
                for answer in carried:
                    if answer.import_id or not known:
                        carrying.to_part(session, answer, half, part)
            for row in _rows_of(session, Prediction, old):
                session.add(
                    Prediction(
                        sentence_id=half.id, import_id=row.import_id, spans=part.of(row.spans)
                    )
                )
            halves.append(half)
        _split_places(session, places, halves, parts)
        _finish(session, [old], halves)
        return [
            present(session, half, user_id, "opened") | {"offset": part.start}
            for half, part in zip(halves, parts, strict=True)
        ]


def join(
    project: Project, user_id: int, first_id: int, second_id: int, undoing: Undoing | None = None
) -> dict[str, Any]:
    """The joined sentence, with the `offset` of the second in it.

    They are joined wherever they stand side by side in the same way, and stay apart elsewhere.
    """
    with _between_imports(project) as session:
        first, second = (_changeable(session, user_id, id) for id in (first_id, second_id))
        text, pairs = _side_by_side(session, first, second)
        offset = len(text) - len(second.text)
        tokens = None
        if first.tokens or second.tokens:
            left, right = (whole_tokens(part.text, part.tokens) for part in (first, second))
            tokens = together(left, right, offset)
        # Text that the model may have learnt must not come to score it.
        control = first.control and second.control
        home = select(Document.import_id).where(Document.id == pairs[0][0].document_id)
        joined, known = _sentence(session, text, tokens, control, session.scalars(home).one())
        if not joined.control:  # they may stay on their own elsewhere
            first.control = second.control = False
        if earlier := _earlier(session, undoing, [first, second], [text]):
            carrying.back(session, earlier[0], joined)
        else:
            joining = carrying.Join(session, pairs, joined)
            joining.carry_files()
            if not known:
                joining.carry_shown(user_id)
        firsts, seconds = (_rows_of(session, Prediction, part) for part in (first, second))
        if firsts and seconds:
            spans = together(firsts[-1].spans, seconds[-1].spans, offset)
            session.add(
                Prediction(sentence_id=joined.id, import_id=firsts[-1].import_id, spans=spans)
            )
        for place, following in pairs:
            place.sentence_id = joined.id
            session.delete(following)
        _finish(session, [first, second], [joined])
        return present(session, joined, user_id, "opened") | {"offset": offset}


@contextmanager
def _between_imports(project: Project) -> Iterator[Session]:
    """An import plans its rows from those that are there, so none may change under it."""
    with exclusively(project, wait=False), project.db.write() as session:
        yield session


def _earlier(
    session: Session, undoing: Undoing | None, now: Sequence[Sentence], texts: Sequence[str]
) -> list[Sentence]:
    """The sentences that had these texts; none if those that took their place have new answers."""
    if undoing is None or undoing.answers != [sentence.answer_id for sentence in now]:
        return []
    found = list(filter(None, (session.get(Sentence, id) for id in undoing.sentences)))
    # Text that was finished elsewhere already owes its labels to none of them.
    if all(sentence.status == "finished" for sentence in now) and not all(
        outcome.versions for outcome in answers.outcomes(session, undoing.sentences).values()
    ):
        return []
    return found if [sentence.text for sentence in found] == list(texts) else []


def _changeable(session: Session, user_id: int, sentence_id: int) -> Sentence:
    sentence = sentence_with(session, sentence_id)
    if sharing.is_annotator(session, user_id):
        held = Lease.sentence_id == sentence_id, Lease.expires_at > time.time()
        done = Answer.sentence_id == sentence_id, Answer.status == "finished", answers.given()
        theirs = exists().where(*held, Lease.user_id != user_id) | exists().where(
            *done, Answer.user_id != user_id
        )
        if session.scalar(select(theirs)):
            raise UserError("Someone else has worked on that sentence. Flag it for the lead.")
    return sentence


def _side_by_side(
    session: Session, first: Sentence, second: Sentence
) -> tuple[str, list[tuple[Occurrence, Occurrence]]]:
    following, later = aliased(Occurrence), aliased(Occurrence)
    same_document = later.document_id == Occurrence.document_id
    after = select(later.id).where(same_document, later.start > Occurrence.start)
    next_id = after.order_by(later.start).limit(1).correlate(Occurrence).scalar_subquery()
    length = following.start + len(second.text) - Occurrence.start
    query = (
        select(Occurrence, following, func.substr(Document.text, Occurrence.start + 1, length))
        .join_from(Occurrence, Document)
        .join(following, following.id == next_id)
        .where(Occurrence.sentence_id == first.id, following.sentence_id + 0 == second.id)
    )
    rows = session.execute(query.order_by(corpus.SHOWN.desc(), Occurrence.id)).all()
    if not rows:
        raise UserError("Only neighbours in one document can be joined.")
    text = rows[0][2]
    if len(text) > SENTENCE_LIMIT:
        raise UserError(f"A sentence can have {SENTENCE_LIMIT:,} characters at most.")
    pairs, used = [], set()
    for place, second_place, spelling in rows:
        # A sentence can follow itself.
        if spelling == text and place.id not in used:
            pairs.append((place, second_place))
            used.add(second_place.id)
    return text, pairs


def _sentence(
    session: Session, text: str, tokens: Rows | None, control: bool, import_id: int
) -> tuple[Sentence, bool]:
    """The row for this text, and whether it already has labels of its own to keep."""
    digest = digest_of(text)
    same = Sentence.digest == digest, Sentence.text == text, Sentence.status != "retired"
    if known := session.scalar(select(Sentence).where(*same, corpus.VISIBLE)):
        known.control = known.control and control
        return known, known.status in ("finished", "disputed")
    fields = {"digest": digest, "control": control, "status": "untouched", "import_id": import_id}
    sentence = Sentence(text=text, tokens=tokens, **fields)
    session.add(sentence)
    session.flush()
    counts.add_sentences(session, sentence.id)
    return sentence, False


def _split_places(
    session: Session, places: Sequence[Occurrence], halves: Sequence[Sentence], parts: list[Part]
) -> None:
    seconds = {
        place.id: Occurrence(
            sentence_id=halves[1].id,
            document_id=place.document_id,
            start=place.start + parts[1].start,
            hidden=place.hidden,
        )
        for place in places
    }
    session.add_all(seconds.values())
    session.flush()
    counts.add_places(session, min(second.id for second in seconds.values()))
    for place in places:
        place.sentence_id = halves[0].id
        # A repeat of a place points at the first import's row for the same half.
        if place.original_id in seconds:
            seconds[place.id].original_id = seconds[place.original_id].id


def _rows_of(session: Session, table: Any, *sentences: Sentence) -> Sequence[Any]:
    theirs = table.sentence_id.in_([sentence.id for sentence in sentences])
    return session.scalars(select(table).where(theirs).order_by(table.id)).all()


def _finish(session: Session, old: Sequence[Sentence], new: Sequence[Sentence]) -> None:
    # What was to be seen by a second person, or again, still is.
    for table in (Overlap, Revisit):
        for row in _rows_of(session, table, *old)[:1]:
            for sentence in new:
                if not _rows_of(session, table, sentence):
                    session.add(carrying.copy(row, sentence_id=sentence.id))
    for sentence in dict.fromkeys(old):
        if not session.scalar(select(exists().where(Occurrence.sentence_id == sentence.id))):
            sentence.status, sentence.answer_id, sentence.control = "retired", None, False
            session.execute(delete(Lease).where(Lease.sentence_id == sentence.id))
    settle(session, [sentence.id for sentence in new])
    repeats.refit(session, [sentence.id for sentence in (*old, *new)])
