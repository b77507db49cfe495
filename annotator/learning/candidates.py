"""A bounded window on the pool, from which the next sentences are picked and suggested for."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np
from sqlalchemy import Row, delete, insert

from annotator.learning.tagging import words_of
from annotator.project import Project
from annotator.text.tokens import tokens_of
from annotator.text.values import Sentence, Token
from db import corpus, queue
from db.schema import ModelVersion, Suggestion
from models import scheme, selection
from models.head import Prediction
from models.learner import Learner

WINDOW_TOKENS = 24_000
RANKED = 40
# Tags less likely than this are left out of the stored marginals.
NEGLIGIBLE = 1e-5


@dataclass(slots=True)
class Candidate:
    tokens: list[Token]
    words: list[str]
    doubt: float | None = None  # none until it has been scored


class Window:
    def __init__(self, project: Project) -> None:
        self.project = project
        self.candidates: dict[int, Candidate] = {}
        self._cursor: int | None = None

    def sample(self) -> Sequence[Sequence[str]]:
        return [candidate.words for candidate in self.candidates.values()][:30]

    def sweep(self, count: int) -> int:
        """Take in the pool's next sentences. Returns how many are new to the window."""
        with self.project.db.read() as session:
            rows = corpus.pool_after(session, self._cursor, count)
        self._cursor = rows[-1].digest if len(rows) == count else None
        new = {row.id: _candidate(row) for row in rows if row.id not in self.candidates}
        self.candidates |= new
        return len(new)

    def publish(self, learner: Learner, version: ModelVersion, seconds: float) -> bool:
        """Rescore and store the best. Returns whether every candidate could be encoded in time."""
        assert learner.head is not None
        with self.project.db.read() as session:
            leased = {row.id: _candidate(row) for row in queue.leased_for_suggestion(session)}
            waiting = corpus.among(session, list(self.candidates), corpus.POOL) - leased.keys()
        # After a retrain everything is encoded anew, the most promising first.
        ids = sorted(waiting, key=lambda id: -(self.candidates[id].doubt or 0))
        self.candidates = {id: self.candidates[id] for id in ids}
        everyone = leased | self.candidates
        found = learner.cache.fetch((candidate.words for candidate in everyone.values()), seconds)
        ready = {id: rows for id, rows in zip(everyone, found, strict=True) if rows is not None}
        ids, features = list(ready), list(ready.values())
        predictions = learner.head.predict(features)
        for id, prediction in zip(ids, predictions, strict=True):
            everyone[id].doubt = selection.uncertainty(prediction)

        taken = range(len(leased.keys() & ready))
        picks = selection.select(learner.head, features, predictions, RANKED, taken=taken)
        rows = [
            {"sentence_id": ids[index], "model_version": version.id, "rank": rank}
            | _reading(everyone[ids[index]].tokens, predictions[index], version.label_ids)
            for rank, index in enumerate([*taken, *picks])
        ]
        with self.project.db.write() as session:
            session.execute(delete(Suggestion))
            if rows:
                session.execute(insert(Suggestion), rows)
        self._drop_the_surest()
        return len(ready) == len(everyone)

    def _drop_the_surest(self) -> None:
        tokens = sum(len(candidate.tokens) for candidate in self.candidates.values())
        scored = [(c.doubt, id) for id, c in self.candidates.items() if c.doubt is not None]
        for _, id in sorted(scored)[:-RANKED]:
            if tokens > WINDOW_TOKENS:
                tokens -= len(self.candidates.pop(id).tokens)


def _candidate(row: Row) -> Candidate:
    tokens = tokens_of(Sentence(row.text, tokens=row.tokens))
    return Candidate(tokens, words_of(row.text, tokens))


def _reading(tokens: list[Token], prediction: Prediction, label_ids: list[int]) -> dict[str, Any]:
    tags = [("O", None), *((position, id) for id in label_ids for position in scheme.POSITIONS)]
    return {
        "probability": float(np.exp(prediction.log_probability)),
        "spans": [
            [tokens[first][0], tokens[end - 1][1], label_ids[label], round(confidence, 4)]
            for first, end, label, confidence in prediction.entities
        ],
        "near_misses": [],
        "alternatives": [],
        "marginals": [
            [[*tag, round(p, 6)] for tag, p in zip(tags, row, strict=True) if p >= NEGLIGIBLE]
            for row in prediction.marginals.tolist()
        ],
    }
