"""Plain text into paragraphs, and paragraphs into sentences."""

import io
from bisect import bisect_left
from collections.abc import Iterable, Iterator

import regex
import sentencex

from .values import Document, Sentence, Token
from .wrapping import mark_wraps

DOCUMENT_LENGTH = 100_000  # a longer paragraph becomes several documents, cut between sentences

_WINDOW = 2_000  # the splitter's time grows with the square of what it is given
_WIDEST_WINDOW = 32_000
_ODD_SPACE = regex.compile(r"[^\S ]")
_LOWER_CASE_START = regex.compile(r"(?<=[。！？][”’」』 ]?)[a-z0-9]")
_ITEM_NUMBER = regex.compile(r"\s*(?:\d{1,3}\.)+\s*")


def split_documents(lines: Iterable[str]) -> Iterator[Document]:
    """One document a paragraph, from lines with their ends. The texts, joined, are the input.

    Blank lines belong to the paragraph before them. A document has no sentences only if it
    is all whitespace.
    """
    parts: list[str] = []
    size = 0
    ended = False
    for line, wraps in mark_wraps(lines):
        blank = not line.strip()
        if ended and not blank:
            yield from _documents("".join(parts))
            parts, size = [], 0
        elif size > 2 * DOCUMENT_LENGTH:
            *whole, last = _documents("".join(parts))
            yield from whole
            # The last sentence may go on in the lines to come.
            cut = last.sentences[-1].start if last.sentences and not blank else len(last.text)
            if cut:
                done = tuple(sentence for sentence in last.sentences if sentence.start < cut)
                yield Document(last.text[:cut], done)
            parts, size = [last.text[cut:]], len(last.text) - cut
        parts.append(line)
        size += len(line)
        if not blank:
            ended = not wraps
    if size:
        yield from _documents("".join(parts))


def sentence_ranges(text: str) -> list[Token]:
    """Where the sentences of a text of any number of paragraphs lie."""
    if "\n" not in text and "\r" not in text:
        return list(_sentence_ranges(text))
    ranges = []
    origin = 0
    for document in split_documents(io.StringIO(text, newline="")):
        ranges += [(origin + s.start, origin + s.start + len(s.text)) for s in document.sentences]
        origin += len(document.text)
    return ranges


def _documents(paragraph: str) -> Iterator[Document]:
    origin = 0
    sentences: list[Sentence] = []
    for start, end in _sentence_ranges(paragraph):
        if end - origin > DOCUMENT_LENGTH and start > origin:
            yield Document(paragraph[origin:start], tuple(sentences))
            origin, sentences = start, []
        sentences.append(Sentence(paragraph[start:end], start - origin))
    yield Document(paragraph[origin:], tuple(sentences))


def _sentence_ranges(paragraph: str) -> Iterator[Token]:
    # The splitter sees each line end as one space, so that CRLF and LF give the same sentences.
    flat = paragraph.rstrip()
    dropped: list[int] = []
    if "\r\n" in flat:
        pairs = regex.finditer("\r\n", flat)
        dropped = [pair.start() - count for count, pair in enumerate(pairs)]
    flat = _ODD_SPACE.sub(" ", flat.replace("\r\n", " "))
    if not flat.isascii():  # it would not break before "iPhone", even after a Chinese full stop
        flat = _LOWER_CASE_START.sub("X", flat)
    start = 0
    for end in _sentence_ends(flat):
        piece = flat[start:end]
        if start == 0 and end < len(flat) and _ITEM_NUMBER.fullmatch(piece):
            continue
        if core := piece.strip():
            first = end - len(piece.lstrip())
            last = first + len(core)
            yield first + bisect_left(dropped, first), last + bisect_left(dropped, last)
        start = end


def _sentence_ends(text: str) -> Iterator[int]:
    start, size = 0, _WINDOW
    while len(text) - start > size:
        # Near the window's edge a quotation may be open, or an abbreviation cut in two.
        ends = [end for end in _breaks(text[start : start + size]) if end <= size - _WINDOW // 4]
        if not ends and size < _WIDEST_WINDOW:
            size *= 2
            continue
        ends = ends or [size]
        yield from (start + end for end in ends)
        start, size = start + ends[-1], _WINDOW
    yield from (start + end for end in _breaks(text[start:]))
    yield len(text)


def _breaks(text: str) -> list[int]:
    # The English rules know Chinese punctuation too, and spare "Dr." inside Chinese text.
    found = sentencex.get_sentence_boundaries("en", text)
    return [sentence["start_index"] for sentence in found[1:] if sentence["start_index"]]
