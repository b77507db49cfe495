"""Writes column files."""

import re
from collections.abc import Iterable, Iterator

from annotator.text.spans import outermost
from annotator.text.tokens import covered, split_at, tokenize
from annotator.text.values import Document, Sentence, Span, Token

from .column_layout import DOCUMENT_MARK, TEXT_COMMENT
from .column_text import join
from .common import Writing
from .fields import marks_to_write
from .offsets import Mark
from .tags import Scheme

# The longest stretches that a field can hold, by separator.
_FIELD = {" ": re.compile(r"\S+"), "\t": re.compile(r"\S+(?: +\S+)*")}


def write(scheme: Scheme, documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    for document in documents:
        if writing.by_document:
            yield f"{DOCUMENT_MARK}{scheme.separator}O\n\n"
        for sentence in document.sentences:
            yield _block(sentence, scheme, writing)


def flat_marks(sentence: Sentence, writing: Writing) -> list[Mark]:
    marks = marks_to_write(sentence)
    kept = outermost(marks) if len(marks) > 1 else marks
    note = "Tags cannot hold nested or overlapping entities. Shorter ones left out"
    writing.losses[note] += len(marks) - len(kept)
    return kept


def label_without_spaces(label: str, writing: Writing) -> str:
    written = "_".join(label.split())
    writing.losses["A label cannot hold a space. Entities with _ for it"] += written != label
    return written


def _block(sentence: Sentence, scheme: Scheme, writing: Writing) -> str:
    text, losses = sentence.text, writing.losses
    spans = [Span(*mark[:3]) for mark in flat_marks(sentence, writing)]
    tokens = _tokens(sentence, spans, scheme)
    words = [text[start:end] for start, end in tokens]
    tags = ["O"] * len(tokens)
    ranges = [covered(tokens, span.start, span.end) for span in spans]
    for span, (first, last) in zip(spans, ranges, strict=True):
        label = label_without_spaces(span.label, writing)
        tags[first:last] = scheme.tags(label, last - first)

    rows = [f"{word}{scheme.separator}{tag}\n" for word, tag in zip(words, tags, strict=True)]
    # Many programs stumble over comments, so the text is given only where an entity needs it.
    surfaces = [text[span.start : span.end] for span in spans]
    if not _survive_joining(surfaces, ranges, words):
        rows.insert(0, f"# text = {' '.join(text.strip().splitlines())}\n")
        losses["Entities whose line breaks became spaces"] += sum(
            len(surface.splitlines()) > 1 for surface in surfaces
        )
    return "".join(rows) + "\n"


def _tokens(sentence: Sentence, spans: list[Span], scheme: Scheme) -> list[Token]:
    text = sentence.text
    if sentence.tokens is None:
        return split_at(tokenize(text), spans)
    tokens = _fields(text, split_at(sentence.tokens, spans), scheme)
    if DOCUMENT_MARK in text or "#" in text:  # no token may read as a mark or a comment
        cuts = [
            (start, start + 1)
            for start, end in tokens
            if text.startswith(DOCUMENT_MARK, start, end) or TEXT_COMMENT.match(text, start, end)
        ]
        tokens = _fields(text, split_at(tokens, cuts), scheme)
    return tokens


def _fields(text: str, tokens: list[Token], scheme: Scheme) -> list[Token]:
    """The tokens without the whitespace that a column cannot hold."""
    joined = "".join([text[start:end] for start, end in tokens])
    if joined.split() == [joined]:
        return tokens
    find = _FIELD[scheme.separator].finditer
    return [field.span() for start, end in tokens for field in find(text, start, end)]


def _survive_joining(surfaces: list[str], ranges: list[tuple[int, int]], words: list[str]) -> bool:
    """Whether a reader that has only the words would space each entity as it was."""
    if all(last - first == 1 for first, last in ranges):
        return True
    for characters in {False, max(map(len, words)) == 1}:
        text, tokens = join(words, characters=characters)
        if surfaces != [text[tokens[first][0] : tokens[last - 1][1]] for first, last in ranges]:
            return False
    return True
