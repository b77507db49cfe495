"""Bulk writes for imports. One import runs at a time, and stays invisible until `finish`."""

import hashlib
import time
from collections.abc import Sequence
from typing import Any, NamedTuple

from sqlalchemy import ColumnElement, Row, bindparam, delete, exists, func, insert, select, update
from sqlalchemy.orm import Session

from db.database import Database
from db.schema import LOCAL_USER, Answer, Base, Document, Import, Label, Occurrence, Sentence

Values = dict[str, Any]
# A file's answer takes over from one that says less, or from another file's that says as much.
RANKS = {"untouched": 0, "skipped": 1, "partial": 2, "finished": 3}
CHUNK = 2000
_BY_PERSON = exists().where(Answer.id == Sentence.answer_id, Answer.import_id.is_(None))


class NewSentence(NamedTuple):
    text: str
    start: int
    tokens: Sequence[Sequence[int]] | None
    status: str
    spans: Sequence[Sequence[int]]
    unsure: Sequence[Sequence[int]] | None


class NewDocument(NamedTuple):
    text: str
    meta: dict[str, Any] | None
    sentences: Sequence[NewSentence]


class Stored(NamedTuple):
    sentence_ids: list[int]
    new: list[tuple[int, int]]  # digest and id of the texts not seen before


def digest_of(text: str) -> int:
    """Blind to spacing, so that text rebuilt from tokens finds the text that they came from."""
    letters = "".join(text.split())
    return int.from_bytes(hashlib.blake2b(letters.encode(), digest_size=8).digest(), signed=True)


class Loader:
    def __init__(self, label_set_version: int) -> None:
        self.label_set_version = label_set_version
        # Changes to rows that are already visible have to wait for the end.
        self._sentence_changes: dict[int, Values] = {}
        self._occurrence_changes: list[Values] = []

    def begin(self, session: Session, row: Import, *, same_text_as: int | None) -> None:
        """Start a file. One that was imported before only adds its labels to that text."""
        session.add(row)
        session.flush()
        self._import_id = row.id
        self._earlier: int | None = None
        if same_text_as is not None:
            first = select(func.min(Occurrence.id)).join(Document)
            self._earlier = session.scalar(first.where(Document.import_id == same_text_as))

    def add(self, session: Session, documents: Sequence[NewDocument]) -> Stored:
        incoming = [sentence for document in documents for sentence in document.sentences]
        rows, new = self._sentence_rows(session, incoming)
        if self._earlier is None:
            places = self._new_places(session, documents, rows)
        else:
            places = self._earlier_places(session, self._earlier, len(incoming))
            self._earlier += len(incoming)

        answers: list[Values] = []
        first_answer, now = _next_id(session, Answer), time.time()
        for sentence, place in zip(incoming, places, strict=True):
            if sentence.status == "untouched":
                continue
            row, answer_id = rows[sentence.text], first_answer + len(answers)
            answers.append(
                {
                    "id": answer_id,
                    "sentence_id": row["id"],
                    "document_id": place["document_id"],
                    "start": sentence.start,
                    "end": sentence.start + len(sentence.text),
                    "user_id": LOCAL_USER,
                    "import_id": self._import_id,
                    "status": sentence.status,
                    "spans": sentence.spans,
                    "unsure": sentence.unsure,
                    "label_set_version": self.label_set_version,
                    "created_at": now,
                }
            )
            if sentence.status != "skipped":
                place["answer_id"] = answer_id
            if RANKS[sentence.status] >= RANKS[row["status"]] + row.get("by_person", False):
                row |= {"status": sentence.status, "answer_id": answer_id}
                if "digest" not in row:
                    self._sentence_changes[row["id"]] = row

        _insert(session, Sentence, new)
        _insert(session, Answer, answers)
        if self._earlier is None:
            _insert(session, Occurrence, places)
        else:
            self._occurrence_changes += [place for place in places if "answer_id" in place]
        grown = update(Import).where(Import.id == self._import_id)
        session.execute(grown.values(sentences=Import.sentences + len(new)))
        ids = [row["id"] for row in rows.values()]
        return Stored(ids, [(row["digest"], row["id"]) for row in new])

    def finish(self, session: Session) -> None:
        # Someone may have answered while the file was being read, and people outrank files.
        sentences = update(Sentence).where(
            Sentence.id == bindparam("row"), Sentence.answer_id.is_(bindparam("was"))
        )
        theirs = exists().where(Sentence.id == Occurrence.sentence_id, _BY_PERSON)
        occurrences = update(Occurrence).where(Occurrence.id == bindparam("row"), ~theirs)
        for statement, changes, keys in (
            (sentences, self._sentence_changes.values(), ("was", "status", "answer_id")),
            (occurrences, self._occurrence_changes, ("answer_id",)),
        ):
            if values := [{"row": row["id"]} | {key: row[key] for key in keys} for row in changes]:
                session.connection().execute(statement, values)
        session.execute(update(Import).values(done=True))

    def _sentence_rows(
        self, session: Session, incoming: Sequence[NewSentence]
    ) -> tuple[dict[str, Values], list[Values]]:
        """The row of each distinct text, and which of them are yet to be inserted."""
        digests = {sentence.text: digest_of(sentence.text) for sentence in incoming}
        known: list[Row] = []
        values = list(digests.values())
        query = select(Sentence.id, Sentence.status, Sentence.answer_id, _BY_PERSON, Sentence.text)
        for first in range(0, len(values), CHUNK):
            known += session.execute(
                query.where(Sentence.digest.in_(values[first : first + CHUNK]))
            )
        rows = {
            text: self._sentence_changes.get(id)
            or {"id": id, "status": status, "was": answer_id, "by_person": by_person}
            for id, status, answer_id, by_person, text in known
            if text in digests
        }
        new: list[Values] = []
        first_id = _next_id(session, Sentence)
        for sentence in incoming:
            if sentence.text not in rows:
                rows[sentence.text] = {
                    "id": first_id + len(new),
                    "import_id": self._import_id,
                    "digest": digests[sentence.text],
                    "control": False,
                    "status": "untouched",
                    "answer_id": None,
                    "text": sentence.text,
                    "tokens": sentence.tokens,
                }
                new.append(rows[sentence.text])
        return rows, new

    def _new_places(
        self, session: Session, documents: Sequence[NewDocument], rows: dict[str, Values]
    ) -> list[Values]:
        numbered = list(enumerate(documents, _next_id(session, Document)))
        values = [
            {"id": id, "import_id": self._import_id, "text": document.text, "meta": document.meta}
            for id, document in numbered
        ]
        _insert(session, Document, values)
        return [
            {
                "sentence_id": rows[sentence.text]["id"],
                "document_id": id,
                "start": sentence.start,
                "answer_id": None,
            }
            for id, document in numbered
            for sentence in document.sentences
        ]

    def _earlier_places(self, session: Session, first: int, count: int) -> list[Values]:
        query = select(Occurrence.id, Occurrence.document_id).where(Occurrence.id >= first)
        return [
            row._asdict() for row in session.execute(query.order_by(Occurrence.id).limit(count))
        ]


def discard_unfinished(db: Database) -> None:
    """Remove what a failed or killed import left, a little at a time."""
    unfinished = select(Import.id).where(~Import.done)
    with db.read() as session:
        if session.scalar(unfinished) is None:
            return
    documents = select(Document.id).where(Document.import_id.in_(unfinished))
    leftovers: list[tuple[type[Base], ColumnElement[bool]]] = [
        (Occurrence, Occurrence.document_id.in_(documents)),
        (Answer, Answer.import_id.in_(unfinished)),
        (Sentence, Sentence.import_id.in_(unfinished)),
        (Document, Document.import_id.in_(unfinished)),
        (Label, Label.import_id.in_(unfinished)),
        (Import, ~Import.done),
    ]
    for table, which in leftovers:
        with db.read() as session:
            ids = session.scalars(select(table.id).where(which)).all()
        for first in range(0, len(ids), CHUNK):
            with db.write() as session:
                session.execute(delete(table).where(table.id.in_(ids[first : first + CHUNK])))


def _next_id(session: Session, table: type[Base]) -> int:
    return (session.scalar(select(func.max(table.id))) or 0) + 1


def _insert(session: Session, table: type[Base], rows: list[Values]) -> None:
    if rows:
        session.connection().execute(insert(table), rows)
