"""From an encoder's features to entities: a linear layer and a CRF."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from itertools import chain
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


class Alternative(NamedTuple):
    entities: list[Entity]
    log_probability: float


@dataclass(frozen=True, slots=True)
class Prediction:
    tags: list[int]
    entities: list[Entity]
    marginals: NDArray[np.float32]  # (tokens, tags)
    log_probability: float  # of `tags`
    alternatives: Sequence[Alternative] = ()

    @property
    def token_entropy(self) -> float:
        """The mean over the tokens."""
        return float(-(self.marginals * np.log(self.marginals.clip(1e-12))).sum() / len(self.tags))


class Head(nn.Module):
    mean: Tensor
    scale: Tensor
    # Divides the scores when predicting. It changes confidences, and never the entities.
    temperature: Tensor

    def __init__(self, width: int, labels: int) -> None:
        super().__init__()
        self.labels = labels
        tags = scheme.tag_count(labels)
        self.register_buffer("mean", torch.zeros(width))
        self.register_buffer("scale", torch.ones(width))
        self.register_buffer("temperature", torch.tensor(1.0))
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

    @torch.no_grad()
    def relabelled(self, sources: Mapping[int, int], labels: int) -> "Head":
        """A head whose label `key` is this one's label `sources[key]`. The others start anew."""
        head = self.untrained(labels)
        head.temperature.copy_(self.temperature)
        new, old = (
            torch.tensor([0, *(scheme.tag_count(label) + i for label in side for i in range(4))])
            for side in (sources, sources.values())
        )
        for name, value in self.named_parameters():
            if name == "crf.transitions":
                head.crf.transitions[new[:, None], new] = value[old[:, None], old]
            else:
                head.get_parameter(name)[new] = value[old]
        return head

    @torch.no_grad()
    def rescaled(self, sample: Tensor) -> "Head":
        """A head that gives the same scores, but is standardised on `sample`."""
        head, target = self.with_labels(self.labels), Head.standardised(sample, self.labels)
        head.bias.add_(self.weight @ self.normalise(target.mean))
        head.weight.mul_(self.scale / target.scale)
        head.mean, head.scale = target.mean, target.scale
        return head

    def untrained(self, labels: int) -> "Head":
        """A head that has learnt nothing, but scales its features as this one does."""
        head = Head(len(self.mean), labels).to(self.mean.device)
        head.mean, head.scale = self.mean, self.scale
        return head

    def normalise(self, features: Tensor) -> Tensor:
        return (features - self.mean) * self.scale

    def forward(self, features: Tensor) -> Tensor:
        # Scaling the weights costs less than scaling every token.
        weight = self.weight * self.scale
        return nn.functional.linear(features.float(), weight, self.bias - weight @ self.mean)

    @torch.no_grad()
    def predict(
        self, features: Sequence[Tensor], temperature: float | None = None, *, readings: int = 0
    ) -> list[Prediction]:
        """A prediction from each sentence's (tokens, width) features, with next-best readings."""
        if not features:
            return []
        tempered = self.with_labels(self.labels)
        for parameter in tempered.parameters():
            parameter.div_(temperature or self.temperature)
        return tempered._predict(features, readings)

    def _predict(self, features: Sequence[Tensor], readings: int) -> list[Prediction]:
        lengths = [len(rows) for rows in features]
        parts = (torch.cat(list(features[i : i + 64])) for i in range(0, len(features), 64))
        emissions = torch.cat([self(part) for part in parts]).cpu()
        crf = self.crf
        if readings:
            ranked = crf.best_paths(emissions, 1 + readings, lengths=lengths)
        else:
            paths, scores = crf.viterbi(emissions, lengths=lengths)
            ranked = [[pair] for pair in zip(paths, scores.tolist(), strict=True)]
        found = [[scheme.entities(path) for path, _ in each] for each in ranked]
        spans = [
            (row, first, scheme.entity_tags(label, end - first))
            for row, each in enumerate(found)
            for first, end, label in chain(*each)
        ]
        confidences = iter(crf.span_probabilities(emissions, spans, lengths=lengths).tolist())
        totals = crf.log_partition(emissions, lengths=lengths).tolist()
        marginals = crf.marginals(emissions, lengths=lengths).split(lengths)
        predictions = []
        for paths_of, entities_of, total, table in zip(
            ranked, found, totals, marginals, strict=True
        ):
            best, *rest = (
                Alternative(
                    [Entity(*e, next(confidences)) for e in entities], min(0.0, score - total)
                )
                for (_, score), entities in zip(paths_of, entities_of, strict=True)
            )
            predictions.append(
                Prediction(paths_of[0][0], best.entities, table.numpy(), best.log_probability, rest)
            )
        return predictions
