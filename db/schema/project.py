"""A project's settings and labels."""

from sqlalchemy import ForeignKey
from sqlalchemy.orm import Mapped, mapped_column

from db.schema.base import Base, Rows


class Settings(Base):
    """One row."""

    __tablename__ = "settings"

    uuid: Mapped[str]
    name: Mapped[str]
    language: Mapped[str | None]
    guidelines: Mapped[str] = mapped_column(default="")
    encoder: Mapped[str | None]  # none: the language's default
    strategy: Mapped[str] = mapped_column(default="default")
    auto_retrain: Mapped[bool] = mapped_column(default=True)
    draw_control: Mapped[bool] = mapped_column(default=True)  # until a control file comes
    control_every: Mapped[int] = mapped_column(default=10)  # 0: none are served early
    overlap_share: Mapped[float] = mapped_column(default=0.0)
    overlap_people: Mapped[int] = mapped_column(default=2)
    label_set_version: Mapped[int] = mapped_column(default=0)
    # Goes up with every change to the corpus, so the worker has one number to watch.
    revision: Mapped[int] = mapped_column(default=0)
    # Goes up when the lead wants an encoder tried, be it the same one again.
    encoder_revision: Mapped[int] = mapped_column(default=0)


class Label(Base):
    __tablename__ = "labels"

    name: Mapped[str] = mapped_column(unique=True)
    colour: Mapped[str | None]  # none: the next of the palette
    description: Mapped[str] = mapped_column(default="")
    # Answers given under an earlier label set say nothing about this label.
    label_set_version: Mapped[int]
    import_id: Mapped[int | None] = mapped_column(ForeignKey("imports.id"))
    # Answers keep a label's id for good, so its row outlives a merge or its retirement.
    merged_into: Mapped[int | None] = mapped_column(ForeignKey("labels.id"))
    retired_in: Mapped[int | None]  # the first label set without it
    # Each is [the first label set without that name, name].
    former_names: Mapped[Rows | None]
