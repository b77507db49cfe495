"""Fit a head to fixed features: a convex problem that takes L-BFGS about a second."""

from collections.abc import Sequence

import torch
from torch import Tensor
from torch.func import functional_call

from models import scheme
from models.head import Head
from models.targets import Example, Targets

# How firmly each parameter is held to the anchor's, against the summed loss.
WEIGHT_STIFFNESS = 0.02
BIAS_STIFFNESS = 0.1
CRF_STIFFNESS = 1.0


def quick_fit(
    start: Head,
    anchor: Head,
    features: Sequence[Tensor],
    examples: Sequence[Example],
    *,
    iterations: int,
    stiffness: float = WEIGHT_STIFFNESS,
) -> Head:
    """A head fitted from `start`, under a Gaussian prior centred on `anchor`."""
    inputs = torch.cat(list(features)).float().sub_(anchor.mean).mul_(anchor.scale)
    targets = Targets(examples, len(anchor.bias))
    sharing = _sharing(anchor.labels).to(inputs.device)
    centres = {name: value.detach() for name, value in anchor.named_parameters()}
    spreads = dict.fromkeys(centres, CRF_STIFFNESS**-0.5)
    spreads |= {"weight": stiffness**-0.5, "bias": BIAS_STIFFNESS**-0.5}

    # The optimiser moves whitened offsets from the anchor, so their prior is a plain square.
    def parameter(name: str) -> Tensor:
        offset = sharing @ offsets[name] if name == "weight" else offsets[name]
        return centres[name] + offset * spreads[name]

    offsets = {}
    for name, value in start.named_parameters():
        offset = (value.detach() - centres[name]) / spreads[name]
        offset = sharing.inverse() @ offset if name == "weight" else offset
        offsets[name] = offset.contiguous().requires_grad_()
    optimiser = torch.optim.LBFGS(
        offsets.values(), max_iter=iterations, history_size=20, line_search_fn="strong_wolfe"
    )

    def crf(*emissions: Tensor, **options: object) -> Tensor:
        scores = {name: parameter(f"crf.{name}") for name, _ in anchor.crf.named_parameters()}
        return functional_call(anchor.crf, scores, emissions, options)

    def objective() -> Tensor:
        optimiser.zero_grad()
        emissions = torch.nn.functional.linear(inputs, parameter("weight"), parameter("bias"))
        prior = sum(offset.square().sum() for offset in offsets.values()) / 2
        loss = targets.loss(crf, emissions) + prior
        loss.backward()
        return loss

    optimiser.step(objective)
    head = anchor.with_labels(anchor.labels)
    head.load_state_dict({name: parameter(name) for name in offsets}, strict=False)
    return head


def _sharing(labels: int) -> Tensor:
    """A square root of the prior's covariance between tags.

    Tags of one label, and tags at one position, move together, so that B-PER learns from
    S-PER and from B-LOC.
    """
    tags = torch.arange(scheme.tag_count(labels)) - 1
    label, position = tags // 4, torch.where(tags < 0, -1, tags % 4)
    covariance = torch.eye(len(tags)) + (label[:, None] == label) + (position[:, None] == position)
    return torch.linalg.cholesky(covariance)
