"""Who works on a project, and what lets them in."""

import time

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base

# Whoever works before there are accounts. The first lead takes this row over.
LOCAL_USER = 1


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(unique=True)
    # None: no account, as with a file's authors and people who were removed.
    role: Mapped[str | None]
    password_hash: Mapped[str | None]  # none until an invitation is accepted


class Credential(Base):
    """A sign-in, a script's token or an invitation. Only a hash of the secret is kept."""

    __tablename__ = "credentials"

    user_id: Mapped[int] = mapped_column(ForeignKey("users.id"), index=True)
    kind: Mapped[str]
    digest: Mapped[str] = mapped_column(unique=True)
    created_at: Mapped[float] = mapped_column(default=time.time)
    expires_at: Mapped[float | None]
