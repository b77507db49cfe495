"""Backups of a project's database: daily, on demand, and putting one back."""

import logging
import shutil
import tempfile
import time
from contextlib import AbstractContextManager, ExitStack
from pathlib import Path

from filelock import Timeout

from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project, lock
from annotator.repeating import every
from db import copies
from db.faults import StorageError

log = logging.getLogger(__name__)
DAY = 24 * 3600
DAILIES_KEPT = 5
ABANDONED_SECONDS = 600
# The first look waits, so that it does not slow the start.
CHECK_SECONDS = 120


def back_up(project: Project, target: Path | None = None, *, reason: str = "manual") -> Path:
    source = project.folder / DATABASE_FILE
    if target is not None and target.exists():
        raise UserError(f"{target} is already there. A backup needs a new name.")
    target = target or copies.dated(source, reason)
    copies.copy(source, target)
    return target


def back_up_if_due(project: Project) -> None:
    folder = project.folder / copies.FOLDER
    dailies = sorted(folder.glob("*-daily.sqlite"))
    if dailies and _age(dailies[-1]) < DAY:
        return
    for draft in folder.glob(".*.part"):
        if _age(draft) > ABANDONED_SECONDS:
            draft.unlink()
    size = (project.folder / DATABASE_FILE).stat().st_size
    if shutil.disk_usage(project.folder).free < 2 * size:
        raise UserError("The disk is nearly full, and answers need what is left.")
    dailies.append(back_up(project, reason="daily"))
    for path in dailies[:-DAILIES_KEPT]:
        path.unlink()


def _age(path: Path) -> float:
    return time.time() - path.stat().st_mtime


def daily(project: Project) -> AbstractContextManager[None]:
    def check() -> None:
        try:
            back_up_if_due(project)
        except (UserError, OSError) as error:
            log.warning("No daily backup: %s", error)

    return every(CHECK_SECONDS, check)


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
        except (StorageError, UserError) as error:
            cause = str(error).replace(str(trial / DATABASE_FILE), "it").replace(str(trial), "it")
            raise UserError(f"{backup} cannot be restored: {cause}") from None
        # It is moved and not copied, since it may be too damaged to read. Its log goes with it.
        aside = copies.dated(present, "replaced") if present.exists() else None
        for suffix in ("", "-wal", "-shm"):
            if (part := Path(f"{present}{suffix}")).exists():
                part.replace(f"{aside or trial / 'stale'}{suffix}")
        (trial / DATABASE_FILE).replace(present)
    return aside
