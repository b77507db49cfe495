"""Checks on the parts of a JSON record, which the formats of several tools share."""

import math
import re
from collections.abc import Collection, Iterable
from itertools import chain
from typing import Any, get_args

from annotator.text.documents import split
from annotator.text.spans import trim
from annotator.text.tokens import align
from annotator.text.values import Document, Guess, Sentence, Span, Status, Token

from .common import NESTING_LIMIT, SENTENCE_LIMIT, SPAN_LIMIT, FormatError, quoted, too_long
from .offsets import Mark, evidence, outside
from .reading import Reading

Record = dict[str, Any]
STATUSES = get_args(Status)
TEXT_NAMES = ("text", "sentence", "content", "body", "文本", "句子", "内容", "正文")
LONGEST_NAME = 100
_WORD_INSIDE = re.compile("[A-Za-z][a-z]").match
SKIPPED = "Skipped or rejected records, taken as unlabelled"


def text_key(record: Record, reading: Reading) -> str:
    wanted = reading.options.text_column
    key = wanted or "text"
    if not wanted and key not in record:
        names = {name.lower(): name for name in record if isinstance(record[name], str)}
        key = next((names[name] for name in (*TEXT_NAMES, "data") if name in names), key)
    if key not in record:
        raise FormatError(
            f"the record has no {quoted(key)}, only the keys {quoted(list(record))}. "
            "Name the one that holds the text (--text-column)."
        )
    if not isinstance(record[key], str):
        raise FormatError(f"{quoted(key)} must be a string, not {quoted(record[key])}.")
    return key


def listed(record: Record, key: str) -> list[Any]:
    value = record.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise FormatError(f"{quoted(key)} must be a list, not {quoted(value)}.")
    return value


def objects(record: Record, key: str) -> list[Record]:
    items = listed(record, key)
    if not all(isinstance(item, dict) for item in items):
        raise FormatError(f"{quoted(key)} must be a list of objects, not {quoted(items)}.")
    return items


def meta_of(record: Record, used: Collection[str | None]) -> Record:
    """The keys that the format does not use, and those under "meta"."""
    meta = {key: value for key, value in record.items() if key not in used and key != "meta"}
    if (given := record.get("meta")) is not None:
        meta |= given if isinstance(given, dict) else {"meta": given}
    if not meta:
        return meta
    level: list[Any] = [meta]
    for _ in range(NESTING_LIMIT):
        if not level:
            return meta
        inner = list(chain.from_iterable(v.values() if isinstance(v, dict) else v for v in level))
        if any(isinstance(value, float) and not math.isfinite(value) for value in inner):
            raise FormatError("the record holds a number that is too large.")
        level = [value for value in inner if isinstance(value, dict | list)]
    raise FormatError(f"the record is nested more than {NESTING_LIMIT} levels deep.")


def status_of(record: Record, default: Status) -> Status:
    status: Any = record.get("status")
    return default if status not in STATUSES else status


def author_of(value: Any, tool: str) -> str | None:
    if isinstance(value, dict):
        value = value.get("email") or value.get("username") or value.get("id")
    if not isinstance(value, str | int) or not (name := " ".join(str(value).split())):
        return None
    return (f"{tool} user {name}" if name.isdigit() and tool else name)[:LONGEST_NAME]


def _edges(item: Any) -> Token:
    start: Any
    end: Any
    if isinstance(item, dict):
        start = item["start"] if "start" in item else item.get("start_offset")
        end = item["end"] if "end" in item else item.get("end_offset")
    else:
        start, end = item[:2] if isinstance(item, list) and len(item) > 1 else (None, None)
    if type(start) is int and type(end) is int:
        return start, end
    if not (_is_whole(start) and _is_whole(end)):
        raise FormatError(f'"start" and "end" must be whole numbers in {quoted(item)}.')
    return int(start), int(end)


def _is_whole(value: Any) -> bool:
    if isinstance(value, str):
        return value.isdecimal() and len(value) < 12
    return type(value) in (int, float) and value % 1 == 0


def range_of(item: Any, text: str) -> Token:
    start, end = _edges(item)
    if not 0 <= start < end <= len(text):
        raise outside(start, end, text)
    return start, end


def bare_mark(item: Any) -> Mark:
    return Mark(*_edges(item), "")


def mark_of(item: Any) -> Mark:
    """From [start, end, label], or an object with those keys."""
    start, end = _edges(item)
    if isinstance(item, list):
        item = {"label": item[2] if len(item) > 2 else None}
    label, surface, confidence = item.get("label"), item.get("text"), item.get("confidence")
    if label is None:
        label = item.get("entity_group") or item.get("type") or item.get("tag")
    if not isinstance(label, str) or not label.strip():
        raise FormatError(f'the span at {start} needs a name as "label", not {quoted(label)}.')
    # Rounding can leave a probability a little over 1.
    if confidence is not None and not (type(confidence) in (int, float) and 0 <= confidence < 1.01):
        raise FormatError(f'"confidence" must be from 0 to 1, not {quoted(confidence)}.')
    surface = surface if surface and isinstance(surface, str) else None
    return Mark(start, end, label.strip(), surface, confidence, item.get("source") == "model")


def labelled(
    text: str, marks: Iterable[Mark], status: Status, reading: Reading, **rest: Any
) -> Sentence:
    """Marks become spans or, where no person has accepted them, a model's guesses."""
    spans: dict[Span, float | None] = {}
    guesses: dict[Span, float | None] = {}
    unread = status in ("untouched", "skipped")
    for start, end, label, _, confidence, by_model in marks:
        span = trim(text, Span(start, end, label))
        if span is None:
            reading.notes["Spans of whitespace alone, left out"] += 1
            continue
        if span.end - span.start < end - start:
            reading.notes["Spans with whitespace trimmed from an edge"] += 1
        # Now and then it is meant; in most spans it shows that the offsets are off.
        if (start and _WORD_INSIDE(text, start - 1)) or _WORD_INSIDE(text, end - 1):
            reading.notes["Spans that begin or end inside a word"] += 1
        into = guesses if unread or (by_model and status != "finished") else spans
        if span in into:
            reading.notes["Exact repeats of a span, left out"] += 1
        into[span] = confidence
    if guesses:
        rest["predicted"] = tuple(Guess(*span, value) for span, value in guesses.items())
    if spans and None not in spans.values():
        rest["confidences"] = tuple(spans.values())
    return Sentence(text, spans=tuple(spans), status=status, **rest)


def document(whole: Sentence, meta: Record, keep: Iterable[Span] = ()) -> Document:
    return checked(Document(whole.text, split(whole, keep), meta))


def checked(document: Document) -> Document:
    for sentence in document.sentences:
        if len(sentence.text) > SENTENCE_LIMIT:
            raise too_long("Break it up with punctuation or line breaks.")
        if len(sentence.spans) + len(sentence.predicted or ()) > SPAN_LIMIT:
            raise FormatError(f"a sentence has more than {SPAN_LIMIT:,} spans.")
    return document


def stretches(items: list[Any], text: str) -> tuple[Token, ...]:
    """Ranges without the whitespace at their edges, and none that holds nothing else."""
    trimmed = (trim(text, Span(*range_of(item, text), "")) for item in items)
    return tuple([(span.start, span.end) for span in trimmed if span])


def tokens_in(items: list[Any], text: str) -> tuple[Token, ...] | None:
    if not items:
        return None
    if all(isinstance(item, str) for item in items):
        aligned = align(text, filter(None, map(str.strip, items)))
        if aligned is None:
            raise FormatError('the "tokens" do not spell the "text".')
        return aligned
    if plain := _plain_tokens(items, text):
        return plain
    tokens = stretches(items, text)
    edges = list(chain.from_iterable(tokens))
    if edges != sorted(edges):
        raise FormatError("a token begins before the last one ends.")
    # Text outside every token could be neither selected nor tagged.
    if "".join("".join(text[start:end] for start, end in tokens).split()) != "".join(text.split()):
        raise FormatError('the "tokens" leave out part of the "text".')
    return tokens


def _plain_tokens(items: list[Any], text: str) -> tuple[Token, ...] | None:
    """A quick check of the usual case: ranges in order that cover all but the whitespace."""
    kinds = set(map(type, items))
    if kinds == {dict}:
        items = [(item.get("start"), item.get("end")) for item in items]
    elif kinds != {list} or set(map(len, items)) != {2}:
        return None
    edges = [0, *chain.from_iterable(items), len(text)]
    if set(map(type, edges)) != {int} or edges != sorted(edges):
        return None
    words = [text[start:end] for start, end in items]
    whole = all(words) and "".join(words) == "".join(text.split())
    return tuple(map(tuple, items)) if whole else None


def marks_to_write(sentence: Sentence) -> list[Mark]:
    """People's spans, then a model's."""
    values = sentence.confidences or (None,) * len(sentence.spans)
    marks = [Mark(*span, None, value) for span, value in zip(sentence.spans, values, strict=True)]
    return marks + [Mark(*guess[:3], None, guess[3], True) for guess in sentence.predicted or ()]


def span_record(mark: Mark) -> Record:
    span: Record = {"start": mark.start, "end": mark.end, "label": mark.label}
    if mark.confidence is not None:
        span["confidence"] = float(mark.confidence)
    if mark.by_model:
        span["source"] = "model"
    return span


def unit_record(text: str, marks: list[Mark]) -> Record:
    """Says what the offsets count, where a reader would have to work it out."""
    return {} if evidence("composed", text, marks) is None else {"offsets": "code-points"}


def state_record(sentence: Sentence, with_status: bool) -> Record:
    """The keys that say how far a text is labelled, and by whom."""
    record: Record = {}
    if with_status or sentence.status != "finished":
        record["status"] = sentence.status
    if sentence.author and sentence.status != "untouched":
        record["annotator"] = sentence.author
    if sentence.predicted is not None:
        record["labelled_by"] = "model"
    return record


def state_of(record: Record, status: Status) -> Record:
    """The reverse of `state_record`, as arguments for `labelled`."""
    author = None if status == "untouched" else author_of(record.get("annotator"), "")
    guessed = record.get("labelled_by") == "model" and status != "finished"
    return {"author": author, "predicted": () if guessed else None}


def state_keys(record: Record, status: Status) -> list[str]:
    """Which keys were read as a state. Raw text can have a "status" of its own."""
    used = {
        "status": record.get("status") in (None, *STATUSES),
        "annotator": status != "untouched",
        "labelled_by": record.get("labelled_by") == "model",
    }
    return [key for key, is_used in used.items() if is_used]
