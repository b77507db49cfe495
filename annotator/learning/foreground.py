"""A retrain asked for on the command line: run here, or followed while the app's worker runs it."""

import threading
import time
from collections.abc import Callable
from contextlib import suppress

from filelock import Timeout

from annotator.errors import UserError
from annotator.project import Project
from annotator.work import retrains
from db import corpus, training
from db.schema import Job

SCORE_SECONDS = 120


def train(project: Project, show: Callable[[Job], None]) -> None:
    job_id = retrains.request(project, "command")

    def read() -> Job:
        with project.db.read() as session:
            return session.get_one(Job, job_id)

    def ended() -> bool:
        with project.db.read() as session:
            job, version = session.get_one(Job, job_id), training.current_version(session)
            control = corpus.labelled(session, corpus.SCORED).sentences
            unscored = control and version and version.kind == "retrain" and not version.scores
        # The app's worker scores the new version just after the job is done.
        if job.state == "done" and unscored and not ran_here:
            return time.time() > (job.ended_at or 0) + SCORE_SECONDS
        return job.state not in training.ACTIVE

    def follow() -> None:
        while not stop.wait(0.3):
            show(read())

    ran_here = False
    stop = threading.Event()
    follower = threading.Thread(target=follow, daemon=True)
    follower.start()
    try:
        while not ended():
            with suppress(Timeout), project.lock("worker").acquire(timeout=0.3):
                # Torch takes seconds to import, which a mere follower is spared.
                from annotator.learning.worker import Worker

                ran_here = True
                Worker(project, automatic=False).run(until=ended)
    except KeyboardInterrupt:
        retrains.cancel(project)
        raise
    finally:
        stop.set()
        follower.join()
    job = read()
    show(job)
    if job.state != "done":
        raise UserError(job.error or f"The retrain was {job.state}. The last model stays in use.")
