"""One retrain job, advanced a step at a time so that quick fits can run in between."""

import math
import time
from collections.abc import Generator
from statistics import fmean
from typing import Any

from sqlalchemy import select, update

from annotator.errors import UserError
from annotator.learning import control, examples, hub, versions
from annotator.learning.live import LiveModel, starter_of
from annotator.project import Project
from annotator.work import quality
from annotator.work.encoders import Origin, chosen_origin
from db import corpus, training
from db.schema import Job, ModelVersion
from models import batching, devices
from models.learner import Learner, retrain
from models.training import Step

CURVE_POINTS = 40


class Cancelled(Exception):
    pass


class Retraining:
    def __init__(self, project: Project, job_id: int, earlier: Learner | None) -> None:
        """`earlier` is the learner in use, whose calibration carries over."""
        self.project = project
        self.job_id = job_id
        self.origin: Origin | None = None
        self.result: LiveModel | None = None
        self._steps = self._run(earlier)
        self._losses: list[float] = []
        self._curve: list[list[float]] = []
        self._began: tuple[float, float] | None = None  # the time and progress of the first step
        self._reported = 0.0

    def advance(self) -> bool:
        """One step. The last returns False, and sets `result` unless the model was rejected."""
        try:
            step = next(self._steps)
        except StopIteration as stop:
            self.result = stop.value
            return False
        if step is not None:
            self._record(step)
        with self.project.db.read() as session:
            if session.scalar(select(Job.state).where(Job.id == self.job_id)) != "running":
                raise Cancelled
        return True

    def _run(self, earlier: Learner | None) -> Generator[Step | None, None, LiveModel | None]:
        with self.project.db.read() as session:
            origin = self.origin = chosen_origin(session)
            labelled, fingerprint = corpus.labelled(session), training.fingerprint(session)
            labels = examples.LabelSet(session)
            unread = examples.all_documents(session, labels)
        documents = []
        for some in batching.passages(unread, len, examples.LONGEST_DOCUMENT):
            documents += some
            yield None
        if origin is None or not documents:
            raise UserError("The labels that it was to learn from have been withdrawn.")
        self._update(**labelled._asdict())
        encoder = hub.fresh_encoder(origin.encoder, lambda stage: self._update(stage=stage))
        self._update(stage="Preparing")
        encoder.to(devices.best_device())
        yield None
        starter = starter_of(origin, labels)
        tagger = yield from retrain(
            encoder, documents, labels.names, starter=starter, earlier=earlier
        )
        self._update(stage="Scoring", progress=1.0, seconds_left=None, losses=self._curve)
        # A learner freezes its encoder, which then cannot be saved.
        folder = versions.write_files(self.project, tagger, with_encoder=True)
        learner = Learner.following(tagger, earlier)
        version = ModelVersion(
            kind="retrain",
            retrained=True,
            **dict.fromkeys(("folder", "encoder_folder", "anchor_folder"), folder),
            label_ids=labels.ids,
            fingerprint=fingerprint,
            **origin._asdict(),
            **labelled._asdict(),
        )
        # With no pause here, no quick fit can prune the files before their row is stored.
        examined = control.examine(self.project, learner, labels.ids, math.inf)
        assert examined is not None
        version.scores, version.readings, _ = examined
        self._store(version)
        return None if version.rejected else LiveModel(self.project, origin, learner, version)

    def _store(self, version: ModelVersion) -> None:
        with self.project.db.read() as session:
            for rival in training.read_versions(session, 1):
                version.advantage = rival.advantage
                # Another encoder, or a withdrawal, is the lead's choice, for better or worse.
                alike = Origin.of(rival) == self.origin and not training.learnt_withdrawn(session)
                version.rejected = alike and quality.clearly_worse(
                    session, version.readings or {}, rival
                )
        with self.project.db.write() as session:
            job = session.get_one(Job, self.job_id)
            if job.state != "running":
                raise Cancelled
            job.state, job.ended_at = "rejected" if version.rejected else "done", time.time()
            session.add(version)

    def _record(self, step: Step) -> None:
        now = time.monotonic()
        began, first = self._began = self._began or (now, step.done)
        self._losses.append(step.loss)
        if step.done * CURVE_POINTS >= len(self._curve):
            self._curve.append([round(step.done, 4), round(fmean(self._losses), 6)])
            self._losses.clear()
        if now - self._reported > 0.5:
            self._reported = now
            left = (
                (now - began) * (1 - step.done) / (step.done - first) if now > began + 1 else None
            )
            self._update(
                stage="Training", progress=step.done, seconds_left=left, losses=self._curve
            )

    def _update(self, **fields: Any) -> None:
        with self.project.db.write() as session:
            session.execute(update(Job).where(Job.id == self.job_id).values(**fields))
