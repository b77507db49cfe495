"""The one project that a server has open, with its worker and its prepared downloads."""

import os
import shutil
import subprocess
import sys
import threading
from contextlib import ExitStack
from dataclasses import dataclass
from pathlib import Path
from urllib.parse import quote
from uuid import uuid4
from zipfile import ZipFile

from filelock import Timeout

import annotator
from annotator import formats
from annotator.errors import UserError
from annotator.learning.supervisor import Supervisor
from annotator.project import Project
from annotator.work import accounts, exporting, projects, queue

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
            queue.release_all(project)
            projects.remember(project.folder)
            self.close()
            stack.callback(Supervisor(project).stop)
            self.project, self._open = project, stack.pop_all()

    def close(self) -> None:
        self._open.close()

    def export(self, format: str, *, everything: bool) -> Download:
        project = self.project
        path = self._new_download(project.folder.name + formats.SUFFIXES[format])
        written = exporting.export(project, path, format=format, everything=everything)
        return self._offer(path, str(written).splitlines())

    def export_model(self) -> Download:
        project = self.project
        folder = self._new_download(f"{project.folder.name}-model")
        # In a process of its own, since it needs torch.
        command = [sys.executable, "-P", "-m", "annotator", "export-model"]
        command += [str(project.folder), str(folder)]
        root = Path(annotator.__file__).parent.parent
        environment = os.environ | {"PYTHONPATH": str(root), "PYTHONIOENCODING": "utf-8"}
        done = subprocess.run(command, env=environment, capture_output=True, encoding="utf-8")
        if done.returncode:
            cause = done.stderr.strip().rpartition("\n")[2].removeprefix("Error: ")
            raise UserError(cause or "The export was stopped before it finished.")
        archive = folder.with_name(f"{folder.name}.zip")
        # Weights hardly compress, and trying takes half a minute.
        with ZipFile(archive, "w") as stored:
            for path in sorted(folder.rglob("*")):
                stored.write(path, path.relative_to(folder.parent))
        shutil.rmtree(folder)
        return self._offer(archive, ["Its README.md shows how to use it."])

    def _new_download(self, name: str) -> Path:
        folder = self.downloads / uuid4().hex
        folder.mkdir()
        return folder / name

    def _offer(self, path: Path, notes: list[str]) -> Download:
        return Download(path.name, f"/downloads/{path.parent.name}/{quote(path.name)}", notes)
