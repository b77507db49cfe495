"""What people say of sentences, and who holds which."""

import time

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows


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
