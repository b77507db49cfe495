"""Imported text."""

import time
from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows


class Import(Base):
    """Rows that belong to an import are invisible until it is done, and while it is withdrawn."""

    __tablename__ = "imports"

    name: Mapped[str]
    digest: Mapped[str]
    mode: Mapped[str]
    summary: Mapped[str] = mapped_column(default="")
    new_users: Mapped[list[int]] = mapped_column(default=list)  # they go again if it fails
    done: Mapped[bool] = mapped_column(default=False)
    withdrawn: Mapped[bool] = mapped_column(default=False)
    # Set while what it shares with other imports is yet to be brought up to date.
    pending: Mapped[bool] = mapped_column(default=False)
    created_at: Mapped[float] = mapped_column(default=time.time)


class Document(Base):
    __tablename__ = "documents"

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    meta: Mapped[dict[str, Any] | None]
    text: Mapped[str]


class Sentence(Base):
    """A distinct text, asked about once however often it occurs."""

    __tablename__ = "sentences"
    __table_args__ = (
        Index("ix_sentences_queue", "control", "status", "digest", "import_id", "answer_id"),
    )

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    # A hash of the text: it finds duplicates, draws control sentences and shuffles the pool.
    digest: Mapped[int] = mapped_column(index=True)
    control: Mapped[bool]
    # The answer in force and its status, kept here so that the queue needs no join.
    # One that occurs nowhere since a join or a split is "retired".
    status: Mapped[str]
    answer_id: Mapped[int | None] = mapped_column(index=True)
    text: Mapped[str]
    tokens: Mapped[Rows | None]  # only where a file gave them


class Occurrence(Base):
    __tablename__ = "occurrences"
    # Ids do not follow the text once a sentence has been split.
    __table_args__ = (Index("ix_occurrences_place", "document_id", "start"),)

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), index=True)
    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id"))
    start: Mapped[int]
    # A file's labels for this very place. They outrank the sentence's until a person answers.
    answer_id: Mapped[int | None]
    # A file that repeats a place keeps its own row, so that either import can be withdrawn.
    # The first of them that is in force is shown, and the others are hidden.
    original_id: Mapped[int | None]
    hidden: Mapped[bool] = mapped_column(default=False)


class Prediction(Base):
    """Another model's reading of a sentence, from a file. It is shown, and never trained on."""

    __tablename__ = "predictions"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), index=True)
    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id"), index=True)
    spans: Mapped[Rows]
