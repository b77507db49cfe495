"""Plain text: paragraphs, hard-wrapped or not, or one sentence a line."""

from collections.abc import Iterable, Iterator

from annotator.text.sentences import split_documents
from annotator.text.values import Document

from .common import SENTENCE_LIMIT, Tally, too_long
from .decoding import count_line_ends


def read(lines: Iterator[str]) -> Iterator[Document]:
    line = 1
    for document in split_documents(lines):
        for sentence in document.sentences:
            if len(sentence.text) > SENTENCE_LIMIT:
                line += count_line_ends(document.text[: sentence.start])
                raise too_long("Break it up with punctuation or line breaks", line)
        line += count_line_ends(document.text)
        if document.sentences:
            yield document


def write(documents: Iterable[Document], tally: Tally, with_status: bool) -> Iterator[str]:
    for document in documents:
        for sentence in document.sentences:
            lines = sentence.text.splitlines()
            tally.sentences += 1
            tally.losses["Plain text holds no labels. Entities left out"] += len(sentence.spans)
            tally.losses["Sentences whose line breaks became spaces"] += len(lines) > 1
            tally.losses["Plain text holds no status. Sentences written without"] += with_status
            yield " ".join(lines) + "\n"
