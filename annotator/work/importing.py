"""Files into a project: all of them or none, in writes too short for an annotator to notice."""

from collections import Counter
from collections.abc import Collection, Iterable, Iterator, Sequence
from dataclasses import replace
from itertools import count

from sqlalchemy import select

from annotator.errors import UserError
from annotator.project import Project, check_labels
from annotator.text.language import guess_language
from annotator.text.values import Document, Guess, Sentence
from annotator.work import control
from annotator.work.imports import exclusively
from annotator.work.interpreter import fewer_collections
from annotator.work.matching import Twins, fitted
from annotator.work.sources import Mode, Source, Summary
from db import corpus, schema
from db.loading import Loader, NewDocument, NewSentence, count_finished_by_people

BATCH_SENTENCES = 2000
MOST_AUTHORS = 1000


def import_sources(project: Project, sources: Sequence[Source]) -> list[Summary]:
    with exclusively(project), fewer_collections():
        run = _Run(project, writes=True)
        summaries = [run.add(source) for source in sources]
        run.finish()
    return summaries


def preview(project: Project, sources: Sequence[Source]) -> list[Summary]:
    """What importing would report, or its refusal. Nothing is written."""
    run = _Run(project, writes=False)
    with fewer_collections():
        return [run.add(source) for source in sources]


class _Run:
    def __init__(self, project: Project, *, writes: bool) -> None:
        self.db, self.writes = project.db, writes
        with self.db.read() as session:
            self.names = corpus.label_names(session)
            self.label_set_version = corpus.settings(session).label_set_version + 1
            self.user_ids = dict(session.execute(select(schema.User.name, schema.User.id)).all())
            earlier = select(schema.Import.digest, schema.Import.mode).where(corpus.IN_FORCE)
            self.earlier = {(digest, mode) for digest, mode in session.execute(earlier)}
        self.label_ids = self.names.ids()
        self.retired = {name for name, id in self.label_ids.items() if not self.names.meaning(id)}
        self.in_use = list(self.names.values())
        self.rows: list[schema.Import] = []
        self.sample: list[str] = []
        self._unwritten_ids = count(-1, -1)

    def _new(self, row: schema.Import | schema.Label | schema.User) -> int:
        if not self.writes:
            return next(self._unwritten_ids)
        with self.db.write() as session:
            session.add(row)
            if isinstance(row, schema.User):
                session.flush()
                its_import = session.get_one(schema.Import, self.import_id)
                its_import.new_users = [*its_import.new_users, row.id]
        return row.id

    def add(self, source: Source) -> Summary:
        summary = self.summary = Summary(source.name, source.report)
        modes = {mode for digest, mode in self.earlier if digest == source.digest}
        if modes and source.mode in (*modes, "text"):
            return replace(summary, already_there=True)
        self.earlier.add((source.digest, source.mode))
        row = schema.Import(name=source.name, digest=source.digest, mode=source.mode)
        self.import_id = self._new(row)
        self.twins, self.has_predictions = Twins(), False
        with self.db.read() as session:
            is_control = source.mode == "control"
            loader = Loader(session, self.import_id, self.label_set_version, control=is_control)
        learnt: set[int] = set()
        notes = source.report.notes
        for documents in _batches(source.documents):
            fitting = self._plan(loader, documents, source.mode)
            if is_control:
                texts = [s.text for document in fitting for s in document.sentences]
                with self.db.read() as session:
                    learnt |= control.learnt_among(session, texts)
            if not self.writes:
                loader.forget()
            elif loader.holds_enough():
                loader.store(self.db)
        loader.store(self.db)
        if is_control and not summary.finished:
            raise UserError(f"{source.name} has no labels, so the model cannot be scored on it.")
        if source.mode == "suggestions" and not self.has_predictions:
            raise UserError(f"{source.name} has no labels to show as suggestions.")
        summary.learnt = len(learnt)
        for name, number in (summary.entities + summary.suggested).items():
            if name in self.retired:
                notes["Entities with a retired label, hidden until it is restored"] += number
        row.summary, row.pending = str(summary), loader.shares or len(self.earlier) > 1
        self.rows.append(row)
        return summary

    def _plan(self, loader: Loader, documents: list[Document], mode: Mode) -> Sequence[Document]:
        """Gives the loader these documents, and returns them as they were fitted to the pool."""
        report = self.summary.report
        with self.db.read() as session:
            fitting = fitted(session, documents, loader.first_sentence, report)
        converted = [self._convert(document, mode) for document in fitting]
        states = (s.status for document in converted for s in document.sentences)
        with self.db.read() as session:
            batch = loader.plan(session, converted)
            if batch.known and any(state != "untouched" for state in states):
                note = "Sentences that a person has finished here, whose answer stands"
                report.notes[note] += count_finished_by_people(session, batch.known)
        report.notes["Sentences already in the project, not added again"] += batch.attached
        report.notes["Sentences whose labels replace an earlier file's"] += batch.replaced
        report.notes["Known sentences with other metadata, added again"] += batch.apart
        return fitting

    def _convert(self, document: Document, mode: Mode) -> NewDocument:
        summary = self.summary
        twin = self.twins.key(document)
        is_first = self.twins.is_first(twin)
        summary.documents += is_first
        sentences = []
        for sentence in document.sentences:
            if mode != "labels":
                sentence = _as(mode, sentence, summary.report.formats)
            text, status, guesses = sentence.text, sentence.status, sentence.predicted
            spans = [(s[0], s[1], self._label(s[2], summary.entities)) for s in sentence.spans]
            predicted = None
            if guesses is not None:
                self.has_predictions = True
                predicted = [(g[0], g[1], self._label(g[2], summary.suggested)) for g in guesses]
            user_id = schema.LOCAL_USER
            if sentence.author and status != "untouched":
                user_id = self._author(sentence.author)
            # What a dispute leaves standing is all that a file holds of it.
            status = "partial" if status == "disputed" else status
            where = text, sentence.start, sentence.tokens
            sentences.append(
                NewSentence(*where, status, spans, sentence.unsure, predicted, user_id)
            )
            summary.sentences += is_first
            if status == "finished":
                summary.finished += self.twins.is_first(twin, sentence.start)
            if is_first and summary.sentences < BATCH_SENTENCES:
                summary.sample(sentence)
            if len(self.sample) < 300:
                self.sample.append(text[:200])
        return NewDocument(document.text, document.meta, sentences, twin)

    def _label(self, name: str, tally: Counter[str]) -> int:
        tally[name] += 1
        if name not in self.label_ids:
            self.in_use.append(name)
            try:
                check_labels(self.in_use)
            except UserError as error:
                raise UserError(f"{self.summary.name}: {error}") from None
            version = self.label_set_version
            label = schema.Label(name=name, label_set_version=version, import_id=self.import_id)
            self.label_ids[name] = self._new(label)
            self.summary.new_labels.append(name)
        return self.label_ids[name]

    def _author(self, name: str) -> int:
        authors = self.summary.authors
        authors[name] += 1
        if name not in self.user_ids:
            if len(authors) > MOST_AUTHORS:
                raise UserError(f"{self.summary.name} names more than {MOST_AUTHORS:,} authors.")
            self.user_ids[name] = self._new(schema.User(name=name))
        return self.user_ids[name]

    def finish(self) -> None:
        if not self.rows:
            return
        if all(row.mode != "control" for row in self.rows):
            control.draw(self.db, [row.id for row in self.rows])
        with self.db.write() as session:
            alike = control.sort_out_alike(session, [row.id for row in self.rows])
            for row in self.rows:
                stored = session.get_one(schema.Import, row.id)
                stored.summary, stored.pending, stored.done = row.summary, row.pending, True
            control.follow_files(session)
            control.extend_to(session, alike)
            settings = corpus.settings(session)
            settings.label_set_version = self.label_set_version
            if settings.language is None and self.sample:
                settings.language = guess_language("\n".join(self.sample))
            corpus.mark_changed(session)


def _as(mode: Mode, sentence: Sentence, formats: Collection[str]) -> Sentence:
    if mode == "control":
        return replace(sentence, predicted=None)
    predicted = None
    if mode == "suggestions":
        guesses = None if sentence.status == "finished" else sentence.predicted
        # These two give every text a list, which here says that a model found nothing.
        has_list = sentence.status == "finished" or "doccano" in formats or "brat" in formats
        if has_list or sentence.spans or guesses is not None:
            predicted = (*(Guess(*span) for span in sentence.spans), *(guesses or ()))
    return Sentence(sentence.text, sentence.start, sentence.tokens, predicted=predicted)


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
