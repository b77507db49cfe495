"""doccano's JSON Lines, in its present shape and the older ones."""

from collections import defaultdict
from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from annotator.text.documents import flatten
from annotator.text.values import Document

from . import fields, offsets
from .common import FormatError, Report, Writing
from .fields import Record
from .json_values import dump, values
from .offsets import Mark
from .reading import Reading

BY_SCRIPT = "not utf-16"  # as "offsets", of a record that no browser has counted
_LABEL_KEYS = ("entities", "label", "labels", "annotations")
# Metadata with one of these keys is set apart, or the record would not read back as it was.
_RESERVED = {*_LABEL_KEYS, "text", "meta", "status", "annotator", "labelled_by", "offsets"}
_RESERVED |= {"confidences", "spans", "tokens", "words", "relations", "answer", "_input_hash"}


def label_key(record: Record) -> str | None:
    """The key of the spans. The same keys can hold a text's classes, as plain strings."""
    lists = [key for key in _LABEL_KEYS if isinstance(record.get(key), list)]
    spans = [key for key in lists if record[key] and isinstance(record[key][0], list | dict)]
    return next(iter(spans or [key for key in lists if not record[key]]), None)


def parse(record: Record, reading: Reading) -> list[Document]:
    key, labels = fields.text_key(record, reading), label_key(record)
    text = record[key]
    items = record[labels] if labels else []
    unit, by_script = offsets.declared(record), record.get("offsets") == BY_SCRIPT
    marks = _marks(items, reading)
    scores = record.get("confidences") if record.get("labelled_by") == "model" else None
    if isinstance(scores, list) and len(scores) == len(marks):
        marks = list(map(_scored, marks, scores))
    marks = offsets.placed(text, marks, reading, unit=unit, utf16=not by_script)

    # doccano lists every text, whether or not anyone has looked at it.
    status = fields.status_of(record, "finished" if marks else "untouched")
    if not marks and labels and "status" not in record:
        reading.notes["Records with an empty list of labels, taken as unlabelled"] += 1
    reading.notes["Relations, left out"] += len(fields.listed(record, "relations"))
    used = [key, labels, "relations", *fields.state_keys(record, status)]
    used += [name for name in ("Comments", "annotation_approver") if not record.get(name)]
    used += ["offsets"] * bool(unit or by_script) + ["confidences"] * bool(scores)
    meta = fields.meta_of(record, used)

    state = fields.state_of(record, status)
    default = state.pop("author") or _member(record, reading)
    by_author: dict[str | None, list[Mark]] = defaultdict(list)
    for item, mark in zip(items, marks, strict=True):
        user = item.get("user") if isinstance(item, dict) else None
        by_author[fields.author_of(user, "doccano") or default].append(mark)
    versions = [
        fields.labelled(text, theirs, status, reading, author=author, **state)
        for author, theirs in (by_author or {default: []}).items()
    ]
    keep = [span for version in versions for span in version.spans]
    return [fields.document(version, meta, keep) for version in versions]


def _scored(mark: Mark, value: Any) -> Mark:
    known = type(value) in (int, float) and 0 <= value <= 1
    return mark._replace(confidence=value, by_model=True) if known else mark


def _marks(items: list[Any], reading: Reading) -> list[Mark]:
    marks = []
    for item in items:
        if isinstance(item, dict) and type(number := item.get("label")) is int:
            if reading.tag_names:
                item = item | {"label": reading.tag_name(number)}
            else:
                item = item | {"label": str(number)}
                reading.notes["Entities whose label is a number, kept as its name"] += 1
        marks.append(fields.mark_of(item))
    return marks


def _member(record: Record, reading: Reading) -> str | None:
    """The author, where the file is one of a doccano zip: it has the same texts for each member."""
    file = reading.file
    if "member" not in reading.memory:
        named = bool(file.packed_with) and "/" not in (file.member or "") and file.stem != "all"
        other = next((item for item in file.packed_with if item.name != file.name), None)
        if named and other:
            named = False
            with suppress(FormatError):
                _, first = next(values(Reading(other, reading.options, Report())), (0, None))
                keys = ("id", "text", "data")
                named = isinstance(first, dict) and all(first.get(k) == record.get(k) for k in keys)
        elif named:
            named = "Comments" in record
        reading.memory["member"] = fields.author_of(file.stem, "") if named else None
    return reading.memory["member"]


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    for document in documents:
        whole = flatten(document)
        marks = fields.marks_to_write(whole)
        spans = [[mark.start, mark.end, mark.label] for mark in marks]
        record: Record = {"text": whole.text, "label": spans}
        record |= fields.unit_record(whole.text, marks)
        if offsets.evidence("utf-16", whole.text, marks) is not None:  # as a browser counts
            units = offsets.to_utf16(whole.text)
            record["label"] = [[units[mark.start], units[mark.end], mark.label] for mark in marks]
            record["offsets"] = "utf-16"
            writing.losses["Records whose offsets are UTF-16 units, as doccano counts"] += 1
        record |= fields.state_record(whole, writing.with_status or not spans)
        if whole.predicted:
            record["confidences"] = [mark.confidence for mark in marks]
        # doccano keeps unknown keys as metadata.
        clash = not _RESERVED.isdisjoint(document.meta)
        yield dump(record | ({"meta": document.meta} if clash else document.meta)) + "\n"
