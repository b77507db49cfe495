"""Which sentences to ask about next. A strategy supplies a score, and shares the rest."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.encoders.base import Words
from models.head import Head, Prediction

# Any sentence costs about this many tokens of attention before it is read.
OVERHEAD = 5
SHORTLIST = 150
JUNK_WORTH = 0.3
RARITY = 0.0


class Reading(NamedTuple):
    words: Words
    features: Tensor
    prediction: Prediction


class Strategy(NamedTuple):
    # From a reading, and how many entities of each label have been answered so far.
    score: Callable[[Reading, NDArray[np.int64]], float]
    varied: bool = False


def worth(reading: Reading, known: NDArray[np.int64]) -> float:
    """Doubt for each unit of reading. Doubt alone would pick the longest sentences."""
    prediction = reading.prediction
    score = -prediction.log_probability / (len(reading.words) + OVERHEAD)
    return score * JUNK_WORTH if is_junk(reading.words) else score


def least_confidence(reading: Reading, _: NDArray[np.int64]) -> float:
    return -reading.prediction.log_probability


def mnlp(reading: Reading, _: NDArray[np.int64]) -> float:
    return -reading.prediction.log_probability / len(reading.words)


def token_entropy(reading: Reading, _: NDArray[np.int64]) -> float:
    marginals = reading.prediction.marginals
    return float(-(marginals * np.log(marginals.clip(1e-12))).sum() / len(marginals))


def indifferent(_reading: Reading, _: NDArray[np.int64]) -> float:
    """Ties keep their order, which is the shuffled pool's."""
    return 0.0


STRATEGIES = {
    "default": Strategy(worth, varied=True),
    "random": Strategy(indifferent),
    "least-confidence": Strategy(least_confidence),
    "mnlp": Strategy(mnlp),
    "entropy": Strategy(token_entropy),
}


def is_junk(words: Words) -> bool:
    """A lone token, or a line that is mostly digits, signs and addresses."""
    plain = sum(word[0].isalpha() and not any(sign in word for sign in "/@") for word in words)
    return plain < max(2, len(words) / 4)


@torch.no_grad()
def select(
    head: Head,
    readings: Sequence[Reading],
    scores: Sequence[float],
    count: int,
    *,
    taken: Sequence[Reading] = (),
    varied: bool = True,
) -> list[int]:
    """Indices of up to `count` readings, best first.

    If `varied`, each pick, and each sentence already `taken`, discounts those whose doubtful
    tokens resemble its own, since one answer settles them all.
    """
    best = np.argsort(-np.array(scores), kind="stable")[: max(count, SHORTLIST)].tolist()
    if not varied or not best:
        return best[:count]
    vectors = torch.stack([_doubts(head, row) for row in (*taken, *(readings[i] for i in best))])
    vectors = torch.nn.functional.normalize(vectors, dim=1)
    novelty = (1 - vectors @ vectors[len(taken) :].T).clamp(1e-3, 1).cpu().numpy()

    left = np.array(scores)[best] * novelty[: len(taken)].prod(axis=0)
    picks: list[int] = []
    for _ in range(min(count, len(best))):
        picks.append(int(left.argmax()))
        left *= novelty[len(taken) + picks[-1]]
        left[picks] = -1
    return [best[pick] for pick in picks]


def _doubts(head: Head, reading: Reading) -> Tensor:
    """The sentence's features, each token weighted by how unsure its tag is."""
    tags, marginals = reading.prediction.tags, reading.prediction.marginals
    doubt = torch.from_numpy(1 - marginals[np.arange(len(tags)), tags]).to(head.mean.device)
    return doubt @ head.normalise(reading.features)
