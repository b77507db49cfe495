"""A retrain asked for on the command line: run here, or followed while the app's worker runs it."""

from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from annotator import heavy
from annotator.errors import UserError
from annotator.project import Project
from annotator.repeating import every
from annotator.work import retrains
from db import training
from db.schema import Job

POLL_SECONDS = 0.3


def train(project: Project, show: Callable[[Job], None]) -> Job:
    job_id = retrains.request(project, "command")

    def read() -> Job:
        with project.db.read() as session:
            return session.get_one(Job, job_id)

    def ended() -> bool:
        return read().state not in training.ACTIVE

    try:
        with every(POLL_SECONDS, lambda: show(read())):
            while not ended():
                with suppress(Timeout), project.lock("worker").acquire(timeout=POLL_SECONDS):
                    # Torch takes seconds to import, which a mere follower is spared.
                    with heavy.importing():
                        from annotator.learning.worker import Worker

                    Worker(project, automatic=False).run(until=ended)
    except KeyboardInterrupt:
        retrains.cancel(project)
        raise
    job = read()
    show(job)
    if job.state not in ("done", "rejected"):
        raise UserError(job.error or f"The retrain was {job.state}. The last model stays in use.")
    return job
