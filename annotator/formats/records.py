"""Files of JSON records. Each record is read as the tool's whose shape it has."""

from collections.abc import Callable, Iterator
from typing import Any

from annotator.text.values import Document

from . import doccano, huggingface, jsonl, label_studio, prodigy
from .common import FormatError, quoted
from .fields import Record
from .json_values import values
from .reading import Reading

PARSERS: dict[str, Callable[[Record, Reading], list[Document]]] = {
    "jsonl": jsonl.parse,
    "doccano": doccano.parse,
    "label-studio": label_studio.parse,
    "prodigy": prodigy.parse,
    "huggingface": huggingface.parse,
}


def kind_of(record: Record) -> str:
    if "text" in record and record.keys() <= jsonl.KEYS:
        return "jsonl"
    if label_studio.is_task(record):
        return "label-studio"
    if prodigy.is_task(record):
        return "prodigy"
    if huggingface.is_row(record):
        return "huggingface"
    if record.get("spans") is not None:
        return "jsonl"
    if label_studio.is_row(record):
        return "label-studio"
    return "doccano" if doccano.label_key(record) else "jsonl"


def read(reading: Reading) -> Iterator[Document]:
    questions: dict[tuple[str, str | None, str], list[Document]] = {}
    for place, value in values(reading):
        try:
            documents = parse(record := _record(value), reading)
            if documents and prodigy.is_question(record):
                asked = documents.pop()
                key = asked.text, asked.sentences[0].author, repr(asked.meta)
                questions.setdefault(key, []).append(asked)
        except FormatError as error:
            reading.bad(error, place)
        else:
            yield from documents
    yield from map(prodigy.merged, questions.values())


def parse(record: Record, reading: Reading) -> list[Document]:
    kind, named = kind_of(record), reading.options.format
    if named in PARSERS and named not in ("jsonl", kind):
        # Read as another tool's, a record would lose its labels.
        if kind != "jsonl" or (record.get("spans") and named != "prodigy"):
            raise FormatError(f"the record has the shape of {kind}, not of {named}.")
        kind = named
    reading.report.formats[kind] += 1
    documents = PARSERS[kind](record, reading)
    if documents and not documents[0].text.isspace() and documents[0].text:
        return documents
    reading.notes["Records with no text, left out"] += 1
    return []


def _record(value: Any) -> Record:
    match value:
        case {"pattern": _, "label": _} if "text" not in value:
            raise FormatError("this is a list of patterns, not text. Add it as a term list.")
        case dict():
            return value
        case str():
            return {"text": value}
        case [str(text), {"entities": list(entities)}]:  # spaCy's older training data
            status = {"status": "finished", "offsets": doccano.BY_SCRIPT}
            return {"text": text, "entities": entities} | status
    raise FormatError(f'expected a JSON object with a "text", found {quoted(value)}.')
