"""Opens a project's SQLite file, migrated to the current schema."""

import json
import os
import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from functools import partial
from pathlib import Path
from typing import Any
from urllib.parse import quote

from sqlalchemy import URL, Connection, create_engine, event
from sqlalchemy.engine import ExceptionContext
from sqlalchemy.orm import Session

from db import copies, faults

MIGRATIONS = Path(__file__).with_name("migrations")
# Kept equal to Alembic's head by a test, so that an ordinary start need not import Alembic.
REVISION = "0001"
BUSY_SECONDS = 30


class NewerSchemaError(Exception):
    pass


class NoSchemaError(Exception):
    pass


class Database:
    def __init__(self, path: Path) -> None:
        """Makes the file if there is none. One that is refused is not written to."""
        found = _revision_of(path) if path.exists() else ""
        if found > REVISION:
            raise NewerSchemaError(found)
        self._path = path
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": BUSY_SECONDS, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        event.listen(self.engine, "handle_error", self._explain)
        self._writer = self.engine.execution_options(write=True)
        # SQLite's own waiting is by sleeps of up to 100 ms, during which latecomers pass.
        self._turn = threading.Lock()
        if found < REVISION:
            if found:
                copies.copy(path, copies.dated(path, f"format-{found}"))
            self._migrate()

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot."""
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, on disk when the block ends."""
        with self._turn, Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def _explain(self, context: ExceptionContext) -> None:
        faults.raise_explained(context.original_exception, self._path)

    def _migrate(self) -> None:
        from alembic import command, config

        options = config.Config()
        options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
        with closing(self), self._writer.connect() as connection:
            # To alter a column, SQLite must drop its table and make it again.
            connection.connection.execute("PRAGMA foreign_keys=OFF")
            with connection.begin():
                options.attributes["connection"] = connection
                command.upgrade(options, "head")
                if broken := connection.exec_driver_sql("PRAGMA foreign_key_check").first():
                    raise RuntimeError(f"the migration breaks references from {broken[0]}")


def _revision_of(path: Path) -> str:
    # On closing, a writer would fold a log into the file, and a reader would leave a new log.
    mode = "ro" if Path(f"{path}-wal").exists() else "rw"
    address = f"file:{quote(os.fsencode(path))}?mode={mode}"
    try:
        with closing(sqlite3.connect(address, BUSY_SECONDS, uri=True)) as connection:
            row = connection.execute("SELECT version_num FROM alembic_version").fetchone()
    except sqlite3.Error as error:
        faults.raise_explained(error, path)
        row = None
    if row is None:
        raise NoSchemaError
    return row[0]


def _configure(connection: Any, _record: Any) -> None:
    # WAL lets readers pass the writer; FULL makes each commit survive a power cut.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A reader that turns writer fails at once if another wrote first; IMMEDIATE waits instead.
    writing = connection.get_execution_options().get("write")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
