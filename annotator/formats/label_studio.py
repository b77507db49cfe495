"""Label Studio's JSON tasks, and its flat rows (JSON-MIN and CSV)."""

from collections.abc import Iterable, Iterator
from typing import Any

from annotator.text.documents import flatten
from annotator.text.values import Document, Guess, Sentence

from . import fields
from .common import FormatError, Writing, quoted
from .fields import SKIPPED, Record
from .json_values import dump
from .offsets import Mark, placed
from .reading import Reading

TOOL = "Label Studio"
_ROW_KEYS = ("annotator", "annotation_id", "created_at", "updated_at", "lead_time")
_KINDS = ("labels", "hypertextlabels", "paragraphlabels", "taxonomy")
_PARTIAL = "spanloop, partly labelled"


def is_task(record: Record) -> bool:
    return isinstance(record.get("data"), dict) and "text" not in record


def is_row(record: Record) -> bool:
    return ("annotation_id" in record and "annotator" in record) or any(
        map(_are_regions, record.values())
    )


def _are_regions(value: Any) -> bool:
    first = value[0] if isinstance(value, list) and value else None
    return isinstance(first, dict) and "start" in first and not first.keys().isdisjoint(_KINDS)


def parse(record: Record, reading: Reading) -> list[Document]:
    return _task(record, reading) if is_task(record) else _row(record, reading)


def _task(task: Record, reading: Reading) -> list[Document]:
    ours = task["meta"] if isinstance(task.get("meta"), dict) else {}
    given = fields.objects(task, "annotations") or fields.objects(task, "completions")
    done = [item for item in given if not (item.get("was_cancelled") or item.get("skipped"))]
    reading.notes[SKIPPED] += bool(given and not done)
    reading.notes["Drafts that nobody submitted, left out"] += len(fields.listed(task, "drafts"))
    answers: dict[str | None, list[Mark]] = {}
    for number, item in enumerate(done, 1):
        author = fields.author_of(item.get("completed_by") or ours.get("annotator"), TOOL)
        if author is None and len(done) > 1:
            author = f"{TOOL} annotator {number}"
        reading.notes["Earlier annotations by the same person, left out"] += author in answers
        answers[author] = _results(item, reading)

    listed = fields.listed(task, "predictions")
    predictions = [item for item in listed if isinstance(item, dict)]
    begun = [item for item in predictions if item.get("model_version") == _PARTIAL and not done]
    predictions = [item for item in predictions if item not in begun][-1:]
    reading.notes["Older or unreadable predictions, left out"] += len(listed) - len(
        begun + predictions
    )
    if begun:
        answers[fields.author_of(ours.get("annotator"), TOOL)] = _results(begun[0], reading)
    guesses = [mark for item in predictions for mark in _results(item, reading)]

    data = task["data"]
    key = _text_key(data, [*(m for marks in answers.values() for m in marks), *guesses], reading)
    text = data[key]
    meta = fields.meta_of({"id": task["id"]} | data if "id" in task else data, [key])
    predicted: tuple[Guess, ...] | None = None
    if predictions:
        guessed = fields.labelled(text, placed(text, guesses, reading), "untouched", reading)
        predicted = guessed.predicted or ()
    if not answers:
        return [fields.document(Sentence(text, predicted=predicted), meta)]
    versions = [
        fields.labelled(
            text,
            placed(text, marks, reading),
            "partial" if begun else "finished",
            reading,
            author=author,
            predicted=predicted,
        )
        for author, marks in answers.items()
    ]
    keep = [span for version in versions for span in version.spans]
    return [fields.document(version, meta, keep) for version in versions]


def _results(annotation: Record, reading: Reading) -> list[Mark]:
    marks = []
    for result in fields.objects(annotation, "result"):
        value: Any = result.get("value")
        if _are_regions([value]):
            score = result.get("score")
            known = isinstance(score, int | float) and 0 <= score <= 1
            marks += _region(value | {"confidence": score if known else None}, reading)
        elif result.get("type") == "relation":
            reading.notes["Relations, left out"] += 1
        else:
            reading.notes["Results that are not entities, left out"] += 1
    return marks


def _region(value: Any, reading: Reading) -> list[Mark]:
    if not isinstance(value, dict) or "labels" not in value:
        raise FormatError(f"only regions of plain text can be read, not {quoted(value)}.")
    labels = fields.listed(value, "labels")
    reading.notes["Regions with no label, left out"] += not labels
    return [fields.mark_of(value | {"label": label}) for label in labels]


def _text_key(data: Record, marks: list[Mark], reading: Reading) -> str:
    """The project chose the key, so the regions' words must point to it."""
    keys = [key for key, value in data.items() if isinstance(value, str)]
    if reading.options.text_column or not keys:
        return fields.text_key(data, reading)
    if len(keys) == 1:
        return keys[0]
    words = [word for mark in marks[:1] for word in (mark.surface or "").split("\\")[0].split()]
    last = reading.memory.get("text key")

    def fit(key: str) -> tuple[int, ...]:
        return all(word in data[key] for word in words), key == last, key == "text", len(data[key])

    key = max(keys, key=fit)
    if marks:
        reading.memory["text key"] = key
    return key


def _row(row: Record, reading: Reading) -> list[Document]:
    keys = [key for key, value in row.items() if _are_regions(value)]
    marks = [mark for key in keys for value in row[key] for mark in _region(value, reading)]
    data = {k: v for k, v in row.items() if k not in (*keys, *_ROW_KEYS) and v not in ("", None)}
    key = _text_key(data, marks, reading)
    cancelled = row.get("was_cancelled") in (True, "True", "true")
    reading.notes[SKIPPED] += cancelled
    answered = not cancelled and (marks or row.get("annotation_id") not in ("", None))
    whole = fields.labelled(
        data[key],
        [] if cancelled else placed(data[key], marks, reading),
        "finished" if answered else "untouched",
        reading,
        author=fields.author_of(row.get("annotator"), TOOL),
    )
    return [fields.document(whole, fields.meta_of(data, [key]))]


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    separator = "[\n"
    for document in documents:
        whole = flatten(document)
        clash = "text" in document.meta or "meta" in document.meta
        task: Record = {
            "data": {"text": whole.text} | ({"meta": document.meta} if clash else document.meta),
            "annotations": [],
            "predictions": [],
        }
        marks = fields.marks_to_write(whole)
        results = [_result(whole.text, mark, index) for index, mark in enumerate(marks)]
        people, model = results[: len(whole.spans)], results[len(whole.spans) :]
        if whole.status == "finished":
            task["annotations"].append({"result": people})
        elif whole.status == "skipped":
            task["annotations"].append({"result": [], "was_cancelled": True})
        elif whole.status != "untouched":  # as an annotation it would look finished
            task["predictions"].append({"model_version": _PARTIAL, "result": people})
        if whole.predicted is not None:
            task["predictions"].append({"model_version": "spanloop", "result": model})
        # Label Studio refuses an author whom it does not know, so the name goes here.
        if state := fields.state_record(whole, writing.with_status):
            task["meta"] = state
        yield separator + dump(task)
        separator = ",\n"
    yield "[]\n" if separator == "[\n" else "\n]\n"


def _result(text: str, mark: Mark, index: int) -> Record:
    start, end = mark.start, mark.end
    result: Record = {"id": f"e{index}", "from_name": "label", "to_name": "text", "type": "labels"}
    result["value"] = {"start": start, "end": end, "text": text[start:end], "labels": [mark.label]}
    if mark.confidence is not None:
        result["score"] = float(mark.confidence)
    return result
