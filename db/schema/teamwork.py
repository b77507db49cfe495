"""Sentences that more than one person looks at, and what the lead has yet to decide."""

from typing import Any

from sqlalchemy import ForeignKey, Index
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows


class Overlap(Base):
    """A sentence that several people are to label, each without help."""

    __tablename__ = "overlaps"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    people: Mapped[int]
    missing: Mapped[int] = mapped_column(index=True)


class Comparison(Base):
    """A sentence that several people have finished independently."""

    __tablename__ = "comparisons"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    answer_ids: Mapped[list[int]]
    # How often each combination of readings occurs. None until it has been counted.
    tally: Mapped[dict[str, Any] | None]


class Revisit(Base):
    """A sentence that was finished before a label came, and is sent round again for it."""

    __tablename__ = "revisits"
    __table_args__ = (Index("ix_revisits_queue", "pending", "likelihood"),)

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    label_id: Mapped[int] = mapped_column(ForeignKey("labels.id"))
    pending: Mapped[bool]
    likelihood: Mapped[float]  # that it holds the label
    # How many examples of the label the model had when it judged that; -1 before it has.
    examples: Mapped[int]


class Audit(Base):
    """One search for wrong labels: queued, running, then done, failed or cancelled."""

    __tablename__ = "audits"

    state: Mapped[str] = mapped_column(default="queued")
    progress: Mapped[float] = mapped_column(default=0.0)
    sentences: Mapped[int]
    error: Mapped[str | None]


class Suspect(Base):
    """An answer that a model which never saw it would have given differently."""

    __tablename__ = "suspects"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    answer_id: Mapped[int] = mapped_column(ForeignKey("answers.id"))
    key: Mapped[str]  # of the dismissal that would hide it
    doubt: Mapped[float] = mapped_column(index=True)
    spans: Mapped[Rows]  # the proposed fix


class Dismissal(Base):
    """Something that the lead has looked at and does not want to see again."""

    __tablename__ = "dismissals"

    key: Mapped[str] = mapped_column(unique=True)
    by: Mapped[str]  # the key of the lead's decision, by which it can be undone
