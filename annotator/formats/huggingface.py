"""Tokens and tags as JSON Lines, which `datasets` loads."""

from collections.abc import Iterable, Iterator
from contextlib import suppress
from typing import Any

from annotator.text.documents import flatten
from annotator.text.tokens import covered, split_at, tokenize
from annotator.text.values import Document

from . import fields, json_values
from .column_text import tagged
from .column_writer import flat_marks
from .common import FormatError, Writing, quoted
from .fields import Record
from .jsonl import LONG_RECORD, refuse_unread_labels
from .offsets import Mark
from .reading import Reading
from .tags import IOB2, is_tag

_WORD_KEYS = ("tokens", "words")
_TAG_KEYS = ("ner_tags", "ner", "ner_labels", "tags", "labels", "label")


def _key(record: Record, keys: Iterable[str]) -> str | None:
    def is_flat(value: Any) -> bool:
        return isinstance(value, list) and not (value and isinstance(value[0], list | dict))

    return next((key for key in keys if is_flat(record.get(key))), None)


def _tag_key(record: Record) -> str | None:
    """A key called "tags" may hold parts of speech, with the entities under another."""
    named = _key(record, _TAG_KEYS)
    if named and named.startswith("ner"):
        return named

    def holds_tags(key: str) -> bool:
        value = record.get(key)
        if not value or not isinstance(value, list) or key in _WORD_KEYS or "chunk" in key:
            return False
        return all(isinstance(tag, str) and is_tag(tag) for tag in value)

    return next(filter(holds_tags, (*_TAG_KEYS, *record)), named)


def is_row(record: Record) -> bool:
    if record.get("spans") is not None or not _key(record, _WORD_KEYS):
        return False
    tags = _tag_key(record)
    return "text" not in record or bool(tags and record[tags])


def parse(record: Record, reading: Reading) -> list[Document]:
    word_key, tag_key = _key(record, _WORD_KEYS), _tag_key(record)
    if word_key is None or not all(isinstance(word, str) for word in record[word_key]):
        raise FormatError('the record needs "tokens", a list of strings.')
    if tag_key is None:
        refuse_unread_labels({key: record[key] for key in record if key != word_key})
    words = [word.strip() for word in record[word_key]]
    tags = record[tag_key] if tag_key else ["O"] * len(words)
    if len(tags) != len(words):
        raise FormatError(f"the record has {len(words)} tokens but {len(tags)} tags.")
    if not all(isinstance(tag, str) and not tag.isdigit() for tag in tags):
        if odd := [tag for tag in tags if type(tag) not in (int, str)]:
            raise FormatError(f"a tag must be a name or a number, not {quoted(odd[0])}.")
        tags = list(map(reading.tag_name, tags))
    text = record["text"] if isinstance(record.get("text"), str) else None
    bare = not any(is_tag(tag) for tag in tags if tag != "O")
    if bare and "O" not in tags and len(set(tags)) > 2 and "ner" not in str(tag_key):
        raise FormatError(
            f'{quoted(tag_key)} seems to hold parts of speech. Remove it, or call it "ner_tags".'
        )
    found = tagged(words, tags, text, bare=bare)
    if found is None:
        return []

    status = fields.status_of(record, "finished" if tag_key else "untouched")
    used = [word_key, tag_key, *fields.state_keys(record, status), "confidences"]
    used += ["text"] * (found.text == text) + ["labelled_by"] * ("confidences" in record)
    if isinstance(record.get("meta"), str):
        with suppress(FormatError):
            record = record | {"meta": json_values.parse(record["meta"])}
    meta = fields.meta_of(record, used)
    marks = [Mark(*span) for span in found.spans]
    scores = record.get("confidences")
    if isinstance(scores, list) and found.tokens and len(scores) == len(found.tokens):
        for index, mark in enumerate(marks):
            score = scores[covered(found.tokens, mark.start, mark.end)[0]]
            if type(score) is float and score > 0:
                marks[index] = mark._replace(confidence=min(score, 1), by_model=True)
    state = fields.state_of(record, status)
    whole = fields.labelled(found.text, marks, status, reading, tokens=found.tokens, **state)
    if len(whole.text) > LONG_RECORD or "\n" in whole.text:
        return [fields.document(whole, meta)]
    return [Document(whole.text, (whole,), meta)]


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    """Every row has the same keys and types, as `datasets` requires."""
    for document in documents:
        whole = flatten(document)
        text, marks = whole.text, flat_marks(whole, writing)
        tokens = split_at(whole.tokens or tokenize(text), [mark[:2] for mark in marks])
        tags = ["O"] * len(tokens)
        scores = [0.0] * len(tokens)  # with nulls, `datasets` could not tell the type
        for mark in marks:
            first, last = covered(tokens, mark.start, mark.end)
            tags[first:last] = IOB2.tags(mark.label, last - first)
            scores[first:last] = [float(mark.confidence or 0)] * (last - first)
        record: Record = {"tokens": [text[start:end] for start, end in tokens], "ner_tags": tags}
        record |= {"text": text, "meta": json_values.dump(document.meta)}
        if writing.with_status or whole.status != "finished":
            by = "people" if whole.predicted is None else "model"
            record |= {"status": whole.status, "labelled_by": by, "confidences": scores}
        elif whole.confidences:
            writing.losses["The format holds no confidences. Left out"] += len(whole.confidences)
        yield json_values.dump(record) + "\n"
