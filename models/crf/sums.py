"""Sums over all paths: the forward-backward algorithm.

forward[t, j]  = exp(lattice[t, j]) * sum_i forward[t - 1, i] * exp(links[i, j])
P(i at t - 1 | j at t) is proportional to forward[t - 1, i] * exp(links[i, j])
"""

import numpy as np
from numpy import ndarray

from .lattice import kernel, load


@kernel
def predecessors(forward: ndarray, row: int, links: ndarray, state: int, out: ndarray) -> float:
    """Write P(state at `row` | `state` after it) and return the log of its normaliser."""
    top = -np.inf
    for before in range(len(out)):
        out[before] = forward[row, before] + links[before, state]
        top = max(top, out[before])
    if top == -np.inf:
        return top
    total = 0.0
    for before in range(len(out)):
        out[before] = np.exp(out[before] - top)
        total += out[before]
    for before in range(len(out)):
        out[before] /= total
    return top + np.log(total)


@kernel
def sweep(
    emissions: ndarray,
    allowed: ndarray,
    starts: ndarray,
    lengths: ndarray,
    links: ndarray,
    weights: ndarray,
    marginals: ndarray,
    counts: ndarray,
    prefixes: ndarray,
) -> ndarray:
    boundary = emissions.shape[1]
    totals = np.empty(len(starts))
    shares = np.empty(boundary + 1)
    for sentence in range(len(starts)):
        start, length = starts[sentence], lengths[sentence]
        forward = np.empty((length + 2, boundary + 1))
        if not load(emissions, allowed, start, length, forward):
            totals[sentence] = np.nan
            continue
        for step in range(1, length + 2):
            for state in range(boundary + 1):
                if forward[step, state] > -np.inf:
                    forward[step, state] += predecessors(forward, step - 1, links, state, shares)
        totals[sentence] = forward[length + 1, boundary]
        if totals[sentence] == -np.inf or not len(marginals):
            continue
        posterior = np.zeros((length + 2, boundary + 1))
        posterior[length + 1, boundary] = weights[sentence]
        for step in range(length + 1, 0, -1):
            for state in range(boundary + 1):
                if posterior[step, state] != 0:
                    predecessors(forward, step - 1, links, state, shares)
                    for before in range(boundary + 1):
                        share = shares[before] * posterior[step, state]
                        posterior[step - 1, before] += share
                        if len(counts):
                            counts[before, state] += share
        for position in range(length):
            for tag in range(boundary):
                marginals[start + position, tag] += posterior[position + 1, tag]
                if len(prefixes):
                    prefixes[start + position, tag] = forward[position + 1, tag]
    return totals
