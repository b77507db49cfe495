"""Streams the records of a JSON file: one a line, in an array, or spread over several lines."""

import json
import re
from collections.abc import Iterator
from typing import Any

from .common import LINE_LIMIT, FormatError
from .decoding import count_line_ends
from .reading import Reading

_ESCAPED_SURROGATE = re.compile(r"\\u[dD][89a-fA-F]")
# Valid inside a JSON string, but many programs would take them for the end of the line.
_LINE_SEPARATOR = re.compile("[\x85\u2028\u2029]")
_NOT_SPACE = re.compile(r"[^\s\ufeff]")
_PAIR_A_LINE = re.compile(r'\["(?:[^"\\\n]|\\.)*+", ?\{')
_decoder = json.JSONDecoder(parse_constant=lambda _: None)  # pandas writes NaN for null
_encode = json.JSONEncoder(ensure_ascii=False, check_circular=False).encode

Place = int | str


def dump(record: object) -> str:
    line = _encode(record)
    return line if line.isascii() else _LINE_SEPARATOR.sub(lambda c: f"\\u{ord(c[0]):04x}", line)


def values(reading: Reading) -> Iterator[tuple[Place, Any]]:
    start = next(filter(None, map(str.lstrip, reading.ahead().blocks())), "")
    array = start.startswith("[") and not _PAIR_A_LINE.match(start)
    if array or re.match(r"\{[ \t]*[\r\n]", start):
        return _Stream(reading).values(array)
    return _by_line(reading)


def _by_line(reading: Reading) -> Iterator[tuple[Place, Any]]:
    for number, line in enumerate(reading.lines(), 1):
        if line := line.lstrip("\ufeff").strip():  # files joined with cat keep their marks
            try:
                value = parse(line)
            except FormatError as error:
                reading.bad(error, number)
            else:
                yield number, value


def parse(source: str) -> Any:
    try:
        value = _decoder.decode(source)
    except (RecursionError, ValueError) as error:
        raise _refusal(error) from None
    _check_surrogates(source, value)
    return value


def _refusal(error: Exception, line: int | None = None) -> FormatError:
    if not isinstance(error, json.JSONDecodeError):
        return FormatError("the JSON is nested too deeply, or holds too long a number.", line)
    near = error.doc[max(0, error.pos - 15) : error.pos + 15]
    cause = error.msg.removesuffix(" at").removesuffix(" starting")
    return FormatError(f"the JSON is damaged or cut off near {near!r} ({cause}).", line)


def _check_surrogates(source: str, value: Any) -> None:
    try:
        if "\\" in source and _ESCAPED_SURROGATE.search(source):
            _encode(value).encode()
    except (UnicodeEncodeError, RecursionError):
        raise FormatError("the record holds a lone surrogate, which is half a character.") from None


class _Stream:
    """Holds one record at a time: Label Studio writes a whole project on one line.

    ijson would turn half an emoji into "?" unasked, and refuses NaN and ids of over 64 bits.
    """

    def __init__(self, reading: Reading) -> None:
        self.reading = reading
        self.blocks = reading.blocks()
        self.text, self.at, self.line = "", 0, 1

    def values(self, array: bool) -> Iterator[tuple[Place, Any]]:
        count = 0
        if array:
            self._take("[")
        while (character := self._peek()) and not (array and character == "]"):
            count += 1
            place = f"{self.line}, record {count}"
            source, value = self._value()
            try:
                _check_surrogates(source, value)
            except FormatError as error:
                self.reading.bad(error, place)
            else:
                yield place, value
            if array and self._peek() != "]":
                self._take(",")
        if array:
            self._take("]")
        if self._peek():
            raise FormatError("more text follows the end of the JSON array.", self.line)

    def _take(self, mark: str) -> None:
        if self._peek() != mark:
            raise FormatError(f"the JSON is damaged or cut off: {mark} is missing.", self.line)
        self.at += 1

    def _peek(self) -> str:
        if self.text[self.at : self.at + 1] in ("{", ","):
            return self.text[self.at]
        while not (found := _NOT_SPACE.search(self.text, self.at)):
            self._pass(len(self.text))
            if not self._more():
                return ""
        self._pass(found.start())
        return found[0]

    def _pass(self, end: int) -> str:
        passed, self.at = self.text[self.at : end], end
        self.line += count_line_ends(passed)
        return passed

    def _more(self) -> bool:
        parts = [self.text[self.at :]]
        size = 0
        # Doubling keeps the time for a huge record linear.
        while size <= len(parts[0]) and (block := next(self.blocks, "")):
            parts.append(block)
            size += len(block)
        if size:
            self.text, self.at = "".join(parts), 0
        return bool(size)

    def _value(self) -> tuple[str, Any]:
        while True:
            try:
                value, end = _decoder.raw_decode(self.text, self.at)
            except json.JSONDecodeError as error:
                cut = error.msg.startswith("Unterminated") or error.pos > len(self.text) - 16
                if cut and len(self.text) - self.at > LINE_LIMIT:
                    raise FormatError(
                        f"the record is longer than {LINE_LIMIT:,} characters.", self.line
                    ) from None
                if not (cut and self._more()):
                    self._pass(error.pos)
                    raise _refusal(error, self.line) from None
            except (RecursionError, ValueError) as error:
                raise _refusal(error, self.line) from None
            else:
                return self._pass(end), value
