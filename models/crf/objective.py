"""The differentiable quantities: the log partition function and the negative log-likelihood.

Both are built from log sums over sets of paths. The gradient of such a sum is the marginals for
the emissions and the expected number of uses for each link.
"""

from typing import Any, NamedTuple

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor
from torch.autograd.function import once_differentiable

from .batch import Batch, check_totals, to_device_of
from .lattice import link_parts
from .paths import only_paths, path_scores
from .sums import sweep


class Gradient(NamedTuple):
    """Where the kernels add gradients; without rows they compute none."""

    emissions: ndarray
    links: ndarray


class Objective(NamedTuple):
    """log Z over `allowed`, less the log sum over the gold paths if there are any."""

    batch: Batch
    links: ndarray
    allowed: ndarray
    gold: ndarray | None = None
    """A tag for each row, or the allowed tags of each row."""

    def evaluate(self, weights: ndarray | None) -> tuple[ndarray, Gradient]:
        """Each sentence's value and, given weights, the gradient of the weighted sum."""
        rows = self.batch.emissions
        if weights is None:
            weights = np.zeros(len(self.batch.starts))
            gradient = Gradient(np.empty((0, 0), rows.dtype), np.empty((0, 0)))
        else:
            gradient = Gradient(np.zeros(rows.shape, rows.dtype), np.zeros(self.links.shape))
        totals = self._log_sums(self.allowed, slice(None), weights, gradient)
        check_totals(totals)
        if self.gold is None:
            return totals, gradient
        if self.gold.ndim == 1:
            gold = self._log_sums(self.gold, slice(None), -weights, gradient)
        else:
            tags, single = only_paths(self.gold, self.batch.starts, self.batch.lengths)
            gold = np.empty_like(totals)
            gold[single] = self._log_sums(tags, single, -weights, gradient)
            gold[~single] = self._log_sums(self.gold, ~single, -weights, gradient)
        check_totals(gold)
        # Rounding may leave a certain path a hair more likely than all paths together.
        return np.maximum(totals - gold, 0.0), gradient

    def _log_sums(
        self, paths: ndarray, chosen: ndarray | slice, weights: ndarray, gradient: Gradient
    ) -> ndarray:
        batch = self.batch
        sentences = (batch.emissions, paths, batch.starts[chosen], batch.lengths[chosen])
        if paths.ndim == 1:
            return path_scores(*sentences, self.links, weights[chosen], *gradient)
        return sweep(*sentences, self.links, weights[chosen], *gradient, np.empty((0, 0)))

    def tensor(self, parameters: tuple[Tensor, Tensor, Tensor], scale: float | None) -> Tensor:
        """The value of each sentence or, given a scale, their scaled sum, known to autograd."""
        inputs = (self.batch.source, *parameters)
        tracked = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in inputs)
        return _Differentiable.apply(self, scale, tracked, *inputs)


class _Differentiable(torch.autograd.Function):
    @staticmethod
    def forward(
        ctx: Any, objective: Objective, scale: float | None, tracked: bool, *inputs: Tensor
    ) -> Tensor:
        # In a sum all sentences weigh the same, so the gradient can be taken in this pass, while
        # each sentence is in cache. Otherwise the weights are not known until `backward`.
        eager = tracked and scale is not None
        weights = np.full(len(objective.batch.starts), scale) if eager else None
        values, gradient = objective.evaluate(weights)
        ctx.objective, ctx.scale, ctx.gradient = objective, scale, gradient if eager else None
        ctx.save_for_backward(*inputs)
        return objective.batch.result(values if scale is None else values.sum() * scale)

    @staticmethod
    @once_differentiable
    def backward(ctx: Any, upstream: Tensor) -> tuple[Tensor | None, ...]:
        # Reading the saved inputs also makes autograd refuse any that changed in place.
        emissions, *parameters = ctx.saved_tensors
        # The gradient is handed over, not copied; a second `backward` computes it again.
        objective, gradient, ctx.gradient = ctx.objective, ctx.gradient, None
        if gradient is None:
            weights = np.empty(len(objective.batch.starts))
            weights[:] = upstream.numpy(force=True)
            _, gradient = objective.evaluate(weights if ctx.scale is None else weights * ctx.scale)
        elif (factor := upstream.item()) != 1:
            for part in gradient:
                part *= factor
        parts = link_parts(gradient.links, emissions.shape[-1])
        return (
            None,
            None,
            None,
            objective.batch.like_emissions(gradient.emissions),
            *map(to_device_of, parts, parameters),
        )
