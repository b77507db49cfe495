"""What a model is trained towards: the tags allowed at each token."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor

from models import scheme


class Example(NamedTuple):
    words: Sequence[str]
    # Shaped (tokens, tags). It has no columns for labels that were added after the answer.
    allowed: NDArray[np.bool_]

    @property
    def entities(self) -> list[tuple[int, int, int]] | None:
        """None where any token's tag is open."""
        if self.allowed.sum() > len(self.words):
            return None
        return scheme.entities(self.allowed.argmax(axis=1).tolist())


class Targets:
    def __init__(self, examples: Sequence[Example], tags: int) -> None:
        self.lengths = [len(example.words) for example in examples]
        widths = [example.allowed.shape[1] for example in examples]
        padded = [
            e.allowed if width == tags else np.pad(e.allowed, ((0, 0), (0, tags - width)))
            for e, width in zip(examples, widths, strict=True)
        ]
        self.allowed = torch.from_numpy(np.concatenate(padded))
        self.unknown = None
        if min(widths) < tags:
            self.unknown = torch.from_numpy(
                np.arange(tags) >= np.repeat(widths, self.lengths)[:, None]
            )

    def loss(self, crf: Callable[..., Tensor], emissions: Tensor) -> Tensor:
        """The summed negative log-likelihood of the allowed paths."""
        if self.unknown is not None:
            # Forbidding a late label would teach that it is absent, and allowing it would let it
            # spread unchecked. Taken out of the sentence altogether, it gets no gradient.
            emissions = emissions.masked_fill(self.unknown.to(emissions.device), -torch.inf)
        return crf(emissions, allowed=self.allowed, lengths=self.lengths, reduction="sum")
