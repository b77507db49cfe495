"""The pages' imports and exports. A large one, or one that needs torch, has a process of its own.

In the server it would keep Python's lock from the annotators' requests, and its memory for good.
"""

import multiprocessing
import threading
from collections.abc import Callable, Sequence
from dataclasses import dataclass, field
from importlib import import_module
from multiprocessing.connection import Connection
from pathlib import Path
from typing import Any, TypeVar

from annotator.errors import UserError
from annotator.learning.supervisor import exit_with_parent
from annotator.project import Project
from annotator.work import exporting, importing, imports, projects
from annotator.work.sources import Mode, Source, Summary, file_sources, text_source
from db import corpus

T = TypeVar("T")
# Less than this is over before a process could start.
LARGE_BYTES = 200_000
LARGE_SENTENCES = 3000


@dataclass(frozen=True)
class Upload:
    """What a form gives to import. The options are those of `formats.Options`."""

    files: Sequence[str]
    pasted: str
    pasted_name: str
    mode: Mode = "labels"
    options: dict[str, Any] = field(default_factory=dict)

    def __bool__(self) -> bool:
        return bool(self.files or self.pasted.strip())

    def sources(self) -> list[Source]:
        found = file_sources([Path(file) for file in self.files], self.mode, **self.options)
        if self.pasted.strip():
            found.append(text_source(self.pasted_name, self.pasted, self.mode, **self.options))
        return found

    def is_large(self) -> bool:
        sizes = (Path(file).stat().st_size for file in self.files)
        return len(self.pasted) + sum(sizes) > LARGE_BYTES


def preview(project: Project, upload: Upload) -> list[Summary]:
    return _run(upload.is_large(), _read, importing.preview, project.folder, upload)


def add(project: Project, upload: Upload) -> list[Summary]:
    _require(upload)
    return _run(upload.is_large(), _read, importing.import_sources, project.folder, upload)


def create(name: str, labels: Sequence[str], upload: Upload, encoder: str | None) -> Path:
    _require(upload)
    return _run(upload.is_large(), _create, name, labels, upload, encoder)


def switch(project: Project, import_id: int, *, restore: bool) -> str:
    """Withdraw an import, or restore it. Returns its name."""
    return _run(_is_large(project), _switch, project.folder, import_id, restore)


def export(project: Project, path: Path, options: dict[str, Any]) -> str:
    """What there is to say of it. The options are those of `exporting.Choice`."""
    apart = options.get("with_model") or options["format"] == "spacy" or _is_large(project)
    return _run(apart, _export, project.folder, path, options)


def export_model(project: Project, target: Path) -> None:
    _run(True, _export_model, project.folder, target)


def _is_large(project: Project) -> bool:
    with project.db.read() as session:
        return corpus.occurrence_counts(session).total() > LARGE_SENTENCES


def _require(upload: Upload) -> None:
    if not upload:
        raise UserError("Choose a file or paste some text.")


def _read(action: Callable[[Project, list[Source]], T], folder: Path, upload: Upload) -> T:
    with Project(folder) as project:
        return action(project, upload.sources())


def _create(name: str, labels: Sequence[str], upload: Upload, encoder: str | None) -> Path:
    return projects.create(name, labels, upload.sources(), encoder)


def _switch(folder: Path, import_id: int, restore: bool) -> str:
    with Project(folder) as project:
        return (imports.restore if restore else imports.withdraw)(project, import_id).name


# These two import by name, so that the import rules can tell that the server loads no torch.
def _export(folder: Path, path: Path, options: dict[str, Any]) -> str:
    def open_tagger() -> exporting.Tagger:
        return import_module("annotator.learning.versions").open_tagger(folder).tag_documents

    with Project(folder) as project:
        return str(exporting.export(project, path, open_tagger=open_tagger, **options))


def _export_model(folder: Path, target: Path) -> None:
    with Project(folder) as project:
        import_module("annotator.learning.packaging").export_model(project, target)


def _run(apart: bool, errand: Callable[..., T], *arguments: object) -> T:
    if not apart:
        return errand(*arguments)
    # A pool's process would outlive a killed server, or be waited for after it had been killed.
    context = multiprocessing.get_context("spawn")
    receiver, sender = context.Pipe(duplex=False)
    process = context.Process(target=_reply, args=(sender, errand, *arguments), daemon=True)
    with sender:
        process.start()
    try:
        result = receiver.recv()
    except EOFError:
        raise UserError("The work was stopped before it finished.") from None
    finally:
        receiver.close()
        process.join()
    if isinstance(result, UserError):
        raise result
    return result


def _reply(sender: Connection, errand: Callable[..., object], *arguments: object) -> None:
    threading.Thread(target=exit_with_parent, daemon=True).start()
    try:
        sender.send(errand(*arguments))
    except (UserError, OSError) as error:
        sender.send(UserError(str(error)))
