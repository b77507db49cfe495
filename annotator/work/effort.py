"""What an answer cost the person who gave it."""

from collections.abc import Collection, Sequence
from typing import Any


def corrections(shown: Collection[Sequence[Any]], final: Collection[Sequence[Any]]) -> int:
    """Entities added, retyped, resized or deleted. Each span starts with start, end and label."""
    before, after = ({tuple(span[:3]) for span in spans} for spans in (shown, final))
    drawn = after - before
    # An entity that a new one overlaps was changed into it, which is one correction.
    deleted = [a for a in before - after if not any(a[0] < b[1] and b[0] < a[1] for b in drawn)]
    return len(drawn) + len(deleted)
