"""Forward-backward on logarithms: exact for any scores, at the price of an exp for every link."""

import numpy as np
from numpy import ndarray

from .lattice import kernel


@kernel
def predecessors(prefixes: ndarray, row: int, links: ndarray, state: int, shares: ndarray) -> float:
    """Set `shares` to P(each state at `row` | `state` next) and return their log normaliser."""
    top = -np.inf
    for before in range(len(shares)):
        shares[before] = prefixes[row, before] + links[before, state]
        top = max(top, shares[before])
    if top == -np.inf:
        return top
    total = 0.0
    for before in range(len(shares)):
        shares[before] = np.exp(shares[before] - top) if shares[before] > -np.inf else 0.0
        total += shares[before]
    for before in range(len(shares)):
        shares[before] /= total
    return top + np.log(total)


@kernel
def forward(lattice: ndarray, steps: int, states: int, links: ndarray) -> float:
    """Turn the lattice into log prefix sums and return log Z."""
    shares = np.empty(states)
    for step in range(1, steps):
        for state in range(states):
            if lattice[step, state] > -np.inf:
                lattice[step, state] += predecessors(lattice, step - 1, links, state, shares)
    return lattice[steps - 1, states - 1]


@kernel
def backward(
    prefixes: ndarray,
    steps: int,
    states: int,
    links: ndarray,
    weight: float,
    marginals: ndarray,
    counts: ndarray,
) -> None:
    """Set the marginals, and add the expected link counts times `weight`."""
    shares = np.empty(states)
    for step in range(steps):
        for state in range(states):
            marginals[step, state] = 0.0
    marginals[steps - 1, states - 1] = 1.0
    for step in range(steps - 1, 0, -1):
        for state in range(states):
            if marginals[step, state] != 0:
                predecessors(prefixes, step - 1, links, state, shares)
                for before in range(states):
                    share = shares[before] * marginals[step, state]
                    marginals[step - 1, before] += share
                    if len(counts):
                        counts[before, state] += weight * share
