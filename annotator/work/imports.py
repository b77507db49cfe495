"""The imports that a project has: listing, withdrawing and restoring them.

One short write puts an import in or out of force. The sentences that it shares with other
imports then follow in further short writes, which are taken up again after a crash.
"""

from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from functools import partial

from filelock import Timeout
from sqlalchemy import delete, select, update
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from annotator.work import control
from db import answers, corpus, repeats
from db.bulk import discard_unfinished, in_short_writes, pieces_of
from db.database import Database
from db.schema import Import, Lease, Sentence

PATIENCE_SECONDS = 2


def listing(project: Project) -> Sequence[Import]:
    with project.db.read() as session:
        return session.scalars(select(Import).where(Import.done).order_by(Import.id)).all()


@contextmanager
def exclusively(project: Project, *, wait: bool = True) -> Iterator[None]:
    """Wait for any other import, or refuse. Nothing is left half done before or after."""
    try:
        lock = project.lock("import").acquire(timeout=-1 if wait else PATIENCE_SECONDS)
    except Timeout:
        raise UserError("An import is running. Try again once it has finished.") from None
    with lock:
        _tidy(project.db)
        try:
            yield
        except BaseException:
            discard_unfinished(project.db)
            raise
        _tidy(project.db)


def wait_until_whole(project: Project) -> None:
    """Returns once no import is in force only in part."""
    if _pending(project.db):
        with exclusively(project):
            pass


def withdraw(project: Project, import_id: int) -> Import:
    """Hide an import's text and labels. What people have done on its sentences is kept."""
    with exclusively(project):
        _find(project, import_id, withdrawn=False)
        with project.db.read() as session:
            others = repeats.in_force(session) - {import_id}
            batches = repeats.shared(session, import_id, only_its_own=True)
        # Handed over first, a sentence that another import has too never disappears.
        in_short_writes(project.db, batches, partial(repeats.rehome, homes=others))
        return _switch(project, import_id, withdrawn=True)


def restore(project: Project, import_id: int) -> Import:
    with exclusively(project):
        _find(project, import_id, withdrawn=True)
        return _switch(project, import_id, withdrawn=False)


def _find(project: Project, import_id: int, *, withdrawn: bool) -> None:
    found = next((row for row in listing(project) if row.id == import_id), None)
    if found is None:
        raise UserError(f"This project has no import {import_id}.")
    if found.withdrawn and not withdrawn:
        raise UserError(f"{found.name} is already withdrawn.")
    if withdrawn and not found.withdrawn:
        raise UserError(f"{found.name} is not withdrawn.")


def _switch(project: Project, import_id: int, *, withdrawn: bool) -> Import:
    with project.db.write() as session:
        row = session.get_one(Import, import_id)
        row.withdrawn, row.pending = withdrawn, True
        control.follow_files(session)
        gone = select(~corpus.VISIBLE).where(Sentence.id == Lease.sentence_id).scalar_subquery()
        session.execute(delete(Lease).where(gone))
        corpus.mark_changed(session)
    return row


def _pending(db: Database) -> Sequence[Import]:
    with db.read() as session:
        return session.scalars(select(Import).where(Import.done, Import.pending)).all()


def _tidy(db: Database) -> None:
    discard_unfinished(db)
    for row in _pending(db):
        _complete(db, row)


def _complete(db: Database, row: Import) -> None:
    """Bring up to date the sentences that an import shares, now that it is in or out of force."""
    with db.read() as session:
        plain = row.mode == "labels" and not row.withdrawn
        labels = repeats.first_labels(session, row.id) if plain else []
        batches = repeats.shared(session, row.id, {label.sentence_id for label in labels})
        active = repeats.in_force(session)
    moved = 0

    def refresh(session: Session, ids: list[int]) -> None:
        nonlocal moved
        control.refresh(session, ids)
        moved += repeats.rehome(session, ids, active)
        answers.refresh(session, ids)
        repeats.refresh_places(session, ids)

    in_short_writes(db, pieces_of(labels), repeats.attach)
    in_short_writes(db, batches, refresh)
    if row.withdrawn and row.mode == "control":
        control.draw(db, active)
    elif moved and not row.withdrawn:
        control.draw(db, [row.id])
    if len(active) > 1 and (row.mode == "control" or not row.withdrawn):
        control.keep_apart(db, row)
    with db.write() as session:
        session.execute(update(Import).where(Import.id == row.id).values(pending=False))
        corpus.mark_changed(session)
