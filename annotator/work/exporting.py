"""A project's sentences into a file."""

import json
from collections import Counter
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import cache
from itertools import groupby, islice
from operator import itemgetter
from pathlib import Path
from typing import Any

from sqlalchemy import Row, select
from sqlalchemy.orm import Session

from annotator import formats
from annotator.errors import UserError
from annotator.project import DATABASE_FILE, Project
from annotator.text.values import Document, Guess, Sentence, Span
from annotator.work import imports, splitting
from annotator.work.interpreter import fewer_collections
from db import corpus, exports
from db.labels import Names
from db.loading import clash
from db.schema import LOCAL_USER, User

STATES = ("finished", "partial", "disputed", "skipped", "untouched")
Tagger = Callable[[Iterable[Document]], Iterable[Document]]
TAGGED_AT_ONCE = 500


@dataclass(frozen=True)
class Choice:
    """What to export. By default, each finished sentence with its one agreed answer."""

    format: str | None = None
    everything: bool = False
    states: Sequence[str] = ()
    by_document: bool = False
    annotator: str | None = None  # this person's own answers, agreed or not
    labels: Sequence[str] = ()  # only the entities with these
    with_entities: bool = False  # only the records that have one
    with_model: bool = False
    split: str | None = None
    seed: int = 0

    def wanted_states(self) -> Sequence[str]:
        if unknown := [state for state in self.states if state not in STATES]:
            raise UserError(f"There is no state {unknown[0]!r}. Choose from {', '.join(STATES)}.")
        return self.states or (STATES if self.everything or self.with_model else ["finished"])

    def has_unfinished(self) -> bool:
        return set(self.wanted_states()) != {"finished"}


def export(
    project: Project,
    path: Path,
    *,
    open_tagger: Callable[[], Tagger] | None = None,
    watch: Callable[[Iterable[Document]], Iterable[Document]] = iter,
    **options: Any,
) -> formats.Written:
    """The options are those of `Choice`. `open_tagger` gives the model that `with_model` needs."""
    choice = Choice(**options)
    with_status = choice.has_unfinished()
    format = formats.format_for(path, choice.format, with_status=with_status)
    shares = splitting.parse_shares(choice.split) if choice.split else None
    if path.resolve().parent == project.folder and path.name.startswith(DATABASE_FILE):
        raise UserError(f"{path} is the project's own database. Choose another name.")
    tagger = open_tagger() if open_tagger and choice.with_model else None
    imports.wait_until_whole(project)
    with fewer_collections(), project.db.read() as session:
        selection = _Selection(session, choice)

        def finished_off(documents: Iterable[Document]) -> Iterable[Document]:
            if tagger:
                documents = _tagged(documents, tagger, choice.labels, selection.notes)
            if choice.with_entities:
                documents = _with_entities(documents, choice.by_document)
            return watch(documents)

        if shares is None:
            parts = {path: finished_off(selection.documents())}
        else:
            dealt = splitting.deal(selection.records(), shares, choice.seed)
            paths = {n: path.with_name(f"{path.stem}.{n}{path.suffix}") for n in splitting.PARTS}
            if stale := [paths[n] for n in paths if n not in shares and paths[n].exists()]:
                raise UserError(
                    f"{stale[0].name} is left from another split and would share text with this "
                    "one. Remove it, or choose another name."
                )
            parts = {paths[n]: finished_off(_share(selection.records(), dealt, n)) for n in shares}
        written = formats.write_parts(
            parts, format, with_status=with_status, by_document=choice.by_document
        )
        return replace(written, notes=[*selection.remarks(), *written.notes])


def filters(project: Project) -> tuple[list[str], list[str]]:
    """The people and the labels that an export can be limited to."""
    with project.db.read() as session:
        people = session.scalars(select(User.name).order_by(User.name)).all()
        return list(people), list(corpus.label_names(session).values())


def sentence_of(row: Row, names: Names) -> Sentence:
    """A stored sentence with the answer in force."""
    return Sentence(
        row.text,
        tokens=row.tokens and tuple(map(tuple, row.tokens)),
        spans=tuple(
            Span(start, end, names[label]) for start, end, label in names.current(row.spans)
        ),
        status=row.status,
        unsure=tuple(map(tuple, row.unsure or ())),
    )


class _Selection:
    def __init__(self, session: Session, choice: Choice) -> None:
        self.session, self.choice = session, choice
        self.states = choice.wanted_states()
        self.names = corpus.label_names(session)
        if unknown := [name for name in choice.labels if name not in self.names.values()]:
            raise UserError(f"This project has no label {unknown[0]!r}.")
        self.kept = {
            id: name for id, name in self.names.items() if name in (choice.labels or [name])
        }
        users = session.execute(select(User.id, User.name, User.role)).all()
        self.authors = {id: name for id, name, role in users if role or id != LOCAL_USER}
        self.user_id = next((id for id, name, _ in users if name == choice.annotator), None)
        if choice.annotator is not None and self.user_id is None:
            raise UserError(f"Nobody called {choice.annotator!r} has worked on this project.")
        self.notes: Counter[str] = Counter()
        self.incomplete: set[int] = set()
        self.all_offered = cache(
            lambda version: all(self.names.offered(id, version) for id in self.kept)
        )
        self.early: set[int] = set()
        self.repeats = exports.meta_of_repeats(session, whole_documents=choice.by_document)
        self.without_meta: set[int] = set()

    def documents(self) -> Iterator[Document]:
        whole = self.choice.by_document
        states = None if whole else self.states
        rows = exports.places(self.session, states, user_id=self.user_id, whole_documents=whole)
        for document_id, group in groupby(rows, key=itemgetter(0)):
            places = list(group)
            text = ""
            if whole:
                chosen = [place.status in self.states for place in places]
                if all(place.hidden for place in places) or not any(chosen):
                    continue
                if not all(chosen):
                    self.incomplete.add(document_id)
                    continue
                text = exports.document_text(self.session, document_id)
            if not self.repeats:
                yield Document(text, tuple(map(self._sentence, places)), places[0].meta or {})
            elif whole:
                yield Document(text, tuple(map(self._sentence, places)), self._shared(places))
            else:
                for meta, run in groupby(places, self._meta):
                    yield Document(text, tuple(map(self._sentence, run)), meta)

    def _meta(self, place: Row) -> dict[str, Any]:
        """Its document's metadata, with the keys that later files added for this sentence."""
        meta = place.meta or {}
        for later in map(json.loads, self.repeats.get(place.origin, ())):
            if clash(meta, later):
                self.without_meta.add(place.origin)
            meta = meta | {key: value for key, value in later.items() if key not in meta}
        return meta

    def _shared(self, places: list[Row]) -> dict[str, Any]:
        """A whole document takes only what is true of all its sentences."""
        metas = list(map(self._meta, places))
        kept = {k: v for k, v in metas[0].items() if all(k in m and m[k] == v for m in metas)}
        self.without_meta |= {p.origin for p, m in zip(places, metas, strict=True) if m != kept}
        return kept

    def records(self) -> Iterator[Document]:
        for document in self.documents():
            if self.choice.by_document:
                yield document
            else:
                yield from (replace(document, sentences=(s,)) for s in document.sentences)

    def _sentence(self, row: Row) -> Sentence:
        _, start, _, _, text, tokens, status, stored, unsure, user_id, version, _ = row
        if status == "finished" and not self.all_offered(version):
            self.early.add(row.origin)
        # A skip keeps whatever was on screen, which nobody has vouched for.
        rows = self.names.current(stored) if stored and status != "skipped" else ()
        return Sentence(
            text,
            start,
            tokens and tuple(map(tuple, tokens)),
            tuple([Span(a, b, self.kept[id]) for a, b, id in rows if id in self.kept]),
            status,
            tuple(map(tuple, unsure)) if unsure else (),
            author=self.authors.get(user_id),
        )

    def remarks(self) -> list[str]:
        remarks = formats.counted(self.notes)
        if count := len(self.without_meta):
            remarks.append(f"Sentences where a later file's metadata was left out: {count:,}.")
        if count := len(self.early):
            remarks.append(
                f"Sentences finished before a label was added, which may lack it: {count:,}."
            )
        if self.incomplete:
            count = len(self.incomplete)
            remarks.append(
                f"Documents left out because part of them is in another state: {count:,}."
            )
        leaves_out = "disputed" not in self.states and self.user_id is None
        if leaves_out and (held := exports.count_disputed(self.session)):
            remarks.append(
                f"Sentences held back because annotators disagree: {held:,}. "
                "Settle them under Review."
            )
        return remarks


def _share(records: Iterable[Document], dealt: Sequence[str], name: str) -> Iterator[Document]:
    return (record for record, part in zip(records, dealt, strict=True) if part == name)


def _with_entities(documents: Iterable[Document], by_document: bool) -> Iterator[Document]:
    for document in documents:
        if found := tuple(s for s in document.sentences if s.spans or s.predicted):
            yield document if by_document else replace(document, sentences=found)


def _tagged(
    documents: Iterable[Document], tagger: Tagger, labels: Sequence[str], notes: Counter[str]
) -> Iterator[Document]:
    documents = iter(documents)
    while chunk := list(islice(documents, TAGGED_AT_ONCE)):
        open_ones = [d for d in chunk if any(s.status != "finished" for s in d.sentences)]
        readings = iter(tagger(open_ones))
        for document in chunk:
            if unfinished := sum(s.status != "finished" for s in document.sentences):
                notes["Sentences labelled by the model, and marked so"] += unfinished
                pairs = zip(document.sentences, next(readings).sentences, strict=True)
                guessed = tuple(_with_guesses(*pair, labels) for pair in pairs)
                document = replace(document, sentences=guessed)
            yield document


def _with_guesses(sentence: Sentence, reading: Sentence, labels: Sequence[str]) -> Sentence:
    """The model fills in around what people have labelled."""
    if sentence.status == "finished":
        return sentence
    guesses = [
        Guess(*span, confidence)
        for span, confidence in zip(reading.spans, reading.confidences or (), strict=True)
        if span.label in (labels or [span.label])
        and not any(start < span.end and span.start < end for start, end, _ in sentence.spans)
    ]
    return replace(sentence, predicted=tuple(guesses))
