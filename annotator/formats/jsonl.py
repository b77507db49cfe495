"""The native format: one sentence a line, as {"text", "spans": [{"start", "end", "label"}]}."""

import re
from bisect import bisect_right
from collections.abc import Iterable, Iterator
from dataclasses import replace
from itertools import chain
from typing import Any

from annotator.text.documents import divide, flatten
from annotator.text.values import Document, Guess, Sentence

from . import fields
from .common import FormatError, Writing, quoted
from .fields import STATUSES, Record
from .json_values import dump
from .offsets import Mark, declared, placed
from .reading import Reading
from .tags import is_tag

KEYS = frozenset({"text", "spans", "tokens", "status", "unsure", "meta"})
# A record this long, with no tokens to show that it is one sentence, is taken for a document.
LONG_RECORD = 1000
_START_KEYS = {"start", "start_offset", "start_idx", "start_char", "begin", "offset", "offsets"}
_SPANS_AS_TEXT = re.compile(r"""(?:\{['"]entities['"]: *)?\[\s*[\[(]\d+, *\d+, *['"]""")


def parse(record: Record, reading: Reading) -> list[Document]:
    key = fields.text_key(record, reading)
    text = record[key]
    spans = record.get("spans")
    if spans is not None and record.get("status") not in (None, *STATUSES):
        found = quoted(record["status"])
        raise FormatError(f'"status" must be one of {", ".join(STATUSES)}, not {found}.')
    status = fields.status_of(record, "untouched" if spans is None else "finished")
    # Tickets and orders have such states too, and without spans they are no answer.
    own_status = "spans" not in record and status in ("finished", "partial", "disputed")
    status = "untouched" if own_status else status
    marks = list(map(fields.mark_of, fields.listed(record, "spans")))
    count, unit = len(marks), declared(record)
    marks += map(fields.bare_mark, fields.listed(record, "unsure"))
    marks = placed(text, marks, reading, unit=unit)
    if len(record) == 2 and spans is not None and len(text) <= LONG_RECORD:  # the usual record
        return [fields.checked(Document(text, (fields.labelled(text, marks, status, reading),)))]
    whole = fields.labelled(
        text,
        marks[:count],
        status,
        reading,
        tokens=fields.tokens_in(fields.listed(record, "tokens"), text),
        unsure=fields.stretches([[mark.start, mark.end] for mark in marks[count:]], text),
        **fields.state_of(record, status),
    )
    used = [key, "spans", "tokens", "unsure", *fields.state_keys(record, status)]
    used += ["offsets"] * bool(unit)
    if own_status:
        used.remove("status")
    parts = record.get("sentences")
    if isinstance(parts, list) and parts and isinstance(parts[0], dict) and "start" in parts[0]:
        meta = fields.meta_of(record, [*used, "sentences"])
        sentences = _sentences(whole, fields.objects(record, "sentences"))
        return [fields.checked(Document(text, sentences, meta))]
    if not spans:
        refuse_unread_labels({name: record[name] for name in record if name not in KEYS})
    meta = fields.meta_of(record, used)
    if len(text) > LONG_RECORD and whole.tokens is None:
        return [fields.document(whole, meta)]
    return [fields.checked(Document(text, (whole,), meta))]


def _sentences(whole: Sentence, parts: list[Record]) -> tuple[Sentence, ...]:
    ranges = [fields.range_of(part, whole.text) for part in parts]
    edges = [0, *chain.from_iterable(ranges), len(whole.text)]
    gaps = (whole.text[start:end] for start, end in zip(edges[::2], edges[1::2], strict=True))
    blank = any(whole.text[start:end].isspace() for start, end in ranges)
    if edges != sorted(edges) or blank or any(map(str.strip, gaps)):
        raise FormatError('the "sentences" must be in order and cover the text.')
    starts = edges[1:-1:2]
    item: Any
    for item in chain(whole.spans, whole.predicted or (), whole.unsure, whole.tokens or ()):
        if item[1] > ranges[bisect_right(starts, item[0]) - 1][1]:
            raise FormatError(f"the span or token at {item[0]} runs over the end of its sentence.")
    return tuple(map(_in_its_state, divide(whole, ranges), parts))


def _in_its_state(sentence: Sentence, part: Record) -> Sentence:
    if part.get("status") not in STATUSES:
        return sentence
    state = fields.state_of(part, part["status"])
    spans, guesses = sentence.spans, sentence.predicted or ()
    if part["status"] in ("untouched", "skipped"):
        spans, guesses = (), (*guesses, *(Guess(*span) for span in sentence.spans))
    state["predicted"] = guesses or state["predicted"]
    return replace(sentence, status=part["status"], spans=spans, **state)


def refuse_unread_labels(unknown: Record) -> None:
    for key, value in unknown.items():
        if _holds_labels(value) or (key in ("label", "labels") and _is_nested_map(value)):
            raise FormatError(
                f"{quoted(key)} seems to hold labels, in a shape that cannot be read. Give them "
                'as "spans", each with "start", "end" and "label".'
            )


def _is_nested_map(value: Any) -> bool:
    return isinstance(value, dict) and any(isinstance(v, dict | list) for v in value.values())


def _holds_labels(value: Any) -> bool:
    if isinstance(value, dict):  # as in spaCy's training data
        value = value.get("entities")
    if isinstance(value, str):
        tags = set(value.replace(",", " ").split()) if "O" in value else set()
        return (tags > {"O"} and all(map(is_tag, tags))) or bool(_SPANS_AS_TEXT.match(value))
    if not isinstance(value, list) or not value:
        return False
    first = value[0]
    if isinstance(first, dict):
        return bool(_START_KEYS & first.keys())
    if isinstance(first, list):
        return [type(item) for item in first] == [int, int, str]
    return len(value) > 1 and all(isinstance(item, str) and is_tag(item) for item in value)


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    for document in documents:
        whole = flatten(document)
        marks = fields.marks_to_write(whole)
        record: Record = {"text": whole.text, "spans": list(map(fields.span_record, marks))}
        record |= fields.unit_record(whole.text, marks + [Mark(*at, "") for at in whole.unsure])
        for key, ranges in (("tokens", whole.tokens), ("unsure", whole.unsure)):
            if ranges:
                record[key] = ranges
        record |= fields.state_record(whole, writing.with_status)
        if writing.by_document or (len(whole.text) > LONG_RECORD and not whole.tokens):
            record["sentences"] = [
                {"start": s.start, "end": s.start + len(s.text), **fields.state_record(s, True)}
                for s in document.sentences
            ]
        if document.meta:
            record["meta"] = document.meta
        yield dump(record) + "\n"
