"""The tables. Times are Unix seconds; a stored span is [start, end, label id]."""

import time
from typing import Any, ClassVar

from sqlalchemy import JSON, ForeignKey, Index, MetaData, text
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Rows = list[list[Any]]
LOCAL_USER = 1


class Base(DeclarativeBase):
    # SQLite alters a table by rebuilding it, for which Alembic needs every constraint named.
    metadata = MetaData(
        naming_convention={
            "ix": "ix_%(table_name)s_%(column_0_name)s",
            "uq": "uq_%(table_name)s_%(column_0_name)s",
            "fk": "fk_%(table_name)s_%(column_0_name)s",
            "pk": "pk_%(table_name)s",
        }
    )
    type_annotation_map: ClassVar = dict.fromkeys(
        (Rows, list[int], dict[str, Any]), JSON(none_as_null=True)
    )

    id: Mapped[int] = mapped_column(primary_key=True, sort_order=-1)


class Settings(Base):
    """One row."""

    __tablename__ = "settings"

    uuid: Mapped[str]
    name: Mapped[str]
    language: Mapped[str | None]
    encoder: Mapped[str | None]  # none: the language's default
    auto_retrain: Mapped[bool] = mapped_column(default=True)
    draw_control: Mapped[bool] = mapped_column(default=True)  # until a control file comes
    label_set_version: Mapped[int] = mapped_column(default=0)
    # Goes up with every change to the corpus, so the worker has one number to watch.
    revision: Mapped[int] = mapped_column(default=0)
    # Goes up when the lead wants an encoder tried, be it the same one again.
    encoder_revision: Mapped[int] = mapped_column(default=0)


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(unique=True)


class Import(Base):
    """Rows that belong to an import are invisible until it is done."""

    __tablename__ = "imports"

    name: Mapped[str]
    digest: Mapped[str]
    mode: Mapped[str]
    sentences: Mapped[int] = mapped_column(default=0)  # those that were new to the project
    done: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=time.time)


class Label(Base):
    __tablename__ = "labels"

    name: Mapped[str] = mapped_column(unique=True)
    # Answers given under an earlier label set say nothing about this label.
    label_set_version: Mapped[int]
    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"))


class Document(Base):
    __tablename__ = "documents"

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    meta: Mapped[dict[str, Any] | None]
    text: Mapped[str]


class Sentence(Base):
    """A distinct text, asked about once however often it occurs."""

    __tablename__ = "sentences"
    __table_args__ = (Index("ix_sentences_queue", "control", "status", "digest", "import_id"),)

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    # A hash of the text: it finds duplicates, draws control sentences and shuffles the pool.
    digest: Mapped[int] = mapped_column(index=True)
    control: Mapped[bool]
    # The answer in force and its status, kept here so that the queue needs no join.
    status: Mapped[str]
    answer_id: Mapped[int | None] = mapped_column(index=True)
    text: Mapped[str]
    tokens: Mapped[Rows | None]  # only where a file gave them


class Occurrence(Base):
    __tablename__ = "occurrences"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), index=True)
    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id"), index=True)
    start: Mapped[int]
    # A file's labels for this very place. They outrank the sentence's until a person answers.
    answer_id: Mapped[int | None]


class Answer(Base):
    """Append-only, which triggers enforce. Offsets count from `start` in the document."""

    __tablename__ = "answers"

    key: Mapped[str | None] = mapped_column(unique=True)
    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), index=True)
    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id"), index=True)
    start: Mapped[int]
    end: Mapped[int]
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"), index=True)
    status: Mapped[str]
    spans: Mapped[Rows]
    unsure: Mapped[Rows | None]
    shown: Mapped[Rows | None]
    model_version: Mapped[int | None]
    label_set_version: Mapped[int]
    elapsed_ms: Mapped[int | None]
    replaces: Mapped[str | None]  # an earlier answer's key
    created_at: Mapped[float] = mapped_column(default=time.time)


class Lease(Base):
    __tablename__ = "leases"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    client: Mapped[str | None]  # one browser tab
    reason: Mapped[str]
    expires_at: Mapped[float]


class ModelVersion(Base):
    """The newest is in use. Folders are names inside the project's models folder."""

    __tablename__ = "model_versions"

    kind: Mapped[str]  # quick or retrain
    encoder: Mapped[str]  # what training started from
    folder: Mapped[str]
    encoder_folder: Mapped[str | None]  # none: the pretrained encoder, unchanged
    anchor_folder: Mapped[str | None]  # the retrained head that quick fits stay near
    label_ids: Mapped[list[int]]
    sentences: Mapped[int]
    last_answer_id: Mapped[int]
    scores: Mapped[dict[str, Any] | None]
    created_at: Mapped[float] = mapped_column(default=time.time)


class Suggestion(Base):
    """The current model's reading of the next sentences. Replaced whole after each fit."""

    __tablename__ = "suggestions"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    model_version: Mapped[int] = mapped_column(ForeignKey("model_versions.id"))
    rank: Mapped[int]
    probability: Mapped[float]  # that the whole reading is right
    spans: Mapped[Rows]  # each followed by its confidence
    marginals: Mapped[Rows]  # for each token, [position, label id, probability] of its tags


class Job(Base):
    """A retrain: queued, running, then done, failed, cancelled or interrupted."""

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
