"""The form in which kernels see a sentence.

A boundary state, numbered after the last tag, stands before the first token and after the last.
Start and end scores are then ordinary links from and to it, and no recurrence has a special
first or last step. Whatever is forbidden scores -inf.
"""

import numpy as np
from numba import njit
from numpy import ndarray

kernel = njit(cache=True, nogil=True, error_model="numpy")


def link_table(start: ndarray, transitions: ndarray, end: ndarray) -> ndarray:
    """The score of every link (from, to) between states."""
    boundary = len(start)
    links = np.full((boundary + 1, boundary + 1), -np.inf)
    links[:boundary, :boundary] = transitions
    links[boundary, :boundary] = start
    links[:boundary, boundary] = end
    return links


def link_parts(links: ndarray, boundary: int) -> tuple[ndarray, ndarray, ndarray]:
    """The start, transition and end parts of a table of links."""
    return links[boundary, :boundary], links[:boundary, :boundary], links[:boundary, boundary]


@kernel
def load(emissions: ndarray, allowed: ndarray, start: int, length: int, lattice: ndarray) -> bool:
    """Fill `length + 2` rows of the lattice; False if a score is NaN or +inf."""
    boundary = emissions.shape[1]
    for step in range(length + 2):
        for state in range(lattice.shape[1]):
            lattice[step, state] = -np.inf
    lattice[0, boundary] = lattice[length + 1, boundary] = 0.0
    valid = True
    for position in range(length):
        for tag in range(boundary):
            if len(allowed) == 0 or allowed[start + position, tag]:
                lattice[position + 1, tag] = emissions[start + position, tag]
                valid &= emissions[start + position, tag] < np.inf
    return valid
