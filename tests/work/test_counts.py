import random
from collections import Counter
from contextlib import suppress
from dataclasses import replace

import pytest
from sqlalchemy import select

from annotator.errors import UserError
from annotator.text.values import Document, Sentence
from annotator.work import answers, imports, reshaping
from annotator.work.importing import import_sources
from annotator.work.sources import Source
from db import corpus, schema
from tests.teams import ANA, BO, LEAD, hire, say

STATUSES = ("finished", "partial", "skipped")


def document(chance):
    """Three of a few sentences, so that many repeat."""
    sentences = [
        Sentence(f"Ana saw {chance.randrange(8)}.", status=chance.choice([*STATUSES, "untouched"]))
        for _ in range(3)
    ]
    placed = [replace(sentence, start=11 * n) for n, sentence in enumerate(sentences)]
    return Document(" ".join(sentence.text for sentence in sentences), tuple(placed))


def cut_off(documents):
    yield from documents * 400
    raise UserError("cut off")


@pytest.mark.parametrize("seed", range(2))
def test_running_counts_equal_a_count_of_the_rows(project, seed):
    chance, live = random.Random(seed), [1]
    hire(project)

    def bring_in(step):
        documents = [document(chance) for _ in range(2)]
        documents = cut_off(documents) if step == 20 else documents
        import_sources(project, [Source("file", str(step), documents)])

    def answer(step):
        who, spans = chance.choice([LEAD, ANA, BO]), chance.choice([[], [(0, 1, "PER")]])
        say(project, who, chance.choice(live), spans, status=chance.choice(STATUSES), key=str(step))
        if chance.random() < 0.3:
            answers.undo(project, who, str(step))

    def reshape(_):
        halves = reshaping.split(project, LEAD, chance.choice(live), 4)
        if chance.random() < 0.5:
            reshaping.join(project, LEAD, *(half["id"] for half in halves))

    def switch(_):
        row = chance.choice(imports.listing(project))
        (imports.restore if row.withdrawn else imports.withdraw)(project, row.id)

    for step in range(40):
        with suppress(UserError):
            (chance.choice([answer, answer, reshape, switch]) if step % 5 else bring_in)(step)
        with project.db.read() as session:
            query = select(schema.Sentence.id, schema.Sentence.status).where(corpus.VISIBLE)
            rows = [row for row in session.execute(query) if row.status != "retired"]
            places = Counter(row.status for row in corpus.occurrences(session))
            assert corpus.sentence_counts(session) == Counter(row.status for row in rows)
            assert corpus.occurrence_counts(session) == places
        live = [row.id for row in rows] or live
