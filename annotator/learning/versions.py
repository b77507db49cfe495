"""Model versions on disk. Files are written first; one row then puts a version in use."""

import json
import os
import shutil
import zlib
from dataclasses import dataclass
from pathlib import Path
from uuid import uuid4

from sqlalchemy import select

from annotator.errors import UserError
from annotator.learning import hub
from annotator.learning.tagging import TextTagger
from annotator.project import Project
from db import corpus, training
from db.schema import ModelVersion
from models.encoders import load_encoder
from models.head import Head
from models.tagger import SETTINGS_FILE, Tagger, load_head

KEPT = (
    (ModelVersion.pinned.is_(True), 1),
    # The ones before the newest stay a while for whoever is still reading them.
    (ModelVersion.kind == "quick", 10),
    ((ModelVersion.kind == "retrain") & ~ModelVersion.rejected, 3),
    ((ModelVersion.kind == "retrain") & ModelVersion.rejected, 1),
    (ModelVersion.kind == "starter", 1),
)
MILESTONES = 20
NAME_LENGTH = 12
CHECKSUMS_FILE = "checksums.json"


class DamagedModelError(UserError):
    pass


@dataclass(frozen=True)
class Loaded:
    version: ModelVersion
    tagger: Tagger
    anchor: Head | None


def write_files(project: Project, tagger: Tagger, *, with_encoder: bool) -> str:
    folder = project.models / uuid4().hex[:NAME_LENGTH]
    try:
        tagger.save_head(folder)
        if with_encoder:
            tagger.encoder.save(folder)
        checksums = {path.name: _checksum(path) for path in folder.iterdir()}
        (folder / CHECKSUMS_FILE).write_text(json.dumps(checksums), "utf-8")
        # The row that names these files survives a power cut, so they must too.
        for path in folder.iterdir():
            with path.open("r+b") as file:
                os.fsync(file.fileno())
    except BaseException:
        shutil.rmtree(folder, ignore_errors=True)
        raise
    return folder.name


def _checksum(path: Path) -> int:
    checksum = 0
    with path.open("rb") as file:
        while block := file.read(2**20):
            checksum = zlib.crc32(block, checksum)
    return checksum


def _verify(folder: Path) -> None:
    """Weights with a stretch of wrong bytes would load, and tag badly."""
    for name, checksum in json.loads((folder / CHECKSUMS_FILE).read_bytes()).items():
        if _checksum(folder / name) != checksum:
            raise ValueError(f"{folder / name} has changed since it was written")


def load_current(project: Project, report: hub.Report = lambda _: None) -> Loaded:
    """The version that annotators see, under the labels' present names."""
    with project.db.read() as session:
        version = training.current_version(session)
        names = corpus.label_names(session)
    if version is None:
        raise UserError(f"{project.name} has no model yet. Label some sentences, then run train.")
    try:
        for name in version.folders:
            _verify(project.models / name)
        head, _, habits = load_head(project.models / version.folder)
        anchor = None
        if version.anchor_folder:
            anchor = load_head(project.models / version.anchor_folder)[0]
        if version.encoder_folder:
            encoder = load_encoder(project.models / version.encoder_folder)
        else:
            encoder = hub.fresh_encoder(version.encoder, report)
    except UserError:
        raise
    except Exception as error:  # each file's reader has its own kinds
        raise DamagedModelError(
            f"The files of model version {version.id} are damaged ({error}). "
            "The labels are safe: a retrain makes a new model from them."
        ) from error
    labels = [names[id] for id in version.label_ids]
    return Loaded(version, Tagger(encoder, head, labels, habits), anchor)


def load_for_tagging(project: Project) -> Loaded:
    """The current version without its retired labels."""
    loaded = load_current(project)
    with project.db.read() as session:
        names = corpus.label_names(session)
    kept = [place for place, id in enumerate(loaded.version.label_ids) if names.meaning(id)]
    tagger = loaded.tagger
    tagger.head = tagger.head.relabelled(dict(enumerate(kept)), len(kept))
    tagger.labels = [tagger.labels[place] for place in kept]
    return loaded


def open_tagger(folder: Path) -> TextTagger:
    """A project's current model, or an exported one."""
    if not (folder / SETTINGS_FILE).is_file():
        with Project(folder) as project:
            return TextTagger(load_for_tagging(project).tagger)
    try:
        return TextTagger.load(folder)
    except Exception as error:  # each file's reader has its own kinds
        raise UserError(f"The model in {folder} cannot be loaded: {error}") from error


def prune(project: Project) -> None:
    """Delete the files of old versions. Their rows, which answers refer to, stay."""
    newest = select(ModelVersion).order_by(ModelVersion.id.desc())
    with project.db.read() as session:
        kept = [
            version
            for which, count in KEPT
            for version in session.scalars(newest.where(which).limit(count))
        ]
        needed = {name for version in kept for name in version.folders}
        # A milestone's head is small, so it stays for as long as its encoder does.
        for version in training.notable_versions(session, MILESTONES):
            if version.encoder_folder is None or version.encoder_folder in needed:
                needed |= version.folders
    for folder in project.models.glob("[0-9a-f]" * NAME_LENGTH):
        if folder.name not in needed:
            shutil.rmtree(folder, ignore_errors=True)
