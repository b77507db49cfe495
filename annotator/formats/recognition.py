"""Tells a file's format from its content."""

import re

from . import brat, delimited, zips
from .column_layout import WORD_NAMES, find_layout
from .columns import NUMBERED_TOKEN
from .common import FormatError
from .decoding import head
from .fields import TEXT_NAMES
from .inputs import is_zip
from .reading import Reading

_JSON_START = re.compile(r"""\s*(?:\[\s*)*\{\s*["'][^\n]*?["']\s*:|\s*\[\s*(?:\[\s*)*"[^\n]*",""")
_COLUMN_NAME = re.compile(r"(?:[A-Za-z_][A-Za-z0-9_.-]*(?: [A-Za-z0-9_]+){0,2})?")


def recognise(reading: Reading, promised: str | None) -> str:
    """A format's name; "jsonl" stands for all JSON and "columns" for every tag scheme.

    `promised` is the format that the file's name points to. A damaged file must be refused by
    that reader, not read as plain text.
    """
    if is_zip(reading.file):
        return _office(reading)
    if reading.file.suffix == ".ann":
        return "brat"
    start = next(filter(str.strip, reading.ahead().blocks()), "").lstrip()
    if _JSON_START.match(start[:2000]):
        return "jsonl"
    lines = head(line for line in reading.ahead().lines() if not line.isspace())
    if not lines:
        return "text"
    if any(brat.ENTITY.match(line) for line in lines[:50]):
        return "brat"
    layout = None if promised == "csv" and _is_table(lines, ",;") else find_layout(lines)
    if layout and layout.convincing:
        return "columns"
    if len(lines) >= 5 and all(map(NUMBERED_TOKEN.fullmatch, lines)):
        reading.tag_name(0 if not reading.tag_names else next(iter(reading.tag_names)))
        return "columns"
    if lines[0].lstrip().lower().startswith(("<?xml", "<!doctype", "<html", "{\\rtf", "%pdf-")):
        raise FormatError(
            "this is XML, HTML, RTF or PDF. Save it as plain text, or use --format text."
        )
    if reading.file.suffix == ".tsv" or promised in ("csv", "xlsx"):
        return "csv"
    if promised in ("jsonl", "columns", "bioes", "bmes"):
        return "jsonl" if promised == "jsonl" else "columns"
    return "csv" if _is_table(lines, "\t;,") else "text"


def _office(reading: Reading) -> str:
    with reading.file.open() as content:
        archive = zips.open_zip(content, reading.file.size)
    if "xl/workbook.xml" in archive.namelist():
        return "xlsx"
    if reading.file.packed_with and not zips.is_office_document(archive):
        raise FormatError("a zip inside a zip is not opened. Unpack the outer one first.")
    raise FormatError("this is an office document. Save it as plain text, CSV or .xlsx.")


def _is_table(lines: list[str], delimiters: str) -> bool:
    for delimiter in delimiters:
        share, rows = delimited.shape(lines, delimiter)
        if share < 0.8 or len(rows) < 2:
            continue
        if delimiter == "\t":
            if sum(bool(row[0].strip() and row[1].strip()) for row in rows) > len(rows) / 2:
                return True
        # Prose can have one comma in every line, but it has no header.
        elif any(
            cell.strip().lower() in (*TEXT_NAMES, *WORD_NAMES) for row in rows[:3] for cell in row
        ) or (all(map(_COLUMN_NAME.fullmatch, rows[0])) and all(rows[0][1:])):
            return True
    return False
