"""Turns a file's offsets into code points. Programs count text in different units."""

import re
import unicodedata
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from contextlib import suppress
from itertools import accumulate
from typing import Any, NamedTuple

import regex

from annotator.text.tokens import tokenize

from .common import FormatError, quoted
from .reading import Reading

ASTRAL = re.compile("[\U00010000-\U0010ffff]")
CHOICES = ("code-points", "utf-16", "composed")
UTF16 = "Records whose offsets were read as UTF-16 units"
COMPOSED = "Records whose offsets counted a letter and its accents as one character"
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


def _composed(text: str) -> list[int]:
    units = []
    for grapheme in regex.findall(r"\X", text):
        size = len(unicodedata.normalize("NFC", grapheme))
        units += [1] * size if size == len(grapheme) else [size] + [0] * (len(grapheme) - 1)
    return units


# How many units each character takes, in each way of counting that files are found to use.
_UNITS: dict[str, Callable[[str], list[int]]] = {
    UTF16: _utf16,
    COMPOSED: _composed,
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


def declared(record: dict[str, Any]) -> str | None:
    return record["offsets"] if record.get("offsets") in CHOICES else None


def placed(
    text: str, marks: list[Mark], reading: Reading, *, unit: str | None = None, utf16: bool = False
) -> list[Mark]:
    """The marks in code points, each inside the text and on the words that it names.

    `unit` is what the record says that they count, and `utf16` that the format may count so.
    """
    unit = reading.options.offsets or unit
    if unit is None and (mine := evidence("composed", text, marks)) is not None:
        if utf16:  # emoji may explain the misfit, in either form of the text
            forms = unicodedata.normalize("NFC", text), text
            gain, loss = (max(evidence("utf-16", form, marks) or 0, 0) for form in forms)
            mine += gain - loss
        unit = "composed" if _counts("composed", mine, text, marks, reading) else None
    if unit == "composed":
        before = _fitted(unicodedata.normalize("NFC", text), marks, reading, None, utf16)
        moved = _moved(before, _composed(text))
        if moved is None:
            raise FormatError("as composed characters, the offsets do not fit the text.")
        reading.notes[COMPOSED] += moved != before
        return moved
    return _fitted(text, marks, reading, unit, utf16)


def _fitted(
    text: str, marks: list[Mark], reading: Reading, unit: str | None, utf16: bool
) -> list[Mark]:
    if unit is None and utf16 and (mine := evidence("utf-16", text, marks)) is not None:
        unit = CHOICES[_counts("utf-16", mine, text, marks, reading)]
    if unit == "utf-16" and ASTRAL.search(text):
        moved = _moved(marks, _utf16(text))
        if moved is None:
            raise FormatError("as UTF-16 units, the offsets do not fit the text.")
        reading.notes[UTF16] += moved != marks
        marks = moved
    fault = _fault(text, marks)
    if fault and unit is None and _are_quoted(marks):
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


def _are_quoted(marks: list[Mark]) -> bool:
    return any(mark.surface is not None for mark in marks)


def _same(surface: str, found: str) -> bool:
    if surface == found:
        return True
    surface, found = (unicodedata.normalize("NFC", words) for words in (surface, found))
    # Label Studio spells a line break out as \n, and brat turns it into a space.
    return found.split() in (
        surface.split(),
        surface.replace("\\n", " ").replace("\\r", " ").split(),
    )


def _moved(marks: Sequence[Mark], units: list[int]) -> list[Mark] | None:
    places = {offset: index for index, offset in enumerate(accumulate(units, initial=0))}
    if not all(mark.start in places and mark.end in places for mark in marks):
        return None
    return [mark._replace(start=places[mark.start], end=places[mark.end]) for mark in marks]


def _counts(unit: str, mine: int, text: str, marks: list[Mark], reading: Reading) -> bool:
    """Whether the marks count this unit and not code points, by their evidence and the file's."""
    if "evidence" in reading.memory:  # this is the look ahead
        reading.memory["evidence"][unit].append(mine)
        return mine > 0
    # A right span may cut a word, so one record cannot show that its text was converted.
    is_clear = abs(mine) >= _CLEAR if unit == "utf-16" else mine <= -_IMPOSSIBLE
    verdict = mine if is_clear else _leanings(reading).get(unit)
    if not verdict:
        raise _undecided(unit, text, marks)
    return verdict > 0


def _leanings(reading: Reading) -> dict[str, int]:
    if "leanings" not in reading.memory:
        ahead = reading.again()
        found = ahead.memory["evidence"] = defaultdict(list)
        with suppress(FormatError):
            for _ in reading.reader(ahead):
                pass
        reading.memory["leanings"] = {unit: _leaning(values) for unit, values in found.items()}
    return reading.memory["leanings"]


def _units(unit: str, text: str) -> list[int] | None:
    """None unless the text has what makes this unit differ from code points."""
    if unit == "utf-16":
        return _utf16(text) if ASTRAL.search(text) else None
    # A conversion leaves no character composed.
    converted = not unicodedata.is_normalized("NFC", text) and unicodedata.is_normalized(
        "NFD", text
    )
    return _composed(text) if converted else None


def evidence(unit: str, text: str, marks: list[Mark]) -> int | None:
    """How much better the unit fits than code points; None where there is nothing to decide."""
    if text.isascii() or not (units := _units(unit, text)) or _are_quoted(marks):
        return None
    moved = _moved(marks, units)
    if moved == marks:
        return None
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


def _leaning(evidences: list[int]) -> int:
    """1 or -1 if a file's records mostly point one way, else 0."""
    ahead = sum(value for value in evidences if value > 0)
    behind = ahead - sum(evidences)
    return (ahead > 3 * behind) - (behind > 3 * ahead)


def _undecided(unit: str, text: str, marks: list[Mark]) -> FormatError:
    pairs = zip(marks, _moved(marks, _units(unit, text) or []) or marks, strict=True)
    one, other = (text[m.start : m.end] for m in next(p for p in pairs if p[0] != p[1]))
    if unit == "composed":
        return FormatError(
            f"the text is decomposed (NFD), and the offsets give {quoted(one)} as code points but "
            f"{quoted(other)} as composed characters. Say which is meant (--offsets): composed if "
            "the text was converted after it was labelled, else code-points."
        )
    return FormatError(
        f"the offsets give {quoted(one)} as code points and {quoted(other)} as UTF-16 units, and "
        "the file does not show which is meant. Say which (--offsets): doccano itself writes "
        "utf-16, and most scripts code-points."
    )
