"""Who works on a project."""

from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base

LOCAL_USER = 1


class User(Base):
    __tablename__ = "users"

    name: Mapped[str] = mapped_column(unique=True)
