"""What text is made of. Offsets count code points, and ends are exclusive."""

from dataclasses import dataclass, field
from typing import Any, Literal, NamedTuple

Token = tuple[int, int]
Status = Literal["untouched", "skipped", "partial", "disputed", "finished"]


class Span(NamedTuple):
    start: int
    end: int
    label: str


class Guess(NamedTuple):
    """A model's span that no person has accepted."""

    start: int
    end: int
    label: str
    confidence: float | None = None


@dataclass(frozen=True, slots=True)
class Sentence:
    """Tokens, spans and unsure stretches count from the sentence's start."""

    text: str
    start: int = 0  # in its document
    tokens: tuple[Token, ...] | None = None  # only where a file gave them
    spans: tuple[Span, ...] = ()
    status: Status = "untouched"
    unsure: tuple[Token, ...] = ()
    confidences: tuple[float, ...] | None = None  # one a span, where a model chose the spans
    predicted: tuple[Guess, ...] | None = None  # empty where a model found nothing
    author: str | None = None


@dataclass(frozen=True, slots=True)
class Document:
    text: str
    sentences: tuple[Sentence, ...]
    meta: dict[str, Any] = field(default_factory=dict)
