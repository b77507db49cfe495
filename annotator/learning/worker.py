"""The worker's loop: quick fits first, and a retrain's steps in the time between."""

import logging
import time
from collections.abc import Callable
from contextlib import suppress
from typing import Any

import torch

from annotator.errors import UserError
from annotator.learning import versions
from annotator.learning.chores import Chores
from annotator.learning.failures import explain
from annotator.learning.live import LiveModel
from annotator.learning.retraining import Cancelled, Retraining
from annotator.project import Project
from annotator.repeating import every
from annotator.work import retrains
from annotator.work.encoders import Origin, chosen_origin
from db import corpus, queue, training
from db.faults import StorageError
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
        self.chores = Chores(project)
        self._revision = -1, -1
        self._last_change = time.monotonic()
        self._training = self._control = 0  # fingerprints
        self._tried: tuple[Origin, int] | None = None
        self._retry_at = self._rest_until = self._next_check = 0.0
        self._activity: str | None = None

    def run(self, until: Callable[[], bool] = lambda: False) -> None:
        device = devices.describe(devices.best_device())
        self._interrupt()
        self._report(device=device, advice=devices.unused_gpu_advice(), activity=None, error=None)
        with every(HEARTBEAT_SECONDS, self._beat):
            while not until():
                if not self.step():
                    time.sleep(POLL_SECONDS)

    def step(self) -> bool:
        """One round of whatever there is to do. False if there was nothing."""
        began = time.monotonic()
        busy = began >= self._rest_until and self._guarded(self._follow_answers)
        if self.automatic and began >= self._rest_until:
            learner = self.live.learner if self.live else None
            busy = self._guarded(lambda: self.chores.advance(learner)) or busy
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
            revision = settings.revision, settings.label_set_version
            if revision != self._revision:
                self._revision, self._last_change = revision, time.monotonic()
                self._training = training.fingerprint(session)
                self._control = training.fingerprint(session, corpus.CONTROL)
                if self.live:
                    self.live.corpus_changed()
            if not self.automatic and not queue.leased_for_suggestion(session):
                return False
            current = training.current_version(session)
            pinned = current is not None and current.pinned
            origin = Origin.of(current) if current and pinned else chosen_origin(session)
        loaded = self.live.version if self.live else None
        if current and (loaded.id != current.id if loaded else pinned):
            self.live = None  # the lead has gone back to a version, or let go of one
        self._load(origin, settings.encoder_revision)
        if self.live is None:
            return False
        fitted = not pinned and self.live.fit(self._training)
        suggested = self.live.suggest(settings.strategy, sweep=self.retraining is None)
        scored = self.live.score(self._control)
        if fitted and self._rest_until and self.live.origin == origin:
            self._rest_until = 0
            self._report(error=None)
        # Suggestions and a score come first: they take seconds, and a retrain takes minutes.
        if self.automatic and not pinned and self.live.origin == origin and self.live.settled:
            now = time.monotonic()
            if fitted or now >= self._next_check:
                self._next_check = now + SCHEDULE_SECONDS
                retrains.request_if_due(self.project, now - self._last_change)
        return fitted or suggested or scored

    def _load(self, origin: Origin | None, revision: int) -> None:
        """Bring in the chosen encoder. While that fails, the last good model goes on."""
        if origin is None or (self.live and self.live.origin == origin and self._tried is None):
            return
        if self._tried == (origin, revision) and time.monotonic() < self._retry_at:
            return
        try:
            if self.live is None:
                self.live = self._resume(origin)
            if self.live is None or self.live.origin != origin:
                self.live = LiveModel.untrained(self.project, origin, self._say)
                if self.retraining and self.retraining.origin not in (None, origin):
                    self._interrupt()
            self._tried = None
            self._report(error=None)
        except Exception as error:
            self._tried, self._retry_at = (origin, revision), time.monotonic() + RETRY_SECONDS
            self._report(error=explain(error))
        finally:
            self._say(None)

    def _resume(self, wanted: Origin) -> LiveModel | None:
        with self.project.db.read() as session:
            version = training.current_version(session)
        if version is None:
            return None
        try:
            return LiveModel.resumed(self.project, versions.load_current(self.project, self._say))
        except UserError as error:
            # Learning starts over from the labels, unless the same failure would stop that too.
            damaged = isinstance(error, versions.DamagedModelError)
            if version.pinned or (version.encoder == wanted.encoder and not damaged):
                raise
            log.warning("%s", error)
            return None

    def _advance_retrain(self) -> bool:
        if self.retraining is None and not self._start_retrain():
            return False
        assert self.retraining is not None
        try:
            if self.retraining.advance():
                return True
        except Cancelled:
            pass
        except Exception as error:
            with self.project.db.write() as session:
                training.end_jobs(session, ["running"], "failed", explain(error))
        if retrained := self.retraining.result:
            retrained.candidates = self.live.candidates if self.live else retrained.candidates
            self.live = retrained
        self.retraining = None
        versions.prune(self.project)
        devices.release_memory()
        return False

    def _start_retrain(self) -> bool:
        with self.project.db.read() as session:
            if training.last_job(session, "queued") is None:
                return False
        with self.project.db.write() as session:
            if job := training.last_job(session, "queued"):
                job.state = "running"
                self.retraining = Retraining(
                    self.project, job.id, self.live.learner if self.live else None
                )
        return job is not None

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

    def _beat(self) -> None:
        with suppress(StorageError):  # the next write that matters will say so
            self._report()
