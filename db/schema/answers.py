"""What people say of sentences, and who holds which."""

import time

from sqlalchemy import ForeignKey, Index, text
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows

# Spelt out, since SQLite uses the index of these rows only for a query with the same words.
SENT_FINISHED = "\"key\" IS NOT NULL AND status = 'finished'"


def _sparse(column: str, having: str | None = None) -> Index:
    """An index without the rows that files give, so that imports do not pay for it."""
    where = text(f'"{having or column}" IS NOT NULL')
    return Index(f"ix_answers_{column}", column, sqlite_where=where)


class Answer(Base):
    """Append-only, which triggers enforce. Offsets count from `start` in the document."""

    __tablename__ = "answers"
    __table_args__ = (
        _sparse("undoes"),
        _sparse("batch"),
        _sparse("flag"),
        _sparse("user_id", "key"),
        Index(
            "ix_answers_finished",
            *("user_id", "sentence_id", "created_at"),
            sqlite_where=text(SENT_FINISHED),
        ),
    )

    key: Mapped[str | None] = mapped_column(unique=True)
    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), index=True)
    document_id: Mapped[int] = mapped_column(ForeignKey("documents.id"), index=True)
    start: Mapped[int]
    end: Mapped[int]
    user_id: Mapped[int | None] = mapped_column(ForeignKey("users.id"))  # none in a dispute
    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"), index=True)
    # finished, partial or skipped; "undo" in a row that takes another back; "disputed" in one
    # that sums up differing answers, with the stretches where they differ as unsure.
    status: Mapped[str]
    # None in a person's own opinion. A "revision" amends someone else's answer, and a "review"
    # is the lead's decision; both supersede the answers before them.
    kind: Mapped[str | None]
    spans: Mapped[Rows]
    unsure: Mapped[Rows | None]
    shown: Mapped[Rows | None]
    model_version: Mapped[int | None]
    label_set_version: Mapped[int]
    elapsed_ms: Mapped[int | None]
    replaces: Mapped[str | None]  # an earlier answer's key
    based_on: Mapped[int | None]  # the answer whose spans were on screen to start from
    flag: Mapped[str | None]  # a note for the lead, which may be empty
    batch: Mapped[str | None]  # the key of the "label every occurrence" that made it
    undoes: Mapped[int | None]
    created_at: Mapped[float] = mapped_column(default=time.time)


class Lease(Base):
    __tablename__ = "leases"

    sentence_id: Mapped[int] = mapped_column(ForeignKey("sentences.id"), unique=True)
    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"))
    client: Mapped[str | None]  # one browser tab
    reason: Mapped[str]
    expires_at: Mapped[float]
