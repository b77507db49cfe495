"""One retrain job, advanced a step at a time so that quick fits can run in between."""

import time
from collections.abc import Generator
from statistics import fmean
from typing import Any

from sqlalchemy import select, update

from annotator.learning import examples, hub, versions
from annotator.project import Project
from annotator.work.encoders import encoder_of
from db import corpus
from db.schema import Job, ModelVersion
from models import devices, learner
from models.training import Step

CURVE_POINTS = 40


class Cancelled(Exception):
    pass


class Retraining:
    def __init__(self, project: Project, job_id: int) -> None:
        self.project = project
        self.job_id = job_id
        self.encoder: str | None = None
        self._steps = self._run()
        self._losses: list[float] = []
        self._curve: list[list[float]] = []
        self._began: tuple[float, float] | None = None  # the time and progress of the first step
        self._reported = 0.0

    def advance(self) -> versions.Loaded | None:
        """One step. The last one stores the new version and returns it."""
        try:
            step = next(self._steps)
        except StopIteration as stop:
            return stop.value
        if step is not None:
            self._record(step)
        with self.project.db.read() as session:
            if session.scalar(select(Job.state).where(Job.id == self.job_id)) != "running":
                raise Cancelled
        return None

    def _run(self) -> Generator[Step | None, None, versions.Loaded]:
        with self.project.db.read() as session:
            name = self.encoder = encoder_of(corpus.settings(session))
            labelled = corpus.labelled(session)
            labels = examples.LabelSet(session)
            documents = examples.all_documents(session, labels)
        assert name is not None  # there are labels, so there was an import
        self._update(**labelled._asdict())
        encoder = hub.fresh_encoder(name, lambda stage: self._update(stage=stage))
        self._update(stage="Preparing")
        tagger = yield from learner.retrain(
            encoder.to(devices.best_device()), documents, labels.names
        )
        self._update(stage="Saving", progress=1.0, seconds_left=None, losses=self._curve)
        folder = versions.write_files(self.project, tagger, with_encoder=True)
        version = ModelVersion(
            kind="retrain",
            encoder=name,
            folder=folder,
            encoder_folder=folder,
            anchor_folder=folder,
            label_ids=labels.ids,
            **labelled._asdict(),
        )
        with self.project.db.write() as session:
            job = session.get_one(Job, self.job_id)
            if job.state != "running":
                raise Cancelled
            job.state, job.ended_at = "done", time.time()
            session.add(version)
        return versions.Loaded(version, tagger, tagger.head.with_labels(tagger.head.labels))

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
