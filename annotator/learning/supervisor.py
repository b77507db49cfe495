"""Starts the worker process, restarts it, and takes it down. Imports no torch."""

import importlib
import logging
import multiprocessing
import os
import signal
import threading
import time
from contextlib import suppress
from pathlib import Path

import psutil
from filelock import Timeout

from annotator import heavy
from annotator.project import Project
from db import corpus, training
from db.faults import StorageError

log = logging.getLogger(__name__)
# This many crashes with no healthy spell between, and it waits for the lead.
MOST_CRASHES = 3
HEALTHY_SECONDS = 300
STORAGE_RETRY_SECONDS = 10


class Supervisor:
    def __init__(self, project: Project) -> None:
        self.project = project
        self._stopping = threading.Event()
        self._thread = threading.Thread(target=self._watch, daemon=True)
        self._thread.start()

    def stop(self) -> None:
        self._stopping.set()
        self._thread.join()
        # If the lock is taken, the job is being run by a `train` command, which goes on.
        lock = self.project.lock("worker")
        with (
            suppress(Timeout, StorageError),
            lock.acquire(timeout=0),
            self.project.db.write() as session,
        ):
            training.end_jobs(session, ["running"], "interrupted")

    def _watch(self) -> None:
        crashes = 0
        while not self._stopping.is_set():
            began = time.monotonic()
            # Spawn, unlike fork, is safe with threads and CUDA, and exists on Windows.
            context = multiprocessing.get_context("spawn")
            process = context.Process(target=_work, args=(self.project.folder,), daemon=True)
            process.start()
            while process.is_alive() and not self._stopping.is_set():
                process.join(0.2)
            # It may be killed at any moment: nothing it writes counts until one commit.
            process.kill()
            process.join()
            if self._stopping.wait(0.2):
                return
            crashes = 1 if time.monotonic() - began > HEALTHY_SECONDS else crashes + 1
            self._report_crash(process.exitcode, gave_up=crashes >= MOST_CRASHES)
            if crashes >= MOST_CRASHES:
                self._wait_for_the_lead()
                crashes = 0

    def _report_crash(self, code: int | None, *, gave_up: bool) -> None:
        cause = f"The learning process crashed (exit code {code})."
        if code == -9:
            cause = "The learning process was killed, most often because memory ran out."
        # The full disk that crashed the worker may refuse this write too.
        with suppress(StorageError), self.project.db.write() as session:
            training.end_jobs(session, training.ACTIVE if gave_up else ["running"], "failed", cause)
            if gave_up:
                advice = f"{cause} It has stopped {MOST_CRASHES} times. Press Retrain to try again."
                training.report(session, error=advice, activity=None)

    def _wait_for_the_lead(self) -> None:
        def request() -> tuple[int, bool]:
            with self.project.db.read() as session:
                queued = training.last_job(session, "queued") is not None
                return corpus.settings(session).encoder_revision, queued

        before = request()[0], False
        while not self._stopping.wait(0.5) and request() == before:
            pass


def _work(folder: Path) -> None:
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # Ctrl+C is the server's to handle
    threading.Thread(target=exit_with_parent, daemon=True).start()
    with suppress(psutil.AccessDenied):  # it is already lower
        psutil.Process().nice(getattr(psutil, "BELOW_NORMAL_PRIORITY_CLASS", 10))
    # On a busy machine, torch's threads would spend most of their turns spinning for each other.
    os.environ.setdefault("GOMP_SPINCOUNT", "10000")
    # By name, so that the import rules can tell that the server itself loads no torch.
    with heavy.importing():
        worker = importlib.import_module("annotator.learning.worker")
    said = None
    while True:
        try:
            with Project(folder) as project, project.lock("worker"):
                worker.Worker(project).run()
        except StorageError as error:
            # Counted as a crash, a full disk would stop learning and could not even record why.
            if said != str(error):
                log.warning("Learning is waiting: %s", said := str(error))
        time.sleep(STORAGE_RETRY_SECONDS)


def exit_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(0)
