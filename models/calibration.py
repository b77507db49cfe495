"""The temperature at which entities shown at 90% are right 90% of the time.

A model has memorised its answers, so the only fair evidence is what it said of each sentence
just before it learnt the answer.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from models.head import Head
from models.targets import Example

TEMPERATURES = np.geomspace(0.6, 3, 15)
# Where each kind of model tends to end up, and how far from there a project may be, as a log.
FROZEN, RETRAINED = 1.1, 1.55
SPREAD = 0.15
# In entities. The model keeps changing, so older evidence fades.
MEMORY = 400


class Calibration:
    def __init__(self, expected: float) -> None:
        self._prior = -0.5 * (np.log(TEMPERATURES / expected) / SPREAD) ** 2
        self._evidence = np.zeros(len(TEMPERATURES))

    def observe(self, head: Head, features: Sequence[Tensor], examples: Sequence[Example]) -> None:
        """Weigh the confidences that `head` gives, against answers that it has not learnt."""
        pairs = [
            pair for pair in zip(features, examples, strict=True) if pair[1].entities is not None
        ]
        truths = [set(example.entities or ()) for _, example in pairs]
        likelihoods, count = [], 0
        for temperature in TEMPERATURES:
            predictions = head.predict([rows for rows, _ in pairs], temperature)
            chances = [
                entity.confidence if entity[:3] in truth else 1 - entity.confidence
                for prediction, truth in zip(predictions, truths, strict=True)
                for entity in prediction.entities
            ]
            # People err too, so one sure miss must not outweigh everything else.
            likelihoods.append(np.log(np.add(chances, 0.01)).sum())
            count = len(chances)
        self._evidence = self._evidence * np.exp(-count / MEMORY) + likelihoods

    @property
    def temperature(self) -> float:
        belief = self._prior + self._evidence
        return float(
            np.exp(np.average(np.log(TEMPERATURES), weights=np.exp(belief - belief.max())))
        )
