"""The native format: one sentence a line, as {"text", "spans": [{"start", "end", "label"}]}."""

import json
import re
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import Any, get_args

from annotator.text.spans import trim
from annotator.text.tokens import align
from annotator.text.values import Document, Sentence, Span, Status, Token

from .common import SENTENCE_LIMIT, BadFile, Tally, quoted, too_long, unsupported
from .foreign import refuse_foreign_record

_KEYS = frozenset({"text", "spans", "tokens", "status", "unsure", "meta"})
_STATUSES = get_args(Status)
_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# Valid inside a JSON string, but many programs would take them for the end of the line.
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_decode = json.JSONDecoder(parse_constant=lambda _: None).decode  # pandas writes NaN for null
_encode = json.JSONEncoder(ensure_ascii=False).encode


def read(lines: Iterator[str]) -> Iterator[Document]:
    for number, line in enumerate(lines, 1):
        if line := line.lstrip("\ufeff").strip():  # files joined with cat keep their marks
            try:
                document = _document(_record(line))
            except BadFile as error:
                error.line = number
                raise
            if document.text.strip():
                yield document


def _record(line: str) -> dict[str, Any]:
    if line[0] == "[":
        raise unsupported("a JSON array (Label Studio exports one)")
    try:
        record = _decode(line)
        if _ESCAPED_SURROGATE.search(line):
            _encode(record).encode()
    except json.JSONDecodeError as error:
        raise BadFile(
            f"this is not valid JSON ({error.msg.removesuffix(' at')} at column {error.colno}). "
            "Each line must hold one whole record"
        ) from None
    except UnicodeEncodeError:
        raise BadFile("the record holds a lone surrogate, which is half a character") from None
    except (RecursionError, ValueError):
        raise BadFile("the JSON is nested too deeply, or holds too long a number") from None
    if not isinstance(record, dict):
        raise BadFile(f'expected a JSON object with a "text", found {quoted(record)}')
    return record


def _document(record: dict[str, Any]) -> Document:
    meta = {key: value for key, value in record.items() if key not in _KEYS}
    if meta or "text" not in record:
        refuse_foreign_record(record, meta)
    if (given := record.get("meta")) is not None:
        meta |= given if isinstance(given, dict) else {"meta": given}

    if "text" not in record:
        raise BadFile(f'the record has no "text", only the keys {quoted(list(record))}')
    text = record["text"]
    if not isinstance(text, str):
        raise BadFile(f'"text" must be a string, not {quoted(text)}')
    if len(text) > SENTENCE_LIMIT:
        raise too_long("Give each sentence a record of its own")

    status: Any = record.get("status")
    if status is None:
        status = "untouched" if record.get("spans") is None else "finished"
    elif status not in _STATUSES:
        raise BadFile(f'"status" must be one of {", ".join(_STATUSES)}, not {quoted(status)}')

    spans = dict(_span(item, text) for item in _list(record, "spans"))  # drops exact repeats
    confidences = [value for value in spans.values() if value is not None]
    sentence = Sentence(
        text,
        tokens=_tokens(_list(record, "tokens"), text),
        spans=tuple(spans),
        status=status,
        unsure=tuple([_range(item, text, "unsure stretch") for item in _list(record, "unsure")]),
        confidences=tuple(confidences) if spans and len(confidences) == len(spans) else None,
    )
    return Document(text, (sentence,), meta)


def _list(record: dict[str, Any], key: str) -> list[Any]:
    value = record.get(key)
    if value is None:
        return []
    if not isinstance(value, list):
        raise BadFile(f'"{key}" must be a list, not {quoted(value)}')
    return value


def _range(item: Any, text: str, what: str) -> Token:
    start: Any
    end: Any
    if isinstance(item, dict):
        start, end = item.get("start"), item.get("end")
    else:
        start, end = item if isinstance(item, list) and len(item) == 2 else (None, None)
    if type(start) is not int or type(end) is not int:
        if not all(type(edge) in (int, float) and edge % 1 == 0 for edge in (start, end)):
            raise BadFile(f'each {what} needs whole numbers "start" and "end": {quoted(item)}')
        start, end = int(start), int(end)
    if not 0 <= start < end <= len(text):
        raise BadFile(
            f"the {what}'s offsets, {quoted(start)} to {quoted(end)}, do not fit a text of "
            f"{len(text)} characters. They count from 0, and the end must lie after the start"
        )
    return start, end


def _span(item: Any, text: str) -> tuple[Span, float | None]:
    if isinstance(item, list) and len(item) == 3:
        item = dict(zip(Span._fields, item, strict=True))
    if not isinstance(item, dict):
        raise BadFile(f'each span needs "start", "end" and "label": {quoted(item)}')
    start, end = _range(item, text, "span")
    label = item.get("label")
    if not isinstance(label, str) or not label.strip():
        raise BadFile(f'the span at {start} to {end} needs a name as "label", not {quoted(label)}')
    surface = item.get("text")
    if isinstance(surface, str) and surface.strip() != text[start:end].strip():
        raise BadFile(
            f"the span says {quoted(surface)}, but its offsets give {quoted(text[start:end])}"
        )
    span = trim(text, Span(start, end, label.strip()))
    if span is None:
        raise BadFile(f"the span at {start} to {end} holds only whitespace")
    confidence = item.get("confidence")
    # Rounding can leave a probability a little over 1.
    if confidence is not None and not (type(confidence) in (int, float) and 0 <= confidence < 1.01):
        raise BadFile(f'"confidence" must be a number from 0 to 1, not {quoted(confidence)}')
    return span, confidence


def _tokens(items: list[Any], text: str) -> tuple[Token, ...] | None:
    if not items:
        return None
    if all(isinstance(item, str) for item in items):
        aligned = align(text, filter(None, map(str.strip, items)))
        if aligned is None:
            raise BadFile('the "tokens" do not spell the "text"')
        return aligned
    if plain := _plain_tokens(items, text):
        return plain
    tokens: list[Token] = []
    for item in items:
        start, end = _range(item, text, "token")
        if tokens and start < tokens[-1][1]:
            raise BadFile(f"the token at {start} to {end} begins before the last one ends")
        if trimmed := trim(text, Span(start, end, "")):
            tokens.append((trimmed.start, trimmed.end))
    # Text outside every token could be neither selected nor tagged.
    if "".join("".join(text[start:end] for start, end in tokens).split()) != "".join(text.split()):
        raise BadFile('the "tokens" leave out part of the "text"')
    return tuple(tokens)


def _plain_tokens(items: list[Any], text: str) -> tuple[Token, ...] | None:
    """A quick check of the usual case: pairs in order that cover all but the whitespace."""
    if set(map(type, items)) != {list} or set(map(len, items)) != {2}:
        return None
    edges = [0, *chain.from_iterable(items), len(text)]
    if set(map(type, edges)) != {int} or edges != sorted(edges):
        return None
    words = [text[start:end] for start, end in items]
    return (
        tuple(map(tuple, items)) if all(words) and "".join(words) == "".join(text.split()) else None
    )


def write(documents: Iterable[Document], tally: Tally, with_status: bool) -> Iterator[str]:
    for document in documents:
        for sentence in document.sentences:
            spans = [span._asdict() for span in sentence.spans]
            if sentence.confidences is not None:
                for span, confidence in zip(spans, sentence.confidences, strict=True):
                    span["confidence"] = float(confidence)
            record: dict[str, Any] = {"text": sentence.text, "spans": spans}
            for key, ranges in (("tokens", sentence.tokens), ("unsure", sentence.unsure)):
                if ranges:
                    record[key] = ranges
            if with_status or sentence.status != "finished":
                record["status"] = sentence.status
            if document.meta:
                record["meta"] = document.meta
            tally.sentences += 1
            line = _LINE_SEPARATOR.sub(lambda found: f"\\u{ord(found[0]):04x}", _encode(record))
            yield line + "\n"
