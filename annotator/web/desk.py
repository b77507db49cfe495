"""The one project that a server has open, with its worker and its prepared downloads."""

import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from typing import Any
from urllib.parse import quote
from uuid import uuid4
from zipfile import ZIP_DEFLATED, ZIP_STORED, ZipFile

from filelock import Timeout

from annotator import formats
from annotator.errors import UserError
from annotator.learning.supervisor import Supervisor
from annotator.project import Project
from annotator.web import errands
from annotator.work import accounts, backups, imports, projects, queue

ADDRESS_FILE = "locks/address"


class AlreadyOpen(UserError):
    def __init__(self, project: Project) -> None:
        self.url = (project.folder / ADDRESS_FILE).read_text("utf-8")
        super().__init__(f"{project.name} is already open at {self.url}")


@dataclass(frozen=True)
class Download:
    name: str
    url: str
    notes: list[str]


def claim(project: Project, stack: ExitStack) -> None:
    """Hold the project for this server until the stack closes."""
    try:
        stack.enter_context(project.lock("server").acquire(timeout=0))
    except Timeout:
        raise AlreadyOpen(project) from None


class Desk:
    project: Project
    shared = False  # whether other machines can reach this server

    def __init__(self, url: str, downloads: Path) -> None:
        self.url = url
        self.downloads = downloads
        self.quitting = threading.Event()
        self._open = ExitStack()
        self._switching = threading.Lock()

    def open(self, folder: Path) -> None:
        """Switch to this project. If it cannot be opened, the present one stays."""
        with self._switching, ExitStack() as stack:
            if hasattr(self, "project") and self.project.folder == folder.resolve():
                return
            project = stack.enter_context(Project(folder))
            if self.shared:
                accounts.require_accounts(project)
            claim(project, stack)
            (project.folder / ADDRESS_FILE).write_text(self.url, "utf-8")
            imports.wait_until_whole(project)
            queue.release_all(project)
            projects.remember(project.folder)
            self.close()
            stack.callback(Supervisor(project).stop)
            stack.enter_context(backups.daily(project))
            self.project, self._open = project, stack.pop_all()

    def close(self) -> None:
        self._open.close()

    def export(self, format: str, **options: Any) -> Download:
        """The options are those of `exporting.Choice`."""
        project, format = self.project, formats.format_name(format)
        path = self._new_download(project.folder.name + formats.SUFFIXES[format])
        notes = errands.export(project, path, options | {"format": format}).splitlines()
        if not path.exists():
            path = _zipped(path.parent, path.with_suffix(".zip"), ZIP_DEFLATED)
        return self._offer(path, notes)

    def export_model(self) -> Download:
        project = self.project
        folder = self._new_download(f"{project.folder.name}-model")
        errands.export_model(project, folder)
        # Weights hardly compress, and trying takes half a minute.
        archive = _zipped(folder.parent, folder.with_name(f"{folder.name}.zip"), ZIP_STORED)
        return self._offer(archive, ["Its README.md shows how to use it."])

    def _new_download(self, name: str) -> Path:
        folder = self.downloads / uuid4().hex
        folder.mkdir()
        return folder / name

    def _offer(self, path: Path, notes: list[str]) -> Download:
        return Download(path.name, f"/downloads/{path.parent.name}/{quote(path.name)}", notes)


def _zipped(folder: Path, archive: Path, compression: int) -> Path:
    """Packs the folder's files, which it removes, into an archive in the same folder."""
    files = sorted(path for path in folder.rglob("*") if path.is_file())
    with ZipFile(archive, "w", compression) as packed:
        for path in files:
            packed.write(path, path.relative_to(folder))
            path.unlink()
    return archive
