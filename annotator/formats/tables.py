"""CSV, TSV and workbooks: a text a row, with the other columns kept as its metadata."""

import ast
import json
import re
import warnings
from collections.abc import Iterable, Iterator
from contextlib import suppress
from dataclasses import replace
from itertools import chain
from typing import Any

from annotator.text.values import Document, Sentence

from . import entity_table, fields, json_values, records, sheets
from .column_layout import (
    DOCUMENT_MARK,
    HEADINGS,
    WORD_NAMES,
    holds_tags,
    tag_column,
    token_columns,
)
from .column_text import tagged
from .common import SENTENCE_LIMIT, FormatError, quoted, too_long
from .delimited import csv_rows
from .jsonl import refuse_unread_labels
from .reading import Reading
from .table_layout import NAMES, Table, find_table
from .tags import is_tag

_RECORD_KEYS = {"annotation_id", "annotator", "spans", "entities", *HEADINGS}
_OFFSET_NAME = re.compile("^(start|end)[ _](?:char|offset|idx|index)$")
_WHOLE = re.compile(r"\d{1,11}(\.0)?")
_ITEM = re.compile(r"""'(?:[^'\\]|\\.)*+'|"(?:[^"\\]|\\.)*+"|-?\d++""")
_ARRAY = re.compile(rf"\[\s*+(?:{_ITEM.pattern})(?:\s++(?:{_ITEM.pattern}))++\s*\]")
_NO_LITERAL = FormatError, ValueError, SyntaxError, TypeError, RecursionError, MemoryError


class _NoText(FormatError):
    pass


def read_csv(reading: Reading) -> Iterator[Document]:
    rows = csv_rows(reading, NAMES | {(reading.options.text_column or "text").lower()})
    if table := find_table(rows, reading, is_csv=True):
        yield from _read(table, reading)


def read_xlsx(reading: Reading) -> Iterator[Document]:
    with sheets.opened(reading) as found:
        tables = {
            title: table
            for title, rows in found.items()
            if (table := find_table(rows, reading, is_csv=False))
        }
        chosen = list(tables) if reading.options.sheet else _sheets_to_read(tables, reading)
        reading.notes["Sheets with no text column, left out"] += len(tables) - len(chosen)
        if len(tables) > 1 or reading.options.sheet:
            reading.report.sheets |= {title: title in chosen for title in tables}
        for title in chosen:
            its = {"sheet": title} if len(chosen) > 1 else {}
            try:
                for document in _read(tables[title], reading):
                    yield replace(document, meta=its | document.meta) if its else document
            except FormatError as error:
                error.line = error.line and f"{error.line} ({title})"
                raise


def _sheets_to_read(tables: dict[str, Table], reading: Reading) -> list[str]:
    """Those whose header names the text: the others are notes, totals and lists of codes."""
    columns = {}
    for title, table in tables.items():
        with suppress(_NoText):
            columns[title] = _text_column(table.columns, reading).lower()
    if reading.options.text_column and columns:
        return list(columns)
    named = [
        title
        for title, name in columns.items()
        if name in (*fields.TEXT_NAMES, *WORD_NAMES) or _tag_column(tables[title].columns)
    ]
    if not named and len(set(columns.values())) > 1:
        raise FormatError(
            f"the sheets {quoted(list(columns))} hold text in different columns. "
            "Say which to read (--sheet)."
        )
    return named or list(columns) or list(tables)[:1]  # that one is refused, with the cause


def _read(table: Table, reading: Reading) -> Iterator[Document]:
    reading.notes["Rows above the header, left out"] += table.above
    columns = table.columns
    if keys := _entity_keys(columns, reading):
        rows = ((n, {keys.get(k, k): v for k, v in row.items()}) for n, row in table.rows if row)
        return entity_table.read(rows, reading, guarded=table.is_csv)
    tag = _tag_column(columns) if _may_be_tokens(columns, reading) else None
    if tag:
        return _tokens(table.rows, columns, tag, reading)
    return _texts(table.rows, columns, reading)


def _may_be_tokens(columns: dict[str, list[str]], reading: Reading) -> bool:
    """Not if the person has chosen a column of sentences over the one of words."""
    words = [name for name in columns if name.lower() in WORD_NAMES]
    return not (reading.options.text_column and words) or _text_column(columns, reading) in words


def _entity_keys(columns: dict[str, list[str]], reading: Reading) -> dict[str, str] | None:
    """Each column's name in a table of entities, if it is one."""
    keys = {name: _OFFSET_NAME.sub(r"\1", name.lower()) for name in columns}
    names = {key: name for name, key in keys.items()}
    if not names.keys() >= entity_table.NEEDED:
        return None
    starts, ends, texts = (columns.get(names.get(key, ""), []) for key in ("start", "end", "text"))
    whole = all(map(_WHOLE.fullmatch, starts + ends))
    # Beside the sentence, a column called "text" often quotes the entity.
    quotes = whole and all(
        len(text) == float(end) - float(start)
        for start, end, text in zip(starts, ends, texts, strict=False)
    )
    named = [names[key] for key in fields.TEXT_NAMES if key in names]
    if reading.options.text_column:
        named = [_text_column(columns, reading)] * whole  # not times, as in subtitles
    elif not named:
        widest = max(columns, key=lambda name: _letters(columns[name]))
        longest = max(map(len, columns[widest]), default=0)
        fitting = [end for end in ends if _WHOLE.fullmatch(end) and float(end) <= longest]
        named = [widest] * (len(fitting) > len(ends) / 2 and widest != names["label"])
    elif quotes:
        named.sort(key=lambda name: -_letters(columns[name]))
    if not named:
        return None
    if "text" in names:
        keys[names["text"]] = "entity" if quotes and "entity" not in names else "other text"
    return keys | {named[0]: "text"}


def _letters(cells: list[str]) -> int:
    prose = (cell for cell in cells if not cell.startswith(("[{", "[[", "[(", "http")))
    return sum(sum(map(str.isalpha, cell[:2000])) for cell in prose)


def _text_column(columns: dict[str, list[str]], reading: Reading) -> str:
    by_name = {name.lower(): name for name in reversed(columns)}
    if wanted := reading.options.text_column:
        by_name = {str(number): name for number, name in enumerate(columns, 1)} | by_name
        if wanted.lower() not in by_name:
            raise _NoText(f"there is no column {quoted(wanted)}, only {quoted(list(columns))}.")
        return by_name[wanted.lower()]

    def letters(name: str) -> int:
        return _letters(columns[name])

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
    listed = "annotation_id" in record or any(isinstance(value, list) for value in record.values())
    if listed and (isinstance(record.get("spans"), list) or records.kind_of(record) != "jsonl"):
        return records.parse(record, reading)
    refuse_unread_labels(record | {reading.options.text_column or "text": None})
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
            with suppress(*_NO_LITERAL), warnings.catch_warnings(action="ignore"):
                return json_values.parse(json.dumps(ast.literal_eval(source)))
    return cell


def _tag_column(columns: dict[str, list[str]]) -> str | None:
    """The column of tags, where each row is a token."""
    worded = any(name.lower() in WORD_NAMES for name in columns)

    def fits(name: str, cells: list[str]) -> bool:
        named = name.lower() in HEADINGS
        if named and worded and "O" in cells:  # only a header can vouch for tags with no prefix
            return holds_tags(cells)
        return (named or "O" in cells) and sum(map(is_tag, cells)) > 0.9 * len(cells)

    found = [name for name, cells in columns.items() if fits(name, cells)]
    if worded and not found:  # numbers in a column called "label" may be a word's class
        named = (name for name in columns if re.fullmatch("(?i)ner|(ner_)?tags?", name))
        return next((name for name in named if "".join(columns[name]).isdecimal()), None)
    short = all(len(cell) < 40 for name in columns for cell in columns[name][:20])
    if not found or sum(map(bool, columns.values())) < 2 or not (worded or short):
        return None
    found = [name for name in found if name.lower() in HEADINGS] or found
    index = tag_column([cells if name in found else ["-"] for name, cells in columns.items()])
    return None if index is None else list(columns)[index]


def _tokens(
    rows: Iterable[tuple[int, dict[str, str]]],
    columns: dict[str, list[str]],
    tag: str,
    reading: Reading,
) -> Iterator[Document]:
    names = list(columns)
    chosen = names.index(_text_column(columns, reading)) if reading.options.text_column else None
    token, counters = token_columns(names, list(columns.values()), names.index(tag), chosen)
    word = names[token]
    bare = {value for value in columns[tag] if is_tag(value)} == {"O"} != set(columns[tag])
    reading.report.text_columns[word] += 1
    rows = ((number, {} if row.get(word) == DOCUMENT_MARK else row) for number, row in rows)
    for line, group in _token_groups(rows, [names[index] for index in counters]):
        try:
            words, tags = ([row.get(name, "").strip() for row in group] for name in (word, tag))
            tags = [reading.tag_name(tag) if tag.isdecimal() else tag for tag in tags]
            if "\n" in "".join(words):  # two quotes that are tokens have swallowed the rows between
                raise FormatError("a token holds a line break, so a quotation mark is not closed.")
            if sentence := tagged(words, tags, bare=bare, line=line):
                yield fields.checked(Document(sentence.text, (sentence,)))
        except FormatError as error:
            reading.bad(error, line)


def _token_groups(
    rows: Iterable[tuple[int, dict[str, str]]], counters: list[str]
) -> Iterator[tuple[int, list[dict[str, str]]]]:
    """A sentence ends at an empty row, or where its number or its document's changes."""
    group: list[dict[str, str]] = []
    line = 0
    current: dict[str, str | None] = {}
    for number, row in chain(rows, [(0, {})]):
        given = {name: row.get(name, current.get(name)) for name in counters}
        if group and (not row or given != current):
            yield line, group
            group = []
        if row:
            line, current = line if group else number, given
            group.append(row)
        if len(group) > SENTENCE_LIMIT:
            raise too_long("Put a blank line after each sentence.", line)
