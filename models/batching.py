"""Sentences into passages, and passages into batches sized by tokens."""

from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import TypeVar

import torch

from models import devices

T = TypeVar("T")

# Past this, more context costs attention time and adds little.
PASSAGE_WORDS = 200
SMALLEST_BATCH = 64


def passages(sentences: Iterable[T], words: Callable[[T], int], limit: int) -> Iterator[list[T]]:
    """Runs of neighbouring sentences, of at most `limit` words unless one alone is longer."""
    run: list[T] = []
    total = 0
    for sentence in sentences:
        if run and total + words(sentence) > limit:
            yield run
            run, total = [], 0
        run.append(sentence)
        total += words(sentence)
    if run:
        yield run


def by_length(sizes: Sequence[int], budget: int, *, waste: float = 1.0) -> list[list[int]]:
    """Indices in batches of like size, each at most `budget` positions once padded.

    A batch also ends where padding would pass the share `waste` of the budget.
    """
    batches: list[list[int]] = []
    longest = padding = 0
    for index in sorted(range(len(sizes)), key=sizes.__getitem__, reverse=True):
        padding += longest - sizes[index]
        if not batches or (len(batches[-1]) + 1) * longest > budget or padding > waste * budget:
            batches.append([])
            longest, padding = sizes[index], 0
        batches[-1].append(index)
    return batches


class BatchLimit:
    """The most positions to put on a device at once. It halves when memory runs out."""

    def __init__(self, positions: int) -> None:
        self.positions = positions

    def run(self, work: Callable[[int], T]) -> T:
        while True:
            try:
                return work(self.positions)
            except RuntimeError as error:
                if not devices.is_gpu_full(error) or self.positions <= SMALLEST_BATCH:
                    raise
                self.positions //= 2
            # Out here the exception no longer holds the failed batch's tensors.
            torch.cuda.empty_cache()
