"""A project's labels as they are now, and what the ids in older answers have come to mean."""

import math
from collections import defaultdict
from collections.abc import Iterable, Sequence
from typing import Any

from sqlalchemy import select
from sqlalchemy.orm import Session

from db.schema import Import, Label
from db.schema.base import Rows

_VISIBLE = Label.import_id.is_(None) | Label.import_id.in_(select(Import.id).where(Import.done))
_EVERY = select(Label).where(_VISIBLE).order_by(Label.id)


def every_label(session: Session) -> Sequence[Label]:
    """Merged and retired ones too, in the order in which they were added."""
    return session.scalars(_EVERY).all()


def in_use(label: Label) -> bool:
    return label.merged_into is None and label.retired_in is None


def labels(session: Session) -> list[Label]:
    return list(filter(in_use, every_label(session)))


class Names(dict[int, str]):
    """The names of the labels in use. Indexing also takes the id of a merged or retired one."""

    def __init__(self, rows: Sequence[Label]) -> None:
        super().__init__((label.id, label.name) for label in rows if in_use(label))
        self._all = {label.id: label.name for label in rows}
        self._meaning = {label.id: label.merged_into or label.id for label in rows}
        # A label that was retired for a while has a row for each time that it was in use.
        self._periods: defaultdict[int, list[tuple[int, float]]] = defaultdict(list)
        for label in rows:
            period = label.label_set_version, label.retired_in or math.inf
            self._periods[self._meaning[label.id]].append(period)
        self._former = sorted(
            (until, name, label.id) for label in rows for until, name in label.former_names or ()
        )

    def __missing__(self, id: int) -> str:
        return self._all[self._meaning[id]]

    def merged(self, id: int) -> int:
        return self._meaning[id]

    def meaning(self, id: int) -> int | None:
        """The label in use that a stored id stands for, or None if it was retired."""
        return self._meaning[id] if self._meaning[id] in self else None

    def offered(self, id: int, label_set_version: int) -> bool:
        """Whether someone who answered under that label set could choose this label."""
        periods = self._periods[self._meaning[id]]
        return any(since <= label_set_version < until for since, until in periods)

    def same_as(self, id: int) -> list[int]:
        return [stored for stored, now in self._meaning.items() if now == self._meaning[id]]

    def current(self, rows: Iterable[Sequence[Any]] | None) -> Rows:
        """Stored [start, end, id, …] rows, with merged ids replaced and retired ones left out."""
        if len(self) == len(self._all):
            return [list(row) for row in rows or ()]
        kept: dict[tuple[int, int, int], list[Any]] = {}
        for start, end, id, *rest in rows or ():
            if now := self.meaning(id):
                kept.setdefault((start, end, now), [start, end, now, *rest])
        return list(kept.values())

    def ids(self, label_set_version: int | None = None) -> dict[str, int]:
        """The id of every name there has been. One that changed hands is read as of a version."""
        found = {name: id for _, name, id in self._former}
        found |= {name: id for id, name in self._all.items()}
        if label_set_version is not None:
            since = reversed(self._former)
            found |= {name: id for until, name, id in since if until > label_set_version}
        return found


def label_names(session: Session) -> Names:
    return Names(every_label(session))
