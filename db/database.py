"""Opens a project's SQLite file, migrated to the current schema."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from typing import Any

from sqlalchemy import URL, Connection, create_engine, event, inspect, text
from sqlalchemy.orm import Session

from db import copies

MIGRATIONS = Path(__file__).with_name("migrations")
# Kept equal to Alembic's head by a test, so that an ordinary start need not import Alembic.
REVISION = "0001"


class NewerSchemaError(Exception):
    pass


class Database:
    def __init__(self, path: Path) -> None:
        self.engine = create_engine(
            URL.create("sqlite", database=str(path)),
            connect_args={"timeout": 30, "isolation_level": None},
            json_serializer=partial(json.dumps, ensure_ascii=False, separators=(",", ":")),
            max_overflow=-1,
        )
        event.listen(self.engine, "connect", _configure)
        event.listen(self.engine, "begin", _begin)
        self._path = path
        self._writer = self.engine.execution_options(write=True)
        try:
            self._migrate()
        except BaseException:
            self.close()
            raise

    @contextmanager
    def read(self) -> Iterator[Session]:
        """One consistent snapshot."""
        with Session(self.engine) as session:
            yield session

    @contextmanager
    def write(self) -> Iterator[Session]:
        """One transaction, on disk when the block ends."""
        with Session(self._writer, expire_on_commit=False) as session, session.begin():
            yield session

    def close(self) -> None:
        self.engine.dispose()

    def _migrate(self) -> None:
        with self.engine.connect() as connection:
            found = ""
            if inspect(connection).has_table("alembic_version"):
                found = connection.execute(text("SELECT * FROM alembic_version")).scalar_one()
        if found > REVISION:
            raise NewerSchemaError(found)
        if found < REVISION:
            from alembic import command, config

            if found:
                copies.copy(self._path, copies.dated(self._path, f"format-{found}"))
            options = config.Config()
            options.set_main_option("script_location", str(MIGRATIONS).replace("%", "%%"))
            with self._writer.begin() as connection:
                options.attributes["connection"] = connection
                command.upgrade(options, "head")


def _configure(connection: Any, _record: Any) -> None:
    # WAL lets readers pass the writer; FULL makes each commit survive a power cut.
    for pragma in ("journal_mode=WAL", "synchronous=FULL", "fullfsync=ON", "foreign_keys=ON"):
        connection.execute(f"PRAGMA {pragma}")


def _begin(connection: Connection) -> None:
    # A reader that turns writer fails at once if another wrote first; IMMEDIATE waits instead.
    writing = connection.get_execution_options().get("write")
    connection.exec_driver_sql("BEGIN IMMEDIATE" if writing else "BEGIN")
