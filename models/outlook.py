"""What further labelling is likely to buy.

Error falls roughly as a power of the number of labels. The exponent is read off the last two
doublings, and pulled towards the usual one as far as the control sentences leave it in doubt.
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from models import bootstrap

FEWEST_ENTITIES = 40
# The exponent over the next doubling: its usual size, and how much projects differ.
USUAL, USUAL_SPREAD = 0.2, 0.12
# Curves flatten, so the next doubling has this share of the past ones' exponent.
FLATTENING = 0.7
# One model differs from the next by luck, as a log of the error.
LUCK = 0.07


class Gain(NamedTuple):
    """In F1, from twice as many labels. The range holds nine times in ten."""

    likely: float
    low: float
    high: float


def enough(found: bootstrap.Counts) -> bool:
    return bool(found[:, 1].sum() >= 2 * FEWEST_ENTITIES)


def doubling_gain(sizes: Sequence[int], models: Sequence[bootstrap.Counts]) -> Gain | None:
    """From models trained on `sizes` sentences, the last in use. None if it cannot be told."""
    recent = [index for index, size in enumerate(sizes) if 0 < sizes[-1] <= 4.5 * size]
    if not any(1.5 * sizes[index] <= sizes[-1] for index in recent) or not enough(models[-1]):
        return None
    errors = 1.001 - bootstrap.resampled([models[index] for index in recent])
    logs = np.log([sizes[index] for index in recent])
    measured = -FLATTENING * np.polyfit(logs, np.log(errors).T, 1)[0]
    doubt = measured.var() + (FLATTENING * LUCK) ** 2 / np.square(logs - logs.mean()).sum()
    trust = USUAL_SPREAD**2 / (USUAL_SPREAD**2 + doubt)
    chance = np.random.default_rng(0)
    exponent = USUAL + trust * (measured.mean() - USUAL)
    exponents = chance.normal(exponent, USUAL_SPREAD * np.sqrt(1 - trust), len(errors))
    shrink = np.exp(chance.normal(-np.log(2) * exponents, LUCK))
    likely, low, high = np.quantile(errors[:, -1] * (1 - shrink), [0.5, 0.05, 0.95])
    return Gain(float(likely), float(low), float(high))
