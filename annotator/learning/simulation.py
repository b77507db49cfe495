"""Replays a gold corpus as the annotator, through the app's own learner and selection."""

import math
import random
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Any

from torch import Tensor

from annotator.errors import UserError
from annotator.learning import evaluation, hub
from annotator.learning.examples import example_of
from annotator.learning.tagging import with_entities, words_of
from annotator.text.language import guess_language
from annotator.text.spans import outermost
from annotator.text.tokens import tokens_of
from annotator.text.values import Document, Sentence
from annotator.work import encoders, retrains
from annotator.work.effort import corrections
from annotator.work.quality import scorable
from models import bootstrap, devices
from models.cache import FeatureCache
from models.encoders.base import Encoder
from models.head import Prediction
from models.learner import Learner, finish, mixed, retrain
from models.strategies import STRATEGIES
from models.tagger import encode
from models.targets import Example
from models.window import Window

# The editor holds this many sentences, so a model hears of answers no sooner.
FEWEST_IN_ROUND = 3
# The app fits after every answer. Here the rounds grow with the labels, to save hours.
ROUND_SHARE = 0.08
# New candidates for each answer: what two cores encode in a fraction of the time it takes.
SWEPT = 25
FIRST_MARK = 250


@dataclass(frozen=True)
class Point:
    tokens: int
    sentences: int
    corrections: int
    f1: float
    interval: list[float]
    calibration_error: float
    retrained: bool  # just now
    counts: bootstrap.Counts = field(repr=False)

    def figures(self) -> dict[str, Any]:
        return {name: value for name, value in vars(self).items() if name != "counts"}


class Simulation:
    """`cache` lends the pretrained encoder and its features, for runs that share a corpus."""

    def __init__(
        self,
        train: Iterable[Document],
        test: Iterable[Document],
        encoder: str,
        *,
        strategy: str = "default",
        seed: int = 0,
        cache: FeatureCache | None = None,
    ) -> None:
        self.encoder, self.strategy, self.seed = encoder, STRATEGIES[strategy], seed
        places: dict[str, tuple[int, Sentence]] = {}
        for number, sentences in enumerate(_labelled(train, "training")):
            for sentence in sentences:
                places.setdefault(sentence.text, (number, sentence))
        self.documents = [number for number, _ in places.values()]
        self.pool = [sentence for _, sentence in places.values()]
        self.test = _labelled(test, "test")
        self.labels = sorted({span.label for sentence in self.pool for span in sentence.spans})
        self.order = random.Random(seed).sample(range(len(self.pool)), len(self.pool))
        self.learner = Learner(cache.encoder if cache else self._fresh_encoder())
        self.learner.cache = cache or self.learner.cache
        self.window = Window()
        self.answered: dict[int, Example] = {}
        self.tokens = self.corrections = 0
        self._sweep = cycle(self.order)
        # Chance gains nothing from a wider choice.
        self._swept = 1 if strategy == "random" else SWEPT
        self._in_context: list[Tensor] | None = None

    def run(self, budget: int, *, quick: bool = False) -> Iterator[Point]:
        """The model's scores as the labels grow, until `budget` tokens have been read."""
        mark, retrained_at = FIRST_MARK, 0
        while True:
            size = max(FEWEST_IN_ROUND, round(ROUND_SHARE * len(self.answered)))
            answered = self._round(size, budget, mark)
            if not self.answered:
                raise UserError(f"A budget of {budget:,} tokens does not cover one sentence.")
            over = not answered
            new = len(self.answered) - retrained_at
            due = new >= retrains.answers_needed(retrained_at) or (over and new > 0)
            if due and not quick:
                self._retrain()
                retrained_at = len(self.answered)
            if over or mark <= self.tokens < budget or (due and not quick):
                yield self._point(retrained=not quick and retrained_at == len(self.answered))
            if over:
                return
            while mark <= self.tokens:
                mark = _next_mark(mark)

    def _round(self, size: int, budget: int, mark: int) -> int:
        """Answer up to `size` sentences, and fit. Returns how many the budget allowed."""
        new = []
        for id, prediction in self._picks(size):
            gold = self.pool[id]
            tokens = tokens_of(gold)
            if self.tokens + len(tokens) > budget:
                continue
            shown = with_entities(gold, tokens, prediction, self.labels).spans if prediction else ()
            self.corrections += corrections(shown, outermost(gold.spans))
            self.tokens += len(tokens)
            self.answered[id] = example_of(gold, self.labels)
            new.append(self.answered[id])
            if self.tokens >= mark:
                break
        if new:
            self.learner.observe(new)
            steady = [id for id in self.order if id in self.answered]
            examples = [self.answered[id] for id in mixed(list(self.answered)[::-1], steady)]
            sample = list(self.window.words.values())
            self.learner.fit(examples, len(self.labels), sample, math.inf)
        return len(new)

    def _picks(self, size: int) -> list[tuple[int, Prediction | None]]:
        for id in islice(self._sweep, size * self._swept):
            self.window.words[id] = words_of(self.pool[id].text, tokens_of(self.pool[id]))
        self.window.keep(self.window.words.keys() - self.answered)
        if self.learner.head is None:
            return [(id, None) for id in self.order[:size]]
        ranking = self.window.rank(self.learner, self.strategy, size, {})
        return [(id, reading.prediction) for id, reading in ranking.readings.items()]

    def _retrain(self) -> None:
        documents = defaultdict(list)
        for id in sorted(self.answered):
            documents[self.documents[id]].append(self.answered[id])
        steps = retrain(
            self._fresh_encoder(),
            list(documents.values()),
            self.labels,
            self.seed,
            earlier=self.learner,
        )
        self.learner = Learner.following(finish(steps), self.learner)
        self._in_context = None

    def _point(self, *, retrained: bool) -> Point:
        """Scored as `evaluate` would score the model."""
        learner = self.learner
        assert learner.head is not None
        gold = [sentence for sentences in self.test for sentence in sentences]
        tokens = [tokens_of(sentence, characters=learner.habits.characters) for sentence in gold]
        words = iter([words_of(s.text, cut) for s, cut in zip(gold, tokens, strict=True)])
        if learner.habits.context:
            documents = [list(islice(words, len(sentences))) for sentences in self.test]
            features = self._in_context = self._in_context or encode(
                learner.encoder, documents, context=True
            )
        else:
            features = [rows for rows in learner.cache.fetch(words) if rows is not None]
        readings = zip(gold, tokens, learner.head.predict(features), strict=True)
        pairs = [(s, with_entities(s, cut, p, self.labels)) for s, cut, p in readings]
        scores = evaluation.compare(pairs)
        return Point(
            self.tokens,
            len(self.answered),
            self.corrections,
            scores["f1"],
            scores["interval"],
            scores["calibration_error"],
            retrained,
            bootstrap.counts(scorable(right, found.spans) for right, found in pairs),
        )

    def _fresh_encoder(self) -> Encoder:
        return hub.fresh_encoder(self.encoder).to(devices.best_device())


def simulations(
    train: Sequence[Document],
    test: Sequence[Document],
    strategies: Sequence[str],
    *,
    budget: int,
    seed: int,
    quick: bool,
    model: str | None,
) -> Iterator[tuple[str, Point]]:
    """The points of each strategy in turn, with the encoder that a project would have."""
    name = encoders.encoder_name(model) if model else default_encoder(train)
    cache = None
    for strategy in strategies:
        simulation = Simulation(train, test, name, strategy=strategy, seed=seed, cache=cache)
        cache = simulation.learner.cache if simulation.learner.encoder.pretrained else None
        yield from ((strategy, point) for point in simulation.run(budget, quick=quick))


def default_encoder(documents: Sequence[Document]) -> str:
    texts = (sentence.text[:200] for document in documents for sentence in document.sentences)
    return encoders.default_for(guess_language("\n".join(islice(texts, 300))))


def _labelled(documents: Iterable[Document], name: str) -> list[list[Sentence]]:
    found = [[s for s in document.sentences if s.status == "finished"] for document in documents]
    if not any(sentence.spans for sentences in found for sentence in sentences):
        raise UserError(f"The {name} file has no labelled entities.")
    return found


def _next_mark(mark: int) -> int:
    """250, 375, 500, 750, 1,000 and so on: two to each doubling."""
    return mark * 4 // 3 if mark % 3 == 0 else mark * 3 // 2
