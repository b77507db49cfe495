"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from typing import IO

from .common import LINE_LIMIT, FormatError, quoted

_BLOCK = 1 << 16
_LEAST_CONFIDENCE = 0.01
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ADVICE = "Save it as UTF-8, or name its encoding (--encoding)."
# Given every encoding it knows, chardet takes short Western text for Mac or DOS code pages.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"),
    *("utf-32-be", "gb18030", "big5hkscs", "cp932", "cp949", "cp874"),
    *(f"cp{number}" for number in range(1250, 1259)),
)


def choose_encoding(content: IO[bytes], given: str | None) -> str:
    if given:
        try:
            "a".encode(given)
        except (LookupError, ValueError):
            raise FormatError(
                f"{quoted(given)} is not the name of an encoding. Try utf-8, gb18030 or cp1252."
            ) from None
        return given
    sample = _sample(content)
    if not sample:
        return "utf-8"
    import chardet

    guess = chardet.detect(sample, compat_names=False, include_encodings=_CANDIDATES)
    if guess["encoding"] is None:
        raise FormatError(
            f"this is a binary file ({guess['mime_type']}), not text. Save it as plain text, CSV "
            "or .xlsx, and unpack any archive but a zip."
        )
    # UTF-8 with a damaged byte fits no encoding well. Reading it as UTF-8 names the bad line.
    return guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def _sample(content: IO[bytes]) -> bytes:
    """The first stretch that says anything of the encoding; nothing if all is ASCII."""
    head = block = content.read(_BLOCK)
    if b"\0" in head or head.startswith(b"%PDF-"):
        return head
    before = b""
    while block.isascii():
        before, block = block[-1024:], content.read(_BLOCK)
        if not block:
            return b""
    first = _NOT_ASCII.search(block := before + block)
    assert first
    return (block[max(0, first.start() - 1024) :] + content.read(_BLOCK))[:_BLOCK]


def read_blocks(
    content: IO[bytes], encoding: str, progress: Callable[[int], None] | None = None
) -> Iterator[str]:
    """The text in pieces, without a byte-order mark. No piece ends inside a CRLF."""
    decoder = codecs.getincrementaldecoder(encoding)()
    line = 1
    position = 0
    held = ""
    while True:
        block = content.read(_BLOCK)
        try:
            text = held + decoder.decode(block, final=not block)
        except UnicodeError as error:
            if isinstance(error, UnicodeDecodeError):
                held += error.object[: error.start].decode(encoding, "ignore")
            line += count_line_ends(held)
            raise FormatError(f"the text is not valid {encoding}. {_ADVICE}", line) from None
        if not position:
            text = text.lstrip("\ufeff")
        if ("\0" in text or not text.isascii()) and (found := _NOT_TEXT.search(text)):
            raise FormatError(
                f"read as {encoding}, it holds a NUL or other binary data. {_ADVICE}",
                line + count_line_ends(text[: found.start()]),
            )
        text, held = (text[:-1], "\r") if block and text.endswith("\r") else (text, "")
        line += count_line_ends(text)
        position += len(block)
        if text:
            yield text
        if progress:
            progress(position)
        if not block:
            return


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their ends (LF, CRLF or CR) as they are."""
    count = size = 0
    begun: list[str] = []
    for block in blocks:
        lines = io.StringIO(block, newline="").readlines()
        if size + len(lines[0]) > LINE_LIMIT:
            raise FormatError(f"the line is longer than {LINE_LIMIT:,} characters.", count + 1)
        rest = "" if block.endswith(("\n", "\r")) else lines.pop()
        if lines:
            lines[0] = "".join([*begun, lines[0]])
            begun, size = [], 0
        begun.append(rest)
        size += len(rest)
        yield from lines
        count += len(lines)
    if size:
        yield "".join(begun)


def count_line_ends(text: str) -> int:
    return text.count("\n") + text.count("\r") - text.count("\r\n")


def head(lines: Iterator[str]) -> list[str]:
    """Take enough lines from the start of a file to tell its format and layout."""
    taken: list[str] = []
    size = 0
    for line in lines:
        taken.append(line)
        size += len(line)
        if size >= _BLOCK:
            break
    return taken
