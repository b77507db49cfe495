"""Times every command, route and page on pools of three sizes, and fails if one is left out.

python -m benchmarks.sweep LABELLED KEPT [--pools 1000 100000 1000000]

KEPT is a folder that keeps the projects for the next run. Twenty people have answered a tenth of
each pool. The worker runs meanwhile, with the BiLSTM. Each figure is one run.
"""

import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager


class Times(dict[str, float]):
    """Seconds, by what was timed. Whatever follows a colon tells one case of it from another."""

    @contextmanager
    def of(self, name: str) -> Iterator[None]:
        began = time.perf_counter()
        yield
        self.setdefault(name, time.perf_counter() - began)

    def require(self, names: Iterable[str]) -> None:
        if missing := set(names) - {name.partition(":")[0] for name in self}:
            raise AssertionError(f"not timed: {', '.join(sorted(missing))}")
