"""Files into a project: all of them or none, in writes too short for an annotator to notice."""

import hashlib
import heapq
import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Literal

from sqlalchemy import select, update
from sqlalchemy.orm import Session

from annotator import formats
from annotator.errors import UserError
from annotator.project import Project, check_labels
from annotator.text.language import guess_language
from annotator.text.values import Document
from db import corpus, schema, training
from db.loading import Loader, NewDocument, NewSentence, discard_unfinished

Mode = Literal["labels", "text", "control"]
CONTROL_ONE_IN = 10
MOST_CONTROL = 300
BATCH_SENTENCES = 1000


@dataclass(frozen=True)
class Source:
    name: str
    digest: str
    documents: Iterable[Document]
    mode: Mode = "labels"


@dataclass
class Summary:
    name: str
    already_there: bool = False
    sentences: int = 0
    finished: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    learnt: int = 0  # sentences of a control file that came too late to be control ones

    def __str__(self) -> str:
        if self.already_there:
            return f"{self.name}: already imported, so nothing was added."
        line = f"{self.name}: {self.sentences:,} sentences, {self.finished:,} of them finished."
        if self.learnt:
            line += f" The model has already learnt {self.learnt:,}, so they will not score it."
        counts = ", ".join(f"{name} {count:,}" for name, count in self.entities.most_common())
        return f"{line} {self.entities.total():,} entities: {counts}." if counts else line


def file_source(
    path: Path,
    mode: Mode = "labels",
    *,
    format: str | None = None,
    encoding: str | None = None,
    progress: Callable[[int], None] | None = None,
) -> Source:
    if format is None or not path.is_file():
        format = formats.detect(path, encoding)
    with path.open("rb") as file:
        digest = hashlib.file_digest(file, "sha256").hexdigest()
    documents = formats.read(path, format=format, encoding=encoding, progress=progress)
    return Source(path.name, f"{digest} {format} {encoding or ''}", documents, mode)


def text_source(name: str, text: str, mode: Mode = "labels") -> Source:
    """Pasted text, which is read just as a file would be."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / name
        path.write_bytes(text.encode(errors="surrogatepass"))
        source = file_source(path, mode, encoding="utf-8")
        return replace(source, documents=list(source.documents))


@contextmanager
def exclusively(project: Project) -> Iterator[None]:
    """Wait for any other import, and leave nothing half done before or after."""
    with project.lock("import"):
        discard_unfinished(project.db)
        try:
            yield
        finally:
            discard_unfinished(project.db)


def import_sources(project: Project, sources: Sequence[Source]) -> list[Summary]:
    with exclusively(project):
        run = _Run(project)
        summaries = [run.add(source) for source in sources]
        run.finish()
    return summaries


class _Run:
    def __init__(self, project: Project) -> None:
        self.db = project.db
        with self.db.read() as session:
            self.label_ids = {name: id for id, name in corpus.label_names(session).items()}
            self.label_set_version = corpus.settings(session).label_set_version
        self.loader = Loader(self.label_set_version + 1)
        self.drawn: list[tuple[int, int]] = []  # digest and id of the candidates for control
        self.given_control: set[int] = set()
        self.sample: list[str] = []

    def add(self, source: Source) -> Summary:
        summary = Summary(source.name)
        with self.db.write() as session:
            same = select(schema.Import).where(schema.Import.digest == source.digest)
            earlier = session.scalars(same.order_by(schema.Import.id)).all()
            if any(source.mode in (row.mode, "text") for row in earlier):
                return replace(summary, already_there=True)
            row = schema.Import(name=source.name, digest=source.digest, mode=source.mode)
            self.loader.begin(session, row, same_text_as=earlier[0].id if earlier else None)
        for documents in _batches(source.documents):
            batch = [self._convert(document, source, row.id, summary) for document in documents]
            with self.db.write() as session:
                stored = self.loader.add(session, batch)
                if source.mode == "control":
                    learnt = _learnt(session, stored.sentence_ids)
                    self.given_control |= {*stored.sentence_ids} - learnt
                    summary.learnt += len(learnt)
            chosen = (pair for pair in stored.new if pair[0] % CONTROL_ONE_IN == 0)
            self.drawn = heapq.nsmallest(MOST_CONTROL, [*self.drawn, *chosen])
        if source.mode == "control" and not summary.finished:
            raise UserError(f"{source.name} has no labels, so the model cannot be scored on it.")
        return summary

    def _convert(
        self, document: Document, source: Source, import_id: int, summary: Summary
    ) -> NewDocument:
        sentences = []
        for sentence in document.sentences:
            if source.mode == "text":
                sentence = replace(sentence, spans=(), unsure=(), status="untouched")
            for span in sentence.spans:
                summary.entities[span.label] += 1
                if span.label not in self.label_ids:
                    self._add_label(span.label, source, import_id)
            spans = [[start, end, self.label_ids[label]] for start, end, label in sentence.spans]
            text, start, status = sentence.text, sentence.start, sentence.status
            sentences.append(
                NewSentence(text, start, sentence.tokens, status, spans, sentence.unsure or None)
            )
            summary.sentences += 1
            summary.finished += status == "finished"
            if len(self.sample) < 300:
                self.sample.append(text[:200])
        return NewDocument(document.text, document.meta or None, sentences)

    def _add_label(self, name: str, source: Source, import_id: int) -> None:
        try:
            check_labels([*self.label_ids, name])
        except UserError as error:
            raise UserError(f"{source.name}: {error}") from None
        version = self.loader.label_set_version
        label = schema.Label(name=name, label_set_version=version, import_id=import_id)
        with self.db.write() as session:
            session.add(label)
        self.label_ids[name] = label.id

    def finish(self) -> None:
        with self.db.write() as session:
            self._mark_control(session)
            self.loader.finish(session)
            settings = corpus.settings(session)
            settings.label_set_version = self.loader.label_set_version
            if settings.language is None and self.sample:
                settings.language = guess_language("\n".join(self.sample))
            corpus.mark_changed(session)

    def _mark_control(self, session: Session) -> None:
        sentence = schema.Sentence
        settings = corpus.settings(session)
        if self.given_control:
            # The lead's own file replaces the drawn sentences, which are free to train again.
            if settings.draw_control:
                session.execute(update(sentence).where(sentence.control).values(control=False))
            settings.draw_control = False
            ids = list(self.given_control)
        else:
            room = MOST_CONTROL - corpus.labelled(session, corpus.CONTROL).sentences
            ids = [id for _, id in self.drawn[:room]] if settings.draw_control else []
        if ids:
            session.execute(update(sentence), [{"id": id, "control": True} for id in ids])


def _learnt(session: Session, ids: Sequence[int]) -> set[int]:
    if training.current_version(session) is None and training.last_job(session) is None:
        return set()
    return corpus.among(session, ids, corpus.TRAINING)


def _batches(documents: Iterable[Document]) -> Iterator[list[Document]]:
    batch: list[Document] = []
    size = 0
    for document in documents:
        batch.append(document)
        size += len(document.sentences) + len(document.text) // 1000
        if size >= BATCH_SENTENCES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
