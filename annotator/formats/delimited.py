"""The rows of a CSV or TSV file. csv.Sniffer would cut prose at its commas."""

import csv
import re
from collections import Counter
from collections.abc import Collection, Iterable, Iterator
from itertools import islice
from typing import Any

from .common import LINE_LIMIT, FormatError
from .decoding import head
from .reading import Reading

Rows = Iterator[tuple[int, list[str]]]
DELIMITERS = "\t;,|"
SAMPLE_ROWS = 200

_SEPARATOR_LINE = re.compile(r'"?sep=(.)"?\s*')
csv.field_size_limit(LINE_LIMIT)


def shape(lines: list[str], delimiter: str) -> tuple[float, list[list[str]]]:
    """The share of rows that have the usual number of cells, if that is two or more, and they."""
    bare = delimiter == "\t" and not _quotes_pair(lines)
    cells = csv.reader(
        lines, delimiter=delimiter, quoting=csv.QUOTE_NONE if bare else csv.QUOTE_MINIMAL
    )
    rows = list(islice((row for row in cells if any(map(str.strip, row))), SAMPLE_ROWS))
    widths = Counter(len(row) for row in rows if len(row) > 1)
    if not widths:
        return 0, []
    width = max(widths, key=lambda size: (widths[size], size))
    regular = [row for row in rows if len(row) == width]
    title = min(rows.index(regular[0]), 5) if len(regular) > 1 else 0
    return len(regular) / (len(rows) - title), regular


def _quotes_pair(lines: Iterable[str]) -> bool:
    """Many programs write tab-separated text with no quoting, so that a quote is only a quote."""
    try:
        for _ in csv.reader(lines, delimiter="\t", strict=True):
            pass
    except csv.Error:
        return False
    return True


def csv_rows(reading: Reading, text_names: Collection[str]) -> Rows:
    sample = head(reading.ahead().lines())
    declared = _SEPARATOR_LINE.fullmatch(sample[0]) if sample else None
    delimiter = declared[1] if declared else _delimiter(sample, text_names)
    lines = reading.rows()
    if delimiter == '"':
        raise FormatError("a quotation mark cannot separate cells.", 1)
    options: dict[str, Any] = {"delimiter": delimiter, "strict": True}
    if delimiter in "\t\0" and not _quotes_pair(reading.ahead().rows()):
        options["quoting"] = csv.QUOTE_NONE
    elif delimiter != " ":
        # One such line may be a title, and a text's own space counts in its offsets.
        top = [line for line in sample if delimiter in line][:5]
        options["skipinitialspace"] = bool(top) and all(f"{delimiter} " in line for line in top)
    rows = csv.reader(lines, **options)
    while True:
        number = rows.line_num + 1
        try:
            row = next(rows)
        except StopIteration:
            return
        except csv.Error as error:
            # A quote that is never closed swallows the rows after it, so it cannot be skipped.
            raise FormatError(
                f"a quotation mark is not closed, or a cell is too long ({error}).", number
            ) from None
        if not (declared and number == 1):
            yield number, row


def _delimiter(sample: list[str], text_names: Collection[str]) -> str:
    """The mark between the cells, or a NUL, which no file holds, if there is one column."""
    top = [line for line in sample if line.strip()][:50]

    def is_name(cell: str) -> bool:
        return cell.strip().strip('"').lower() in text_names

    def rank(mark: str) -> tuple[bool, float]:
        named = any(is_name(cell) for line in top[:8] if mark in line for cell in line.split(mark))
        return named, shape(sample, mark)[0]

    best = max(DELIMITERS, key=rank)
    named, share = rank(best)
    if named:
        return best
    # In prose a comma is followed by a space, and what stands before it is no number.
    prose = best in ",;" and not any(
        line[0] == '"' or line.split(best)[0].isdigit() or best in line.replace(f"{best} ", "")
        for line in top
    )
    return best if share >= 0.8 and not prose and not any(map(is_name, top[:3])) else "\0"
