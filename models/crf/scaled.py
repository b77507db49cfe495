"""Forward-backward on probabilities, rescaled as they drift: multiplications only.

Each term is a product of three bounded numbers: a prefix sum, a link and an emission. While all
that are not zero are at least FAINT, no product underflows, so every zero is a true zero and the
result is exact to rounding. A sentence that breaks this condition is left to `log_space`.
"""

import math
from typing import Any

import numpy as np
from numpy import ndarray

from .lanes import LANES, add, divide, get, lane_max, lane_sum, maximum, multiply, put, spread
from .lattice import inlined, kernel

FAINT = 1e-100
_DRIFT = 1e12
_LOG_FLOOR = math.log(FAINT) - 1
_LOG_2 = math.log(2)
_TAYLOR = tuple(1 / math.factorial(power) for power in range(12, -1, -1))


@kernel
def exponentiate(scores: ndarray, rows: int) -> bool:
    """Replace scores, which are at most 0, by their exp; False if any is faint.

    The C library's exp takes one number at a time. This loop compiles to SIMD instructions.
    """
    faint = 0
    for index in range(rows * scores.shape[1]):
        score = scores.flat[index]
        bounded = score if score > _LOG_FLOOR else _LOG_FLOOR
        twos = np.floor(bounded * (1 / _LOG_2) + 0.5)
        rest = bounded - twos * _LOG_2
        factor = 0.0
        for coefficient in _TAYLOR:
            factor = factor * rest + coefficient
        factor *= np.int64((np.int32(twos) + 1023) << 52).view(np.float64)
        scores.flat[index] = factor if score > -np.inf else 0.0
        faint += (factor < FAINT) & (score > -np.inf)
    return faint == 0


@inlined
def _product(rows: ndarray, row: int, states: int, matrix: ndarray, block: int) -> Any:
    """One block of rows[row] @ matrix, in two sums so that neither waits for the other."""
    even = odd = spread(0.0)
    for pair in range((states + 1) // 2):
        state = 2 * pair
        even = add(even, multiply(spread(rows[row, state]), get(matrix, state, block)))
        odd = add(odd, multiply(spread(rows[row, state + 1]), get(matrix, state + 1, block)))
    return add(even, odd)


@kernel
def forward(lattice: ndarray, steps: int, states: int, links: ndarray, arrivals: ndarray) -> float:
    """Turn the lattice into prefix sums, each row at a scale of its own, and return log Z.

    `links` are exponentiated. `arrivals` receives the sums before the emission is applied.
    The result is NaN if it might not be exact.
    """
    width = len(links)
    log_total = 0.0
    for step in range(steps):
        tops = spread(-np.inf)
        for block in range(0, width, LANES):
            tops = maximum(tops, get(lattice, step, block))
        top = lane_max(tops)
        log_total += top
        for block in range(0, width, LANES):
            put(lattice, step, block, add(get(lattice, step, block), spread(-top)))
    if not exponentiate(lattice, steps):
        return np.nan
    for step in range(1, steps):
        totals = spread(0.0)
        for block in range(0, width, LANES):
            sums = _product(lattice, step - 1, states, links, block)
            put(arrivals, step, block, sums)
            sums = multiply(sums, get(lattice, step, block))
            put(lattice, step, block, sums)
            totals = add(totals, sums)
        total = lane_sum(totals)
        # The next step would have to wait for this, so it is left until it is needed.
        if step == steps - 1 or not 1 / _DRIFT < total < _DRIFT:
            log_total += np.log(total)
            for block in range(0, width, LANES):
                put(lattice, step, block, multiply(get(lattice, step, block), spread(1 / total)))
    faint = 0
    for index in range(steps * width):
        faint += (lattice.flat[index] > 0) & (lattice.flat[index] < FAINT)
    return np.nan if faint or not log_total > -np.inf else log_total


@kernel
def backward(
    prefixes: ndarray,
    steps: int,
    states: int,
    reversed_links: ndarray,
    arrivals: ndarray,
    marginals: ndarray,
) -> None:
    """Set the marginals, and turn `arrivals` into marginals / arrivals for `count_links`."""
    width = len(reversed_links)
    for block in range(0, width, LANES):
        put(marginals, steps - 1, block, get(prefixes, steps - 1, block))
    for step in range(steps - 1, 0, -1):
        for block in range(0, width, LANES):
            # Where nothing arrives the marginal is 0 too; any other arrival is above this floor.
            arrived = maximum(get(arrivals, step, block), spread(FAINT**3))
            put(arrivals, step, block, divide(get(marginals, step, block), arrived))
        for block in range(0, width, LANES):
            sums = _product(arrivals, step, states, reversed_links, block)
            put(marginals, step - 1, block, multiply(sums, get(prefixes, step - 1, block)))


@kernel
def count_links(
    prefixes: ndarray,
    steps: int,
    states: int,
    links: ndarray,
    ratios: ndarray,
    weight: float,
    counts: ndarray,
) -> None:
    """Add the expected number of uses of each link, times `weight`."""
    # Two rows at a time share their loads. The width is even, so the second row exists.
    for before in range(0, states, 2):
        for block in range(0, len(links), LANES):
            first = second = spread(0.0)
            for step in range(1, steps):
                ratio = get(ratios, step, block)
                first = add(first, multiply(spread(prefixes[step - 1, before]), ratio))
                second = add(second, multiply(spread(prefixes[step - 1, before + 1]), ratio))
            for row, sums in ((before, first), (before + 1, second)):
                uses = multiply(multiply(sums, get(links, row, block)), spread(weight))
                put(counts, row, block, add(get(counts, row, block), uses))
