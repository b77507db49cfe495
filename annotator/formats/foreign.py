"""Recognises files of other tools, which would lose their labels if read as text or as ours."""

import csv
import re
from collections import Counter
from typing import Any

from .common import BadFile, quoted, unsupported
from .tags import is_tag

_BRAT_ENTITY = re.compile(r"T\d+\t\S+ \d+ \d+")
_NUMBERED_TOKEN = re.compile(r"\S+\s\d{1,2}\s*")
_COLUMN_NAME = re.compile(r"(?:[A-Za-z_][A-Za-z0-9_.-]*(?: [A-Za-z0-9_]+){0,2})?")
_TEXT_COLUMN = {"text", "sentence", "content", "word", "token", "文本", "句子", "内容"}
_START_KEYS = {"start", "start_offset", "start_idx", "start_char", "begin", "offset", "offsets"}


def refuse_foreign_lines(lines: list[str], suffix: str) -> None:
    """Refuse the start of a file that would otherwise be read as plain text."""
    if suffix == ".ann" or any(_BRAT_ENTITY.match(line) for line in lines[:50]):
        raise unsupported("a brat .ann file")
    if suffix in (".csv", ".tsv") or any(_is_table(lines[:50], mark) for mark in ",;\t"):
        raise BadFile(
            f"{unsupported('a CSV or TSV table')}. To read it as plain text, use --format text"
        )
    if len(lines) >= 5 and all(map(_NUMBERED_TOKEN.fullmatch, lines)):
        raise BadFile(
            "this looks like a column file with numbers for tags. Replace them with their names, "
            "such as O and B-PER, or use --format text"
        )
    if lines[0].lstrip().lower().startswith(("<?xml", "<!doctype", "<html", "{\\rtf")):
        raise BadFile("this is XML, HTML or RTF. Save it as plain text, or use --format text")


def _is_table(lines: list[str], delimiter: str) -> bool:
    try:
        rows = list(csv.reader((line for line in lines if line.strip()), delimiter=delimiter))
    except csv.Error:
        return False
    if len(rows) < 2:
        return False
    width, count = Counter(map(len, rows)).most_common(1)[0]
    if width < 2 or count < 0.8 * len(rows):
        return False
    rows = [row for row in rows if len(row) == width]
    if delimiter == "\t":
        return sum(bool(row[0].strip() and row[1].strip()) for row in rows) > len(rows) / 2
    # Prose can have one comma in every line, but it has no header.
    named = any(cell.lower() in _TEXT_COLUMN for row in rows[:3] for cell in row)
    return named or (all(map(_COLUMN_NAME.fullmatch, rows[0])) and all(rows[0][1:]))


def refuse_foreign_record(record: dict[str, Any], unknown: dict[str, Any]) -> None:
    """Refuse a JSON record that keeps labels under the `unknown` keys."""
    if "_input_hash" in record or record.get("answer") in ("accept", "reject", "ignore"):
        raise unsupported("a Prodigy file")
    if isinstance(record.get("data"), dict) and "text" not in record:
        raise unsupported("a Label Studio task")
    if "ner_tags" in record or ("text" not in record and {"tokens", "words"} & record.keys()):
        raise unsupported("Hugging Face tokens and tags (tag names or numbers, with no offsets)")
    for key, value in unknown.items():
        known = key in ("label", "labels", "entities", "annotations")
        if known and isinstance(value, list | dict) and record.get("spans") is None:
            raise unsupported(f'a doccano or Label Studio export (labels under "{key}")')
        if _holds_labels(value) and not record.get("spans"):
            raise BadFile(f'{quoted(key)} seems to hold labels, but only "spans" is read')


def _holds_labels(value: Any) -> bool:
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    if isinstance(first, dict):
        return bool(_START_KEYS & first.keys())
    if isinstance(first, list):
        return [type(item) for item in first] == [int, int, str]
    return len(value) > 1 and all(isinstance(item, str) and is_tag(item) for item in value)
