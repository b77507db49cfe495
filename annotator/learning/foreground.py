"""A retrain asked for on the command line: run here, or followed while the app's worker runs it."""

import threading
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from annotator.errors import UserError
from annotator.project import Project
from annotator.work import retrains
from db import training
from db.schema import Job


def train(project: Project, show: Callable[[Job], None]) -> Job:
    job_id = retrains.request(project, "command")

    def read() -> Job:
        with project.db.read() as session:
            return session.get_one(Job, job_id)

    def ended() -> bool:
        return read().state not in training.ACTIVE

    def follow() -> None:
        while not stop.wait(0.3):
            show(read())

    stop = threading.Event()
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        while not ended():
            with suppress(Timeout), project.lock("worker").acquire(timeout=0.3):
                # Torch takes seconds to import, which a mere follower is spared.
                from annotator.learning.worker import Worker

                Worker(project, automatic=False).run(until=ended)
    except KeyboardInterrupt:
        retrains.cancel(project)
        raise
    finally:
        stop.set()
        follower.join()
    job = read()
    show(job)
    if job.state not in ("done", "rejected"):
        raise UserError(job.error or f"The retrain was {job.state}. The last model stays in use.")
    return job
