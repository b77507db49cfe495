"""Asking for a retrain, and when one starts by itself."""

from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.project import Project
from db import corpus, training
from db.schema import Job, Sentence

FIRST_SENTENCES = 30
# All retrains together then cost about twice the last.
GROWTH = 1.0
# When work has stopped, a retrain gets in nobody's way, so less is enough.
IDLE_GROWTH = 0.05
IDLE_SECONDS = 180


def request(project: Project, trigger: str) -> int:
    """The id of the queued job: a new one, or the one that was already waiting."""
    with project.db.write() as session:
        labelled = corpus.labelled(session)
        if not labelled.sentences or not corpus.labels(session):
            raise UserError(
                "There is nothing to learn from yet. Finish some sentences or import labelled "
                "ones. Control sentences are kept for scoring and do not count."
            )
        job = training.last_job(session, "queued") or Job(trigger=trigger, **labelled._asdict())
        session.add(job)
    return job.id


def cancel(project: Project) -> None:
    """The worker drops a running job at its next step."""
    with project.db.write() as session:
        training.end_jobs(session, training.ACTIVE, "cancelled")


def set_automatic(project: Project, on: bool) -> None:
    with project.db.write() as session:
        corpus.settings(session).auto_retrain = on


def answers_needed(learnt: int, *, idle: bool = False) -> int:
    """How many answers lie between a retrain on this many sentences and the next."""
    return max(int(learnt * (IDLE_GROWTH if idle else GROWTH)), 1, FIRST_SENTENCES - learnt)


def answers_until_due(session: Session, *, idle: bool = False) -> int:
    """How many more new, corrected or withdrawn sentences start the next retrain."""
    # A cancelled or failed job counts as a try, or it would start again at once.
    last = training.last_job(session, "running", "done", "rejected", "failed", "cancelled")
    version = training.current_version(session)
    # After a change of encoder, the model in use has never been retrained.
    total = corpus.labelled(session).sentences
    if last is None or not total or (last.state == "done" and version and not version.retrained):
        return FIRST_SENTENCES - total
    if idle and total < last.sentences:
        return 0  # it has learnt what is no longer there
    since = corpus.TRAINING & (Sentence.answer_id > last.last_answer_id)
    newer = corpus.labelled(session, since).sentences
    # An import that is withdrawn or restored brings no new answer, but changes the count.
    changed = max(newer, abs(total - newer - last.sentences))
    return answers_needed(min(last.sentences, total), idle=idle) - changed


def request_if_due(project: Project, quiet_seconds: float) -> None:
    with project.db.read() as session:
        if not corpus.settings(session).auto_retrain or training.last_job(
            session, *training.ACTIVE
        ):
            return
        due = answers_until_due(session, idle=quiet_seconds > IDLE_SECONDS) <= 0
    if due:
        request(project, "schedule")
