"""Rebuilds a sentence's text from its tokens, for column files that do not give it."""

from collections.abc import Sequence
from itertools import accumulate
from operator import add

from annotator.text.tokens import UNSPACED
from annotator.text.values import Token


def join(words: Sequence[str], *, characters: bool = False) -> tuple[str, tuple[Token, ...]]:
    """The text and its tokens. `characters` says that the file has one character a line."""
    text = " ".join(words)
    lengths = list(map(len, words))
    unspaced = not text.isascii() and bool(UNSPACED.search(text))
    if (characters or unspaced) and max(lengths) == 1:
        return "".join(words), tuple(zip(range(len(words)), range(1, len(words) + 1), strict=True))
    padded = _spaced_as_chinese(words) if unspaced else None
    steps = map(len, padded) if padded else [length + 1 for length in lengths]
    starts = list(accumulate(steps, initial=0))[:-1]
    tokens = tuple(zip(starts, map(add, starts, lengths), strict=True))
    return "".join(padded) if padded else text, tokens


def _spaced_as_chinese(words: Sequence[str]) -> list[str]:
    """Each word with the space, if any, that follows it."""
    unspaced = [bool(UNSPACED.search(word)) for word in words]
    mostly = sum(unspaced) * 2 >= sum(word[0].isalpha() for word in words)
    padded = list(words)
    for index in range(len(words) - 1):
        left, right = words[index][-1], words[index + 1][0]
        if mostly:  # only Latin words and numbers would run together
            space = left.isalnum() and right.isalnum() and not UNSPACED.search(left + right)
        else:  # a Chinese name in an English sentence
            space = not (unspaced[index] and unspaced[index + 1])
        padded[index] += " " * space
    return padded
