"""A project is one folder: a SQLite file and its model versions."""

import tempfile
import uuid
from collections.abc import Sequence
from contextlib import closing
from pathlib import Path
from typing import Self

from filelock import BaseFileLock, FileLock

from annotator.errors import UserError
from db import copies
from db.database import Database, NewerSchemaError, NoSchemaError
from db.schema import LOCAL_USER, Label, Settings, User, Worker

DATABASE_FILE = "project.sqlite"
MOST_LABELS = 100
LONGEST_LABEL = 80


class Project:
    def __init__(self, folder: Path) -> None:
        self.folder = folder.resolve()
        self.models = self.folder / "models"
        if not is_project(folder):
            raise UserError(f"There is no project at {folder}. Make one with: spanloop new FOLDER")
        try:
            self.db = Database(self.folder / DATABASE_FILE)
        except NewerSchemaError:
            raise UserError(f"{folder} was made by a newer Spanloop. Update to open it.") from None
        except NoSchemaError:
            raise UserError(f"{folder / DATABASE_FILE} holds no Spanloop project.") from None
        with self.db.read() as session:
            settings = session.get_one(Settings, 1)
        self.id, self.name = settings.uuid, settings.name

    @classmethod
    def create(
        cls,
        folder: Path,
        *,
        name: str | None = None,
        labels: Sequence[str] = (),
        language: str | None = None,
        encoder: str | None = None,
    ) -> Self:
        if is_project(folder):
            raise UserError(f"There is already a project at {folder}.")
        if folder.is_file() or (folder.exists() and any(folder.iterdir())):
            raise UserError(f"{folder} is in use. A new project needs a new or empty folder.")
        check_labels(labels)
        folder.mkdir(parents=True, exist_ok=True)
        # Built elsewhere, so that a project file is never half made.
        with tempfile.TemporaryDirectory(prefix=".", dir=folder) as scratch:
            draft = Path(scratch) / DATABASE_FILE
            with closing(Database(draft)) as database, database.write() as session:
                name = name or folder.resolve().name
                session.add(
                    Settings(uuid=str(uuid.uuid4()), name=name, language=language, encoder=encoder)
                )
                session.add_all([User(id=LOCAL_USER, name="local"), Worker()])
                session.add_all(Label(name=label, label_set_version=0) for label in labels)
            copies.copy(draft, folder / DATABASE_FILE)
        return cls(folder)

    def lock(self, name: str) -> BaseFileLock:
        return lock(self.folder, name)

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.db.close()


def lock(folder: Path, name: str) -> BaseFileLock:
    """A lock that the system releases when its holder dies."""
    (folder / "locks").mkdir(exist_ok=True)
    return FileLock(folder / "locks" / name, thread_local=False)


def is_project(folder: Path) -> bool:
    return (folder / DATABASE_FILE).is_file()


def parse_labels(text: str) -> list[str]:
    """Names separated by commas, Chinese ones too, or by line breaks."""
    names = text.translate(dict.fromkeys(map(ord, "，、\n"), ",")).split(",")
    return list(dict.fromkeys(filter(None, map(str.strip, names))))


def check_labels(names: Sequence[str]) -> None:
    if len(names) > MOST_LABELS:
        raise UserError(f"A project can have {MOST_LABELS} labels at most.")
    for name in names:
        if len(name) > LONGEST_LABEL:
            raise UserError(f"The label {name[:30]!r}… is over {LONGEST_LABEL} characters long.")
