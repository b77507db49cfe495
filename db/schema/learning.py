"""Models, their suggestions and the worker."""

import time
from typing import Any

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows


class ModelVersion(Base):
    """In use is the pinned one, else the newest not rejected. Folders are in `models/`."""

    __tablename__ = "model_versions"
    __table_args__ = (
        Index("ix_model_versions_read", "id", sqlite_where=text("readings IS NOT NULL")),
        Index("ix_model_versions_kind", "kind"),
    )

    kind: Mapped[str]  # quick, retrain or starter
    encoder: Mapped[str]  # what training started from
    matches: Mapped[dict[str, Any] | None]  # if it tagged already: its labels, to ids of ours
    retrained: Mapped[bool] = mapped_column(default=False)  # itself, or what it goes on from
    rejected: Mapped[bool] = mapped_column(default=False)  # as clearly worse than the last
    pinned: Mapped[bool] = mapped_column(default=False, index=True)
    folder: Mapped[str]
    encoder_folder: Mapped[str | None]  # none: the pretrained encoder, unchanged
    anchor_folder: Mapped[str | None]  # the retrained head that quick fits stay near
    label_ids: Mapped[list[int]]
    sentences: Mapped[int]
    last_answer_id: Mapped[int]
    fingerprint: Mapped[int] = mapped_column(default=0)  # of the answers that it has learnt
    # Corrections that it would have saved lately, against imported predictions.
    advantage: Mapped[float] = mapped_column(default=0.0)
    scores: Mapped[dict[str, Any] | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    # Spans by control sentence, finished or not, so that it can be scored on those finished later.
    readings: Mapped[dict[str, Any] | None] = mapped_column(deferred=True)

    @property
    def folders(self) -> set[str]:
        return set(filter(None, (self.folder, self.encoder_folder, self.anchor_folder)))


class Term(Base):
    __tablename__ = "terms"

    label_id: Mapped[int] = mapped_column(ForeignKey("labels.id"), index=True)
    prefix: Mapped[str] = mapped_column(index=True)
    text: Mapped[str]


class LabelMatch(Base):
    """A label of the model that the project starts from, and what it is here."""

    __tablename__ = "label_matches"

    name: Mapped[str] = mapped_column(unique=True)
    label_id: Mapped[int] = mapped_column(ForeignKey("labels.id"))


class Suggestion(Base):
    """The current model's reading of the next sentences. Replaced whole after each fit."""

    __tablename__ = "suggestions"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    model_version: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    rank: Mapped[int]
    probability: Mapped[float]  # that the whole reading is right
    spans: Mapped[Rows]  # each followed by its confidence
    near_misses: Mapped[Rows]  # likely spans that are not on the best path, in the same form
    alternatives: Mapped[Rows]  # the next-best readings, each [probability, spans]
    marginals: Mapped[Rows]  # for each token, [position, label id, probability] of its tags


class Job(Base):
    """A retrain: queued, running, then done, rejected, failed, cancelled or interrupted."""

    __tablename__ = "jobs"
    __table_args__ = (
        Index("ix_jobs_one_queued", "state", unique=True, sqlite_where=text("state = 'queued'")),
    )

    trigger: Mapped[str]
    state: Mapped[str] = mapped_column(default="queued")
    sentences: Mapped[int]
    last_answer_id: Mapped[int]
    stage: Mapped[str] = mapped_column(default="Waiting to start")
    progress: Mapped[float] = mapped_column(default=0.0)
    seconds_left: Mapped[float | None]
    losses: Mapped[Rows] = mapped_column(default=list)  # [progress, loss]
    error: Mapped[str | None]
    created_at: Mapped[float] = mapped_column(default=time.time)
    ended_at: Mapped[float | None]


class Worker(Base):
    """One row: what the worker last said of itself."""

    __tablename__ = "worker"

    heartbeat: Mapped[float] = mapped_column(default=0.0)
    device: Mapped[str | None]
    activity: Mapped[str | None]
    advice: Mapped[str | None]
    error: Mapped[str | None]
