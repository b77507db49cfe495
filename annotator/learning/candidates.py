"""Feeds the pool through the window, and stores suggestions for the next sentences."""

import math
from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
from sqlalchemy import Row, delete, insert, select

from annotator.learning.tagging import words_of
from annotator.project import Project
from annotator.text.tokens import tokens_of
from annotator.text.values import Sentence, Token
from db import corpus, queue
from db.schema import Lease, ModelVersion, Suggestion
from db.schema.base import Rows
from models import scheme
from models.encoders.base import Words
from models.head import Entity, Prediction
from models.learner import Learner
from models.strategies import STRATEGIES
from models.window import Window

RANKED = 40
# Next-best readings cost more, so only leased sentences and the next few get them, up to this many.
DETAILED = 64
ALTERNATIVES = 6
NEAR_MISS = 0.15
# Tags less likely than this are left out of the stored marginals.
NEGLIGIBLE = 1e-5


class Candidates:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.window = Window()
        self._tokens: dict[int, list[Token]] = {}
        self._cursor: int | None = None

    def sample(self) -> list[Words]:
        return list(self.window.words.values())

    def sweep(self, count: int) -> int:
        """Take in the pool's next sentences. Returns how many are new to the window."""
        with self.project.db.read() as session:
            rows = corpus.pool_after(session, self._cursor, count)
        self._cursor = rows[-1].digest if len(rows) == count else None
        new = self._cut(row for row in rows if row.id not in self.window.words)
        self.window.words |= new
        return len(new)

    def publish(self, learner: Learner, version: ModelVersion, seconds: float) -> bool:
        """Rescore and store the best. Returns whether every candidate could be encoded in time."""
        assert learner.head is not None
        with self.project.db.read() as session:
            strategy = STRATEGIES[corpus.settings(session).strategy]
            leased = self._cut(queue.leased_for_suggestion(session))
            waiting = corpus.among(session, list(self.window.words), corpus.POOL)
        self.window.keep(waiting - leased.keys())
        # A team uses up the ranked sentences sooner than one person does.
        count = max(RANKED, 2 * len(leased))
        readings, complete = self.window.rank(learner, strategy, count, leased, seconds)
        predictions = [reading.prediction for reading in readings.values()]
        first = [reading.features for reading in readings.values()][
            : min(len(leased) + 6, DETAILED)
        ]
        predictions[: len(first)] = learner.head.predict(first, readings=ALTERNATIVES)
        rows = [
            {"sentence_id": id, "model_version": version.id, "rank": rank}
            | _suggestion(self._tokens[id], prediction, version.label_ids)
            for rank, (id, prediction) in enumerate(zip(readings, predictions, strict=True))
        ]
        with self.project.db.write() as session:
            # A sentence that was leased meanwhile keeps the suggestion that it has.
            free = Suggestion.sentence_id.not_in(select(Lease.sentence_id))
            session.execute(delete(Suggestion).where(free | Suggestion.sentence_id.in_(readings)))
            if rows:
                session.execute(insert(Suggestion), rows)
        self._tokens = {id: self._tokens[id] for id in self.window.words}
        return complete

    def _cut(self, rows: Iterable[Row]) -> dict[int, Words]:
        words: dict[int, Words] = {}
        for row in rows:
            self._tokens[row.id] = tokens_of(Sentence(row.text, tokens=row.tokens))
            words[row.id] = words_of(row.text, self._tokens[row.id])
        return words


def stored_spans(tokens: Sequence[Token], entities: Iterable[Entity], ids: list[int]) -> Rows:
    return [
        [tokens[first][0], tokens[end - 1][1], ids[label], round(confidence, 4)]
        for first, end, label, confidence in entities
    ]


def _suggestion(tokens: list[Token], prediction: Prediction, ids: list[int]) -> dict[str, Any]:
    tags = [("O", None), *((position, id) for id in ids for position in scheme.POSITIONS)]
    marginals: Rows = [[] for _ in tokens]
    likely = np.nonzero(prediction.marginals >= NEGLIGIBLE)
    shares = prediction.marginals[likely].astype(float).round(6)
    for token, tag, share in zip(*(part.tolist() for part in (*likely, shares)), strict=True):
        marginals[token].append([*tags[tag], share])
    best = {entity[:3] for entity in prediction.entities}
    others = {e[:3]: e for entities, _ in prediction.alternatives for e in entities}
    near = (e for key, e in sorted(others.items()) if key not in best and e.confidence >= NEAR_MISS)
    return {
        "probability": math.exp(prediction.log_probability),
        "spans": stored_spans(tokens, prediction.entities, ids),
        "near_misses": stored_spans(tokens, near, ids),
        "alternatives": [
            [math.exp(log_probability), stored_spans(tokens, entities, ids)]
            for entities, log_probability in prediction.alternatives
        ],
        "marginals": marginals,
    }
