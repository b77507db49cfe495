"""Between a text labelled as a whole and its labelled sentences."""

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Sequence
from dataclasses import replace
from itertools import chain
from typing import Any

from .sentences import sentence_ranges
from .spans import outermost
from .values import Document, Guess, Sentence, Span, Token


def split(whole: Sentence, keep: Iterable[Span] = ()) -> tuple[Sentence, ...]:
    """Its sentences, never cut inside a span, a token or one of the ranges to keep."""
    return cut_at(whole, sentence_ranges(whole.text), keep)


def cut_at(whole: Sentence, ranges: list[Token], keep: Iterable[Span] = ()) -> tuple[Sentence, ...]:
    """The sentences at these ranges, of which any that a span, token or mark crosses are joined."""
    if len(ranges) > 1:
        protected = chain(
            keep, whole.spans, whole.predicted or (), whole.unsure, whole.tokens or ()
        )
        ranges = _joined(ranges, protected)
    return divide(whole, ranges)


def _joined(ranges: list[Token], protected: Iterable[Sequence[Any]]) -> list[Token]:
    starts = [start for start, _ in ranges]
    reach = list(range(len(ranges)))
    for item in protected:
        first = bisect_right(starts, item[0]) - 1
        reach[first] = max(reach[first], bisect_left(starts, item[1]) - 1)
    joined: list[Token] = []
    until = -1
    for index, (start, end) in enumerate(ranges):
        joined.append((joined.pop()[0] if index <= until else start, end))
        until = max(until, reach[index])
    return joined


def divide(whole: Sentence, ranges: Sequence[Token]) -> tuple[Sentence, ...]:
    """The sentences at these ranges, in one of which each span, token and mark must lie."""
    if list(ranges) == [(0, len(whole.text))]:
        return (whole,)
    starts = [start for start, _ in ranges]

    def share(items: Iterable[Sequence[Any]] | None) -> list[list[tuple[Any, ...]]]:
        shares: list[list[tuple[Any, ...]]] = [[] for _ in ranges]
        for start, end, *rest in items or ():
            index = bisect_right(starts, start) - 1
            shares[index].append((start - starts[index], end - starts[index], *rest))
        return shares

    parts = map(share, (whole.tokens, whole.spans, whole.unsure, whole.predicted))
    return tuple(
        Sentence(
            whole.text[start:end],
            start,
            tuple(tokens) or None,
            tuple(Span(*span) for span in spans),
            whole.status,
            tuple(unsure),
            predicted=None if whole.predicted is None else tuple(Guess(*g) for g in guesses),
            author=whole.author,
        )
        for (start, end), tokens, spans, unsure, guesses in zip(ranges, *parts, strict=True)
    )


def flatten(document: Document) -> Sentence:
    """The document as one stretch of text. Where its sentences' states differ, it is partial."""
    sentences = document.sentences
    if len(sentences) == 1 and sentences[0].text == document.text:
        return sentences[0]

    def gather(name: str) -> tuple[Any, ...]:
        return tuple(
            (start + sentence.start, end + sentence.start, *rest)
            for sentence in sentences
            for start, end, *rest in getattr(sentence, name) or ()
        )

    states, authors = {s.status for s in sentences}, {s.author for s in sentences}
    if states == {"untouched", "skipped"}:
        states = {"untouched"}
    guessed = any(sentence.predicted is not None for sentence in sentences)
    scored = all(s.confidences is not None or not s.spans for s in sentences)
    confidences = tuple(value for s in sentences for value in s.confidences or ())
    return Sentence(
        document.text,
        tokens=gather("tokens") if all(sentence.tokens for sentence in sentences) else None,
        spans=tuple(Span(*span) for span in gather("spans")),
        status=states.pop() if len(states) == 1 else "partial",
        unsure=gather("unsure"),
        confidences=confidences if scored and confidences else None,
        predicted=tuple(Guess(*guess) for guess in gather("predicted")) if guessed else None,
        author=authors.pop() if len(authors) == 1 else None,
    )


def highlights(sentence: Sentence) -> list[Span]:
    """What to mark when it is shown in one line: its outermost spans, or else its guesses."""
    return outermost(sentence.spans or [Span(*guess[:3]) for guess in sentence.predicted or ()])


def stacked(sentences: Iterable[Sentence], meta: dict[str, Any] | None = None) -> Document:
    """A document that has these sentences, one a line."""
    placed = []
    start = 0
    for sentence in sentences:
        placed.append(sentence if sentence.start == start else replace(sentence, start=start))
        start += len(sentence.text) + 1
    return Document("\n".join([sentence.text for sentence in placed]), tuple(placed), meta or {})


def respaced(sentence: Sentence, text: str) -> Sentence:
    """The sentence's labels on a text that differs from its own only in whitespace."""
    before, after = (
        [index for index, character in enumerate(version) if not character.isspace()]
        for version in (sentence.text, text)
    )

    def move(item: Sequence[Any]) -> Any:
        first, last = bisect_left(before, item[0]), bisect_left(before, item[1]) - 1
        return (after[first], after[last] + 1, *item[2:])

    predicted = sentence.predicted and tuple(Guess(*move(guess)) for guess in sentence.predicted)
    return replace(
        sentence,
        text=text,
        tokens=None,
        spans=tuple(Span(*move(span)) for span in sentence.spans),
        unsure=tuple(map(move, sentence.unsure)),
        predicted=predicted,
    )
