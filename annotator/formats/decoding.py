"""A file's bytes as lines of text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from pathlib import Path

import chardet

from .common import LINE_LIMIT, BadFile, quoted

_BLOCK = 1 << 16
_LEAST_CONFIDENCE = 0.01
_NOT_ASCII = re.compile(rb"[\x80-\xff]")
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ADVICE = "Save it as UTF-8, or name its encoding with --encoding"
# Given every encoding it knows, chardet takes short Western text for Mac or DOS code pages.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"),
    *("utf-32-be", "gb18030", "big5hkscs", "cp932", "cp949", "cp874"),
    *(f"cp{number}" for number in range(1250, 1259)),
)


def choose_encoding(path: Path, given: str | None) -> str:
    if given:
        try:
            "a".encode(given)
        except (LookupError, ValueError):
            raise BadFile(
                f"{quoted(given)} is not the name of an encoding. Try utf-8, gb18030 or cp1252"
            ) from None
        return given
    guess = chardet.detect(_sample(path), compat_names=False, include_encodings=_CANDIDATES)
    if guess["encoding"] is None:
        raise BadFile(
            f"this is a binary file ({guess['mime_type']}), not text. Unpack a zip first, and "
            "save a PDF, Word or Excel file as plain text"
        )
    # UTF-8 with a damaged byte fits no encoding well. Reading it as UTF-8 names the bad line.
    return guess["encoding"] if guess["confidence"] >= _LEAST_CONFIDENCE else "utf-8"


def _sample(path: Path) -> bytes:
    """The file's start or, as ASCII says nothing of the encoding, the first place that does."""
    with path.open("rb") as file:
        head = block = file.read(_BLOCK)
        if b"\0" in head or head.startswith(b"%PDF-"):
            return head
        while block.isascii():
            if not (block := file.read(_BLOCK)):
                return head
        first = _NOT_ASCII.search(block)
        assert first
        file.seek(max(0, file.tell() - len(block) + first.start() - 1024))
        return file.read(_BLOCK)


def read_lines(
    path: Path, encoding: str, progress: Callable[[int], None] | None = None
) -> Iterator[str]:
    """Lines with their ends (LF, CRLF or CR) as they are, and without a byte-order mark."""
    decoder = codecs.getincrementaldecoder(encoding)()
    count = 0
    rest = ""
    with path.open("rb") as file:
        while True:
            at_start = file.tell() == 0
            # Growing with an unfinished line keeps the time for a huge one linear.
            block = file.read(max(_BLOCK, len(rest)))
            try:
                text = rest + decoder.decode(block, final=not block)
            except UnicodeError as error:
                if isinstance(error, UnicodeDecodeError):
                    rest += error.object[: error.start].decode(encoding, "ignore")
                line = count + count_line_ends(rest) + 1
                raise BadFile(f"the text is not valid {encoding}. {_ADVICE}", line) from None
            if at_start:
                text = text.lstrip("\ufeff")
            if found := _NOT_TEXT.search(text):
                raise BadFile(
                    f"read as {encoding}, it holds a NUL or other binary data. {_ADVICE}",
                    count + count_line_ends(text[: found.start()]) + 1,
                )
            lines = io.StringIO(text, newline="").readlines()
            if lines and len(lines[0]) > LINE_LIMIT:
                raise BadFile(f"the line is longer than {LINE_LIMIT:,} characters", count + 1)
            rest = lines.pop() if block and lines and not text.endswith("\n") else ""
            yield from lines
            count += len(lines)
            if progress:
                progress(file.tell())
            if not block:
                return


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
