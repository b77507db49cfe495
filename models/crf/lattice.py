"""The form in which kernels see a sentence: a table of float64 scores by step and state.

A boundary state, numbered after the last tag, stands before the first token and after the last.
Start and end scores are then ordinary links from and to it, and no recurrence has a special
first or last step. Whatever is forbidden scores -inf, as do the states that pad a row to whole
SIMD vectors.
"""

import zlib
from collections.abc import Callable
from contextlib import suppress
from pathlib import Path
from typing import Any, ParamSpec, TypeVar

import numpy as np
from numba import njit
from numba.core.caching import FunctionCache
from numpy import ndarray

from .lanes import LANES, put, spread

_Arguments = ParamSpec("_Arguments")
_Result = TypeVar("_Result")

_SOURCES = b"".join(path.read_bytes() for path in sorted(Path(__file__).parent.glob("*.py")))
_EDITION = zlib.crc32(__name__.encode() + _SOURCES)


class _DisposableCache(FunctionCache):
    """What `cache=True` gives, but a damaged file or a full disk costs only a compilation."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # Unpickling can raise any kind.
            with suppress(OSError):
                self.flush()
            return None

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


def kernel(function: Callable[_Arguments, _Result]) -> Callable[_Arguments, _Result]:
    """Compile on first use. Kernels are serial, since torch owns the threads."""
    # Numba names its cache after the function. By itself it would not notice a change to a callee
    # in another file, nor that the package now has another name.
    function.__qualname__ += f"_{_EDITION:08x}"
    options: dict[str, Any] = {"nogil": True, "error_model": "numpy", "fastmath": {"contract"}}
    compiled = njit(**options)(function)
    with suppress(RuntimeError):  # Nowhere to write a cache.
        compiled._cache = _DisposableCache(function)
    return compiled


inlined = njit(inline="always")
"""For a helper that returns lanes, which should not pass through memory."""


def link_table(start: ndarray, transitions: ndarray, end: ndarray) -> ndarray:
    """The score of every link (from, to) between states."""
    boundary = len(start)
    width = (boundary // LANES + 1) * LANES
    links = np.full((width, width), -np.inf)
    links[:boundary, :boundary] = transitions
    links[boundary, :boundary] = start
    links[:boundary, boundary] = end
    return links


def link_parts(links: ndarray, boundary: int) -> tuple[ndarray, ndarray, ndarray]:
    """The start, transition and end parts of a table of links."""
    return links[boundary, :boundary], links[:boundary, :boundary], links[:boundary, boundary]


@kernel
def workspace(lengths: ndarray, links: ndarray) -> ndarray:
    """Room for the longest sentence; reusing it keeps the work in the processor's cache."""
    longest = 0
    for length in lengths:
        longest = max(longest, length)
    return np.empty((longest + 2, len(links)))


@kernel
def load(emissions: ndarray, allowed: ndarray, start: int, length: int, lattice: ndarray) -> bool:
    """Fill `length + 2` rows of the lattice; False if an emission is NaN or +inf."""
    boundary = emissions.shape[1]
    for step in range(length + 2):
        for block in range(0, lattice.shape[1], LANES):
            put(lattice, step, block, spread(-np.inf))
    lattice[0, boundary] = lattice[length + 1, boundary] = 0.0
    valid = True
    for position in range(length):
        for tag in range(boundary):
            lattice[position + 1, tag] = emissions[start + position, tag]
            valid &= emissions[start + position, tag] < np.inf
        if len(allowed):
            for tag in range(boundary):
                if not allowed[start + position, tag]:
                    lattice[position + 1, tag] = -np.inf
    return valid
