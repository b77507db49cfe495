"""Joins two sentences or splits one. The documents stay as they are, and answers move along."""

import time
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from typing import Any, NamedTuple
from uuid import uuid4

from filelock import Timeout
from sqlalchemy import delete, exists, func, select
from sqlalchemy.orm import Session, aliased

from annotator.errors import UserError
from annotator.formats.common import SENTENCE_LIMIT
from annotator.project import Project
from annotator.text.tokens import split_at
from annotator.text.values import Token
from annotator.work.answers import sentence_with, settle
from annotator.work.presenting import present, whole_tokens
from db import answers, corpus, counts, repeats, sharing
from db.loading import digest_of
from db.schema import Answer, Document, Lease, Occurrence, Prediction, Sentence
from db.schema.base import Rows
from db.schema.teamwork import Overlap, Revisit


class Part(NamedTuple):
    """A stretch of an old sentence that becomes a sentence."""

    start: int
    end: int

    def of(self, rows: Sequence[Sequence[Any]] | None) -> Rows:
        """The rows that reach into it, cut to fit and counted from its start."""
        return [
            [max(start, self.start) - self.start, min(end, self.end) - self.start, *rest]
            for start, end, *rest in rows or ()
            if start < self.end and self.start < end
        ]


def split(project: Project, user_id: int, sentence_id: int, at: int) -> list[dict[str, Any]]:
    """Both halves, each with the `offset` at which it began. Every occurrence is split."""
    with _between_imports(project) as session:
        old = _changeable(session, user_id, sentence_id)
        left, right = old.text[:at].rstrip(), old.text[at:].lstrip()
        if not left or not right:
            raise UserError("A split needs text on both sides.")
        carried, names = _last_words(session, old.id), corpus.label_names(session)
        places = session.scalars(select(Occurrence).where(Occurrence.sentence_id == old.id)).all()
        rivals = answers.outcomes(session, [old.id])[old.id].versions
        for answer in (*rivals, *(_labels_at(session, place) for place in places)):
            if answer and any(start < at < end for start, end, _ in names.current(answer.spans)):
                raise UserError("That would cut a saved entity in two. Change it and save first.")
        parts = [Part(0, len(left)), Part(len(old.text) - len(right), len(old.text))]
        halves = []
        for part in parts:
            tokens = old.tokens and part.of(split_at(map(tuple, old.tokens), [(at, at)]))
            half, known = _sentence(
                session, old.text[slice(*part)], tokens, old.control, old.import_id
            )
            for answer in () if known else carried:
                spans, unsure = part.of(answer.spans), part.of(answer.unsure)
                _carry(session, answer, half, answer.start + part.start, spans, unsure)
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


def join(project: Project, user_id: int, first_id: int, second_id: int) -> dict[str, Any]:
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
            tokens = _together(left, right, offset)
        # Text that the model may have learnt must not come to score it.
        control = first.control and second.control
        home = select(Document.import_id).where(Document.id == pairs[0][0].document_id)
        joined, known = _sentence(session, text, tokens, control, session.scalars(home).one())
        sources = [_labels_at(session, place) for place in pairs[0]]
        if not known and any(sources):
            _carry_joined(session, user_id, joined, pairs[0][0], sources, offset)
        firsts, seconds = (_rows_of(session, Prediction, part) for part in (first, second))
        if firsts and seconds:
            spans = _together(firsts[-1].spans, seconds[-1].spans, offset)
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
    try:
        with project.lock("import").acquire(timeout=2), project.db.write() as session:
            yield session
    except Timeout:
        raise UserError("An import is running. Try again once it has finished.") from None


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


def _together(first: Sequence[Token] | Rows, second: Sequence[Token] | Rows, offset: int) -> Rows:
    return [*map(list, first), *([s + offset, e + offset, *rest] for s, e, *rest in second)]


def _sentence(
    session: Session, text: str, tokens: Rows | None, control: bool, import_id: int
) -> tuple[Sentence, bool]:
    """The row for this text, and whether it already has labels of its own to keep."""
    digest = digest_of(text)
    same = Sentence.digest == digest, Sentence.text == text, Sentence.status != "retired"
    if known := session.scalar(select(Sentence).where(*same, corpus.VISIBLE)):
        return known, known.status in ("finished", "disputed")
    fields = {"digest": digest, "control": control, "status": "untouched", "import_id": import_id}
    sentence = Sentence(text=text, tokens=tokens, **fields)
    session.add(sentence)
    session.flush()
    counts.add_sentences(session, sentence.id)
    return sentence, False


def _last_words(session: Session, sentence_id: int) -> list[Answer]:
    """Oldest first: each person's newest labels, and each file's for each place."""
    standing = Answer.sentence_id == sentence_id, Answer.status != "skipped", answers.standing()
    query = select(Answer).where(*standing, Answer.user_id.is_not(None)).order_by(Answer.id)
    newest = {
        (a.user_id, a.import_id, a.import_id and (a.document_id, a.start)): a
        for a in session.scalars(query)
    }
    return sorted(newest.values(), key=lambda answer: answer.id)


def _carry(
    session: Session, answer: Answer, sentence: Sentence, start: int, spans: Rows, unsure: Rows
) -> None:
    dropped = dict.fromkeys(("shown", "model_version", "elapsed_ms", "replaces"))
    moved = {
        "key": answer.key and str(uuid4()),
        "sentence_id": sentence.id,
        "start": start,
        "end": start + len(sentence.text),
        "spans": spans,
        "unsure": unsure or None,
        "flag": answers.open_flag(session, answer),
    }
    session.add(_copy(answer, **dropped, **moved))


def _labels_at(session: Session, place: Occurrence) -> Answer | None:
    answer_id = place.answer_id or session.get_one(Sentence, place.sentence_id).answer_id
    answer = session.get(Answer, answer_id) if answer_id else None
    return answer if answer and answer.status != "skipped" else None


def _carry_joined(
    session: Session,
    user_id: int,
    joined: Sentence,
    place: Occurrence,
    sources: Sequence[Answer | None],
    offset: int,
) -> None:
    """The labels in force on both become one answer, by whoever joined them."""
    given = [answer for answer in sources if answer]
    notes = [answers.open_flag(session, answer) for answer in given]
    finished = sum(answer.status == "finished" for answer in given) == len(sources)

    def rows(name: str) -> Rows:
        first, second = ((answer and getattr(answer, name)) or [] for answer in sources)
        return _together(first, second, offset)

    session.add(
        Answer(
            key=str(uuid4()),
            sentence_id=joined.id,
            document_id=place.document_id,
            start=place.start,
            end=place.start + len(joined.text),
            user_id=user_id,
            status="finished" if finished else "partial",
            spans=rows("spans"),
            unsure=rows("unsure") or None,
            flag=next((note for note in notes if note is not None), None),
            label_set_version=min(answer.label_set_version for answer in given),
        )
    )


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


def _copy(row: Any, **changes: Any) -> Any:
    kept = {column.name: getattr(row, column.name) for column in row.__table__.columns}
    return type(row)(**kept | {"id": None} | changes)


def _finish(session: Session, old: Sequence[Sentence], new: Sequence[Sentence]) -> None:
    # What was to be seen by a second person, or again, still is.
    for table in (Overlap, Revisit):
        for row in _rows_of(session, table, *old)[:1]:
            for sentence in new:
                if not _rows_of(session, table, sentence):
                    session.add(_copy(row, sentence_id=sentence.id))
    for sentence in dict.fromkeys(old):
        if not session.scalar(select(exists().where(Occurrence.sentence_id == sentence.id))):
            sentence.status, sentence.answer_id, sentence.control = "retired", None, False
            session.execute(delete(Lease).where(Lease.sentence_id == sentence.id))
    settle(session, [sentence.id for sentence in new])
    repeats.refit(session, [sentence.id for sentence in (*old, *new)])
