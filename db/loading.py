"""Bulk writes for imports, whose rows stay invisible until the import is done.

Only the holder of the project's import lock adds sentences, documents and occurrences. So their
ids are worked out before the write lock is taken, and that is held only for the inserts.
"""

import hashlib
import time
from collections import Counter, defaultdict
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field
from typing import Any, NamedTuple

from pydantic_core import to_json
from sqlalchemy import ColumnElement, Row, delete, exists, func, select, update
from sqlalchemy.orm import Session

from db.database import Database
from db.schema import (
    LOCAL_USER,
    Answer,
    Base,
    Document,
    Import,
    Label,
    Occurrence,
    Prediction,
    Sentence,
    User,
)

CHUNK = 2000
CACHE_KB = 64_000
NEAR = 20  # of a sentence's places, those searched for the one with a record's metadata


class NewSentence(NamedTuple):
    text: str
    start: int
    tokens: Sequence[Sequence[int]] | None
    status: str
    spans: Sequence[Sequence[int]]
    unsure: Sequence[Sequence[int]]
    predicted: Sequence[Sequence[int]] | None
    user_id: int


class NewDocument(NamedTuple):
    text: str
    meta: dict[str, Any]
    sentences: Sequence[NewSentence]
    twin: int | None  # the same for each author's copy of one document


@dataclass
class Batch:
    """Rows ready to insert. Answers are numbered from 0 until then."""

    documents: list[tuple[Any, ...]] = field(default_factory=list)
    sentences: dict[int, list[Any]] = field(default_factory=dict)
    occurrences: list[list[Any]] = field(default_factory=list)
    answers: list[tuple[Any, ...]] = field(default_factory=list)
    predictions: list[tuple[Any, ...]] = field(default_factory=list)
    attached: int = 0  # places that repeat an earlier import's
    replaced: int = 0  # those among them whose labels take over from a file's
    apart: int = 0  # places that would repeat one, but for their metadata
    known: list[int] = field(default_factory=list)  # the earlier imports' sentences that it has


def _dump(value: object) -> str:
    return to_json(value).decode()  # several times as fast as the json module on lists of numbers


def digest_of(text: str) -> int:
    """Blind to spacing, so that text rebuilt from tokens finds the text that they came from."""
    letters = "".join(text.split())
    return int.from_bytes(hashlib.blake2b(letters.encode(), digest_size=8).digest(), signed=True)


def clash(meta: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether they describe different records. A table has only strings, and files get renamed."""
    return any(str(meta[key]) != str(other[key]) for key in meta.keys() & other.keys() - {"file"})


def among(column: Any, values: Iterable[int]) -> ColumnElement[bool]:
    """IN, with any number of values in one parameter."""
    return column.in_(select(func.json_each(_dump(list(values))).table_valued("value").c.value))


def pooled(session: Session, digests: Iterable[int]) -> Sequence[Row]:
    """The sentences with these digests, withdrawn ones too; those of newer imports last."""
    columns = Sentence.id, Sentence.text, Sentence.digest, Sentence.tokens.is_(None).label("raw")
    withdrawn = Sentence.import_id.in_(select(Import.id).where(Import.withdrawn))
    query = select(*columns, withdrawn.label("withdrawn")).where(
        among(Sentence.digest, digests), Sentence.status != "retired"
    )
    return session.connection().execute(query.order_by(Sentence.id)).all()


def count_finished_by_people(session: Session, ids: Iterable[int]) -> int:
    query = select(func.count()).join_from(Sentence, Answer, Answer.id == Sentence.answer_id)
    theirs = (Answer.import_id + 0).is_(None), Answer.status == "finished"
    return session.execute(query.where(among(Sentence.id, ids), *theirs)).scalar_one()


def next_id(session: Session, table: type[Base]) -> int:
    return (session.scalar(select(func.max(table.id))) or 0) + 1


class Loader:
    """Loads one file. If `store` is never called, it only works out what would be added."""

    def __init__(
        self, session: Session, import_id: int, label_set_version: int, *, control: bool
    ) -> None:
        self.import_id, self.label_set_version, self.control = import_id, label_set_version, control
        self.first_sentence = self._sentence = next_id(session, Sentence)
        self._first_place = self._place = next_id(session, Occurrence)
        self._document = next_id(session, Document)
        self.shares = False  # whether any of its sentences has another occurrence
        self._unmatched: dict[int, list[int]] = {}
        self._metas: dict[int, dict[str, Any] | None] = {}
        self._withdrawn: set[int] = set()
        self._twins: dict[int, int] = {}
        self._predicted: set[int] = set()
        self._lately = (0, 0)

    def plan(self, session: Session, documents: Sequence[NewDocument]) -> Batch:
        digests = {s.text: digest_of(s.text) for d in documents for s in d.sentences}
        rows = pooled(session, digests.values())
        ids = {row.text: row.id for row in rows if row.text in digests}
        self._withdrawn = {row.id for row in rows if row.withdrawn}
        batch = Batch(known=[id for id in ids.values() if id < self.first_sentence])
        is_copy = self._find_places(session, documents, ids, batch.known)
        self._find_metas(session, documents, ids)
        for document in documents:
            meta = _dump(document.meta) if document.meta else None
            batch.documents.append((self._document, self.import_id, meta, document.text))
            for sentence in document.sentences:
                id = ids.get(sentence.text)
                original = None
                if id is None:
                    id = ids[sentence.text] = self._add_sentence(batch, sentence, digests)
                else:
                    self.shares = True
                if document.twin is not None:
                    twin = hash((document.twin, sentence.start, id))
                    original = self._twins.get(twin)
                if original is None and self._unmatched.get(id):
                    original = self._match(batch, id, sentence, document.meta, is_copy)
                if document.twin is not None:
                    self._twins[twin] = original or self._place
                self._add_place(batch, sentence, id, original)
            self._document += 1
        return batch

    def _add_sentence(self, batch: Batch, sentence: NewSentence, digests: dict[str, int]) -> int:
        id, text = self._sentence, sentence.text
        self._sentence += 1
        tokens = _dump(sentence.tokens) if sentence.tokens else None
        row = [id, self.import_id, digests[text], self.control, text, tokens, "untouched", None]
        batch.sentences[id] = row
        return id

    def _add_place(
        self, batch: Batch, sentence: NewSentence, id: int, original: int | None
    ) -> None:
        text, start, _, status, spans, unsure, predicted, user_id = sentence
        answer = None
        if status != "untouched":
            if id in batch.sentences:
                batch.sentences[id][-2:] = status, len(batch.answers)
            answer = None if status == "skipped" else len(batch.answers)
            labels = _dump(spans) if spans else "[]", _dump(unsure) if unsure else None
            where = id, self._document, start, start + len(text)
            batch.answers.append((*where, user_id, status, *labels))
        if predicted is not None and id not in self._predicted:
            self._predicted.add(id)
            batch.predictions.append((id, self.import_id, _dump(predicted)))
        hidden = original is not None
        batch.occurrences.append([self._place, id, self._document, start, original, hidden, answer])
        self._place += 1

    def _find_places(
        self,
        session: Session,
        documents: Sequence[NewDocument],
        ids: dict[str, int],
        known: list[int],
    ) -> bool:
        """Look up where the known sentences occur, and say if this stretch of file is a copy.

        Corpora share the odd sentence, and each keeps its own occurrence of that. Where most of
        the sentences are known, the file is another version of text that is already there.
        """
        if unseen := [id for id in known if id not in self._unmatched]:
            places = defaultdict(list)
            query = select(Occurrence.sentence_id, Occurrence.id, Occurrence.answer_id).where(
                among(Occurrence.sentence_id, unseen),
                Occurrence.id + 0 < self._first_place,
                Occurrence.original_id.is_(None),
            )
            for id, place, answer_id in session.connection().execute(query):
                places[id].append(-place if answer_id else place)  # the sign saves memory
            self._unmatched |= {id: sorted(places[id], key=abs, reverse=True) for id in unseen}
        found = [ids.get(s.text) in self._unmatched for d in documents for s in d.sentences]
        (hits, total), self._lately = self._lately, (sum(found), len(found))
        if len(found) >= total // 2:  # else it is a short last batch, judged with the one before
            hits = total = 0
        return 2 * (hits + sum(found)) >= total + len(found)

    def _find_metas(
        self, session: Session, documents: Sequence[NewDocument], ids: dict[str, int]
    ) -> None:
        """The metadata of the places that these documents may be matched with."""
        turns = Counter(ids.get(s.text, 0) for d in documents if d.meta for s in d.sentences)
        near = [p for id, n in turns.items() for p in self._unmatched.get(id, ())[-n - NEAR :]]
        query = select(Occurrence.id, Document.meta).join_from(Occurrence, Document)
        query = query.where(among(Occurrence.id, map(abs, near)), Document.meta.is_not(None))
        self._metas = dict(session.connection().execute(query).all()) if near else {}

    def _match(
        self, batch: Batch, id: int, sentence: NewSentence, meta: dict[str, Any], is_copy: bool
    ) -> int | None:
        """The earlier place that this one repeats. Labels always attach to a place with none."""
        places, counts = self._unmatched[id], id not in self._withdrawn
        labels = sentence.status != "untouched" or sentence.predicted is not None
        attaches = (labels and places[-1] > 0) or sentence.predicted is not None
        if not attaches and not is_copy:
            return None
        for index in reversed(range(len(places))[-NEAR:]):
            theirs = self._metas.get(abs(places[index]))
            if (is_copy or places[index] > 0) and not (theirs and clash(meta, theirs)):
                break
        else:
            if not attaches:
                batch.apart += counts
                return None
            index = -1
        place = places.pop(index)
        takes_over = sentence.status == "finished" and sentence.user_id == LOCAL_USER
        batch.attached += counts
        batch.replaced += counts and takes_over and place < 0
        return abs(place)

    def store(self, session: Session, batch: Batch) -> None:
        # Digests land all over two indexes, which would not fit in SQLite's usual 2 MB.
        session.connection().exec_driver_sql(f"PRAGMA cache_size=-{CACHE_KB}")
        first = next_id(session, Answer)
        for row in (*batch.sentences.values(), *batch.occurrences):
            if row[-1] is not None:
                row[-1] += first
        rest = self.import_id, self.label_set_version, time.time()
        _insert(session, Document, "id import_id meta text", batch.documents)
        columns = "id import_id digest control text tokens status answer_id"
        _insert(session, Sentence, columns, batch.sentences.values())
        columns = "id sentence_id document_id start end user_id status spans unsure"
        answers = [(id, *row, *rest) for id, row in enumerate(batch.answers, first)]
        _insert(session, Answer, f"{columns} import_id label_set_version created_at", answers)
        columns = "id sentence_id document_id start original_id hidden answer_id"
        _insert(session, Occurrence, columns, batch.occurrences)
        _insert(session, Prediction, "sentence_id import_id spans", batch.predictions)
        grown = update(Import).where(Import.id == self.import_id)
        session.execute(grown.values(sentences=Import.sentences + len(batch.sentences)))


def _insert(session: Session, table: type[Base], columns: str, rows: Iterable[Any]) -> None:
    """Straight to the driver: SQLAlchemy's work on each value would double an import's time."""
    names = [f'"{name}"' for name in columns.split()]
    marks = ", ".join("?" * len(names))
    statement = f"INSERT INTO {table.__tablename__} ({', '.join(names)}) VALUES ({marks})"
    if values := list(map(tuple, rows)):
        session.connection().exec_driver_sql(statement, values)


def discard_unfinished(db: Database) -> None:
    """Remove what a failed or killed import left, a little at a time."""
    unfinished = select(Import.id).where(~Import.done)
    with db.read() as session:
        if session.scalar(unfinished) is None:
            return
        brought = session.scalars(select(Import.new_users).where(~Import.done)).all()
    users = User.id.in_([id for ids in brought for id in ids]) & User.role.is_(None)
    documents = select(Document.id).where(Document.import_id.in_(unfinished))
    leftovers: list[tuple[type[Base], ColumnElement[bool]]] = [
        (Occurrence, Occurrence.document_id.in_(documents)),
        (Prediction, Prediction.import_id.in_(unfinished)),
        (Answer, Answer.import_id.in_(unfinished)),
        (Sentence, Sentence.import_id.in_(unfinished)),
        (Document, Document.import_id.in_(unfinished)),
        (Label, Label.import_id.in_(unfinished)),
        (User, users & ~exists().where(Answer.user_id == User.id)),
        (Import, ~Import.done),
    ]
    for table, which in leftovers:
        with db.read() as session:
            ids = session.scalars(select(table.id).where(which)).all()
        for first in range(0, len(ids), CHUNK):
            with short_write(db) as session:
                session.execute(delete(table).where(among(table.id, ids[first : first + CHUNK])))


@contextmanager
def short_write(db: Database) -> Iterator[Session]:
    """One of many writes in a row. SQLite has no queue, so a pause lets other writers in."""
    began = time.perf_counter()
    with db.write() as session:
        yield session
    time.sleep(min((time.perf_counter() - began) / 4, 0.1))
