"""Files in and out: one module a format, and one table of them."""

import os
import re
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from uuid import uuid4

from annotator.errors import UserError
from annotator.text.values import Document

from . import column_writer, columns, jsonl, plain, tags
from .column_layout import find_layout
from .common import BadFile, Tally
from .decoding import choose_encoding, head, read_lines
from .foreign import refuse_foreign_lines

__all__ = ["FORMATS", "SUFFIXES", "Format", "Written", "detect", "read", "write"]


@dataclass(frozen=True, slots=True)
class Format:
    title: str
    suffixes: tuple[str, ...]  # the usual one first
    read: Callable[[Iterator[str]], Iterator[Document]]
    write: Callable[[Iterable[Document], Tally, bool], Iterator[str]]
    finished_only: bool = False  # whatever it holds reads as finished


@dataclass(frozen=True, slots=True)
class Written:
    sentences: int
    notes: list[str]  # what the format could not hold, and how much

    def __str__(self) -> str:
        count = f"{self.sentences:,} sentence{'' if self.sentences == 1 else 's'}."
        return "\n".join([count, *self.notes])


def _columns(name: str, scheme: tags.Scheme, *suffixes: str) -> Format:
    writer = partial(column_writer.write, scheme)
    return Format(f"Columns, {name}", suffixes, columns.read, writer, finished_only=True)


FORMATS = {
    "jsonl": Format("JSON Lines", (".jsonl", ".json"), jsonl.read, jsonl.write),
    "columns": _columns("IOB2", tags.IOB2, ".conll", ".iob", ".iob2", ".bio", ".tsv"),
    "bioes": _columns("BIOES", tags.BIOES, ".bioes"),
    "bmes": _columns("BMES", tags.BMES, ".bmes"),
    "text": Format("Plain text", (".txt",), plain.read, plain.write),
}
SUFFIXES = {name: entry.suffixes[0] for name, entry in FORMATS.items()}

_BY_SUFFIX = {suffix: name for name, entry in FORMATS.items() for suffix in entry.suffixes}
_JSON_START = re.compile(r"""\s*(?:\[\s*)*\{\s*["'][^\n]*?["']\s*:|\s*\[\s*(?:\[\s*)*"[^\n]*",""")
_EMPTY = "the file is empty: it holds no sentences"


def read(
    path: Path,
    *,
    format: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Iterator[Document]:
    """Stream a file's documents. `progress` hears how many bytes have been read.

    A fault raises UserError when the stream reaches it, so keep nothing before the end.
    """
    with _reading(path):
        encoding = choose_encoding(path, encoding)
        entry = _named(format or _detect(path, encoding))
        documents = entry.read(read_lines(path, encoding, progress))
        first = next(documents, None)
        if first is None:
            raise BadFile(_EMPTY)
        yield first
        yield from documents


def detect(path: Path, encoding: str | None = None) -> str:
    """The name of a file's format: "jsonl", "text", or "columns" for every tag scheme."""
    with _reading(path):
        return _detect(path, choose_encoding(path, encoding))


def write(
    path: Path,
    documents: Iterable[Document],
    *,
    format: str | None = None,
    with_status: bool = False,
) -> Written:
    """Write the documents' sentences as UTF-8, all of them or none."""
    name = format or _BY_SUFFIX.get(path.suffix.lower())
    if name is None:
        raise UserError(
            f"{path.name}: cannot tell the format from the name. End it in one of "
            f"{', '.join(_BY_SUFFIX)}, or choose with --format."
        )
    entry = _named(name)
    if with_status and entry.finished_only:
        raise UserError(
            f"{path.name}: a column file has no place for a status, so untouched sentences would "
            "look finished. Export all sentences as .jsonl, or only the finished ones as columns."
        )
    tally = Tally()
    try:
        _replace(path, entry.write(documents, tally, with_status))
    except OSError as error:
        raise UserError(f"{path}: cannot be written ({error.strerror or error}).") from error
    except UnicodeEncodeError as error:
        raise UserError(
            f"{path.name}: sentence {tally.sentences} holds a lone surrogate, which is not text."
        ) from error
    return Written(tally.sentences, tally.notes())


def _named(name: str) -> Format:
    if name not in FORMATS:
        raise UserError(f"There is no format {name!r}. Choose from {', '.join(FORMATS)}.")
    return FORMATS[name]


@contextmanager
def _reading(path: Path) -> Iterator[None]:
    try:
        if path.is_dir():
            raise BadFile("this is a folder. Name the files in it")
        if not path.exists():
            raise UserError(f"{path}: there is no such file.")
        if not path.is_file():
            raise BadFile("this is a pipe or a device. Save its content to a file first")
        yield
    except BadFile as error:
        place = f"{path.name}, line {error.line}" if error.line else path.name
        raise UserError(f"{place}: {error}.") from None
    except OSError as error:
        raise UserError(f"{path}: cannot be read ({error.strerror or error}).") from error


def _detect(path: Path, encoding: str) -> str:
    lines = head(line for line in read_lines(path, encoding) if not line.isspace())
    if not lines:
        raise BadFile(_EMPTY)
    if _JSON_START.match("".join(lines[:5])[:2000]):
        return "jsonl"
    layout = find_layout(lines)
    if layout and layout.convincing:
        return "columns"
    # A damaged file must be refused by the reader that its name promises, not read as text.
    suffix = path.suffix.lower()
    promised = _BY_SUFFIX.get(suffix, "text")
    if promised == "jsonl":
        return promised
    if promised != "text" and suffix != ".tsv":
        return "columns"
    refuse_foreign_lines(lines, suffix)
    return "text"


def _replace(path: Path, chunks: Iterable[str]) -> None:
    if path.exists() and not path.is_file():
        raise UserError(f"{path}: this is a folder or a device. Name a file to write.")
    target = Path(os.path.realpath(path))  # a link keeps pointing at the export
    draft = target.with_name(f".{uuid4().hex}.part")
    try:
        with draft.open("x", encoding="utf-8", newline="") as file:
            if target.exists():
                draft.chmod(target.stat().st_mode)
            file.writelines(chunks)
            file.flush()
            os.fsync(file.fileno())
        draft.replace(target)
    finally:
        draft.unlink(missing_ok=True)
