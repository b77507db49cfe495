"""Plain text: paragraphs, hard-wrapped or not, or one sentence a line."""

from collections.abc import Iterable, Iterator
from dataclasses import replace

from annotator.text.sentences import DOCUMENT_LENGTH, split_documents
from annotator.text.values import Document, Sentence

from .common import SENTENCE_LIMIT, Writing, too_long
from .decoding import count_line_ends
from .reading import Reading


def read(reading: Reading) -> Iterator[Document]:
    """A document is a paragraph or, in a folder or a zip, a whole file."""
    member = reading.file.member
    return _whole(_paragraphs(reading), member) if member else _paragraphs(reading)


def _paragraphs(reading: Reading) -> Iterator[Document]:
    line = 1
    for document in split_documents(reading.lines()):
        long = next((s for s in document.sentences if len(s.text) > SENTENCE_LIMIT), None)
        if long:
            error = too_long("Break it up with punctuation or line breaks.")
            reading.bad(error, line + count_line_ends(document.text[: long.start]))
        elif document.sentences:
            yield document
        line += count_line_ends(document.text)


def _whole(paragraphs: Iterable[Document], name: str) -> Iterator[Document]:
    text = ""
    sentences: list[Sentence] = []
    for paragraph in paragraphs:
        if text and len(text) + len(paragraph.text) > DOCUMENT_LENGTH:
            yield Document(text, tuple(sentences), {"file": name})
            text, sentences = "", []
        sentences += [replace(s, start=s.start + len(text)) for s in paragraph.sentences]
        text += paragraph.text
    if text:
        yield Document(text, tuple(sentences), {"file": name})


def write(documents: Iterable[Document], writing: Writing) -> Iterator[str]:
    losses = writing.losses
    for document in documents:
        entities = sum(len(s.spans) + len(s.predicted or ()) for s in document.sentences)
        losses["Plain text holds no labels. Entities left out"] += entities
        if writing.with_status:
            losses["Plain text holds no status. Sentences written without"] += len(
                document.sentences
            )
        if writing.by_document:
            yield document.text if document.text.endswith(("\n", "\r")) else f"{document.text}\n\n"
        else:
            lines = document.text.splitlines()
            losses["Sentences whose line breaks became spaces"] += len(lines) > 1
            yield " ".join(lines) + "\n"
