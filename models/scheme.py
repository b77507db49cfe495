"""BIOES tags as indices: 0 is O, then B, I, E and S of each label in turn.

Adding a label appends tags, so a head for fewer labels is a prefix of one for more.
"""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

OUTSIDE = 0
POSITIONS = "BIES"
BEGIN, INSIDE, END, SINGLE = range(4)


def tag_count(labels: int) -> int:
    return 1 + 4 * labels


def tag_names(labels: Sequence[str]) -> list[str]:
    return ["O", *(f"{position}-{label}" for label in labels for position in POSITIONS)]


def parse(tag: str) -> tuple[str, str]:
    """Position and label of another model's tag, such as B-PER. A bare label is inside."""
    if tag == "O":
        return "O", ""
    return (tag[0], tag[2:]) if tag[1:2] in ("-", "_") and tag[0] in "BIESLUM" else ("I", tag)


def labels_in(tags: Iterable[str]) -> list[str]:
    return list(dict.fromkeys(label for _, label in map(parse, tags) if label))


def entity_tags(label: int, length: int) -> list[int]:
    positions = [SINGLE] if length == 1 else [BEGIN, *[INSIDE] * (length - 2), END]
    return [tag_count(label) + position for position in positions]


def entities(path: Sequence[int]) -> list[tuple[int, int, int]]:
    """First token, past-last token and label of each entity on a well-formed path."""
    found = []
    first = 0
    for index, tag in enumerate(path):
        if tag != OUTSIDE:
            label, position = divmod(tag - 1, 4)
            if position in (BEGIN, SINGLE):
                first = index
            if position in (END, SINGLE):
                found.append((first, index + 1, label))
    return found


def permitted(labels: int) -> tuple[NDArray[np.bool_], NDArray[np.bool_], NDArray[np.bool_]]:
    """The tags that may start a sentence, follow each other (from, to) and end it."""
    label, position = np.divmod(np.arange(tag_count(labels)) - 1, 4)  # O falls on SINGLE
    opens = (position == BEGIN) | (position == SINGLE)
    closes = (position == END) | (position == SINGLE)
    continues = np.outer(~closes, ~opens) & (label[:, None] == label)
    return opens, np.outer(closes, opens) | continues, closes
