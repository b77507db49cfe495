"""Carries answers from sentences that are joined or split to those that they become."""

from collections.abc import Sequence
from typing import Any, NamedTuple
from uuid import uuid4

from sqlalchemy import select
from sqlalchemy.orm import Session

from annotator.text.values import Token
from db import answers
from db.schema import LOCAL_USER, Answer, Occurrence, Sentence
from db.schema.base import Rows

Halves = Sequence[Answer | None]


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


def together(first: Sequence[Token] | Rows, second: Sequence[Token] | Rows, offset: int) -> Rows:
    return [*map(list, first), *([s + offset, e + offset, *rest] for s, e, *rest in second)]


def copy(row: Any, **changes: Any) -> Any:
    kept = {column.name: getattr(row, column.name) for column in row.__table__.columns}
    return type(row)(**kept | {"id": None} | changes)


def labels_at(session: Session, place: Occurrence) -> Answer | None:
    answer_id = place.answer_id or session.get_one(Sentence, place.sentence_id).answer_id
    answer = session.get(Answer, answer_id) if answer_id else None
    return answer if answer and answer.status != "skipped" else None


def last_words(session: Session, sentence_id: int) -> list[Answer]:
    """Oldest first: each person's newest labels, and each file's for each place.

    A withdrawn file's are among them, since it may be restored.
    """
    query = select(Answer).where(
        Answer.sentence_id == sentence_id,
        Answer.status != "skipped",
        Answer.user_id.is_not(None),
        answers.standing() | (Answer.import_id + 0).is_not(None),
    )
    newest = {
        (a.user_id, a.import_id, a.import_id and (a.document_id, a.start)): a
        for a in session.scalars(query.order_by(Answer.id))
    }
    return sorted(newest.values(), key=lambda answer: answer.id)


def to_part(session: Session, answer: Answer, sentence: Sentence, part: Part) -> None:
    dropped = dict.fromkeys(("shown", "model_version", "elapsed_ms", "replaces"))
    moved = {
        "key": answer.key and str(uuid4()),
        "sentence_id": sentence.id,
        "start": answer.start + part.start,
        "end": answer.start + part.end,
        "spans": part.of(answer.spans),
        "unsure": part.of(answer.unsure) or None,
        "flag": answers.open_flag(session, answer),
    }
    session.add(copy(answer, **dropped, **moved))


def back(session: Session, earlier: Sentence, sentence: Sentence) -> None:
    """Give a sentence the answers that its text had before it was joined or split."""
    if sentence is not earlier:
        for answer in last_words(session, earlier.id):
            to_part(session, answer, sentence, Part(0, len(sentence.text)))


class Join:
    """Two sentences' answers, for the one that they make at these pairs of places."""

    def __init__(
        self, session: Session, pairs: Sequence[tuple[Occurrence, Occurrence]], joined: Sentence
    ) -> None:
        self.session, self.pairs, self.joined = session, pairs, joined
        self.offset = pairs[0][1].start - pairs[0][0].start
        self.old_ids = [place.sentence_id for place in pairs[0]]
        self.carried: list[Halves] = []

    def carry_files(self) -> None:
        """A file's labels stay that file's, so that they go when it is withdrawn."""
        given: dict[tuple[int, int, int], dict[int, Answer]] = {}
        for id in self.old_ids:
            for answer in last_words(self.session, id):
                if answer.import_id:
                    place = id, answer.document_id, answer.start
                    given.setdefault(place, {})[answer.import_id] = answer
        found = []
        for pair in self.pairs:
            first, second = (given.get((p.sentence_id, p.document_id, p.start), {}) for p in pair)
            found += [(id, pair[0], [first.get(id), second.get(id)]) for id in first | second]
        for import_id, start, halves in sorted(found, key=lambda entry: entry[0]):
            self._add(start, halves, import_id)

    def carry_shown(self, user_id: int) -> None:
        """The labels in force, if they lay elsewhere. Where a person had a say, the joiner's."""
        shown = [labels_at(self.session, place) for place in self.pairs[0]]
        given = [answer for answer in shown if answer]
        if not given or shown in self.carried or self._dispute_is_carried(given):
            return
        start, files = self.pairs[0][0], {answer.import_id or 0 for answer in given}
        if 0 in files:
            self._add(start, shown, None, key=str(uuid4()), user_id=user_id)
            return
        earlier = [
            answer if answer and answer.import_id != max(files) else None for answer in shown
        ]
        if any(earlier) and not any({*earlier} - {None} <= {*halves} for halves in self.carried):
            self._add(start, earlier, min(files))
        self._add(start, shown, max(files))

    def _dispute_is_carried(self, shown: Sequence[Answer]) -> bool:
        """Whether it is between the authors of files, whose answers will raise it again."""
        carried = {answer.id for halves in self.carried for answer in halves if answer}
        outcomes = answers.outcomes(self.session, self.old_ids).values()
        behind = [a for outcome in outcomes for a in outcome.versions or [outcome.latest] if a]
        disputed = any(answer.status == "disputed" for answer in shown)
        return disputed and all(answer.id in carried for answer in behind)

    def _add(self, place: Occurrence, halves: Halves, import_id: int | None, **whose: Any) -> None:
        given = [answer for answer in halves if answer]
        authors = {answer.user_id for answer in given}
        notes = [answers.open_flag(self.session, answer) for answer in given]
        finished = sum(answer.status == "finished" for answer in given) == len(halves)

        def rows(name: str) -> Rows:
            first, second = ((answer and getattr(answer, name)) or [] for answer in halves)
            return together(first, second, self.offset)

        answer = Answer(
            sentence_id=self.joined.id,
            document_id=place.document_id,
            start=place.start,
            end=place.start + len(self.joined.text),
            import_id=import_id,
            status="finished" if finished else "partial",
            spans=rows("spans"),
            unsure=rows("unsure") or None,
            flag=next((note for note in notes if note is not None), None),
            label_set_version=min(answer.label_set_version for answer in given),
            **{"user_id": authors.pop() if len(authors) == 1 else LOCAL_USER} | whose,
        )
        self.session.add(answer)
        self.carried.append(halves)
