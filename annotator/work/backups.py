"""Backups of a project's database: daily, on demand, and putting one back."""

import logging
import sqlite3
import tempfile
import threading
import time
from collections.abc import Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path

from filelock import Timeout

from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project, lock
from db import copies

log = logging.getLogger(__name__)
DAY = 24 * 3600
DAILIES_KEPT = 5
# The first look waits, so that it does not slow the start.
CHECK_SECONDS = 120


def back_up(project: Project, target: Path | None = None, *, reason: str = "manual") -> Path:
    source = project.folder / DATABASE_FILE
    if target is not None and target.exists():
        raise UserError(f"{target} is already there. A backup needs a new name.")
    target = target or copies.dated(source, reason)
    try:
        copies.copy(source, target)
    except sqlite3.Error as error:
        raise UserError(f"The backup {target} could not be written: {error}.") from None
    return target


def back_up_if_due(project: Project) -> None:
    folder = project.folder / copies.FOLDER
    dailies = sorted(folder.glob("*-daily.sqlite"))
    if not dailies or time.time() - dailies[-1].stat().st_mtime > DAY:
        killed = [
            draft for draft in folder.glob(".*.part") if time.time() - draft.stat().st_mtime > 600
        ]
        dailies.append(back_up(project, reason="daily"))
        for path in (*dailies[:-DAILIES_KEPT], *killed):
            path.unlink()


@contextmanager
def daily(project: Project) -> Iterator[None]:
    stop = threading.Event()

    def watch() -> None:
        while not stop.wait(CHECK_SECONDS):
            try:
                back_up_if_due(project)
            except (UserError, OSError) as error:
                log.warning("No daily backup: %s", error)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield
    finally:
        stop.set()


def restore(folder: Path, backup: Path) -> Path | None:
    """Put a backup in the project's place. Returns where the database that was there has gone."""
    if not backup.is_file():
        raise UserError(f"{backup}: there is no such file.")
    folder.mkdir(parents=True, exist_ok=True)
    present = folder / DATABASE_FILE
    with ExitStack() as stack:
        try:
            for name in ("server", "worker", "import"):
                stack.enter_context(lock(folder, name).acquire(timeout=0))
        except Timeout:
            raise UserError(f"{folder} is in use. Quit Spanloop, then restore.") from None
        trial = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix=".", dir=folder)))
        try:
            copies.copy(backup, trial / DATABASE_FILE)
            with Project(trial):
                pass
        except (sqlite3.Error, UserError) as error:
            cause = str(error).replace(str(trial), "it")
            raise UserError(f"{backup} cannot be restored: {cause}") from None
        # It is moved and not copied, since it may be too damaged to read. Its log goes with it.
        aside = copies.dated(present, "replaced") if present.exists() else None
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{present}{suffix}")).exists():
                part.replace(f"{aside or trial / 'stale'}{suffix}")
        (trial / DATABASE_FILE).replace(present)
    return aside
