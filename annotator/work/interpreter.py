"""Tunes Python itself for the length of an import or an export."""

import gc
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def fewer_collections() -> Iterator[None]:
    """A batch is many small tuples with no cycles. Searching them takes a third of the time."""
    usual = gc.get_threshold()[0]
    gc.set_threshold(max(usual, 200_000))
    try:
        yield
    finally:
        gc.set_threshold(min(usual, gc.get_threshold()[0]))  # another may have ended meanwhile
