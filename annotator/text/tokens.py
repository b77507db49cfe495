"""Tokens: the units that a person selects and a model tags."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from itertools import pairwise
from operator import itemgetter

import regex

from .values import Sentence, Span, Token

_UNSPACED = (
    r"\p{Han}\p{Hiragana}\p{Katakana}\p{Bopomofo}\p{Yi}ーｰ"
    r"\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}"
)
UNSPACED = regex.compile(f"[{_UNSPACED}]")  # a character of a script written without spaces

_VISIBLE = r"[^\s\x1c-\x1f]"  # the opposite of str.isspace
_SHORTENED = (
    "Mrs|Mr|Ms|Dr|Prof|St|Mt|Jr|Sr|Gen|Gov|Sen|Rep|Rev|Lt|Col|Sgt|Capt|Inc|Corp|Co|Ltd|Bros|Ave"
    "|Jan|Feb|Aug|Sept|Sep|Oct|Nov|Dec|Ph\\.D|vs|etc"
)


def _token_pattern(first: str, inner: str) -> regex.Pattern[str]:
    """`first` and `inner` are the classes of characters that begin and continue a word."""
    clitic = rf"['’](?:[sdmSDM]|re|ve|ll|RE|VE|LL)(?!{inner})"
    joiner = rf"(?!{clitic})['’] | (?<=\d)[.,:](?=\d) | (?<=[A-Z])&(?=[A-Z])"
    return regex.compile(
        rf"""
          [A-Za-z]++(?=[ ])                                 # most words; spares the tests below
        | (?:https?://|www\.)[!#-&*-;=?-Z_a-z~]*[A-Za-z0-9/]
        | [A-Za-z0-9][A-Za-z0-9_.+-]{{0,63}}+@[A-Za-z0-9-]+(?:\.[A-Za-z0-9-]+)+
        | [A-Za-z](?:\.[A-Za-z](?!{inner}))+\.?             # U.S.
        | (?:{_SHORTENED})\.(?!$)                           # a last full stop is the sentence's
        | [A-HJ-Z]\.(?=[ ][A-Z])                            # an initial
        | [A-Za-z]{{2,6}}(?=[nN]['’][tT](?!{inner}))        # do|n't
        | {clitic}
        | {first}{inner}*+(?:(?:{joiner}){first}{inner}*+)*
        | \.{{2,}} | -{{2,}}
        | {_VISIBLE}
        """,
        regex.VERBOSE | regex.VERSION1,
    )


_ASCII_TOKEN = _token_pattern("[A-Za-z0-9]", "[A-Za-z0-9]")
_TOKEN = _token_pattern(
    rf"[[\p{{L}}\p{{N}}]--[{_UNSPACED}]]",
    rf"[[\p{{L}}\p{{N}}\p{{M}}\u00ad\u200c\u200d]--[{_UNSPACED}]]",
)
_CHARACTER = regex.compile(_VISIBLE)
_GRAPHEME = regex.compile(r"\X")
_CLUSTERING = regex.compile(
    r"[\p{GCB=Extend}\p{GCB=ZWJ}\p{GCB=SpacingMark}\p{GCB=Prepend}\p{GCB=Regional_Indicator}"
    r"\p{GCB=L}\p{GCB=V}\p{GCB=T}]"
)


def tokenize(text: str, *, characters: bool = False) -> list[Token]:
    """Cut text into words, numbers and punctuation, or with `characters` into graphemes.

    Hyphenated words come apart, so that the name in "Lisbon-based" can be selected.
    """
    is_ascii = text.isascii()
    pattern = _CHARACTER if characters else _ASCII_TOKEN if is_ascii else _TOKEN
    tokens = [match.span() for match in pattern.finditer(text)]
    if is_ascii or not _CLUSTERING.search(text):
        return tokens
    edges = {match.start() for match in _GRAPHEME.finditer(text)}
    whole: list[Token] = []
    for start, end in tokens:
        if start not in edges and whole and whole[-1][1] == start:
            whole[-1] = (whole[-1][0], end)
        else:
            whole.append((start, end))
    return whole


def tokens_of(sentence: Sentence, *, characters: bool = False) -> list[Token]:
    """The tokens that the editor and the model see.

    A file's own tokens are kept, except Chinese words and their like: new text comes with no
    word boundaries, so a model must not learn to rely on them.
    """
    text = sentence.text
    if sentence.tokens is None:
        return tokenize(text, characters=characters)
    if not characters and (text.isascii() or not UNSPACED.search(text)):
        return list(sentence.tokens)
    tokens: list[Token] = []
    for start, end in sentence.tokens:
        if end - start > 1 and (characters or UNSPACED.search(text, start, end)):
            pieces = tokenize(text[start:end], characters=characters)
            tokens += [(start + left, start + right) for left, right in pieces]
        else:
            tokens.append((start, end))
    return tokens


def split_at(tokens: Iterable[Token], ranges: Iterable[Span | Token]) -> list[Token]:
    """Cut tokens wherever a range begins or ends inside one."""
    edges = sorted({edge for item in ranges for edge in (item[0], item[1])})
    if not edges:
        return list(tokens)
    pieces: list[Token] = []
    for start, end in tokens:
        first, last = bisect_right(edges, start), bisect_left(edges, end)
        if first >= last:
            pieces.append((start, end))
        else:
            pieces += pairwise([start, *edges[first:last], end])
    return pieces


def covered(tokens: Sequence[Token], start: int, end: int) -> tuple[int, int]:
    """The first and past-last index of the tokens that overlap a range; equal if none does."""
    first = bisect_right(tokens, start, key=itemgetter(1))
    if end <= start:
        return first, first
    return first, bisect_left(tokens, end, lo=first, key=itemgetter(0))


def align(text: str, words: Iterable[str]) -> tuple[Token, ...] | None:
    """Where the words lie in the text, or None unless they and whitespace make up all of it."""
    tokens = []
    end = 0
    for word in words:
        start = text.find(word, end)
        if start < 0 or text[end:start].strip():
            return None
        end = start + len(word)
        tokens.append((start, end))
    return None if text[end:].strip() else tuple(tokens)
