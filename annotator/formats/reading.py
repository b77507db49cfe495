"""One file being read: its text, the options, and where to report."""

import re
from collections.abc import Callable, Iterator
from dataclasses import replace
from functools import cached_property
from typing import Any

from annotator.text.values import Document

from .common import FormatError, Options, Report, quoted
from .decoding import check_encoding, detect_encoding, read_blocks, split_lines
from .inputs import File

_JOINT = re.compile(r"\ufeff(?<![^\r\n]\ufeff)(?=\S)")


class Reading:
    reader: Callable[["Reading"], Iterator[Document]]  # its format's, once that is known

    def __init__(
        self,
        file: File,
        options: Options,
        report: Report,
        progress: Callable[[int], None] | None = None,
    ) -> None:
        self.file, self.options, self.report, self.progress = file, options, report, progress
        self.notes = report.notes
        self.memory: dict[str, Any] = {}  # what one record tells a reader about the next ones

    @cached_property
    def encoding(self) -> str:
        if self.options.encoding:
            return check_encoding(self.options.encoding)
        with self.file.open() as content:
            return detect_encoding(content)

    @cached_property
    def tag_names(self) -> dict[str, str]:
        entries = (self.options.tag_names or "").replace("，", ",").split(",")
        pairs = [entry.strip(" \n\"'[]").rpartition("=") for entry in entries]
        return {
            number.strip() or str(index): name.strip()
            for index, (number, _, name) in enumerate(pairs)
            if name.strip()
        }

    def tag_name(self, number: object) -> str:
        if not self.tag_names:
            raise FormatError(
                "the tags are numbers, and their names are not in the file. Give the tag names "
                "in order (--tag-names O,B-PER,I-PER)."
            )
        if str(number) not in self.tag_names:
            raise FormatError(f"the given tag names have none for the number {quoted(number)}.")
        return self.tag_names[str(number)]

    def blocks(self) -> Iterator[str]:
        with self.file.open() as content:
            yield from read_blocks(content, self.encoding, self.progress)

    def lines(self) -> Iterator[str]:
        return split_lines(self.blocks())

    def rows(self) -> Iterator[str]:
        """Lines, without the byte-order marks that files keep when they are joined."""
        return split_lines(_JOINT.sub("", block) for block in self.blocks())

    def again(self) -> "Reading":
        """The same file for a look ahead, which reports nothing and passes over bad records."""
        return Reading(self.file, replace(self.options, skip_bad=True), Report())

    def ahead(self) -> "Reading":
        """A look ahead at a text file, whose encoding is detected only once."""
        other = self.again()
        other.encoding = self.encoding
        return other

    def bad(self, error: FormatError, line: int | str | None) -> None:
        """Refuse the file for one record's fault or, if asked to, skip the record."""
        error.line = error.line or line
        if not self.options.skip_bad:
            raise error
        self.report.skip(error.within(self.file.name))
