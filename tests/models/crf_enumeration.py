"""The CRF's quantities by listing every path, as the reference for its recurrences."""

import torch
from torch import Tensor

from models.crf import CRF


class Enumeration:
    """All permitted paths of one sentence and their float64 scores, known to autograd."""

    def __init__(self, crf: CRF, emissions: Tensor, allowed: Tensor | None = None) -> None:
        length, self.num_tags = emissions.shape
        positions = torch.arange(length)
        paths = torch.cartesian_prod(*[torch.arange(self.num_tags)] * length).view(-1, length)
        first, last, pairs = paths[:, 0], paths[:, -1], (paths[:, :-1], paths[:, 1:])
        scores = (
            crf.start_transitions.double()[first]
            + emissions.double()[positions, paths].sum(1)
            + crf.transitions.double()[pairs].sum(1)
            + crf.end_transitions.double()[last]
        )
        keep = scores > -torch.inf
        if allowed is not None:
            keep &= allowed[positions, paths].all(1)
        if crf.permitted_transitions is not None:
            keep &= crf.permitted_transitions[pairs].all(1)
            keep &= crf.permitted_start[first] & crf.permitted_end[last]
        self.paths, self.scores = paths[keep], scores[keep]
        self.log_partition = self.scores.logsumexp(0)
        self.probabilities = self.scores.detach().softmax(0)

    def score(self, tags: list[int]) -> Tensor:
        (score,) = self.scores[(self.paths == torch.tensor(tags)).all(1)]
        return score

    def marginals(self) -> Tensor:
        uses = torch.nn.functional.one_hot(self.paths, self.num_tags).double()
        return torch.einsum("p,plt->lt", self.probabilities, uses)

    def entropy(self) -> Tensor:
        return torch.special.entr(self.probabilities).sum()

    def span_probability(self, first: int, tags: list[int]) -> Tensor:
        matches = self.paths[:, first : first + len(tags)] == torch.tensor(tags)
        return self.probabilities[matches.all(1)].sum()
