"""brat's pairs of files: x.txt holds the text and x.ann its annotations."""

import re
import sys
from collections.abc import Callable, Iterable, Iterator
from itertools import pairwise
from pathlib import Path, PurePosixPath
from zipfile import ZIP_DEFLATED, ZipFile

from annotator.text.documents import flatten
from annotator.text.values import Document, Sentence, Span, Status

from . import fields
from .column_writer import label_without_spaces
from .common import LINE_LIMIT, FormatError, Writing, quoted
from .offsets import Mark, placed
from .reading import Reading

ENTITY = re.compile(r"T\S*\t(\S+) (\d{1,12} \d{1,12}(?:;\d{1,12} \d{1,12})*)(?:\t(.*))?")
_OTHER = re.compile(r"([REAMN#*])\S*\t")
_LEFT_OUT = {"R": "Relations, left out", "*": "Relations, left out", "E": "Events, left out"}
_LINE = re.compile(r"\S(?:[^\n\r\v\f\x1c-\x1e\x85\u2028\u2029]*\S)?")


def read(reading: Reading) -> Iterator[Document]:
    file = reading.file
    if file.text is None:
        raise FormatError(f"a brat file needs its text, and {file.stem}.txt is not with it.")
    source = Reading(file.text, reading.options, reading.report)
    try:
        if file.text.size > 4 * LINE_LIMIT or len(text := "".join(source.blocks())) > LINE_LIMIT:
            raise FormatError(f"the record is longer than {LINE_LIMIT:,} characters.")
    except FormatError as error:
        raise FormatError(error.within(PurePosixPath(file.text.name).name)) from None
    if not reading.encoding.startswith("utf") and not text.isascii():
        reading.encoding = source.encoding  # the longer file shows a code page better

    entries = list(_entries(reading))
    try:
        marks = placed(text, [mark for _, mark in entries], reading)
    except FormatError:
        for number, mark in entries:  # to name the line
            try:
                placed(text, [mark], reading.ahead(), unit="code-points")
            except FormatError as error:
                raise FormatError(str(error), number) from None
        raise

    pieces: dict[int, list[Mark]] = {}
    for (number, _), mark in zip(entries, marks, strict=True):
        pieces.setdefault(number, []).append(mark)
    whole, unsure = [], []
    for parts in pieces.values():
        parts.sort(key=lambda part: part.start)
        # brat itself cuts an entity at each line break.
        if any(text[left.end : right.start].strip() for left, right in pairwise(parts)):
            reading.notes["Discontinuous spans, left out and their parts marked as unsure"] += 1
            unsure += [[part.start, part.end] for part in parts]
        else:
            whole.append(Mark(parts[0].start, max(part.end for part in parts), parts[0].label))
    # brat makes an empty .ann file for each text, whether or not anyone has looked at it.
    reading.notes["Empty .ann files, taken as unlabelled"] += not entries
    status: Status = "finished" if entries else "untouched"
    sentence = fields.labelled(text, whole, status, reading, unsure=fields.stretches(unsure, text))
    if text.strip():
        yield fields.document(sentence, {"file": file.text.member or file.text.name})


def _entries(reading: Reading) -> Iterator[tuple[int, Mark]]:
    for number, line in enumerate(reading.lines(), 1):
        if found := ENTITY.fullmatch(line.rstrip("\r\n")):
            label, places, words = found.groups()
            ranges = [tuple(map(int, place.split())) for place in places.split(";")]
            at = 0
            for start, end in ranges:
                # The words of several fragments are joined by single spaces.
                surface = words if len(ranges) == 1 or not words else words[at : at + end - start]
                at += end - start + 1
                yield number, Mark(start, end, label, surface or None)
        elif other := _OTHER.match(line):
            reading.notes[_LEFT_OUT.get(other[1], "Attributes, links and notes, left out")] += 1
        elif line.strip():
            raise FormatError(f"this is not a line of brat's: {quoted(line.strip())}.", number)


def save(documents: Iterable[Document], path: Path, writing: Writing) -> None:
    """Into a zip if the name says so, else into a folder."""
    if path.suffix.lower() == ".zip":
        with ZipFile(path, "x", ZIP_DEFLATED, compresslevel=1) as archive:
            _write(documents, archive.writestr, writing)
    else:
        path.mkdir()
        _write(documents, lambda name, content: _in(path, name).write_bytes(content), writing)


def _in(folder: Path, name: str) -> Path:
    """Without the characters that the locale cannot put in a file's name."""
    encoding = sys.getfilesystemencoding()
    return folder / name.encode(encoding, "ignore").decode(encoding)


def _write(
    documents: Iterable[Document], put: Callable[[str, bytes], object], writing: Writing
) -> None:
    labels: dict[str, None] = {}
    for number, document in enumerate(documents, 1):
        whole = flatten(document)
        spans = [s._replace(label=label_without_spaces(s.label, writing)) for s in whole.spans]
        labels |= dict.fromkeys(span.label for span in spans)
        given = document.meta.get("file") if writing.by_document else None
        stem = re.sub(r"\W+", "-", PurePosixPath(given).stem)[:60] if isinstance(given, str) else ""
        name = f"{number:06}-{stem}".rstrip("-")
        lines = [_entry(index, span, whole) for index, span in enumerate(spans, 1)]
        writing.losses["Texts with no entity, whose empty .ann file looks unread"] += not lines
        put(f"{name}.txt", whole.text.encode())
        put(f"{name}.ann", "".join(lines).encode())
    sections = ["[entities]", *labels, "[relations]"]
    sections += ["<OVERLAP>\tArg1:<ENTITY>, Arg2:<ENTITY>, <OVL-TYPE>:<ANY>"]
    put("annotation.conf", "\n".join([*sections, "[events]", "[attributes]", ""]).encode())


def _entry(index: int, span: Span, whole: Sentence) -> str:
    parts = list(_LINE.finditer(whole.text, span.start, span.end))
    places = ";".join(f"{part.start()} {part.end()}" for part in parts)
    return f"T{index}\t{span.label} {places}\t{' '.join(part[0] for part in parts)}\n"
