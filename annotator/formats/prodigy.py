"""Prodigy's JSON Lines."""

from collections.abc import Iterable, Iterator, Sequence
from contextlib import suppress
from dataclasses import replace
from itertools import count

from annotator.text.documents import flatten
from annotator.text.tokens import covered, split_at, tokenize
from annotator.text.values import Document, Status

from . import fields
from .common import FormatError, Writing, quoted
from .fields import SKIPPED, Record
from .json_values import dump
from .offsets import declared, placed
from .reading import Reading

_ANSWERS = ("accept", "reject", "ignore")
_WHOLE_TEXT_VIEWS = ("ner_manual", "spans_manual", "relations", "review", "blocks")


def is_task(record: Record) -> bool:
    return "_input_hash" in record or "_view_id" in record or record.get("answer") in _ANSWERS


def parse(record: Record, reading: Reading) -> list[Document]:
    key = fields.text_key(record, reading)
    text = record[key]
    items = fields.objects(record, "spans")
    if items and record.get("answer") not in (None, *_ANSWERS):
        found = quoted(record["answer"])
        raise FormatError(f'"answer" must be one of {", ".join(_ANSWERS)}, not {found}.')
    status = _status(record, items, reading)
    if record.get("answer") in ("reject", "ignore"):
        reading.notes[SKIPPED] += 1
        items = []
    kept = [item for item in items if item.get("answer") not in ("reject", "ignore")]
    reading.notes["Rejected spans, left out"] += len(items) - len(kept)
    reading.notes["Relations, left out"] += len(fields.listed(record, "relations"))
    marks = placed(text, list(map(fields.mark_of, kept)), reading, unit=declared(record))
    if record.get("answer") == "accept":
        marks = [mark._replace(by_model=False) for mark in marks]
    tokens = None
    with suppress(FormatError):  # they only say how Prodigy drew the text
        tokens = fields.tokens_in(fields.listed(record, "tokens"), text)
    state = fields.state_of(record, status)
    author = record.get("_annotator_id") or record.get("_session_id")
    state["author"] = fields.author_of(author, "Prodigy") or state["author"]
    whole = fields.labelled(text, marks, status, reading, tokens=tokens, **state)
    used = [key, "spans", "tokens", "answer", "relations", "versions", "sessions", "view_id"]
    used += [name for name in record if name.startswith("_")]
    used += ["offsets"] * bool(declared(record))
    meta = fields.meta_of(record, [*used, *fields.state_keys(record, status)])
    if is_question(record):  # each question about a text has its own score
        meta.pop("score", None)
    return [fields.document(whole, meta)]


def _status(record: Record, spans: list[Record], reading: Reading) -> Status:
    if record.get("answer") != "accept":
        given = fields.status_of(record, "untouched")
        return "untouched" if given == "finished" else given
    if _is_binary(record, spans):
        reading.notes["Records that judge single spans, taken as partly labelled"] += 1
        return "partial"
    if not spans and record.get("_view_id") not in (None, *_WHOLE_TEXT_VIEWS):
        reading.notes["Records of a task other than entities, taken as unlabelled"] += 1
        return "untouched"
    return "finished"


def _is_binary(record: Record, spans: list[Record]) -> bool:
    if record.get("_view_id") is not None:
        return record["_view_id"] == "ner" and bool(spans)
    return len(spans) == 1 and "score" in spans[0]


def is_question(record: Record) -> bool:
    """Whether it asks about one span. A file has many such for a text, in any order."""
    return is_task(record) and _is_binary(record, fields.objects(record, "spans"))


def merged(answers: Sequence[Document]) -> Document:
    """One text, with every span that was accepted in it."""
    wholes = [flatten(answer) for answer in answers]
    spans = dict.fromkeys(span for whole in wholes for span in whole.spans)
    guesses = dict.fromkeys(guess for whole in wholes for guess in whole.predicted or ())
    whole = replace(
        next((whole for whole in wholes if whole.spans), wholes[0]),
        spans=tuple(sorted(spans)),
        confidences=None,
        predicted=tuple(guesses) or None,
    )
    return fields.document(whole, answers[0].meta)


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    for document in documents:
        whole = flatten(document)
        text, marks = whole.text, fields.marks_to_write(whole)
        tokens = split_at(whole.tokens or tokenize(text), [mark[:2] for mark in marks])
        spans = list(map(fields.span_record, marks))
        for span in spans:
            first, last = covered(tokens, span["start"], span["end"])
            span |= {"token_start": first, "token_end": last - 1}
        record: Record = {"text": text, "spans": spans} | fields.unit_record(text, marks)
        record["tokens"] = [
            {"text": text[a:b], "start": a, "end": b, "id": id, "ws": text[b : b + 1].isspace()}
            for id, (a, b) in zip(count(), tokens)
        ]
        record |= fields.state_record(whole, writing.with_status)
        if author := record.pop("annotator", None):
            record["_annotator_id"] = author
        if answer := {"finished": "accept", "skipped": "ignore"}.get(whole.status):
            record["answer"] = answer
        record |= {"_view_id": "ner_manual", "meta": document.meta}
        yield dump(record) + "\n"
