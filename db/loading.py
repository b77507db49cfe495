"""Works out the rows of an import, which stay invisible until it is done.

Only the holder of the project's import lock adds sentences, documents and occurrences. So their
ids are worked out before the write lock is taken, and that is held only for the inserts.
"""

import hashlib
from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, NamedTuple

from sqlalchemy import Row, func, select
from sqlalchemy.orm import Session

from db import bulk
from db.bulk import NewRows, among, dump, next_id
from db.database import Database
from db.schema import LOCAL_USER, Answer, Document, Import, Occurrence, Sentence

NEAR = 20  # of a sentence's places, those searched for the one with a record's metadata
SENTENCES_PER_BATCH_HELD = 25_000
MOST_BATCHES_HELD = 25


class NewSentence(NamedTuple):
    text: str
    start: int
    tokens: Sequence[Sequence[int]] | None
    status: str
    spans: Sequence[Sequence[int]]
    unsure: Sequence[Sequence[int]]
    predicted: Sequence[Sequence[int]] | None
    user_id: int


class NewDocument(NamedTuple):
    text: str
    meta: dict[str, Any]
    sentences: Sequence[NewSentence]
    twin: int | None  # the same for each author's copy of one document


@dataclass
class Batch:
    """How a stretch of a file stands to earlier imports."""

    known: list[int]  # their sentences that it has
    attached: int = 0  # places that repeat one of theirs
    replaced: int = 0  # those among them whose labels take over from a file's
    apart: int = 0  # places that would repeat one, but for their metadata


def digest_of(text: str) -> int:
    """Blind to spacing, so that text rebuilt from tokens finds the text that they came from."""
    letters = "".join(text.split())
    return int.from_bytes(hashlib.blake2b(letters.encode(), digest_size=8).digest(), signed=True)


def clash(meta: dict[str, Any], other: dict[str, Any]) -> bool:
    """Whether they describe different records. A table has only strings, and files get renamed."""
    shared = meta.keys() & other.keys() - {"file", "sheet"}
    return any(str(meta[key]) != str(other[key]) for key in shared)


def pooled(session: Session, digests: Iterable[int]) -> Sequence[Row]:
    """The sentences with these digests, withdrawn ones too; those of newer imports last."""
    columns = Sentence.id, Sentence.text, Sentence.digest, Sentence.tokens.is_(None).label("raw")
    withdrawn = Sentence.import_id.in_(select(Import.id).where(Import.withdrawn))
    query = select(*columns, withdrawn.label("withdrawn")).where(
        among(Sentence.digest, digests), Sentence.status != "retired"
    )
    return session.connection().execute(query.order_by(Sentence.id)).all()


def count_finished_by_people(session: Session, ids: Iterable[int]) -> int:
    query = select(func.count()).join_from(Sentence, Answer, Answer.id == Sentence.answer_id)
    theirs = (Answer.import_id + 0).is_(None), Answer.status == "finished"
    return session.execute(query.where(among(Sentence.id, ids), *theirs)).scalar_one()


class Loader:
    """Loads one file. If `store` is never called, it only works out what would be added."""

    def __init__(
        self, session: Session, import_id: int, label_set_version: int, *, control: bool
    ) -> None:
        self.import_id, self.label_set_version, self.control = import_id, label_set_version, control
        self._held: list[NewRows] = []
        self._held_ids: dict[str, int] = {}
        self._held_batches = 0
        self.first_sentence = self._sentence = next_id(session, Sentence)
        self._first_place = self._place = next_id(session, Occurrence)
        self._document = next_id(session, Document)
        self.shares = False  # whether any of its sentences has another occurrence
        self._unmatched: dict[int, list[int]] = {}
        self._metas: dict[int, dict[str, Any] | None] = {}
        self._withdrawn: set[int] = set()
        self._twins: dict[int, int] = {}
        self._predicted: set[int] = set()
        self._lately = (0, 0)

    def plan(self, session: Session, documents: Sequence[NewDocument]) -> Batch:
        digests = {s.text: digest_of(s.text) for d in documents for s in d.sentences}
        rows = pooled(session, digests.values())
        ids = {row.text: row.id for row in rows if row.text in digests}
        ids |= {text: self._held_ids[text] for text in digests if text in self._held_ids}
        self._withdrawn = {row.id for row in rows if row.withdrawn}
        batch = Batch(known=[id for id in ids.values() if id < self.first_sentence])
        is_copy = self._find_places(session, documents, ids, batch.known)
        self._find_metas(session, documents, ids)
        self._held.append(NewRows())
        self._held_batches += 1
        for document in documents:
            meta = dump(document.meta) if document.meta else None
            self._held[-1].documents.append((self._document, self.import_id, meta, document.text))
            for sentence in document.sentences:
                if len(self._held[-1].occurrences) == bulk.PIECE:
                    self._held.append(NewRows())
                id = ids.get(sentence.text)
                original = None
                if id is None:
                    id = ids[sentence.text] = self._add_sentence(sentence, digests)
                else:
                    self.shares = True
                if document.twin is not None:
                    twin = hash((document.twin, sentence.start, id))
                    original = self._twins.get(twin)
                if original is None and self._unmatched.get(id):
                    original = self._match(batch, id, sentence, document.meta, is_copy)
                if document.twin is not None:
                    self._twins[twin] = original or self._place
                self._add_place(sentence, id, original)
            self._document += 1
        return batch

    def _add_sentence(self, sentence: NewSentence, digests: dict[str, int]) -> int:
        id, text = self._sentence, sentence.text
        self._sentence += 1
        tokens = dump(sentence.tokens) if sentence.tokens else None
        row = [id, self.import_id, digests[text], self.control, text, tokens, "untouched", None]
        self._held[-1].sentences[id], self._held_ids[text] = row, id
        return id

    def _add_place(self, sentence: NewSentence, id: int, original: int | None) -> None:
        text, start, _, status, spans, unsure, predicted, user_id = sentence
        rows, answer = self._held[-1], None
        if status != "untouched":
            if id in rows.sentences:
                rows.sentences[id][-2:] = status, len(rows.answers)
            answer = None if status == "skipped" else len(rows.answers)
            labels = dump(spans) if spans else "[]", dump(unsure) if unsure else None
            where = id, self._document, start, start + len(text)
            rows.answers.append((*where, user_id, status, *labels))
        if predicted is not None and id not in self._predicted:
            self._predicted.add(id)
            rows.predictions.append((id, self.import_id, dump(predicted)))
        hidden = original is not None
        rows.occurrences.append([self._place, id, self._document, start, original, hidden, answer])
        self._place += 1

    def _find_places(
        self,
        session: Session,
        documents: Sequence[NewDocument],
        ids: dict[str, int],
        known: list[int],
    ) -> bool:
        """Look up where the known sentences occur, and say if this stretch of file is a copy.

        Corpora share the odd sentence, and each keeps its own occurrence of that. Where most of
        the sentences are known, the file is another version of text that is already there.
        """
        if unseen := [id for id in known if id not in self._unmatched]:
            places = defaultdict(list)
            query = select(Occurrence.sentence_id, Occurrence.id, Occurrence.answer_id).where(
                among(Occurrence.sentence_id, unseen),
                Occurrence.id + 0 < self._first_place,
                Occurrence.original_id.is_(None),
            )
            for id, place, answer_id in session.connection().execute(query):
                places[id].append(-place if answer_id else place)  # the sign saves memory
            self._unmatched |= {id: sorted(places[id], key=abs, reverse=True) for id in unseen}
        found = [ids.get(s.text) in self._unmatched for d in documents for s in d.sentences]
        (hits, total), self._lately = self._lately, (sum(found), len(found))
        if len(found) >= total // 2:  # else it is a short last batch, judged with the one before
            hits = total = 0
        return 2 * (hits + sum(found)) >= total + len(found)

    def _find_metas(
        self, session: Session, documents: Sequence[NewDocument], ids: dict[str, int]
    ) -> None:
        """The metadata of the places that these documents may be matched with."""
        turns = Counter(ids.get(s.text, 0) for d in documents if d.meta for s in d.sentences)
        near = [p for id, n in turns.items() for p in self._unmatched.get(id, ())[-n - NEAR :]]
        query = select(Occurrence.id, Document.meta).join_from(Occurrence, Document)
        query = query.where(among(Occurrence.id, map(abs, near)), Document.meta.is_not(None))
        self._metas = dict(session.connection().execute(query).all()) if near else {}

    def _match(
        self, batch: Batch, id: int, sentence: NewSentence, meta: dict[str, Any], is_copy: bool
    ) -> int | None:
        """The earlier place that this one repeats. Labels always attach to a place with none."""
        places, counts = self._unmatched[id], id not in self._withdrawn
        labels = sentence.status != "untouched" or sentence.predicted is not None
        attaches = (labels and places[-1] > 0) or sentence.predicted is not None
        if not attaches and not is_copy:
            return None
        for index in reversed(range(len(places))[-NEAR:]):
            theirs = self._metas.get(abs(places[index]))
            if (is_copy or places[index] > 0) and not (theirs and clash(meta, theirs)):
                break
        else:
            if not attaches:
                batch.apart += counts
                return None
            index = -1
        place = places.pop(index)
        takes_over = sentence.status == "finished" and sentence.user_id == LOCAL_USER
        batch.attached += counts
        batch.replaced += counts and takes_over and place < 0
        return abs(place)

    def holds_enough(self) -> bool:
        """Each write touches two indexes all over, so it must grow with them to stay cheap."""
        wanted = min(self._sentence // SENTENCES_PER_BATCH_HELD, MOST_BATCHES_HELD)
        return self._held_batches >= wanted

    def store(self, db: Database) -> None:
        version = self.label_set_version
        insert = partial(bulk.insert, import_id=self.import_id, label_set_version=version)
        bulk.in_short_writes(db, [[rows] for rows in self._held], insert, at_once=len(self._held))
        self.forget()

    def forget(self) -> None:
        self._held, self._held_ids, self._held_batches = [], {}, 0
