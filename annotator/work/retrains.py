"""Asking for a retrain, and when one starts by itself."""

import time

from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from db import corpus, training
from db.schema import Job

FIRST_SENTENCES = 30
GROWTH = 1.5
# When work has stopped, a retrain gets in nobody's way, so less is enough.
IDLE_GROWTH = 1.05
IDLE_SECONDS = 180


def request(project: Project, trigger: str) -> int:
    """The id of the queued job: a new one, or the one that was already waiting."""
    with project.db.write() as session:
        sentences = corpus.labelled(session).sentences
        if not sentences or not corpus.labels(session):
            raise UserError(
                "There is nothing to learn from yet. Finish some sentences or import labelled "
                "ones. Control sentences are kept for scoring and do not count."
            )
        job = training.last_job(session, "queued") or Job(trigger=trigger, sentences=sentences)
        session.add(job)
    return job.id


def cancel(project: Project) -> None:
    """The worker drops a running job at its next step."""
    with project.db.write() as session:
        training.end_jobs(session, training.ACTIVE, "cancelled")


def set_automatic(project: Project, on: bool) -> None:
    with project.db.write() as session:
        corpus.settings(session).auto_retrain = on


def threshold(session: Session, *, idle: bool = False) -> int:
    """How many labelled sentences start the next retrain."""
    # A cancelled or failed job counts as a try, or it would start again at once.
    last = training.last_job(session, "running", "done", "failed", "cancelled")
    version = training.current_version(session)
    # After a change of encoder, the model in use has never been retrained.
    if last is None or (last.state == "done" and version and not version.anchor_folder):
        return FIRST_SENTENCES
    return max(FIRST_SENTENCES, int(last.sentences * (IDLE_GROWTH if idle else GROWTH)) + 1)


def is_due(session: Session, sentences: int, last_change: float) -> bool:
    if not corpus.settings(session).auto_retrain or training.last_job(session, *training.ACTIVE):
        return False
    return sentences >= threshold(session, idle=time.monotonic() - last_change > IDLE_SECONDS)
