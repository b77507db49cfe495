"""The CRF as a torch module.

score(y) = start[y_1] + sum_t emissions[t, y_t] + sum_t transitions[y_t, y_t+1] + end[y_n]
P(y) = exp(score(y)) / Z
"""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor, nn

from . import paths, posterior
from .batch import Batch, Span, check_totals
from .lattice import link_table
from .objective import Objective

REDUCTIONS = ("none", "sum", "mean", "token_mean")


class Constraints(NamedTuple):
    """Which first tags, transitions (from, to) and last tags are permitted: True means yes."""

    start: Tensor
    transitions: Tensor
    end: Tensor


class CRF(nn.Module):
    """A linear-chain conditional random field.

    Every method takes emissions in either of two forms:

    - padded, (batch, steps, tags), or (steps, batch, tags) unless `batch_first`, with an optional
      `mask` of the first two dimensions that is on for each sentence's tokens;
    - flat, (tokens, tags), the sentences end to end, with their `lengths`.

    `allowed`, boolean and shaped like the emissions, keeps only the paths that use allowed tags.
    Results are float32, or float64 for float64 emissions, on the device of the emissions. The loss
    and `log_partition` have gradients.
    """

    permitted_start: Tensor | None
    permitted_transitions: Tensor | None
    permitted_end: Tensor | None

    def __init__(
        self, num_tags: int, batch_first: bool = True, constraints: Constraints | None = None
    ) -> None:
        if num_tags < 1:
            raise ValueError(f"num_tags must be at least 1, got {num_tags}")
        super().__init__()
        self.num_tags = num_tags
        self.batch_first = batch_first
        self.start_transitions = nn.Parameter(torch.empty(num_tags))
        self.transitions = nn.Parameter(torch.empty(num_tags, num_tags))
        self.end_transitions = nn.Parameter(torch.empty(num_tags))
        for name, scores, permitted in zip(
            Constraints._fields, self._scores, constraints or (None, None, None), strict=True
        ):
            if permitted is not None:
                if permitted.dtype != torch.bool or permitted.shape != scores.shape:
                    raise ValueError(
                        f"constraints.{name} must be boolean with shape {tuple(scores.shape)}, "
                        f"got {permitted.dtype} with shape {tuple(permitted.shape)}"
                    )
                permitted = permitted.clone()
            self.register_buffer(f"permitted_{name}", permitted, persistent=False)
        self.reset_parameters()

    def reset_parameters(self) -> None:
        for scores in self._scores:
            nn.init.uniform_(scores, -0.1, 0.1)

    def extra_repr(self) -> str:
        return f"num_tags={self.num_tags}, batch_first={self.batch_first}"

    def forward(
        self,
        emissions: Tensor,
        tags: Tensor | None = None,
        mask: Tensor | None = None,
        reduction: str = "mean",
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> Tensor:
        """The negative log-likelihood of `tags`, or of all the `allowed` paths together."""
        if reduction not in REDUCTIONS:
            raise ValueError(f"reduction must be one of {REDUCTIONS}, got {reduction!r}")
        if (tags is None) == (allowed is None):
            raise ValueError(f"give tags or allowed, got {'neither' if tags is None else 'both'}")
        batch = self._batch(emissions, mask, lengths)
        gold = batch.allowed(allowed) if tags is None else batch.tags(tags)
        scale: float | None
        if reduction == "mean":
            scale = 1 / max(len(batch.lengths), 1)
        elif reduction == "token_mean":
            scale = 1 / max(int(batch.lengths.sum()), 1)
        else:
            scale = 1.0 if reduction == "sum" else None
        objective = Objective(batch, self._links(), batch.allowed(None), gold)
        return objective.tensor(self._scores, scale)

    def log_partition(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> Tensor:
        """log Z of each sentence."""
        batch = self._batch(emissions, mask, lengths)
        return Objective(batch, self._links(), batch.allowed(allowed)).tensor(self._scores, None)

    def decode(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> list[list[int]]:
        """The best path of each sentence."""
        return self.viterbi(emissions, mask, allowed=allowed, lengths=lengths)[0]

    def viterbi(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> tuple[list[list[int]], Tensor]:
        """The best path of each sentence and its score: log P(path) + log Z."""
        batch = self._batch(emissions, mask, lengths)
        tags, scores = paths.viterbi(
            batch.emissions, batch.allowed(allowed), batch.starts, batch.lengths, self._links()
        )
        check_totals(scores)
        return batch.split(tags), batch.result(scores)

    def best_paths(
        self,
        emissions: Tensor,
        n: int,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> list[list[tuple[list[int], float]]]:
        """Each sentence's n best (tags, score), best first; fewer if fewer are permitted."""
        if n < 1:
            raise ValueError(f"n must be at least 1, got {n}")
        batch = self._batch(emissions, mask, lengths)
        tags, scores = paths.n_best(
            batch.emissions, batch.allowed(allowed), batch.starts, batch.lengths, self._links(), n
        )
        check_totals(scores[0])
        ranks = [batch.split(rows) for rows in tags]
        return [
            [(ranks[rank][sentence], score) for rank, score in enumerate(row) if score > -np.inf]
            for sentence, row in enumerate(scores.T.tolist())
        ]

    def marginals(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> Tensor:
        """The probability of each tag at each token, shaped like the emissions; 0 on padding."""
        batch = self._batch(emissions, mask, lengths)
        inferred = posterior.infer(batch, batch.allowed(allowed), self._links(), prefixes=False)
        return batch.like_emissions(inferred.marginals)

    def entropy(
        self,
        emissions: Tensor,
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> Tensor:
        """The entropy of each sentence's distribution over paths, in nats."""
        batch, links = self._batch(emissions, mask, lengths), self._links()
        inferred = posterior.infer(batch, batch.allowed(allowed), links, prefixes=True)
        return batch.result(posterior.entropies(*inferred, links, batch.starts, batch.lengths))

    def span_probabilities(
        self,
        emissions: Tensor,
        spans: Sequence[Span],
        mask: Tensor | None = None,
        *,
        allowed: Tensor | None = None,
        lengths: Sequence[int] | None = None,
    ) -> Tensor:
        """For each (sentence, first position, tags), the probability of those tags there."""
        batch, links = self._batch(emissions, mask, lengths), self._links()
        runs = batch.spans(spans)
        inferred = posterior.infer(batch, batch.allowed(allowed), links, prefixes=True)
        return batch.result(posterior.span_probabilities(*inferred, links, *runs))

    @property
    def _scores(self) -> tuple[Tensor, Tensor, Tensor]:
        return self.start_transitions, self.transitions, self.end_transitions

    def _batch(
        self, emissions: Tensor, mask: Tensor | None, lengths: Sequence[int] | None
    ) -> Batch:
        return Batch.read(
            emissions, mask, lengths, num_tags=self.num_tags, batch_first=self.batch_first
        )

    def _links(self) -> ndarray:
        constraints = self.permitted_start, self.permitted_transitions, self.permitted_end
        parts = []
        for scores, permitted in zip(self._scores, constraints, strict=True):
            part = (scores.float() if scores.dtype == torch.bfloat16 else scores).numpy(force=True)
            if permitted is not None:
                part = np.where(permitted.numpy(force=True), part, -np.inf)
            parts.append(part)
        links = link_table(*parts)
        if not links.max() < np.inf:
            raise ValueError(f"start, transition and end scores must not be {links.max()}")
        return links
