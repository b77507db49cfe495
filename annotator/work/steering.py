"""A lead's say in learning: how sentences are picked, and which model version is in use."""

from sqlalchemy import update

from annotator.errors import UserError
from annotator.project import Project
from db import corpus
from db.schema import ModelVersion
from models.strategies import STRATEGIES


def choose_queue(project: Project, strategy: str, control_every: int) -> None:
    """One sentence in `control_every` is a control one. At 0 they wait for the pool's end."""
    if strategy not in STRATEGIES:
        raise UserError(f"The strategy must be one of {', '.join(STRATEGIES)}.")
    with project.db.write() as session:
        settings = corpus.settings(session)
        settings.strategy, settings.control_every = strategy, control_every


def pin(project: Project, version_id: int | None) -> None:
    """Keep this version in use, whatever is learnt. None goes on from the newest."""
    with project.db.write() as session:
        session.execute(update(ModelVersion).where(ModelVersion.pinned).values(pinned=False))
        if version_id is not None:
            version = session.get(ModelVersion, version_id)
            if version is None or not has_files(project, version):
                raise UserError(f"Model version {version_id} is not kept, so it cannot be used.")
            version.pinned = True


def has_files(project: Project, version: ModelVersion) -> bool:
    return all((project.models / name).is_dir() for name in version.folders)
