"""Tells line breaks that only wrap a paragraph from those that end one.

A program that wraps text breaks a line when the next word would not fit. So in wrapped text
the lines that stop in mid-sentence are nearly all full, and in any other text few are.
"""

from collections.abc import Iterable, Iterator
from itertools import chain, pairwise
from typing import NamedTuple

import regex

from .tokens import UNSPACED

_BLOCK_LINES = 200
_BLOCK_CHARACTERS = 100_000
_NARROWEST, _WIDEST = 28, 160  # plausible margins, in columns
_SLACK = 0.15  # editors and proportional fonts leave the margin ragged

_STOP = r"""[.!?。！？…]["'”’»)\]）」』]*"""
_ENDS_SENTENCE = regex.compile(rf"(?r){_STOP}$")
_HOLDS_SENTENCE_END = regex.compile(r"\p{Ll}{3}[.!?] +\p{Lu}|[。！？]\w")
_CANNOT_END = regex.compile(r"(?r)(?:[,，、]|\b(?:the|an?|of|and|to|in|at|by|for|with|from))$")
_LIST_ITEM = regex.compile(r"(?:[-*•]|\d{1,3}[.)])\s")


class _Break(NamedTuple):
    """A line break with text on both sides."""

    before: str
    after: str
    width: int
    reach: int  # the width that the line would have with the next word on it
    next_width: int
    mid_sentence: bool

    def is_full(self, margin: int) -> bool:
        overlong = max(self.width, self.next_width) > margin * (1 + 2 * _SLACK)
        return self.reach > margin * (1 - _SLACK) and not overlong

    def reads_on(self) -> bool:
        return self.after[0].islower() or bool(_CANNOT_END.search(self.before))


def mark_wraps(lines: Iterable[str]) -> Iterator[tuple[str, bool]]:
    """Each line, and whether its paragraph goes on in the next line."""
    earlier: list[_Break | None] = []
    for block in _blocks(lines):
        breaks = [_measure(line, following) for line, following in block]
        # A short last block is judged together with the lines before it.
        earlier = (earlier + breaks)[-_BLOCK_LINES:]
        margin = _margin([item for item in earlier if item])
        for (line, _), item in zip(block, breaks, strict=True):
            yield line, margin is not None and item is not None and _wraps(item, margin)


def _blocks(lines: Iterable[str]) -> Iterator[list[tuple[str, str]]]:
    block: list[tuple[str, str]] = []
    size = 0
    for pair in pairwise(chain(lines, [""])):
        block.append(pair)
        size += len(pair[0].rstrip("\r\n"))
        if len(block) == _BLOCK_LINES or size > _BLOCK_CHARACTERS:
            yield block
            block, size = [], 0
    yield block


def _width(text: str) -> int:
    # Chinese characters take two columns and three bytes; accented letters one and two.
    return len(text) if text.isascii() else (len(text) + len(text.encode(errors="replace"))) // 2


def _measure(line: str, following: str) -> _Break | None:
    before, after = line.rstrip()[: 2 * _WIDEST], following.strip()[: 2 * _WIDEST]
    if not before or not after:
        return None
    width = _width(before)
    word = after.partition(" ")[0]
    reach = width + (2 if not word.isascii() and UNSPACED.search(word) else 1 + len(word))
    return _Break(before, after, width, reach, _width(after), not _ENDS_SENTENCE.search(before))


def _margin(breaks: list[_Break]) -> int | None:
    """The column at which these lines were wrapped, or None if they were not."""
    unfinished = [item for item in breaks if item.mid_sentence]
    if not unfinished:
        return None
    widths = sorted(item.width for item in breaks)
    margin = widths[len(widths) * 9 // 10]  # not the greatest: a long address may stick out
    if not _NARROWEST <= margin <= _WIDEST:
        return None
    full = [item for item in unfinished if item.is_full(margin)]
    if len(full) < 0.6 * len(unfinished):
        return None
    if len(full) < 0.5 * sum(item.is_full(margin) for item in breaks):
        return None  # sentences of much the same length, a few without their full stop
    # Headlines and list entries can be equally long by chance, so ask for signs of prose too.
    ends_inside = sum(
        bool(_HOLDS_SENTENCE_END.search(item.before) or _HOLDS_SENTENCE_END.search(item.after))
        for item in full
    )
    ends_at_all = any(_ENDS_SENTENCE.search(item.after) for item in breaks)
    signs = ends_inside + (sum(item.reads_on() for item in full) if ends_at_all else 0)
    return margin if signs >= 0.2 * len(full) else None


def _wraps(item: _Break, margin: int) -> bool:
    if _LIST_ITEM.match(item.after) and not _CANNOT_END.search(item.before):
        return False
    if item.is_full(margin):
        return True
    # Chinese has no lower case to show that it reads on, and its margin varies with its digits.
    nearly_full = item.width > margin / 2 and bool(UNSPACED.search(item.before))
    return item.mid_sentence and (nearly_full or item.reads_on())
