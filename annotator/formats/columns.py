"""Reads column files: one token a line with its tag, and a blank line after each sentence."""

import re
from collections.abc import Callable, Iterator
from itertools import chain, groupby, islice

from annotator.text.documents import stacked
from annotator.text.sentences import DOCUMENT_LENGTH
from annotator.text.values import Document, Sentence

from .column_layout import DOCUMENT_MARK, TEXT_COMMENT, Layout, find_layout, split_row, unquoted
from .column_text import tagged
from .common import SENTENCE_LIMIT, FormatError, quoted, too_long
from .decoding import head
from .reading import Reading
from .tags import is_tag

NUMBERED_TOKEN = re.compile(r"(\S+[ \t])(\d{1,3})\s*")
_NEW_DOCUMENT = re.compile(r"#\s*newdoc\b")
_MOST_LINES = SENTENCE_LIMIT + 100  # with room for comments
_BLANK_LINES = "Put a blank line after each sentence."


def read(reading: Reading) -> Iterator[Document]:
    lines = reading.rows()
    if reading.tag_names:
        lines = (_with_named_tag(line, reading) for line in lines)
    sample = head(lines)
    layout = find_layout(sample)
    if layout is None:
        for number, line in enumerate(sample, 1):
            if line.strip() and not line.startswith(("#", DOCUMENT_MARK)):
                raise FormatError(
                    "expected a token and a known tag, such as O or B-PER, but found "
                    f"{quoted(line.strip())}.",
                    number,
                )
        layout = Layout(False, 2, 0, 1, False, False, False, False)

    marked = False
    group: list[Sentence] = []
    start = 0
    for sentence in _sentences(chain(sample, lines), layout, reading):
        if group and (sentence is None or start + len(sentence.text) > DOCUMENT_LENGTH):
            yield stacked(group)
            group, start = [], 0
        if sentence is None:
            marked = True
        elif marked:
            group.append(sentence)
            start += len(sentence.text) + 1
        else:
            yield Document(sentence.text, (sentence,))
    if group:
        yield stacked(group)


def _with_named_tag(line: str, reading: Reading) -> str:
    found = NUMBERED_TOKEN.fullmatch(line)
    return f"{found[1]}{reading.tag_names.get(found[2], found[2])}\n" if found else line


def _sentences(lines: Iterator[str], layout: Layout, reading: Reading) -> Iterator[Sentence | None]:
    """Each sentence, and None where a document begins."""
    number = 1
    heading = layout.heading
    for key, run in groupby(lines, _sentence_key(layout)):
        if key is True:
            number += sum(1 for _ in run)
            continue
        block = list(islice(run, _MOST_LINES))
        if len(block) == _MOST_LINES:
            raise too_long(_BLANK_LINES, number)
        # Marks and comments are rare, so only the lines that may be one are looked at singly.
        special = [
            index
            for index, line in enumerate(block)
            if line[0] in "#-" and (line[0] == "#" or line.startswith(DOCUMENT_MARK))
        ]
        first = 0
        text = None
        for index in [*special, len(block)]:
            line = block[index] if index < len(block) else ""
            if line.startswith("#") and not _is_comment(line, layout, leading=index == first):
                continue
            if heading and index > first:
                first, heading = first + 1, False
            if index > first:
                try:
                    if sentence := _sentence(block[first:index], number + first, text, layout):
                        yield sentence
                except FormatError as error:
                    reading.bad(error, number)
                text = None
            first = index + 1
            if line.startswith(DOCUMENT_MARK) or _NEW_DOCUMENT.match(line):
                yield None
            elif found := TEXT_COMMENT.match(line):
                text = line[found.end() :].strip()
        number += len(block)


def _sentence_key(layout: Layout) -> Callable[[str], bool | list[str]]:
    """True of a blank line, and the same for all the lines of a sentence."""
    if not layout.counters:
        return str.isspace
    current = [""] * len(layout.counters)

    def key(line: str) -> bool | list[str]:
        nonlocal current
        if len(fields := split_row(line, layout.tabs)) == layout.width:
            current = [fields[i] or last for i, last in zip(layout.counters, current, strict=True)]
        return line.isspace() or current

    return key


def _is_comment(line: str, layout: Layout, *, leading: bool) -> bool:
    if TEXT_COMMENT.match(line):
        return True
    fields = split_row(line, layout.tabs)
    fits = len(fields) == layout.width
    if fits and is_tag(fields[layout.tag]):
        return False
    if _NEW_DOCUMENT.match(line):
        return True
    # A hashtag with a mistyped tag must be reported, not skipped.
    return leading and (not fits or line.startswith("# "))


def _sentence(lines: list[str], number: int, text: str | None, layout: Layout) -> Sentence | None:
    words, tags = _words_and_tags(lines, number, layout)
    if layout.quoted and '"' in "".join(words):
        words = list(map(unquoted, words))
    found = tagged(words, tags, text, bare=layout.bare, characters=layout.characters, line=number)
    if found and len(found.text) > SENTENCE_LIMIT:
        raise too_long(_BLANK_LINES, number)
    return found


def _words_and_tags(lines: list[str], number: int, layout: Layout) -> tuple[list[str], list[str]]:
    width = layout.width
    # Splitting a whole sentence at once is several times faster than line by line. A NUL, which
    # no file may hold, stands between the lines to prove that each had the right width.
    block = " \0 ".join(lines)
    fields = block.split()
    regular = (
        len(fields) == (width + 1) * len(lines) - 1
        and fields[width :: width + 1].count("\0") == len(lines) - 1
        and (not layout.tabs or block.count(" ") == 2 * (len(lines) - 1))
    )
    if regular:
        return fields[layout.token :: width + 1], fields[layout.tag :: width + 1]
    rows = [_row(line, number + index, layout) for index, line in enumerate(lines)]
    return [row[layout.token] for row in rows], [row[layout.tag] for row in rows]


def _row(line: str, number: int, layout: Layout) -> list[str]:
    fields = split_row(line, layout.tabs)
    if len(fields) != layout.width and not layout.tabs:
        # A no-break space may be part of a token.
        fields = [field.strip() for field in re.split("[ \t]+", line.strip())]
    if len(fields) == layout.width - 1 and layout.token == 0 and line[0].isspace():
        fields.insert(0, "")
    # Columns after the token and the tag are not read, so they may be empty.
    spare = layout.tabs and max(layout.token, layout.tag) < len(fields) < layout.width
    if len(fields) != layout.width and not spare:
        raise FormatError(
            f"expected {layout.width} columns, like the other lines, but found {len(fields)}: "
            f"{quoted(line.strip())}.",
            number,
        )
    return fields
