"""The worker's loop: quick fits first, and a retrain's steps in the time between."""

import logging
import threading
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any

import torch
from sqlalchemy.exc import OperationalError

from annotator.errors import UserError
from annotator.learning import hub, versions
from annotator.learning.failures import explain
from annotator.learning.live import LiveModel
from annotator.learning.retraining import Cancelled, Retraining
from annotator.project import Project
from annotator.work import retrains
from annotator.work.encoders import encoder_of
from db import corpus, queue, training
from models import devices

log = logging.getLogger(__name__)
HEARTBEAT_SECONDS = 2
POLL_SECONDS = 0.1
RETRY_SECONDS = 120
SCHEDULE_SECONDS = 2


class Worker:
    """Its caller holds the project's worker lock. Without `automatic` it only serves requests."""

    def __init__(self, project: Project, *, automatic: bool = True) -> None:
        self.project = project
        self.automatic = automatic
        self.live: LiveModel | None = None
        self.retraining: Retraining | None = None
        self._revision = -1
        self._last_change = time.monotonic()
        self._labelled = self._control = corpus.Labelled(0, 0)
        self._tried: tuple[str | None, int] | None = None
        self._retry_at = self._rest_until = self._next_check = 0.0
        self._activity: str | None = None

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        device = devices.describe(devices.best_device())
        self._interrupt()
        self._report(device=device, advice=devices.unused_gpu_advice(), activity=None, error=None)
        with self._heartbeat():
            while not until():
                if not self.step():
                    time.sleep(POLL_SECONDS)

    def step(self) -> bool:
        """One round of whatever there is to do. False if there was nothing."""
        began = time.monotonic()
        busy = began >= self._rest_until and self._guarded(self._follow_answers)
        # A retrain gets at least half the time, however fast the answers come.
        now = time.monotonic()
        deadline = now + min(now - began, 3)
        while self._advance_retrain():
            busy = True
            if time.monotonic() >= deadline:
                break
        return busy

    def _guarded(self, work: Callable[[], bool | None]) -> bool:
        """A failure is reported, and quick fits rest a while before they try again."""
        try:
            return bool(work())
        except Exception as error:
            self._report(error=explain(error))
            self._rest_until = time.monotonic() + 10
            # A GPU that has failed stays failed for this process; the supervisor starts another.
            if isinstance(error, torch.AcceleratorError) and self.automatic:
                raise
            return False

    def _follow_answers(self) -> bool:
        with self.project.db.read() as session:
            settings = corpus.settings(session)
            if settings.revision != self._revision:
                self._revision, self._last_change = settings.revision, time.monotonic()
                self._labelled = corpus.labelled(session)
                self._control = corpus.labelled(session, corpus.SCORED)
                if self.live:
                    self.live.corpus_changed()
            if not self.automatic and not queue.leased_for_suggestion(session):
                return False
        name = encoder_of(settings)
        self._load(name, settings.encoder_revision)
        if self.live is None:
            return False
        fitted = self.live.fit(self._labelled)
        suggested = self.live.suggest(sweep=self.retraining is None)
        scored = self.live.score(self._control)
        if fitted and self._rest_until and self.live.name == name:
            self._rest_until = 0
            self._report(error=None)
        # Suggestions and a score come first: they take seconds, and a retrain takes minutes.
        if self.automatic and self.live.name == name and self.live.settled:
            now = time.monotonic()
            if fitted or now >= self._next_check:
                self._next_check = now + SCHEDULE_SECONDS
                retrains.request_if_due(self.project, now - self._last_change)
        return fitted or suggested or scored

    def _load(self, name: str | None, revision: int) -> None:
        """Bring in the chosen encoder. While that fails, the last good model goes on."""
        if name is None or (self.live and self.live.name == name and self._tried is None):
            return
        if self._tried == (name, revision) and time.monotonic() < self._retry_at:
            return
        try:
            if self.live is None:
                self.live = self._resume(name)
            if self.live is None or self.live.name != name:
                self.live = LiveModel.untrained(
                    self.project, name, hub.fresh_encoder(name, self._say)
                )
                if self.retraining and self.retraining.encoder not in (None, name):
                    self._interrupt()
            self._tried = None
            self._report(error=None)
        except Exception as error:
            self._tried, self._retry_at = (name, revision), time.monotonic() + RETRY_SECONDS
            self._report(error=explain(error))
        finally:
            self._say(None)

    def _resume(self, wanted: str) -> LiveModel | None:
        with self.project.db.read() as session:
            version = training.current_version(session)
        if version is None:
            return None
        try:
            return LiveModel.resumed(self.project, versions.load_current(self.project, self._say))
        except UserError as error:
            # Learning starts over from the labels, unless the same failure would stop that too.
            if version.encoder == wanted and not isinstance(error, versions.DamagedModelError):
                raise
            log.warning("%s", error)
            return None

    def _advance_retrain(self) -> bool:
        if self.retraining is None and not self._start_retrain():
            return False
        assert self.retraining is not None
        loaded = None
        try:
            loaded = self.retraining.advance()
            if loaded is None:
                return True
        except Cancelled:
            pass
        except Exception as error:
            with self.project.db.write() as session:
                training.end_jobs(session, ["running"], "failed", explain(error))
        self.retraining = None
        if loaded:
            self._guarded(lambda: self._swap(loaded))
        torch.cuda.empty_cache()
        return False

    def _start_retrain(self) -> bool:
        with self.project.db.read() as session:
            if training.last_job(session, "queued") is None:
                return False
        with self.project.db.write() as session:
            if job := training.last_job(session, "queued"):
                job.state = "running"
                self.retraining = Retraining(self.project, job.id)
        return job is not None

    def _swap(self, loaded: versions.Loaded) -> None:
        # Should the rest fail, the older model must not go on and supersede this one.
        window, self.live = self.live and self.live.window, None
        live = self.live = LiveModel.resumed(self.project, loaded)
        live.window = window or live.window
        versions.prune(self.project)
        self._say("Scoring the retrained model")
        try:
            with self.project.db.read() as session:
                self._control = corpus.labelled(session, corpus.SCORED)
            # Quick fits would supersede this version before its own score was known.
            while live.score(self._control):
                pass
        finally:
            self._say(None)

    def _interrupt(self) -> None:
        with self.project.db.write() as session:
            training.end_jobs(session, ["running"], "interrupted")

    def _say(self, activity: str | None) -> None:
        if activity != self._activity:
            self._activity = activity
            self._report(activity=activity)

    def _report(self, **fields: Any) -> None:
        with self.project.db.write() as session:
            training.report(session, heartbeat=time.time(), **fields)

    @contextmanager
    def _heartbeat(self) -> Iterator[None]:
        stop = threading.Event()

        def beat() -> None:
            while not stop.wait(HEARTBEAT_SECONDS):
                try:
                    self._report()
                except OperationalError as error:
                    log.warning("No heartbeat: %s", error.orig)

        thread = threading.Thread(target=beat, daemon=True)
        thread.start()
        try:
            yield
        finally:
            stop.set()
            thread.join()
