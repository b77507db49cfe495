"""A table with a row for each entity, as CSV or a workbook. No cell can become a formula."""

import csv
import json
import re
import sqlite3
from collections.abc import Iterable, Iterator
from contextlib import closing
from functools import lru_cache
from itertools import groupby
from operator import itemgetter
from pathlib import Path
from typing import Any

from annotator.errors import UserError
from annotator.text.values import Document

from . import fields, json_values
from .common import FormatError, Writing
from .offsets import Mark, placed
from .reading import Reading
from .sheets import MOST_ROWS

HEADINGS = (
    *("entity", "label", "start", "end", "text", "sentence", "document"),
    *("status", "annotator", "source", "confidence", "meta"),
)
NEEDED = {"label", "start", "end"}
_RECORD_NAME = re.compile(r"annotator|(text|sent(ence)?|doc(ument)?|record|file)[ _]?(id|name)?")
LONGEST_CELL = 32_767  # UTF-16 units, by Excel's rules
# A spreadsheet would run these; the apostrophe is among them so that reading can undo the guard.
_RISKY = ("=", "+", "-", "@", "\t", "\r", "\n", "'", "＝", "＋", "－", "＠")


def _rows(documents: Iterable[Document], writing: Writing) -> Iterator[list[Any]]:
    yield list(HEADINGS)
    number = 0
    for index, document in enumerate(documents, 1):
        meta = json_values.dump(document.meta) if document.meta else None
        for sentence in document.sentences:
            number += 1
            text, marks = sentence.text, fields.marks_to_write(sentence)
            writing.losses["Sentences with no entity, which have no row"] += not marks
            for start, end, label, _, confidence, by_model in marks:
                place = [text[start:end], label, start, end, text, number, index, sentence.status]
                source = "model" if by_model or confidence is not None else "person"
                yield [*place, sentence.author, source, confidence, meta]


def _is_risky(value: object) -> bool:
    return isinstance(value, str) and value.lstrip(" ").startswith(_RISKY)


def save_csv(documents: Iterable[Document], path: Path, writing: Writing) -> None:
    # Without the byte-order mark Excel would not read it as UTF-8.
    with path.open("x", encoding="utf-8-sig", newline="") as file:
        # Quoted, a semicolon in a text cannot begin a new cell where Excel splits at semicolons.
        delimiter = "\t" if path.suffix.lower() == ".tsv" else ","
        table = csv.writer(file, delimiter=delimiter, quoting=csv.QUOTE_NONNUMERIC)
        for row in _rows(documents, writing):
            risky = list(map(_is_risky, row))
            table.writerow([f"'{v}" if risk else v for v, risk in zip(row, risky, strict=True)])
            writing.losses["Cells with ' put in front, so that they are no formula"] += sum(risky)


def save_xlsx(documents: Iterable[Document], path: Path, writing: Writing) -> None:
    from xlsxwriter import Workbook
    from xlsxwriter.exceptions import FileCreateError

    book = Workbook(path, {"constant_memory": True, "tmpdir": path.parent, "use_zip64": True})
    sheet = book.add_worksheet("Entities")
    sheet.freeze_panes(1, 0)
    sheet.set_column(0, 0, 28)
    sheet.set_column(4, 4, 70)
    try:
        for number, row in enumerate(_rows(documents, writing)):
            if number == MOST_ROWS:
                raise UserError(f"A sheet holds {MOST_ROWS:,} rows at most. Export as CSV.")
            for column, value in enumerate(row):
                if isinstance(value, str):
                    sheet.write_string(number, column, _fitted(value, writing))
                elif value is not None:
                    sheet.write_number(number, column, value)
    finally:
        try:
            book.close()
        except FileCreateError as error:
            raise OSError(str(error)) from error


def _fitted(value: str, writing: Writing) -> str:
    if len(value) > LONGEST_CELL // 2 and len(value.encode("utf-16-le")) > 2 * LONGEST_CELL:
        writing.losses["Cells cut to the length that a sheet allows"] += 1
        value = value.encode("utf-16-le")[: 2 * LONGEST_CELL].decode("utf-16-le", "ignore")
    # XlsxWriter would take such a string for rich text, and write it as XML.
    if value.startswith("<r>") and value.endswith("</r>"):
        value += " "
    return value


def read(
    rows: Iterable[tuple[int, dict[str, str]]], reading: Reading, *, guarded: bool
) -> Iterator[Document]:
    for line, group in _by_sentence(rows):
        records = [
            {
                k: v[1:] if guarded and v[:1] == "'" and _is_risky(v[1:]) else v
                for k, v in row.items()
            }
            for row in group
        ]
        try:
            document = _document(records, reading)
        except FormatError as error:
            reading.bad(error, line)
        else:
            if document.text.strip():
                yield document


def _by_sentence(
    rows: Iterable[tuple[int, dict[str, str]]],
) -> Iterator[tuple[int, list[dict[str, str]]]]:
    """Each sentence's first line and rows, which sorting the table may have scattered."""
    names = lru_cache(64)(lambda columns: list(filter(_RECORD_NAME.fullmatch, columns)))
    keyed = (
        (hash(tuple(row[name] for name in names(tuple(row)))), line, json.dumps(row))
        for line, row in rows
    )
    # A database with no name spills to disk, so a large table takes little memory.
    with closing(sqlite3.connect("", check_same_thread=False)) as scratch:
        scratch.execute("CREATE TABLE rows (sentence, line, cells)")
        scratch.executemany("INSERT INTO rows VALUES (?, ?, ?)", keyed)
        query = "SELECT min(line) OVER (PARTITION BY sentence), cells FROM rows ORDER BY 1, line"
        for line, group in groupby(scratch.execute(query), itemgetter(0)):
            yield line, [json.loads(cells) for _, cells in group]


def _document(rows: list[dict[str, str]], reading: Reading) -> Document:
    first: dict[str, Any] = dict(rows[0])
    text = first.get("text", "")
    marks = [_mark(row) for row in rows if row.keys() & {"label", "start", "end"}]
    status = fields.status_of(first, "finished" if marks else "untouched")
    whole = fields.labelled(
        text, placed(text, marks, reading), status, reading, **fields.state_of(first, status)
    )
    if first.get("meta", "").startswith("{"):
        first["meta"] = json_values.parse(first["meta"])
    meta = fields.meta_of(first, HEADINGS)
    if "sentence" in first:
        return fields.checked(Document(text, (whole,), meta))
    return fields.document(whole, meta)


def _mark(row: dict[str, str]) -> Mark:
    item: dict[str, Any] = {"label": row.get("label"), "text": row.get("entity")}
    for key in ("start", "end", "confidence"):
        try:
            item[key] = float(row[key].replace(",", ".") if key == "confidence" else row[key])
        except (KeyError, ValueError):
            item[key] = row.get(key)
    return fields.mark_of(item | {"source": row.get("source")})
