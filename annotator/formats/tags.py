"""Tag schemes: IO, IOB1, IOB2, BIOES, BILOU and BMES."""

import re
from collections.abc import Sequence
from functools import lru_cache
from typing import NamedTuple

UNNAMED = "ENTITY"  # the label where a file has only B, I and O

# A label may hold a space, but "B-PER O B-LOC" is a whole sentence's tags.
_PREFIXED = re.compile(r"[BIESLUM][-_](?!.*[ ,;|](?:O(?:$|[ ,;|])|[BIESLUM]-\w))\S.*")
_BARE = re.compile(r"[^\W\d]\w*")


class Scheme(NamedTuple):
    """The prefix that each position in an entity gets, and what separates token from tag."""

    single: str
    first: str
    middle: str
    last: str
    separator: str

    def tags(self, label: str, count: int) -> list[str]:
        prefixes = self.single if count == 1 else self.first + self.middle * (count - 2) + self.last
        return [f"{prefix}-{label}" for prefix in prefixes]


IOB2 = Scheme("B", "B", "I", "I", "\t")
BIOES = Scheme("S", "B", "I", "E", "\t")
BMES = Scheme("S", "B", "M", "E", " ")


class UnknownTag(Exception):
    def __init__(self, index: int) -> None:
        self.index = index


def is_tag(value: str) -> bool:
    return value == "O" or bool(_PREFIXED.fullmatch(value))


def is_bare_label(value: str) -> bool:
    return bool(_BARE.fullmatch(value))


@lru_cache(maxsize=4096)
def _parse(tag: str, bare: bool) -> tuple[str, str] | None:
    if _PREFIXED.fullmatch(tag):
        return tag[0], tag[2:]
    if bare and is_bare_label(tag):
        return (tag, UNNAMED) if tag in ("B", "I", "E", "S", "M") else ("I", tag)
    return None


def entities(tags: Sequence[str], *, bare: bool = False) -> list[tuple[int, int, str]]:
    """The first token, past-last token and label of each entity, in any scheme.

    One rule reads them all: a tag continues the entity before it if it can, and else begins
    one. So no tagged token is lost. `bare` admits tags with no prefix, such as PERSON.
    """
    found: list[tuple[int, int, str]] = []
    open_at = -1
    for index, tag in enumerate(tags):
        if tag == "O":
            continue
        parsed = _parse(tag, bare)
        if parsed is None:
            raise UnknownTag(index)
        prefix, label = parsed
        if index == open_at and prefix in "IMEL" and found[-1][2] == label:
            found[-1] = (found[-1][0], index + 1, label)
        else:
            found.append((index, index + 1, label))
        open_at = index + 1 if prefix in "BIM" else -1
    return found
