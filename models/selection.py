"""Which sentences to ask about next."""

from collections.abc import Sequence

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models.head import Head, Prediction

# Any sentence costs about this many tokens of attention before it is read.
OVERHEAD = 5
SHORTLIST = 150


def uncertainty(prediction: Prediction) -> float:
    """Doubt for each unit of reading. Doubt alone would pick the longest sentences."""
    return -prediction.log_probability / (len(prediction.tags) + OVERHEAD)


def token_doubt(prediction: Prediction) -> NDArray[np.float32]:
    return 1 - prediction.marginals[np.arange(len(prediction.tags)), prediction.tags]


@torch.no_grad()
def select(
    head: Head,
    features: Sequence[Tensor],
    predictions: Sequence[Prediction],
    count: int,
    *,
    taken: Sequence[int] = (),
) -> list[int]:
    """Indices of up to `count` sentences, best first, apart from those already `taken`.

    Each pick discounts the sentences whose doubtful tokens resemble its own, since one answer
    settles them all.
    """
    scores = np.array([uncertainty(prediction) for prediction in predictions])
    free = [index for index in np.argsort(-scores).tolist() if index not in taken][:SHORTLIST]
    if not free:
        return []
    rows = [*taken, *free]
    doubts = [torch.from_numpy(token_doubt(predictions[row])).to(head.mean.device) for row in rows]
    vectors = torch.stack(
        [doubt @ head.normalise(features[row]) for row, doubt in zip(rows, doubts, strict=True)]
    )
    vectors = torch.nn.functional.normalize(vectors, dim=1)
    novelty = (1 - vectors @ vectors[len(taken) :].T).clamp(1e-3, 1).cpu().numpy()

    worth = scores[free] * novelty[: len(taken)].prod(axis=0)
    picks: list[int] = []
    for _ in range(min(count, len(free))):
        picks.append(int(worth.argmax()))
        worth *= novelty[len(taken) + picks[-1]]
        worth[picks] = -1
    return [free[pick] for pick in picks]
