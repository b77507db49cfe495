"""Quantities of the distribution over paths, read off one forward-backward pass.

Seen from a sentence's end that distribution is a Markov chain, so a span's probability is a
product of its steps and the entropy is a sum over them. Neither subtracts large numbers.
"""

from typing import NamedTuple

import numpy as np
from numpy import ndarray

from .batch import Batch, check_totals
from .lattice import kernel
from .log_space import predecessors
from .sums import sweep


class Posterior(NamedTuple):
    marginals: ndarray
    prefixes: ndarray
    """Log forward scores, each row up to a constant; no rows unless they were asked for."""


def infer(batch: Batch, allowed: ndarray, links: ndarray, *, prefixes: bool) -> Posterior:
    rows, num_tags = batch.emissions.shape
    posterior = Posterior(
        np.zeros_like(batch.emissions), np.empty((rows if prefixes else 0, num_tags))
    )
    totals = sweep(
        batch.emissions,
        allowed,
        batch.starts,
        batch.lengths,
        links,
        np.ones(len(batch.starts)),
        posterior.marginals,
        np.empty((0, 0)),
        posterior.prefixes,
    )
    check_totals(totals)
    return posterior


@kernel
def _surprise(probability: float) -> float:
    return -probability * np.log(probability) if probability > 0 else 0.0


@kernel
def entropies(
    marginals: ndarray, prefixes: ndarray, links: ndarray, starts: ndarray, lengths: ndarray
) -> ndarray:
    """H(last tag) plus, for each earlier token, H(its tag | the next tag)."""
    num_tags = marginals.shape[1]
    shares = np.empty(num_tags)
    result = np.empty(len(starts))
    for sentence in range(len(starts)):
        last = starts[sentence] + lengths[sentence] - 1
        total = 0.0
        for tag in range(num_tags):
            total += _surprise(marginals[last, tag])
            for row in range(starts[sentence], last):
                if marginals[row + 1, tag] > 0:
                    predecessors(prefixes, row, links, tag, shares)
                    for share in shares:
                        total += marginals[row + 1, tag] * _surprise(share)
        result[sentence] = max(total, 0.0)
    return result


@kernel
def span_probabilities(
    marginals: ndarray,
    prefixes: ndarray,
    links: ndarray,
    starts: ndarray,
    lengths: ndarray,
    tags: ndarray,
) -> ndarray:
    """P(last tag) times, for each earlier token of the span, P(its tag | the next tag)."""
    shares = np.empty(marginals.shape[1])
    result = np.empty(len(starts))
    offset = 0
    for span in range(len(starts)):
        start, last = starts[span], lengths[span] - 1
        result[span] = marginals[start + last, tags[offset + last]]
        for position in range(last, 0, -1):
            if result[span] > 0:
                predecessors(prefixes, start + position - 1, links, tags[offset + position], shares)
                result[span] *= shares[tags[offset + position - 1]]
        offset += lengths[span]
    return result
