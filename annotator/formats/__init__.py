"""Files in and out: one module a format, and one table of them."""

import csv
import zipfile
import zlib
from collections.abc import Callable, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from dataclasses import astuple, replace
from pathlib import Path
from typing import Any

from annotator.errors import UserError
from annotator.text.values import Document

from . import records
from .common import FormatError, Options, Report, counted
from .inputs import File, file_at, files_in, fingerprint, is_zip, name_of, together
from .output import Written, format_for, write, write_parts
from .reading import Reading
from .recognition import recognise
from .table import BY_SUFFIX, FORMATS, SUFFIXES, format_name

__all__ = ["FORMATS", "SUFFIXES", "Options", "Report", "Written", "counted", "digest", "read"]
__all__ += ["format_for", "format_name", "read_together", "title_of", "together", "write"]
__all__ += ["read_lines", "write_parts"]

Progress = Callable[[int], None]


def read(path: Path, *, progress: Progress | None = None, **options: Any) -> Iterator[Document]:
    """Stream the documents of a file, folder or zip. `progress` hears of the bytes read.

    A fault raises UserError when the stream reaches it, so keep nothing before the end.
    """
    return read_together([path], Options(**options), Report(), progress)


def read_together(
    paths: Sequence[Path], options: Options, report: Report, progress: Progress | None = None
) -> Iterator[Document]:
    if options.format:
        options = replace(options, format=format_name(options.format))
    count = done = 0
    with ExitStack() as stack:
        with _refusing(title_of(paths)):
            files = files_in(paths, stack, brat=_pairs_brat(options))
        for file in files:
            reading = Reading(file, options, report, progress and _share(progress, done, file))
            before, skipped = count, report.notes["Bad records skipped"]
            try:
                with _refusing(file.name):
                    for document in _read_file(reading):
                        count += 1
                        yield document
            except UserError as error:
                # Half a file is never kept.
                if not options.skip_bad or count > before or len(files) == 1:
                    raise
                report.skip(str(error))
            if count == before and skipped == report.notes["Bad records skipped"]:
                report.notes["Files with no text, left out"] += 1
            done += file.stored
            if progress:
                progress(done)
    if not count:
        empty = f"{title_of(paths)}: it is empty, or holds no sentences."
        raise UserError(report.skipped[0] if report.skipped else empty)


def read_lines(path: Path, encoding: str | None = None) -> Iterator[str]:
    """The lines of a plain text file, decoded as an import's are."""
    with _refusing(name_of(path)):
        yield from Reading(file_at(path), Options(encoding=encoding), Report()).lines()


def title_of(paths: Sequence[Path]) -> str:
    first = next((path for path in paths if path.suffix.lower() == ".ann"), paths[0])
    return name_of(first) if len(paths) < 3 else f"{name_of(first)} (+{len(paths) - 1:,})"


def digest(paths: Sequence[Path], options: Options) -> str:
    """Equal for the same content read in the same way."""
    with _refusing(title_of(paths)):
        content = fingerprint(paths, brat=_pairs_brat(options))
    how = astuple(replace(options, skip_bad=False))
    return " ".join([content, *(part or "-" for part in how)])


def _pairs_brat(options: Options) -> bool:
    return not options.format or format_name(options.format) == "brat"


def _share(progress: Progress, done: int, file: File) -> Progress:
    return lambda position: progress(done + position * file.stored // max(file.size, 1))


def _read_file(reading: Reading) -> Iterator[Document]:
    file, report = reading.file, reading.report
    name = reading.options.format
    # Label Studio also exports CSV, and a workbook is never anything else.
    if (
        name is None
        or is_zip(file)
        or (name in records.PARSERS and file.suffix in (".csv", ".tsv"))
    ):
        name = recognise(reading, BY_SUFFIX.get(file.suffix))
    reader = FORMATS[name].read
    if reader is None:
        raise FormatError(f"{FORMATS[name].title} can be written, but not read.")
    if name not in records.PARSERS:  # they are counted record by record
        report.formats[name] += 1
    reading.reader = reader
    yield from reader(reading)
    if name != "xlsx" and file.size:
        report.encodings[reading.encoding] += 1


@contextmanager
def _refusing(name: str) -> Iterator[None]:
    try:
        yield
    except FormatError as error:
        raise UserError(error.within(name)) from None
    except (zipfile.BadZipFile, zlib.error, EOFError, csv.Error):
        raise UserError(f"{name}: the file is cut off or damaged.") from None
    except OSError as error:
        raise UserError(f"{name}: cannot be read ({error.strerror or error}).") from error
