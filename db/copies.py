"""Consistent copies of a database, which may be in use meanwhile."""

import os
import sqlite3
import time
from contextlib import closing
from pathlib import Path
from uuid import uuid4

from db import faults

FOLDER = "backups"


def dated(database: Path, reason: str) -> Path:
    """A free name in the backups folder. Names sort by time."""
    folder = database.with_name(FOLDER)
    folder.mkdir(exist_ok=True)
    while (path := folder / f"{time.strftime('%Y-%m-%d-%H%M%S')}-{reason}.sqlite").exists():
        time.sleep(0.2)
    return path


def copy(source: Path, target: Path) -> None:
    """The target appears whole or not at all. Writers to the source do not wait."""
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with closing(sqlite3.connect(source, timeout=30)) as connection:
            # As text, the name would be UTF-8, whatever the file system's encoding is.
            connection.execute("VACUUM INTO CAST(? AS TEXT)", [os.fsencode(draft.resolve())])
        with draft.open("r+b") as file:
            os.fsync(file.fileno())
        draft.replace(target)
    except sqlite3.Error as error:
        faults.raise_explained(error, source, target)
        raise
    finally:
        draft.unlink(missing_ok=True)
