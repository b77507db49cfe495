"""More examples from the same labels: entities swapped for others of their kind.

A model with no pretraining otherwise learns names by heart, and little of their surroundings.
"""

import random
from collections import defaultdict
from collections.abc import Iterable, Sequence

import numpy as np

from models import scheme
from models.targets import Example


class Swapper:
    def __init__(self, examples: Iterable[Example], rate: float, chance: random.Random) -> None:
        self.rate = rate
        self.chance = chance
        self._mentions: dict[int, list[Sequence[str]]] = defaultdict(list)
        for example in examples if rate else ():
            for first, end, label in example.entities or ():
                self._mentions[label].append(example.words[first:end])

    def vary(self, example: Example) -> Example:
        if not self.rate:
            return example
        words: list[str] = []
        tags: list[int] = []
        done = 0
        original = example.allowed.argmax(axis=1).tolist()
        for first, end, label in example.entities or ():
            if self.chance.random() < self.rate:
                other = self.chance.choice(self._mentions[label])
                words += [*example.words[done:first], *other]
                tags += [*original[done:first], *scheme.entity_tags(label, len(other))]
                done = end
        if not done:
            return example
        rows = np.eye(example.allowed.shape[1], dtype=bool)[[*tags, *original[done:]]]
        return Example([*words, *example.words[done:]], rows)
