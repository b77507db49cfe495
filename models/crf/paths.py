"""Single paths: the best, the n best, and the score of a given one."""

from typing import Any

import numpy as np
from numpy import ndarray

from .lanes import LANES, add, get, lane_max, maximum, put, spread
from .lattice import inlined, kernel, load, workspace


@inlined
def _via(best: ndarray, step: int, state: int, links: ndarray, block: int) -> Any:
    return add(spread(best[step, state]), get(links, state, block))


@kernel
def viterbi(
    emissions: ndarray, allowed: ndarray, starts: ndarray, lengths: ndarray, links: ndarray
) -> tuple[ndarray, ndarray]:
    """The best tag of each row and the best score of each sentence."""
    boundary = emissions.shape[1]
    tags = np.empty(len(emissions), np.int64)
    scores = np.empty(len(starts))
    best, arriving = workspace(lengths, links), links.T.copy()
    for sentence in range(len(starts)):
        start, length = starts[sentence], lengths[sentence]
        if not load(emissions, allowed, start, length, best):
            scores[sentence] = np.nan
            continue
        for step in range(1, length + 2):
            for block in range(0, len(links), LANES):
                # Two maxima, so that neither waits for the other. The table's width is even.
                even = odd = spread(-np.inf)
                for pair in range(boundary // 2 + 1):
                    even = maximum(even, _via(best, step - 1, 2 * pair, links, block))
                    odd = maximum(odd, _via(best, step - 1, 2 * pair + 1, links, block))
                put(best, step, block, add(maximum(even, odd), get(best, step, block)))
        scores[sentence] = best[length + 1, boundary]
        # Finding the winners again along one path costs less than recording them for all states.
        state = boundary
        for step in range(length, 0, -1):
            top = spread(-np.inf)
            for block in range(0, len(links), LANES):
                top = maximum(top, add(get(best, step, block), get(arriving, state, block)))
            record, winner = lane_max(top), 0
            while best[step, winner] + arriving[state, winner] < record:
                winner += 1
            tags[start + step - 1] = state = winner
    return tags, scores


@kernel
def n_best(
    emissions: ndarray, allowed: ndarray, starts: ndarray, lengths: ndarray, links: ndarray, n: int
) -> tuple[ndarray, ndarray]:
    """Tags (rank, row) and scores (rank, sentence); -inf where a sentence has run out of paths."""
    boundary = emissions.shape[1]
    states = boundary + 1
    tags = np.empty((n, len(emissions)), np.int64)
    scores = np.full((n, len(starts)), np.nan)
    taken = np.empty(states, np.int64)
    lattice = workspace(lengths, links)
    for sentence in range(len(starts)):
        start, length = starts[sentence], lengths[sentence]
        if not load(emissions, allowed, start, length, lattice):
            continue
        best = np.full((length + 2, states, n), -np.inf)
        origins = np.empty((length + 2, states, n), np.int64)
        best[0, boundary, 0] = 0.0
        for step in range(1, length + 2):
            for state in range(states):
                # Each predecessor's paths are already in order, so merging them is enough.
                taken[:] = 0
                for rank in range(n):
                    top, origin = -np.inf, 0
                    for before in range(states):
                        score = best[step - 1, before, taken[before]] + links[before, state]
                        if score > top:
                            top, origin = score, before
                    best[step, state, rank] = top + lattice[step, state]
                    if best[step, state, rank] == -np.inf:
                        break
                    origins[step, state, rank] = origin * n + taken[origin]
                    taken[origin] += 1
        for rank in range(n):
            scores[rank, sentence] = best[length + 1, boundary, rank]
            if scores[rank, sentence] > -np.inf:
                state, place = boundary, rank
                for step in range(length + 1, 1, -1):
                    state, place = divmod(origins[step, state, place], n)
                    tags[rank, start + step - 2] = state
    return tags, scores


@kernel
def only_paths(allowed: ndarray, starts: ndarray, lengths: ndarray) -> tuple[ndarray, ndarray]:
    """Which sentences allow exactly one tag at every token, and the tags of their rows."""
    tags = np.empty(len(allowed), np.int64)
    single = np.ones(len(starts), np.bool_)
    for sentence in range(len(starts)):
        for row in range(starts[sentence], starts[sentence] + lengths[sentence]):
            count = total = 0
            for tag in range(allowed.shape[1]):
                count += allowed[row, tag]
                total += allowed[row, tag] * tag
            tags[row] = total
            single[sentence] &= count == 1
    return tags, single


@kernel
def path_scores(
    emissions: ndarray,
    tags: ndarray,
    starts: ndarray,
    lengths: ndarray,
    links: ndarray,
    weights: ndarray,
    marginals: ndarray,
    counts: ndarray,
) -> ndarray:
    """What `sweep` would give if each sentence had only the path in `tags`."""
    boundary = emissions.shape[1]
    scores = np.empty(len(starts))
    for sentence in range(len(starts)):
        score, before = 0.0, boundary
        for row in range(starts[sentence], starts[sentence] + lengths[sentence]):
            tag = tags[row]
            score += links[before, tag] + emissions[row, tag]
            if len(marginals):
                marginals[row, tag] += weights[sentence]
                counts[before, tag] += weights[sentence]
            before = tag
        scores[sentence] = score + links[before, boundary]
        if len(marginals):
            counts[before, boundary] += weights[sentence]
    return scores
