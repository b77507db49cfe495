"""A bounded window on the pool. New sentences pass through it, and the promising ones stay."""

import math
import random
from collections.abc import Collection, Mapping
from typing import NamedTuple

from models import selection
from models.encoders.base import Words
from models.learner import Learner
from models.selection import Reading
from models.strategies import Strategy

WINDOW_TOKENS = 24_000
# The share of picks that seek rare labels at first, and the entities after which it has halved.
SEEKING_SHARE = 1 / 3
SEEKING_ENTITIES = 500


class Ranking(NamedTuple):
    readings: dict[int, Reading]  # those that were taken, then the picks, best first
    complete: bool  # whether there was time to encode every candidate


class Window:
    def __init__(self) -> None:
        self.words: dict[int, Words] = {}
        self._scores: dict[int, float] = {}
        self._chance = random.Random(0)

    def keep(self, ids: Collection[int]) -> None:
        self.words = {id: words for id, words in self.words.items() if id in ids}
        self._scores = {id: score for id, score in self._scores.items() if id in ids}

    def rank(
        self,
        learner: Learner,
        strategy: Strategy,
        count: int,
        taken: Mapping[int, Words],
        seconds: float = math.inf,
    ) -> Ranking:
        """Score the candidates and pick `count`. The `taken` are with annotators already."""
        assert learner.head is not None
        # After a retrain everything is encoded anew, the most promising first.
        order = sorted(self.words, key=lambda id: -self._scores.get(id, 0))
        everyone = {**taken, **{id: self.words[id] for id in order}}
        found = learner.cache.fetch(everyone.values(), seconds)
        ready = {id: rows for id, rows in zip(everyone, found, strict=True) if rows is not None}
        predictions = learner.head.predict(list(ready.values()))
        readings = {
            id: Reading(everyone[id], ready[id], prediction)
            for id, prediction in zip(ready, predictions, strict=True)
        }
        held = {id: readings.pop(id) for id in taken if id in readings}
        scores = {id: strategy.score(r.words, r.prediction) for id, r in readings.items()}
        ids = list(readings)
        picks = selection.select(
            learner.head,
            list(readings.values()),
            list(scores.values()),
            count,
            taken=list(held.values()),
            varied=strategy.varied,
        )
        if strategy.varied:
            sought = selection.seek(list(readings.values()), learner.known, count)
            picks = self._mixed(picks, sought, int(learner.known.sum()))
        self._scores |= scores
        chosen = {ids[pick]: readings[ids[pick]] for pick in picks}
        self._drop_the_least_promising(chosen)
        return Ranking(held | chosen, len(ready) == len(everyone))

    def _mixed(self, picks: list[int], sought: list[int], entities: int) -> list[int]:
        """The search gets fewer turns as work goes on, since a label may not occur at all."""
        share = SEEKING_SHARE / (1 + entities / SEEKING_ENTITIES)
        mixed: dict[int, None] = {}
        while len(mixed) < len(picks):
            source = sought if self._chance.random() < share else picks
            mixed[next(index for index in (*source, *picks) if index not in mixed)] = None
        return list(mixed)

    def _drop_the_least_promising(self, spared: Collection[int]) -> None:
        excess = sum(map(len, self.words.values())) - WINDOW_TOKENS
        best_first = sorted(self._scores, key=lambda id: -self._scores[id])
        for id in reversed(best_first):
            if excess > 0 and id not in spared:
                del self._scores[id]
                excess -= len(self.words.pop(id))
