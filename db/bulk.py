"""Writes of many rows, in pieces too short for an annotator to notice."""

import time
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field
from itertools import chain
from typing import Any, TypeVar

from pydantic_core import to_json
from sqlalchemy import ColumnElement, Float, bindparam, delete, exists, func, select
from sqlalchemy.orm import Session

from db import counts
from db.database import Database
from db.schema import (
    Answer,
    Base,
    Document,
    Import,
    Label,
    Lease,
    Occurrence,
    Prediction,
    Sentence,
    User,
)

T = TypeVar("T")
PIECE = 250  # places, or rows: what SQLite writes in about 10 ms
AT_ONCE = 8  # pieces, when nobody is annotating
LATELY_SECONDS = 60
CACHE_KB = 80_000

_NOW = bindparam("now", type_=Float)
# A dispute's row is nobody's work: a long write would give way to those that it made itself.
_LAST = (
    select(Answer.created_at)
    .where(Answer.import_id.is_(None), Answer.status + "" != "disputed")
    .order_by(Answer.id.desc())
)
_AT_WORK = select(
    exists().where(Lease.expires_at > _NOW)
    | (_LAST.limit(1).scalar_subquery() > _NOW - LATELY_SECONDS)
)


def dump(value: object) -> str:
    return to_json(value).decode()  # several times as fast as the json module on lists of numbers


def among(column: Any, values: Iterable[int]) -> ColumnElement[bool]:
    """IN, with any number of values in one parameter."""
    return column.in_(select(func.json_each(dump(list(values))).table_valued("value").c.value))


def next_id(session: Session, table: type[Base]) -> int:
    query = f"SELECT coalesce(max(id), 0) + 1 FROM {table.__tablename__}"
    return session.connection().exec_driver_sql(query).scalar_one()


def people_at_work(db: Database) -> bool:
    with db.read() as session:
        return bool(session.scalar(_AT_WORK, {"now": time.time()}))


def _answers_a_second(db: Database) -> int:
    with db.read() as session:
        return sum(at > time.time() - 1 for at in session.scalars(_LAST.limit(30)))


def pieces_of(items: Sequence[T], size: int | None = None) -> list[Sequence[T]]:
    size = size or PIECE
    return [items[first : first + size] for first in range(0, len(items), size)]


def in_short_writes(
    db: Database,
    pieces: Sequence[Sequence[T]],
    write: Callable[[Session, list[T]], object],
    *,
    at_once: int = AT_ONCE,
) -> None:
    """One piece a write while people are annotating, and otherwise `at_once`."""
    done = 0
    while done < len(pieces):
        busy = people_at_work(db)
        taken = pieces[done : done + (1 if busy else at_once)]
        done += len(taken)
        began = time.perf_counter()
        with db.write() as session:
            write(session, list(chain.from_iterable(taken)))
        # SQLite has no queue: a waiting writer gets in only if it finds the lock free.
        if done < len(pieces):
            # The more answers come, the more of the time they and their leases need.
            share = 1 + _answers_a_second(db) / 5 if busy else 0.25
            time.sleep(min(time.perf_counter() - began, 0.1) * share)


@dataclass
class NewRows:
    """A stretch of an import, ready to insert. Answers are numbered from 0 until then."""

    documents: list[tuple[Any, ...]] = field(default_factory=list)
    sentences: dict[int, list[Any]] = field(default_factory=dict)
    occurrences: list[list[Any]] = field(default_factory=list)
    answers: list[tuple[Any, ...]] = field(default_factory=list)
    predictions: list[tuple[Any, ...]] = field(default_factory=list)


def insert(
    session: Session, stretches: list[NewRows], *, import_id: int, label_set_version: int
) -> None:
    # Digests land all over two indexes, whose pages must stay in memory until the commit.
    run = session.connection().exec_driver_sql
    usual = run("PRAGMA cache_size").scalar_one()
    run(f"PRAGMA cache_size=-{CACHE_KB}")
    first_sentence, first_place, first = (
        next_id(session, table) for table in (Sentence, Occurrence, Answer)
    )
    rest = import_id, label_set_version, time.time()
    for rows in stretches:
        for row in (*rows.sentences.values(), *rows.occurrences):
            if row[-1] is not None:
                row[-1] += first
        _insert(session, Document, "id import_id meta text", rows.documents)
        columns = "id import_id digest control text tokens status answer_id"
        _insert(session, Sentence, columns, rows.sentences.values())
        columns = "id sentence_id document_id start end user_id status spans unsure"
        answers = [(id, *row, *rest) for id, row in enumerate(rows.answers, first)]
        _insert(session, Answer, f"{columns} import_id label_set_version created_at", answers)
        columns = "id sentence_id document_id start original_id hidden answer_id"
        _insert(session, Occurrence, columns, rows.occurrences)
        _insert(session, Prediction, "sentence_id import_id spans", rows.predictions)
        first += len(answers)
    counts.add_sentences(session, first_sentence)
    counts.add_places(session, first_place)
    run(f"PRAGMA cache_size={usual}")


def _insert(session: Session, table: type[Base], columns: str, rows: Iterable[Any]) -> None:
    """Straight to the driver: SQLAlchemy's work on each value would double an import's time."""
    names = [f'"{name}"' for name in columns.split()]
    marks = ", ".join("?" * len(names))
    statement = f"INSERT INTO {table.__tablename__} ({', '.join(names)}) VALUES ({marks})"
    if values := list(map(tuple, rows)):
        session.connection().exec_driver_sql(statement, values)


def discard_unfinished(db: Database) -> None:
    """Remove what a failed or killed import left."""
    unfinished = select(Import.id).where(~Import.done)
    with db.read() as session:
        if session.scalar(unfinished) is None:
            return
        brought = session.scalars(select(Import.new_users).where(~Import.done)).all()
    users = User.id.in_([id for ids in brought for id in ids]) & User.role.is_(None)
    documents = select(Document.id).where(Document.import_id.in_(unfinished))
    _discard(db, Occurrence, Occurrence.document_id.in_(documents))
    for table in (Prediction, Answer, Sentence, Document, Label):
        _discard(db, table, table.import_id.in_(unfinished))
    _discard(db, User, users & ~exists().where(Answer.user_id == User.id))
    _discard(db, Import, ~Import.done)


def _discard(db: Database, table: type[Base], which: ColumnElement[bool]) -> None:
    def remove(session: Session, ids: list[int]) -> None:
        session.connection().execute(delete(table).where(among(table.id, ids)))

    with db.read() as session:
        ids = session.scalars(select(table.id).where(which)).all()
    in_short_writes(db, pieces_of(ids), remove)
