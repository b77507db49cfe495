"""How far an F1 can be trusted. Sentences are resampled, since mistakes within one go together."""

from collections.abc import Iterable, Sequence

import numpy as np
from numpy.typing import NDArray

# Start, end and label. Within one sentence's list they must not overlap.
Spans = Sequence[tuple[int, int, str]]
# F1's numerator and denominator for each sentence, shaped (sentences, 2).
Counts = NDArray[np.int64]
RESAMPLES = 1000
# One imagined right and one wrong sentence keep a few perfect ones from claiming certainty.
IMAGINED = np.array([(2, 2), (0, 2)])


def counts(pairs: Iterable[tuple[Spans, Spans]]) -> Counts:
    """From each sentence's right spans and a model's."""
    rows = [(2 * len({*a} & {*b}), len(a) + len(b)) for a, b in pairs]
    return np.array(rows, np.int64).reshape(-1, 2)


def f1(found: Counts) -> float:
    return float(found[:, 0].sum() / max(found[:, 1].sum(), 1))


def resampled(models: Sequence[Counts]) -> NDArray[np.float64]:
    """F1 shaped (resamples, models), each resample the same sentences for every model."""
    table = np.hstack([np.vstack([found, IMAGINED]) for found in models]).astype(float)
    chance, size = np.random.default_rng(0), len(table)
    picks = (chance.integers(size, size=size) for _ in range(RESAMPLES))
    sums = np.array([np.bincount(pick, minlength=size) @ table for pick in picks])
    return sums[:, ::2] / np.maximum(sums[:, 1::2], 1)


def intervals(models: Sequence[Counts]) -> list[tuple[float, float]]:
    """The 95% interval of each model's F1."""
    ends = np.quantile(resampled(models), [0.025, 0.975], axis=0).T.tolist() if models else []
    scores = map(f1, models)
    return [(min(low, f), max(high, f)) for (low, high), f in zip(ends, scores, strict=True)]


def clearly_worse(new: Counts, old: Counts) -> bool:
    """Whether a model loses to another on the same sentences by more than luck explains."""
    both = resampled([new, old])
    return bool(np.quantile(both[:, 0] - both[:, 1], 0.975) < 0)
