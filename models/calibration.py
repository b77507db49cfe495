"""The temperature at which entities shown at 90% are right 90% of the time.

A model has memorised its answers, so the only fair evidence is what it said of each sentence
just before it learnt the answer.
"""

from collections.abc import Sequence

import numpy as np
from torch import Tensor

from models.head import Head
from models.targets import Example

# Where a head tends to end up, if it was fitted under a prior or trained with its encoder.
FITTED, TRAINED = 1.2, 1.55
# How far from there a project may be, and how far it usually is, as logs.
SHIFTS = np.linspace(-0.7, 0.9, 15)
SPREAD = 0.15
# The evidence is of picked sentences from familiar documents. Other text needs this much more.
CAUTION = 1.1
# In entities. The model keeps changing, so older evidence fades.
MEMORY = 400


class Calibration:
    def __init__(self, usual: float) -> None:
        self._usual = usual
        self._evidence = np.zeros(len(SHIFTS))

    def observe(self, head: Head, features: Sequence[Tensor], examples: Sequence[Example]) -> None:
        """Weigh the confidences that `head` gives, against answers that it has not learnt."""
        pairs = [
            pair for pair in zip(features, examples, strict=True) if pair[1].entities is not None
        ]
        truths = [set(example.entities or ()) for _, example in pairs]
        likelihoods, count = [], 0
        for temperature in self._usual * np.exp(SHIFTS) / CAUTION:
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
    def factor(self) -> float:
        """What the evidence says of this project, against the usual temperature."""
        belief = self._evidence - 0.5 * (SHIFTS / SPREAD) ** 2
        return float(np.exp(np.average(SHIFTS, weights=np.exp(belief - belief.max()))))

    @property
    def temperature(self) -> float:
        return self._usual * self.factor

    def carried_to(self, temperature: float) -> "Calibration":
        """The same evidence, for a new model that starts at this temperature."""
        carried = Calibration(temperature / self.factor)
        carried._evidence = self._evidence
        return carried
