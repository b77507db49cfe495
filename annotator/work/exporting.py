"""A project's sentences into a file."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from itertools import groupby
from pathlib import Path

from sqlalchemy import Row

from annotator import formats
from annotator.project import Project
from annotator.text.values import Document, Sentence, Span
from db import corpus, schema


def export(
    project: Project,
    path: Path,
    *,
    format: str | None = None,
    everything: bool = False,
    watch: Callable[[Iterable[Row]], Iterable[Row]] = iter,
) -> formats.Written:
    """Write the finished sentences or, with `everything`, all of them with their status."""
    with project.db.read() as session:
        names = corpus.label_names(session)
        only = None if everything else schema.Answer.status == "finished"
        documents = _documents(watch(corpus.occurrences(session, only=only)), names)
        return formats.write(path, documents, format=format, with_status=everything)


def sentence_of(row: Row, names: Mapping[int, str]) -> Sentence:
    """A stored sentence with the answer in force."""
    return Sentence(
        row.text,
        tokens=row.tokens and tuple(map(tuple, row.tokens)),
        spans=tuple(Span(start, end, names[label]) for start, end, label in row.spans or ()),
        status=row.status,
        unsure=tuple(map(tuple, row.unsure or ())),
    )


def _documents(rows: Iterable[Row], names: Mapping[int, str]) -> Iterator[Document]:
    for _, group in groupby(rows, key=lambda row: row.document_id):
        places = list(group)
        yield Document("", tuple(sentence_of(row, names) for row in places), places[0].meta or {})
