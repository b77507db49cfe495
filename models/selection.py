"""From sentences that a strategy has scored to the ones that are asked about next."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models import scheme
from models.encoders.base import Words
from models.head import Head, Prediction
from models.strategies import OVERHEAD, is_junk

SHORTLIST = 150
# A label is rare until it has this many entities, or a fifth of an even share of them.
ENOUGH_ENTITIES = 10


class Reading(NamedTuple):
    words: Words
    features: Tensor
    prediction: Prediction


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


def seek(readings: Sequence[Reading], known: NDArray[np.int64], count: int) -> list[int]:
    """Indices of the readings likeliest to hold a rare label, given each label's entities so far.

    Doubt alone misses them: a model is sure that a label it has hardly seen is not there. Its
    tiny probabilities still rise on tokens unlike all that it has been shown.
    """
    rare = np.flatnonzero(known <= min(ENOUGH_ENTITIES - 1, known.mean() / 5))
    if not len(rare) or not readings:
        return []
    chances = np.array([_chances(reading)[rare] for reading in readings])
    turns = np.argsort(-chances, axis=0)[:count]
    # The labels take turns, and a new one goes first after each entity.
    return list(dict.fromkeys(np.roll(turns, known.sum(), axis=1).flatten().tolist()))[:count]


def _chances(reading: Reading) -> NDArray[np.float32]:
    """Each label's best chance at a token that no other label has claimed, for the length."""
    tags, marginals = np.array(reading.prediction.tags), reading.prediction.marginals
    shares = marginals[:, 1:].reshape(len(tags), -1, 4).sum(axis=2)
    free = (tags == scheme.OUTSIDE)[:, None] | ((tags[:, None] - 1) // 4 == range(shares.shape[1]))
    return (
        (shares * free).max(axis=0) * (not is_junk(reading.words)) / (len(tags) + OVERHEAD) ** 0.5
    )


def _doubts(head: Head, reading: Reading) -> Tensor:
    """The sentence's features, each token weighted by how unsure its tag is."""
    tags, marginals = reading.prediction.tags, reading.prediction.marginals
    doubt = torch.from_numpy(1 - marginals[np.arange(len(tags)), tags]).to(head.mean.device)
    return doubt @ head.normalise(reading.features)
