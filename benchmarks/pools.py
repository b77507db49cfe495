"""Large projects for the benchmarks: a corpus over and over, with simulated answers by a team."""

import json
import os
import random
import shutil
import time
from collections.abc import Iterator, Sequence
from pathlib import Path

from sqlalchemy import insert, select

from annotator import formats
from annotator.project import DATABASE_FILE, Project, is_project
from annotator.text.values import Document, Sentence
from annotator.work import accounts, answers, retrains
from annotator.work.importing import import_sources
from annotator.work.sources import Source
from db import corpus, schema
from db.bulk import among

LEAD = "Lea"
DOCUMENT = 10  # sentences
OVERLAP = 0.1
SLIPS = 0.05
DAYS = 30
BATCH = 500


class Pool:
    """As many distinct sentences as are wanted: each ends in its own number."""

    def __init__(self, gold: Sequence[Sentence]) -> None:
        self.gold = gold
        self.labels = sorted({span.label for sentence in gold for span in sentence.spans})

    @classmethod
    def of(cls, labelled: Path) -> "Pool":
        return cls([s for document in formats.read(labelled) for s in document.sentences])

    def text(self, number: int) -> str:
        return f"{self.gold[number % len(self.gold)].text} {number}"

    def spans(self, text: str) -> list[dict]:
        sentence = self.gold[int(text.rpartition(" ")[2]) % len(self.gold)]
        return [span._asdict() for span in sentence.spans]

    def write(self, path: Path, numbers: range, *, labelled: bool = False) -> Path:
        with path.open("w", encoding="utf-8") as file:
            for text in map(self.text, numbers):
                record = {"text": text, "spans": self.spans(text) if labelled else []}
                file.write(json.dumps(record) + "\n")
        return path

    def documents(self, size: int) -> Iterator[Document]:
        for first in range(0, size, DOCUMENT):
            whole, sentences = "", []
            for text in map(self.text, range(first, min(first + DOCUMENT, size))):
                sentences.append(Sentence(text, len(whole)))
                whole += text + "\n"
            yield Document(whole, tuple(sentences))


def team(count: int) -> list[str]:
    return [LEAD, *(f"Annotator {number}" for number in range(2, count + 1))]


def build(folder: Path, pool: Pool, size: int, answered: int, people: int) -> None:
    """A BiLSTM project that retrains only when asked. Nobody has chosen a password yet."""
    with Project.create(folder, labels=pool.labels, encoder="bilstm") as project:
        retrains.set_automatic(project, False)
        import_sources(project, [Source("pool", "text", pool.documents(size))])
        for name in team(people):
            accounts.invite(project, name, "lead" if name == LEAD else "annotator")
        chance, now = random.Random(0), time.time()
        ids = chance.sample(range(1, size + 1), answered)
        for first in range(0, answered, BATCH):
            when = now - DAYS * 86400 * (1 - first / answered)
            _answer(project, pool, ids[first : first + BATCH], people, when, chance)


def copy_of(kept: Path, folder: Path, pool: Pool, size: int) -> Path:
    """A project of which twenty people have answered a tenth. It is built once, in `kept`."""
    original = kept / str(size)
    if not is_project(original):
        draft = original.with_suffix(".draft")
        shutil.rmtree(draft, ignore_errors=True)
        build(draft, pool, size, size // 10, 20)
        draft.rename(original)
    shutil.copytree(original, folder)
    # Or the first commits would wait for the copy to reach the disk.
    with (folder / DATABASE_FILE).open("r+b") as file:
        os.fsync(file)
    return folder


def _answer(
    project: Project, pool: Pool, ids: list[int], people: int, when: float, chance: random.Random
) -> None:
    with project.db.write() as session:
        labels = corpus.label_names(session).ids()

        def reading(text: str) -> list[list[int]]:
            spans = ([s["start"], s["end"], labels[s["label"]]] for s in pool.spans(text))
            return [span for span in spans if chance.random() > SLIPS]

        sentence, place = schema.Sentence, schema.Occurrence
        query = select(sentence.id, sentence.text, place.document_id, place.start).join(place)
        rows = [
            {
                "key": f"{user} {id}",
                "sentence_id": id,
                "document_id": document_id,
                "start": start,
                "end": start + len(text),
                "user_id": user,
                "status": "finished",
                "spans": reading(text),
                "shown": reading(text),
                "label_set_version": 1,
                "elapsed_ms": chance.randrange(2000, 20_000),
                "created_at": when,
            }
            for id, text, document_id, start in session.execute(
                query.where(among(sentence.id, ids))
            )
            for user in chance.sample(range(1, people + 1), 1 + (chance.random() < OVERLAP))
        ]
        chance.shuffle(rows)
        session.connection().execute(insert(schema.Answer), rows)
        answers.settle(session, ids)
