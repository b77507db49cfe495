"""Turns a file's offsets into code points. Programs count text in different units."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Sequence
from itertools import accumulate
from typing import NamedTuple

from annotator.text.tokens import tokenize

from .common import FormatError, quoted
from .reading import Reading

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
CHOICES = ("code-points", "utf-16")
UTF16 = "Records whose offsets were read as UTF-16 units"
_CLEAR, _IMPOSSIBLE = 2, 4


class Mark(NamedTuple):
    """A span as a file gives it."""

    start: int
    end: int
    label: str
    surface: str | None = None
    confidence: float | None = None
    by_model: bool = False


def _utf16(text: str) -> list[int]:
    return [1 + (character > "\uffff") for character in text]


# How many units each character takes, in each way of counting that files are found to use.
_UNITS: dict[str, Callable[[str], list[int]]] = {
    UTF16: _utf16,
    "Records whose offsets counted CRLF as one character": lambda text: [
        int(not text.startswith("\r\n", index)) for index in range(len(text))
    ],
    "Records whose offsets counted each line end as two characters": lambda text: [
        1 + (character == "\n") for character in text
    ],
    "Records whose offsets counted a byte-order mark": lambda text: [2] + [1] * (len(text) - 1),
}


def to_utf16(text: str) -> list[int]:
    """For each code-point offset, the same place in UTF-16 units."""
    return list(accumulate(_utf16(text), initial=0))


def placed(
    text: str,
    marks: list[Mark],
    reading: Reading,
    *,
    lean: Callable[[], int] | None = None,
    unit: str | None = None,
) -> list[Mark]:
    """The marks in code points, each inside the text and on the words that it names.

    With `lean` the format leaves the unit open, and the function says what the whole file
    suggests: above zero UTF-16, below it code points.
    """
    unit = reading.options.offsets or unit
    named = any(mark.surface is not None for mark in marks)
    if unit is None and lean and not named and (mine := evidence(text, marks)) is not None:
        verdict = mine if abs(mine) >= _CLEAR else lean()
        if not verdict:
            raise _undecided(text, marks)
        unit = CHOICES[verdict > 0]
    if unit == "utf-16" and ASTRAL.search(text):
        moved = _moved(marks, _utf16(text))
        if moved is None:
            raise FormatError("as UTF-16 units, the offsets do not fit the text.")
        reading.notes[UTF16] += moved != marks
        marks = moved
    fault = _fault(text, marks)
    if fault and named and unit is None:
        for note, units in _UNITS.items():
            if (moved := _moved(marks, units(text))) and not _fault(text, moved):
                reading.notes[note] += 1
                return moved
    if fault:
        raise fault
    return marks


def outside(start: int, end: int, text: str) -> FormatError:
    return FormatError(
        f"the offsets {quoted(start)} to {quoted(end)} do not fit a text of {len(text):,} "
        "characters. They count from 0, and the end must lie after the start."
    )


def _fault(text: str, marks: Iterable[Mark]) -> FormatError | None:
    for start, end, _, surface, _, _ in marks:
        if not 0 <= start < end <= len(text):
            return outside(start, end, text)
        if surface is not None and not _same(surface, text[start:end]):
            return FormatError(
                f"the span says {quoted(surface)}, but its offsets give {quoted(text[start:end])}."
            )
    return None


def _same(surface: str, found: str) -> bool:
    # Label Studio spells a line break out as \n, and brat turns it into a space.
    return surface == found or found.split() in (
        surface.split(),
        surface.replace("\\n", " ").replace("\\r", " ").split(),
    )


def _moved(marks: Sequence[Mark], units: list[int]) -> list[Mark] | None:
    places = {offset: index for index, offset in enumerate(accumulate(units, initial=0))}
    if not all(mark.start in places and mark.end in places for mark in marks):
        return None
    return [mark._replace(start=places[mark.start], end=places[mark.end]) for mark in marks]


def evidence(text: str, marks: list[Mark]) -> int | None:
    """How much better UTF-16 units fit than code points; None where it makes no difference."""
    first = ASTRAL.search(text)
    if not first or all(mark.end <= first.start() for mark in marks):
        return None
    moved = _moved(marks, _utf16(text))
    if moved is None or _fault(text, moved):
        return -_IMPOSSIBLE
    if _fault(text, marks):
        return _IMPOSSIBLE
    inside = {index for start, end in tokenize(text) for index in range(start + 1, end)}

    def misfits(spans: list[Mark]) -> int:
        cuts = sum((mark.start in inside) + (mark.end in inside) for mark in spans)
        edges = [text[index] for mark in spans for index in (mark.start, mark.end - 1)]
        return _CLEAR * cuts + sum(map(_is_odd_edge, edges))

    return misfits(marks) - misfits(moved)


def _is_odd_edge(character: str) -> bool:
    """Whitespace, a stop or an emoji. Brackets and quotation marks often belong to a name."""
    return character.isspace() or unicodedata.category(character) in ("Po", "So")


def leaning(evidences: Iterable[int | None]) -> int:
    """1 or -1 if a file's records mostly point one way, else 0."""
    ahead = behind = 0
    for value in filter(None, evidences):
        ahead, behind = ahead + max(value, 0), behind + max(-value, 0)
    return (ahead > 3 * behind) - (behind > 3 * ahead)


def _undecided(text: str, marks: list[Mark]) -> FormatError:
    pairs = zip(marks, _moved(marks, _utf16(text)) or marks, strict=True)
    one, other = (text[m.start : m.end] for m in next(p for p in pairs if p[0] != p[1]))
    return FormatError(
        f"the offsets give {quoted(one)} as code points and {quoted(other)} as UTF-16 units, and "
        "the file does not show which is meant. Say which (--offsets): doccano itself writes "
        "utf-16, and most scripts code-points."
    )
