"""Finds a table's header, and gives its cells by the names of their columns."""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from itertools import chain, islice
from statistics import mode

from .column_layout import HEADINGS, WORD_NAMES
from .common import FormatError
from .delimited import SAMPLE_ROWS, Rows
from .fields import TEXT_NAMES
from .reading import Reading
from .tags import is_tag

NAMES = {*TEXT_NAMES, *WORD_NAMES, *HEADINGS, "id"}
_NUMBER = re.compile(r"[\W_]*\d[\d\W]*")
_NOT_A_NAME = re.compile(r"^\W*\d[\d\W]*$|\w{4}[.!]$|[。！，]$|.{41}|(?: \S+){5}", re.DOTALL)


@dataclass(frozen=True, slots=True)
class Table:
    columns: dict[str, list[str]]  # by name, the cells in the first rows that are not blank
    rows: Iterator[tuple[int, dict[str, str]]]
    above: int  # rows of titles and the like
    is_csv: bool


def find_table(rows: Rows, reading: Reading, *, is_csv: bool) -> Table | None:
    """None if all its cells are blank."""
    sample = list(islice(rows, SAMPLE_ROWS))
    while sample and not any(_filled(row) for _, row in sample):
        sample = list(islice(rows, SAMPLE_ROWS))
    if not sample:
        return None
    first, names = _header([row for _, row in sample], reading)
    above = sum(bool(_filled(row)) for _, row in sample[:first]) - bool(names)
    sample = sample[first:]
    widths = [len(row) for _, row in sample if _filled(row)] or [0]
    # In CSV a row that is too wide has a stray separator in its text. A sheet has no such fault.
    width = (len(names) or mode(widths)) if is_csv else max(widths)
    names = _distinct(names + [""] * (width - len(names)))
    columns = {
        name: [cell for _, row in sample for cell in _filled(row[index : index + 1])]
        for index, name in enumerate(names)
    }
    return Table(columns, _named(chain(sample, rows), names, reading, strict=is_csv), above, is_csv)


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _header(rows: list[list[str]], reading: Reading) -> tuple[int, list[str]]:
    """Where the data begin, and the columns' names if a row gives them."""
    top = [(index, cells) for index, row in enumerate(rows) if (cells := _filled(row))]
    usual = sorted(len(cells) for _, cells in top)[len(top) // 2]
    wanted = (reading.options.text_column or "").lower()
    known = {wanted} if wanted and not wanted.isdigit() else NAMES
    for index, cells in top[:10]:
        fits = len(cells) >= min(usual, 2) and not any(map(is_tag, cells))
        plain = wanted or index == top[0][0] or not any(map(_NOT_A_NAME.search, cells))
        if fits and plain and any(cell.lower() in known for cell in cells):
            return index + 1, rows[index]
    index = next((index for index, cells in top[:10] if len(cells) >= min(usual, 2)), 0)
    return (index + 1, rows[index]) if _is_header(rows[index], rows[index + 1 :]) else (0, [])


def _is_header(row: list[str], below: list[list[str]]) -> bool:
    """Whether a row of names that are not the usual ones is unlike the rows below it."""
    names = _filled(row)
    if any(map(_NOT_A_NAME.search, names)) or any(map(is_tag, names)):
        return False
    columns = [
        [other[i].strip() for other in below if _filled(other[i : i + 1])] for i in range(len(row))
    ]
    if any(name.strip() in column for name, column in zip(row, columns, strict=True)):
        return False
    if any(column and all(map(_NUMBER.fullmatch, column)) for column in columns):
        return True
    longest = max((sorted(map(len, c))[len(c) // 2] for c in columns if c), default=0)
    alone = len(names) == 1 and (" " in names[0] or not names[0].isascii())
    return 2 * max(map(len, names), default=0) < longest and not alone


def _distinct(names: list[str]) -> list[str]:
    found: dict[str, None] = {}
    for number, name in enumerate(map(str.strip, names), 1):
        found[name if name and name not in found else f"{name or 'column'} {number}"] = None
    return (
        list(found) if len(found) == len(names) else [f"column {n + 1}" for n in range(len(names))]
    )


def _named(
    rows: Rows, names: list[str], reading: Reading, *, strict: bool
) -> Iterator[tuple[int, dict[str, str]]]:
    """Each row's cells that are not blank, by their columns' names."""
    header = [name for name in names if not name.startswith("column ")] or None
    for number, row in rows:
        if _filled(row[len(names) :]):
            if strict:
                cause = FormatError(
                    f"the row has {len(row)} cells, but the table has {len(names)} columns. "
                    "Put a text that holds the separator in quotation marks."
                )
                reading.bad(cause, number)
                continue
            names = _distinct(names + [""] * (len(row) - len(names)))
        if _filled(row) != header:  # joined files repeat their header
            yield number, {k: cell for k, cell in zip(names, row, strict=False) if cell.strip()}
