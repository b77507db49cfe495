"""Making and finding the projects that the page offers."""

import locale
import re
import shutil
import tempfile
from collections.abc import Sequence
from pathlib import Path

from annotator import demo, home
from annotator.errors import UserError
from annotator.project import Project, is_project
from annotator.work.importing import import_sources
from annotator.work.sources import Source
from db import corpus

WINDOWS_DEVICE = r"(?i)^(con|prn|aux|nul|com\d|lpt\d)(?= *(\.|$))"


def known() -> list[Path]:
    """Recently opened projects, wherever they are, then the rest of the home folder's."""
    folders = [*map(Path, home.Preferences.load().recent), *sorted(home.folder().glob("[!.]*"))]
    return list(dict.fromkeys(folder.resolve() for folder in folders if is_project(folder)))


def remember(folder: Path) -> None:
    preferences = home.Preferences.load()
    preferences.recent = list(dict.fromkeys([str(folder), *preferences.recent]))[:20]
    preferences.save()


def last_or_demo() -> Path:
    if folders := known():
        return folders[0]
    chinese = locale.setlocale(locale.LC_CTYPE).lower().startswith(("zh", "chinese"))
    return demo_folder("zh" if chinese else "en")


def demo_folder(language: str) -> Path:
    name = demo.NAMES[language]
    folder = home.folder() / name
    if not is_project(folder):
        create(name, demo.LABELS, [Source(name, f"demo {language}", demo.documents(language))])
        with Project(folder) as project, project.db.write() as session:
            corpus.settings(session).guidelines = demo.GUIDELINES[language]
            described = zip(corpus.labels(session), demo.DESCRIPTIONS[language], strict=True)
            for label, description in described:
                label.description = description
    return folder


def create(
    name: str, labels: Sequence[str], sources: Sequence[Source], encoder: str | None = None
) -> Path:
    """A project with its first text in the home folder, or nothing at all."""
    stem = re.sub(r'[<>:"/\\|?*\x00-\x1f]', "-", name)[:60].strip(" .")
    if not stem:
        raise UserError("Give the project a name.")
    folder = home.folder() / re.sub(WINDOWS_DEVICE, r"\1-", stem)
    if folder.exists():
        raise UserError(f"There is already a project called {stem}. Choose another name.")
    home.folder().mkdir(parents=True, exist_ok=True)
    draft = Path(tempfile.mkdtemp(prefix=".new-", dir=home.folder()))
    try:
        with Project.create(draft, name=name.strip(), labels=labels, encoder=encoder) as project:
            import_sources(project, sources)
            with project.db.read() as session:
                if not corpus.labels(session):
                    raise UserError("Give at least one label, such as PER, ORG, LOC.")
        draft.rename(folder)
    finally:
        shutil.rmtree(draft, ignore_errors=True)
    return folder
