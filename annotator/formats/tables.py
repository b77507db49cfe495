"""CSV, TSV and workbooks: a text a row, with the other columns kept as its metadata."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import chain, islice
from statistics import mode
from typing import Any

from annotator.text.values import Document, Sentence

from . import entity_table, fields, json_values, records, sheets
from .column_layout import HEADINGS, SENTENCE_NAME, WORD_NAMES
from .column_text import tagged
from .common import SENTENCE_LIMIT, FormatError, quoted, too_long
from .jsonl import refuse_unread_labels
from .reading import Reading
from .sheets import Rows
from .tags import is_tag

_NAMES = {*fields.TEXT_NAMES, *WORD_NAMES, *HEADINGS, "id"}
_RECORD_KEYS = {"annotation_id", "annotator", "spans", "entities", *HEADINGS}
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++""")
_ARRAY = re.compile(rf"\[\s*+(?:{_ITEM.pattern})(?:\s++(?:{_ITEM.pattern}))++\s*\]")
_NUMBER = re.compile(r"[\W_]*\d[\d\W]*")
_NOT_A_NAME = re.compile(r"^\W*\d[\d\W]*$|\w{4}[.!]$|[。！，]$|.{41}|(?: \S+){5}", re.DOTALL)


class _NoText(FormatError):
    pass


def read_csv(reading: Reading) -> Iterator[Document]:
    names = _NAMES | {(reading.options.text_column or "text").lower()}
    return _read(sheets.csv_rows(reading, names), reading, guarded=True)


def read_xlsx(reading: Reading) -> Iterator[Document]:
    refusals, found = [], False
    for title, rows in sheets.workbook_sheets(reading):
        try:
            for document in _read(rows, reading, guarded=False):
                found = True
                yield document
        except _NoText as error:
            refusals.append(error)
        except FormatError as error:
            error.line = error.line and f"{error.line} ({title})"
            raise
    if refusals and not found:
        raise refusals[0]
    reading.notes["Sheets with no text column, left out"] += len(refusals)


def _read(rows: Rows, reading: Reading, *, guarded: bool) -> Iterator[Document]:
    sample = list(islice(rows, sheets.SAMPLE_ROWS))
    while sample and not any(_filled(row) for _, row in sample):
        sample = list(islice(rows, sheets.SAMPLE_ROWS))
    if not sample:
        return
    first, names = _header([row for _, row in sample], reading)
    above = sum(bool(_filled(row)) for _, row in sample[:first]) - bool(names)
    reading.notes["Rows above the header, left out"] += above
    sample = sample[first:]
    widths = [len(row) for _, row in sample if _filled(row)] or [0]
    # In CSV a row that is too wide has a stray separator in its text. A sheet has no such fault.
    width = (len(names) or mode(widths)) if guarded else max(widths)
    names = _distinct(names + [""] * (width - len(names)))
    body = _named(chain(sample, rows), names, reading, strict=guarded)
    cells = [
        [row[i].strip() for _, row in sample if row[i:] and row[i].strip()]
        for i in range(len(names))
    ]
    columns = dict(zip(names, cells, strict=True))
    keys = {name: name.lower() for name in names}
    text = next((name for name in fields.TEXT_NAMES if name in keys.values()), None)
    keys = {name: "text" if key == text else key for name, key in keys.items()}

    if reading.options.text_column:
        yield from _texts(body, columns, reading)
    elif {*keys.values()} >= entity_table.NEEDED:
        lowered = ((n, {keys.get(k, k): v for k, v in row.items()}) for n, row in body if row)
        yield from entity_table.read(lowered, reading, guarded=guarded)
    elif tag := _tag_column(columns):
        yield from _tokens(body, columns, tag, reading)
    else:
        yield from _texts(body, columns, reading)


def _filled(row: list[str]) -> list[str]:
    return [cell.strip() for cell in row if cell.strip()]


def _header(rows: list[list[str]], reading: Reading) -> tuple[int, list[str]]:
    """Where the data begin, and the columns' names if a row gives them."""
    top = [(index, cells) for index, row in enumerate(rows) if (cells := _filled(row))]
    usual = sorted(len(cells) for _, cells in top)[len(top) // 2]
    wanted = (reading.options.text_column or "").lower()
    known = {wanted} if wanted and not wanted.isdigit() else _NAMES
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


def _text_column(columns: dict[str, list[str]], reading: Reading) -> str:
    by_name = {name.lower(): name for name in reversed(columns)}
    if wanted := reading.options.text_column:
        by_name = {str(number): name for number, name in enumerate(columns, 1)} | by_name
        if wanted.lower() not in by_name:
            raise _NoText(f"there is no column {quoted(wanted)}, only {quoted(list(columns))}.")
        return by_name[wanted.lower()]

    def letters(name: str) -> int:
        prose = (c for c in columns[name] if not c.startswith(("[{", "[[", "[(", "http")))
        return sum(sum(map(str.isalpha, cell[:2000])) for cell in prose)

    named = [by_name[name] for name in (*fields.TEXT_NAMES, "tokens", "words") if name in by_name]
    found = next((n for n in named if letters(n) or not columns[n]), max(columns, key=letters))
    if not letters(found) and not named:
        raise _NoText("no column holds text.")
    return found


def _texts(
    rows: Iterable[tuple[int, dict[str, str]]], columns: dict[str, list[str]], reading: Reading
) -> Iterator[Document]:
    column = _text_column(columns, reading)
    reading.report.text_columns[column] += 1
    keys = {name: "_".join(name.lower().split()) for name in columns}
    keys = {name: key if key in _RECORD_KEYS else name for name, key in keys.items()}
    # Label Studio leaves the cell of labels empty where there are no entities.
    blanks = dict.fromkeys({"annotation_id", "annotator"} & {*keys.values()}, "")
    lists = {name for name, cells in columns.items() if name != column and _hold_spans(cells)}
    for number, row in rows:
        if column not in row:
            reading.notes["Records with no text, left out"] += bool(row)
            continue
        text = row.pop(column)
        record = blanks | {keys.get(name, name): _value(cell) for name, cell in row.items()}
        try:
            for name in lists & row.keys():
                if not isinstance(record[keys[name]], list):
                    raise FormatError(f"{quoted(name)} must be a list, not {quoted(row[name])}.")
            if column.lower() in WORD_NAMES and isinstance(words := _value(text), list):
                record["tokens"] = words
            else:
                record[reading.options.text_column or "text"] = text
            documents = _labelled(record, reading) or [fields.document(Sentence(text), row)]
        except FormatError as error:
            reading.bad(error, number)
        else:
            yield from documents


def _hold_spans(cells: list[str]) -> bool:
    return any(re.match(r"\[\s*(?:[\[(]\s*\d+,|\{.*\bstart)", cell[:200]) for cell in cells)


def _labelled(record: fields.Record, reading: Reading) -> list[Document]:
    """The row as another tool's record; nothing if it is only a text with metadata."""
    if "annotation_id" in record or any(isinstance(value, list) for value in record.values()):
        if isinstance(record.get("spans"), list) or records.kind_of(record) != "jsonl":
            return records.parse(record, reading)
        refuse_unread_labels(record)
    return []


def _value(cell: str) -> Any:
    """A list, where the cell holds one as JSON or as pandas or NumPy writes it."""
    if cell.lstrip().startswith("[") and cell.rstrip().endswith("]"):
        cell = cell.strip()
        with suppress(FormatError):
            return json_values.parse(cell)
        # With no commas, Python would read ['B-PER' 'O'] as one string.
        is_array = bool(_ARRAY.fullmatch(cell))
        if len(cell) < SENTENCE_LIMIT and (is_array or re.match(r"""\[[\[({'"]""", cell)):
            source = f"[{','.join(_ITEM.findall(cell))}]" if is_array else cell
            refusals = (
                FormatError,
                ValueError,
                SyntaxError,
                TypeError,
                RecursionError,
                MemoryError,
            )
            with suppress(*refusals), warnings.catch_warnings(action="ignore"):
                return json_values.parse(json.dumps(ast.literal_eval(source)))
    return cell


def _tag_column(columns: dict[str, list[str]]) -> str | None:
    """The column of tags, where each row is a token."""
    found = [
        name
        for name, cells in columns.items()
        if ("O" in cells or name.lower() in HEADINGS) and sum(map(is_tag, cells)) > 0.9 * len(cells)
    ]
    worded = any(name.lower() in WORD_NAMES for name in columns)
    short = all(len(cell) < 40 for name in columns for cell in columns[name][:20])
    if not found or len(columns) < 2 or not (worded or short):
        return None
    named = [name for name in found if name.lower() in HEADINGS]
    return (named or found)[-1]


def _tokens(
    rows: Iterable[tuple[int, dict[str, str]]],
    columns: dict[str, list[str]],
    tag: str,
    reading: Reading,
) -> Iterator[Document]:
    others = [name for name in columns if name != tag]
    words = [name for name in others if name.lower() in (*WORD_NAMES, "text")]
    words += [name for name in others if not all(map(str.isdigit, columns[name]))]
    word = (words or others)[0]
    counter = next((n for n in others if n != word and SENTENCE_NAME.search(n)), None)
    reading.report.text_columns[word] += 1
    for line, group in _token_groups(rows, counter):
        try:
            tags = [row.get(tag, "").strip() for row in group]
            sentence = tagged([row.get(word, "").strip() for row in group], tags, line=line)
            if sentence:
                yield fields.checked(Document(sentence.text, (sentence,)))
        except FormatError as error:
            reading.bad(error, line)


def _token_groups(
    rows: Iterable[tuple[int, dict[str, str]]], counter: str | None
) -> Iterator[tuple[int, list[dict[str, str]]]]:
    """A sentence ends at an empty row, or where its number changes."""
    group: list[dict[str, str]] = []
    line, current = 0, None
    for number, row in chain(rows, [(0, {})]):
        given = row.get(counter or "", current)
        if group and (not row or given != current):
            yield line, group
            group = []
        if row:
            line, current = line if group else number, given
            group.append(row)
        if len(group) > SENTENCE_LIMIT:
            raise too_long("Put a blank line after each sentence.", line)
