"""One model at two speeds: a quick fit after each answer, and a retrain now and then."""

import random
from collections.abc import Generator, Iterable, Sequence
from itertools import accumulate
from typing import TypeVar

import numpy as np
import torch
from torch import Tensor

from models import batching, calibration, scheme, training
from models.cache import FeatureCache
from models.encoders.base import Encoder, Words
from models.head import Head, Prediction
from models.quickfit import quick_fit
from models.starter import Starter
from models.tagger import Habits, Tagger
from models.targets import Example
from models.training import Step

T = TypeVar("T")

# A head gains little from more, and a fit stays near a second.
FIT_TOKENS = 16_000
# Sentences of the pool that show the first fit how features vary.
SAMPLE = 30
WARM_ITERATIONS = 15
COLD_ITERATIONS = 60
REFIT_ITERATIONS = 30
# An encoder with no pretraining takes a short run on all its weights instead.
SCRATCH_TOKENS = 5_000
SCRATCH_RUNS = 5


class Learner:
    """Follows the answers as they come. `anchor` is the head that the last retrain ended with."""

    def __init__(
        self,
        encoder: Encoder,
        head: Head | None = None,
        anchor: Head | None = None,
        habits: Habits | None = None,
    ) -> None:
        if encoder.pretrained:
            encoder.freeze()
        self.encoder = encoder
        self.head = head
        self.anchor = anchor
        self.habits = habits or Habits()
        self.cache = FeatureCache(encoder)
        self._fitted = 0
        self._chance = random.Random(0)
        self.calibration = calibration.Calibration(
            calibration.FITTED if head is None else float(head.temperature)
        )
        self.known = np.zeros(head.labels if head else 0, np.int64)  # entities of each label

    @classmethod
    def following(cls, retrained: Tagger, earlier: "Learner | None") -> "Learner":
        """The learner that carries on from a retrain."""
        head = retrained.head
        learner = cls(retrained.encoder, head, head.with_labels(head.labels), retrained.habits)
        if earlier:
            learner.calibration = earlier.calibration.carried_to(float(head.temperature))
        if earlier and len(earlier.known) == head.labels:
            learner.known = earlier.known
        return learner

    def start_from(self, starter: Starter, labels: int, sample: Sequence[Words]) -> None:
        """Suggest as the starter does, and stay near it until answers say otherwise."""
        features = [rows for rows in self.cache.fetch(sample) if rows is not None]
        self.anchor, self.habits = starter.head(features, labels), starter.habits
        self.head = self.anchor.with_labels(labels)
        self.known = np.zeros(labels, np.int64)

    def observe(self, examples: Sequence[Example]) -> list[Prediction]:
        """What the model says of answers that it has yet to learn. They calibrate it."""
        if self.head is None:
            return []
        features = [
            rows for rows in self.cache.fetch(e.words for e in examples) if rows is not None
        ]
        self.calibration.observe(self.head, features, examples)
        return self.head.predict(features)

    def fit(
        self, examples: Sequence[Example], labels: int, sample: Sequence[Words], seconds: float
    ) -> int:
        """Refit to the examples, the most pressing first. `sample` is any text of the project.

        Encoding stops after `seconds`. Returns how many examples a further fit has yet to learn.
        """
        if self.anchor is None:
            self.habits = Habits(characters=in_characters(e.words for e in examples))
        found = [label for example in examples for *_, label in example.entities or ()]
        self.known = np.bincount(np.array(found, np.int64), minlength=labels)
        left = 0
        if self.encoder.pretrained:
            left = self._fit_head(examples, labels, sample, seconds)
        else:
            # One short run keeps up with one answer, but not with an import.
            for _ in range(SCRATCH_RUNS if len(examples) > 1.5 * self._fitted + 10 else 1):
                self._fit_all_weights(examples, labels)
            self._fitted = len(examples)
        assert self.head is not None
        self.head.temperature.fill_(self.calibration.temperature)
        return left

    def _fit_head(
        self, examples: Sequence[Example], labels: int, sample: Sequence[Words], seconds: float
    ) -> int:
        examples = first_tokens(examples, FIT_TOKENS)
        found = self.cache.fetch((example.words for example in examples), seconds)
        features = [rows for rows in found if rows is not None]
        ready = [example for example, rows in zip(examples, found, strict=True) if rows is not None]
        if self.head is None:
            more = [rows for rows in self.cache.fetch(sample[:SAMPLE], seconds) if rows is not None]
            self.head = Head.standardised(torch.cat([*features, *more]), labels)
        start = self.head.with_labels(labels)
        anchor = self.anchor.with_labels(labels) if self.anchor else start.untrained(labels)
        cold = len(features) > 1.5 * self._fitted
        iterations = COLD_ITERATIONS if cold else WARM_ITERATIONS
        self.head = quick_fit(start, anchor, features, ready, iterations=iterations)
        self._fitted = len(features)
        return len(examples) - len(features)

    def warm_up(self, sample: Sequence[Words]) -> None:
        """Do ahead what the first fit would wait for: encoding, and compiling the CRF."""
        self.cache.fetch(sample)
        head, features = Head(1, 1), [torch.ones(1, 1)]
        outside = Example([""], np.arange(len(head.bias))[None] == scheme.OUTSIDE)
        quick_fit(head, head, features, [outside], iterations=1).predict(features)

    def _fit_all_weights(self, examples: Sequence[Example], labels: int) -> None:
        head = self.head or Head(self.encoder.width, labels).to(self.encoder.device)
        self.head = head.with_labels(labels)
        older = self._chance.sample(examples[5:], len(examples[5:]))
        chosen = first_tokens([*examples[:5], *older], SCRATCH_TOKENS)
        words = sum(len(example.words) for example in chosen)
        rate = 2e-3 if self.anchor else 1e-2
        epochs = min(10, max(1, SCRATCH_TOKENS // words))
        recipe = training.Recipe(epochs, 500, rate, rate, swap_rate=training.SWAP_RATE)
        self.encoder.prepare([example.words for example in examples])
        runs = [[example] for example in chosen]
        seed = self._chance.getrandbits(32)
        for _ in training.train(self.encoder, self.head, runs, recipe=recipe, seed=seed):
            pass
        self.cache.clear()


def retrain(
    encoder: Encoder,
    documents: Sequence[Sequence[Example]],
    labels: list[str],
    seed: int = 0,
    starter: Starter | None = None,
    earlier: Learner | None = None,
) -> Generator[Step | None, None, Tagger]:
    """Train a fresh encoder on everything. It yields None while it prepares, then each step."""
    examples = [example for document in documents for example in document]
    recipe = training.recipe_for(encoder, sum(len(example.words) for example in examples))
    head = Head(encoder.width, len(labels)).to(encoder.device)
    if encoder.pretrained or starter:
        # A random head's first gradients would damage the pretrained features.
        sample = first_tokens(random.Random(seed).sample(examples, len(examples)), FIT_TOKENS // 2)
        features = yield from _encoded(encoder, sample)
        if starter:
            head = starter.head(features, len(labels))
        else:
            head = Head.standardised(torch.cat(features), len(labels))
        head = quick_fit(head, head, features, sample, iterations=30, stiffness=recipe.stiffness)
        del features
    encoder.prepare([example.words for example in examples], whole=recipe.whole)
    yield from training.train(encoder, head, documents, recipe, seed=seed)
    if recipe.refit:
        features = yield from _encoded(encoder, examples)
        head = Head.standardised(torch.cat(features), len(labels))
        head = quick_fit(head, head, features, examples, iterations=REFIT_ITERATIONS)
    # It has seen every answer, so only the models before it can show how bold it is.
    usual = calibration.FITTED if recipe.refit else calibration.TRAINED
    head.temperature.fill_(usual * (earlier.calibration.factor if earlier else 1))
    together = sum(len(document) for document in documents if len(document) > 1)
    habits = Habits(
        context=encoder.pretrained and together > len(examples) / 2,
        characters=in_characters(example.words for example in examples),
    )
    return Tagger(encoder, head, labels, habits)


def _encoded(encoder: Encoder, examples: Sequence[Example]) -> Generator[None, None, list[Tensor]]:
    """Each example's features, with a pause after every batch."""
    found: dict[int, Tensor] = {}
    sizes = [len(example.words) for example in examples]
    for batch in batching.by_length(sizes, encoder.limit.positions):
        encoded = encoder.features([[examples[index].words] for index in batch])
        found |= {index: rows.half() for index, rows in zip(batch, encoded, strict=True)}
        yield None
    return [found[index] for index in range(len(examples))]


def finish(steps: Generator[Step | None, None, Tagger]) -> Tagger:
    while True:
        try:
            next(steps)
        except StopIteration as stop:
            return stop.value


def mixed(newest: Sequence[T], steady: Sequence[T]) -> list[T]:
    """The order in which a quick fit takes answers: by turns the newest and a steady sample."""
    turns = (each for pair in zip(newest, steady, strict=True) for each in pair)
    return list(dict.fromkeys(turns))


def first_tokens(examples: Sequence[Example], tokens: int) -> list[Example]:
    """The first examples, up to the one that reaches this many tokens."""
    before = accumulate((len(example.words) for example in examples), initial=0)
    return [example for example, total in zip(examples, before, strict=False) if total < tokens]


def in_characters(sentences: Iterable[Words]) -> bool:
    """Whether digits and Latin letters came one to a token, as in many Chinese corpora."""
    latin = (word for words in sentences for word in words if word.isascii() and word.isalnum())
    lengths = list(map(len, latin))
    return len(lengths) >= 20 and lengths.count(1) >= 0.98 * len(lengths)
