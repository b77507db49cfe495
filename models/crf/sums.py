"""Sums over all paths: the forward-backward algorithm.

    prefix[t, j] = exp(lattice[t, j]) * sum_i prefix[t - 1, i] * exp(links[i, j])
    P(i at t - 1 | j at t) is proportional to prefix[t - 1, i] * exp(links[i, j])

The backward pass hands each marginal down to its predecessors by the second line, so it handles
probabilities only and needs no scaling of its own.
"""

import numpy as np
from numpy import ndarray

from . import log_space, scaled
from .lattice import kernel, load, workspace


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
    """log Z of each sentence: -inf if it has no path, NaN if its emissions are invalid.

    Adds each sentence's marginals and expected link counts, times its weight, and writes its log
    prefix sums. An output without rows is skipped, and the other two need `marginals`.
    """
    num_tags, width = emissions.shape[1], len(links)
    states = num_tags + 1
    top = -np.inf
    for link in links.flat:
        top = max(top, link)
    factors, reversed_factors = np.empty((width, width)), np.empty((width, width))
    for index in range(links.size):
        factors.flat[index] = links.flat[index] - top
    moderate = scaled.exponentiate(factors, width)
    for before in range(width):
        for state in range(width):
            reversed_factors[state, before] = factors[before, state]

    totals = np.empty(len(starts))
    lattice = workspace(lengths, links)
    arrivals, posterior = np.empty(lattice.shape), np.empty(lattice.shape)
    for sentence in range(len(starts)):
        start, length, weight = starts[sentence], lengths[sentence], weights[sentence]
        steps = length + 2
        total = totals[sentence] = np.nan
        if not load(emissions, allowed, start, length, lattice):
            continue
        if moderate:
            total = scaled.forward(lattice, steps, states, factors, arrivals) + top * (steps - 1)
        extreme = np.isnan(total)
        if extreme:
            load(emissions, allowed, start, length, lattice)
            total = log_space.forward(lattice, steps, states, links)
        totals[sentence] = total
        if total == -np.inf or not len(marginals):
            continue

        if extreme:
            log_space.backward(lattice, steps, states, links, weight, posterior, counts)
        else:
            scaled.backward(lattice, steps, states, reversed_factors, arrivals, posterior)
            if len(counts):
                scaled.count_links(lattice, steps, states, factors, arrivals, weight, counts)
        for position in range(length):
            for tag in range(num_tags):
                marginals[start + position, tag] += weight * posterior[position + 1, tag]
            if len(prefixes):
                for tag in range(num_tags):
                    prefix = lattice[position + 1, tag]
                    prefixes[start + position, tag] = prefix if extreme else np.log(prefix)
    return totals
