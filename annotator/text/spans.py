"""Tidying spans."""

from bisect import bisect_left
from collections.abc import Iterable
from operator import itemgetter
from typing import Any, TypeVar

from .values import Span

Range = TypeVar("Range", bound=tuple[Any, ...])  # begins with a start and an end


def trim(text: str, span: Span) -> Span | None:
    """The span without whitespace at its edges, or None if nothing else is in it."""
    surface = text[span.start : span.end]
    core = surface.strip()
    if not core:
        return None
    if len(core) == span.end - span.start:
        return span
    start = span.start + len(surface) - len(surface.lstrip())
    return Span(start, start + len(core), span.label)


def outermost(spans: Iterable[Range]) -> list[Range]:
    """Sorted spans that do not overlap. The longer wins, then the earlier, then the first given."""
    kept: list[Range] = []
    for span in sorted(spans, key=lambda span: (span[0] - span[1], span[0])):
        index = bisect_left(kept, span[0], key=itemgetter(0))
        clear_before = index == 0 or kept[index - 1][1] <= span[0]
        clear_after = index == len(kept) or span[1] <= kept[index][0]
        if clear_before and clear_after:
            kept.insert(index, span)
    return kept
