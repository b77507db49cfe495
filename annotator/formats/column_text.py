"""A sentence from its tokens and tags, with the text rebuilt where a file does not give it."""

from collections.abc import Sequence
from itertools import accumulate
from operator import add

from annotator.text.tokens import UNSPACED, align
from annotator.text.values import Sentence, Span, Token

from .common import FormatError, quoted
from .tags import UnknownTag, entities


def tagged(
    words: Sequence[str],
    tags: Sequence[str],
    text: str | None = None,
    *,
    bare: bool = False,
    characters: bool = False,
    line: int | None = None,
) -> Sentence | None:
    """The sentence, in `text` if the words spell that; None if there are no words."""
    try:
        found = entities(tags, bare=bare)
    except UnknownTag as error:
        raise FormatError(
            f"unknown tag {quoted(tags[error.index])}. A tag is O, or one of B-, I-, E-, S-, M-, "
            "L- and U- followed by a label.",
            line and line + error.index,
        ) from None
    if "" in words:  # a token that is a space: part of the text, but no token
        spelt = characters or (max(map(len, words)) == 1 and UNSPACED.search("".join(words)))
        if text is None and spelt:
            text = join([word or " " for word in words], characters=True)[0].strip()
        before = list(accumulate(map(bool, words), initial=0))
        moved = [(before[first], before[last], label) for first, last, label in found]
        found = [entity for entity in moved if entity[0] < entity[1]]
        words = [word for word in words if word]
    if not words:
        return None
    tokens = align(text, words) if text else None
    if text is None or tokens is None:
        text, tokens = join(words, characters=characters)
    spans = [Span(tokens[first][0], tokens[last - 1][1], label) for first, last, label in found]
    return Sentence(text, 0, tokens, tuple(spans), "finished")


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
