"""A file's bytes as text."""

import codecs
import io
import re
from collections.abc import Callable, Iterator
from functools import partial
from itertools import dropwhile, islice
from typing import IO

from .common import LINE_LIMIT, FormatError, quoted

_BLOCK = 1 << 16
_LEAST_CONFIDENCE = 0.01
_NOT_TEXT = re.compile("[\0\ud800-\udfff]")
_ADVICE = "Save it as UTF-8, or name its encoding (--encoding)."
# Given every encoding it knows, chardet takes short Western text for Mac or DOS code pages.
_CANDIDATES = (
    *("utf-8", "utf-8-sig", "utf-16", "utf-16-le", "utf-16-be", "utf-32", "utf-32-le"),
    *("utf-32-be", "gb18030", "big5hkscs", "cp932", "cp949", "cp874"),
    *(f"cp{number}" for number in range(1250, 1259)),
)
# An invalid byte is refused as a NUL is, which tells its line.
codecs.register_error("spanloop.nul", lambda error: ("\0", error.end))


def detect_encoding(content: IO[bytes]) -> str:
    import chardet

    # It weighs only the first 16 KB that it is given, and plain ASCII there would tell it nothing.
    kilobytes = iter(partial(content.read, 1024), b"")
    sample = islice(dropwhile(lambda part: part.isascii() and b"\0" not in part, kilobytes), 64)
    guess = chardet.detect(b"".join(sample), compat_names=False, include_encodings=_CANDIDATES)
    if guess["encoding"] is None:
        raise FormatError(
            f"this is a binary file ({guess['mime_type']}), not text. Save it as plain text, CSV "
            "or .xlsx, and unpack any archive but a zip."
        )
    if guess["confidence"] < _LEAST_CONFIDENCE:
        raise FormatError(f"its encoding cannot be told, or it is damaged. {_ADVICE}")
    return guess["encoding"]


def read_blocks(
    content: IO[bytes], encoding: str, progress: Callable[[int], None] | None = None
) -> Iterator[str]:
    """The text without a byte-order mark, in pieces that end with a line unless it is too long."""
    line = 1
    try:
        text = io.TextIOWrapper(content, encoding, "spanloop.nul", newline="")
        block = text.read(_BLOCK).lstrip("\ufeff")
        while block := block + text.readline(LINE_LIMIT):
            if ("\0" in block or not block.isascii()) and (found := _NOT_TEXT.search(block)):
                line += count_line_ends(block[: found.start()])
                raise UnicodeError
            yield block
            if progress:
                progress(content.tell())
            line += count_line_ends(block)
            block = text.read(_BLOCK)
    except UnicodeError:
        raise FormatError(f"the text is not valid {encoding}. {_ADVICE}", line) from None


def check_encoding(name: str) -> str:
    try:
        "a".encode(name)
    except (LookupError, ValueError):
        raise FormatError(
            f"{quoted(name)} is not the name of an encoding. Try utf-8, gb18030 or cp1252."
        ) from None
    return name


def split_lines(blocks: Iterator[str]) -> Iterator[str]:
    """Lines with their ends (LF, CRLF or CR) as they are."""
    count = 0
    for block in blocks:
        lines = io.StringIO(block, newline="").readlines()
        count += len(lines)
        if len(lines[-1]) >= LINE_LIMIT:
            raise FormatError(f"the line is longer than {LINE_LIMIT:,} characters.", count)
        yield from lines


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
