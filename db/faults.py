"""What SQLite says of a disk or a file, in words that tell a person what to do."""

import sqlite3
from pathlib import Path

_DAMAGED = "{path} is damaged ({cause}). Put a backup in its place with: spanloop restore"
_CLOSED = "{path} cannot be used ({cause}). Check its permissions and the free disk space."
_MESSAGES = {
    sqlite3.SQLITE_FULL: "The disk is full, so {path} cannot be written. Free some space.",
    sqlite3.SQLITE_IOERR: "{path} cannot be written or read ({cause}). Is the disk full?",
    sqlite3.SQLITE_BUSY: "Another program is keeping {path} locked. Close it.",
    sqlite3.SQLITE_CANTOPEN: _CLOSED,
    sqlite3.SQLITE_READONLY: _CLOSED,
    sqlite3.SQLITE_CORRUPT: _DAMAGED,
    sqlite3.SQLITE_NOTADB: _DAMAGED,
}


class StorageError(OSError):
    """The transaction has been rolled back, and may be tried again."""


def raise_explained(error: BaseException, read: Path, written: Path | None = None) -> None:
    """Returns if the storage is not to blame."""
    primary_code = getattr(error, "sqlite_errorcode", 0) & 0xFF
    if message := _MESSAGES.get(primary_code):
        path = read if message is _DAMAGED else written or read
        raise StorageError(message.format(path=path, cause=error)) from error
