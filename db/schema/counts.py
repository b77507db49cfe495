"""Running counts, since the editor asks for them twice a second and a pool may hold millions."""

from sqlalchemy import ForeignKey, UniqueConstraint
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base


class Count(Base):
    """How much of an import has a status. `db.counts` adds new rows; triggers follow changes."""

    __tablename__ = "counts"
    __table_args__ = (UniqueConstraint("import_id", "status"),)

    import_id: Mapped[int] = mapped_column(ForeignKey("imports.id", ondelete="CASCADE"))
    status: Mapped[str]
    sentences: Mapped[int]  # distinct ones that belong to the import
    places: Mapped[int]  # occurrences in its documents, but for the hidden ones
