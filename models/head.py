"""From an encoder's features to entities: a linear layer and a CRF."""

from collections.abc import Sequence
from dataclasses import dataclass
from itertools import islice
from typing import NamedTuple, Self

import numpy as np
import torch
from numpy.typing import NDArray
from torch import Tensor, nn

from models import scheme
from models.crf import CRF, Constraints


class Entity(NamedTuple):
    first: int
    end: int  # past the last token
    label: int
    confidence: float  # the probability of exactly this span with this label


@dataclass(frozen=True, slots=True)
class Prediction:
    tags: list[int]
    entities: list[Entity]
    marginals: NDArray[np.float32]  # (tokens, tags)
    log_probability: float  # of `tags`


class Head(nn.Module):
    mean: Tensor
    scale: Tensor

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.labels = labels
        tags = scheme.tag_count(labels)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.weight = nn.Parameter(torch.empty(tags, width))
        self.bias = nn.Parameter(torch.empty(tags))
        constraints = Constraints(*map(torch.from_numpy, scheme.permitted(labels)))
        self.crf = CRF(tags, constraints=constraints)
        for parameter in self.parameters():
            nn.init.zeros_(parameter)
        # A label that no answer speaks of must stay rare, not share the tokens evenly with O.
        nn.init.constant_(self.bias[1:], -3.0)

    @classmethod
    def standardised(cls, sample: Tensor, labels: int) -> Self:
        """An untrained head that sees features like `sample` centred and of unit length."""
        head = cls(sample.shape[1], labels).to(sample.device)
        variance, mean = torch.var_mean(sample.float(), dim=0, correction=0)
        head.mean.copy_(mean)
        # The constant keeps a tiny sample from inflating a feature that it never saw vary.
        head.scale.copy_(((variance + 0.01) * len(mean)).rsqrt())
        return head

    def with_labels(self, labels: int) -> "Head":
        """A copy with room for labels added since."""
        head = Head(len(self.mean), labels).to(self.mean.device)
        for old, new in zip(self.state_dict().values(), head.state_dict().values(), strict=True):
            new[tuple(map(slice, old.shape))] = old
        return head

    def untrained(self) -> "Head":
        """A head that has learnt nothing, but scales its features as this one does."""
        head = Head(len(self.mean), self.labels).to(self.mean.device)
        head.mean, head.scale = self.mean, self.scale
        return head

    def normalise(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale

    def forward(self, features: Tensor) -> Tensor:
        # Scaling the weights costs less than scaling every token.
        weight = self.weight * self.scale
        return nn.functional.linear(features.float(), weight, self.bias - weight @ self.mean)

    @torch.no_grad()
    def predict(self, features: Sequence[Tensor]) -> list[Prediction]:
        """One prediction for each sentence's (tokens, width) features."""
        if not features:
            return []
        lengths = [len(rows) for rows in features]
        parts = (torch.cat(list(features[i : i + 64])) for i in range(0, len(features), 64))
        emissions = torch.cat([self(part) for part in parts]).cpu()
        paths, scores = self.crf.viterbi(emissions, lengths=lengths)
        log_probabilities = scores - self.crf.log_partition(emissions, lengths=lengths)
        marginals = self.crf.marginals(emissions, lengths=lengths).split(lengths)
        found = [scheme.entities(path) for path in paths]
        spans = [
            (row, first, paths[row][first:end])
            for row, entities in enumerate(found)
            for first, end, _ in entities
        ]
        confidences = iter(self.crf.span_probabilities(emissions, spans, lengths=lengths).tolist())
        return [
            Prediction(
                path,
                [Entity(*e, p) for e, p in zip(each, islice(confidences, len(each)), strict=True)],
                table.numpy(),
                min(0.0, log_probability),
            )
            for path, each, table, log_probability in zip(
                paths, found, marginals, log_probabilities.tolist(), strict=True
            )
        ]
