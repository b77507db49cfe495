"""What all tables share."""

from typing import Any, ClassVar

from sqlalchemy import JSON, MetaData
from sqlalchemy.orm import DeclarativeBase, Mapped, mapped_column

Rows = list[list[Any]]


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
