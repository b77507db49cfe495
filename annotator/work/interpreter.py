"""Tunes Python itself for the length of an import or an export."""

import gc
import sys
from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def bulk_work() -> Iterator[None]:
    threshold, interval = gc.get_threshold()[0], sys.getswitchinterval()
    # It makes many small tuples with no cycles. Searching them would take a third of the time.
    gc.set_threshold(max(threshold, 200_000))
    # A save in another thread waits this long for its turn, after every call into SQLite.
    sys.setswitchinterval(min(interval, 0.0005))
    try:
        yield
    finally:
        # Another may have begun meanwhile, and seen these values as the usual ones.
        gc.set_threshold(min(threshold, gc.get_threshold()[0]))
        sys.setswitchinterval(max(interval, sys.getswitchinterval()))
