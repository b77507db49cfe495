"""What a tagger needs of an encoder."""

from abc import ABC, abstractmethod
from collections.abc import Sequence
from pathlib import Path

import torch
from torch import Tensor, nn

from models.batching import BatchLimit, by_length

Words = Sequence[str]
Passage = Sequence[Words]


class Encoder(nn.Module, ABC):
    width: int
    # Whether its features mean something before any training.
    pretrained: bool

    def __init__(self) -> None:
        super().__init__()
        self._limits: dict[str, BatchLimit] = {}

    @abstractmethod
    def forward(self, passages: Sequence[Passage]) -> Tensor:
        """Features of all words end to end, shaped (words, width)."""

    @abstractmethod
    def size(self, passage: Passage) -> int:
        """The positions that the passage takes in a batch."""

    @abstractmethod
    def prepare(self, sentences: Sequence[Words], *, whole: bool = True) -> None:
        """Get ready to be trained on these sentences. Unless `whole`, lower layers stay fixed."""

    @abstractmethod
    def save(self, folder: Path) -> None: ...

    def freeze(self) -> None:
        """Get ready to tag at full speed. A frozen encoder may be unfit to train or save."""
        self.eval()

    @property
    def device(self) -> torch.device:
        return next(self.parameters()).device

    @property
    def limit(self) -> BatchLimit:
        # A CPU is at its peak with small batches, whose activations stay in its cache.
        positions = 1024 if self.device.type == "cpu" else 16384
        return self._limits.setdefault(self.device.type, BatchLimit(positions))

    @torch.no_grad()
    def features(self, passages: Sequence[Passage]) -> list[Tensor]:
        """Features of each sentence, in order, computed in batches with little padding."""
        self.eval()
        sizes = [self.size(passage) for passage in passages]
        waste = 0.015 if self.device.type == "cpu" else 1.0

        def encode(budget: int) -> list[Tensor]:
            found: dict[int, list[Tensor]] = {}
            for batch in by_length(sizes, budget, waste=waste):
                lengths = [len(words) for index in batch for words in passages[index]]
                rows = iter(self([passages[index] for index in batch]).split(lengths))
                found |= {index: [next(rows) for _ in passages[index]] for index in batch}
            return [rows for index in range(len(passages)) for rows in found[index]]

        return self.limit.run(encode)
