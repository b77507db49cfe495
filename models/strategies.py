"""What a sentence's answer is worth, in each way of picking. The web process reads this too."""

from collections.abc import Callable, Sequence
from typing import NamedTuple, Protocol

# Any sentence costs about this many tokens of attention before it is read.
OVERHEAD = 5
JUNK_WORTH = 0.3


class Doubt(Protocol):
    """The part of a prediction that a score needs."""

    @property
    def log_probability(self) -> float: ...

    @property
    def token_entropy(self) -> float: ...


class Strategy(NamedTuple):
    title: str
    score: Callable[[Sequence[str], Doubt], float]
    varied: bool = False  # avoids sentences that are alike, and seeks out rare labels


def worth(words: Sequence[str], doubt: Doubt) -> float:
    """Doubt alone would pick the longest sentences."""
    score = -doubt.log_probability / (len(words) + OVERHEAD)
    return score * JUNK_WORTH if is_junk(words) else score


def is_junk(words: Sequence[str]) -> bool:
    """A lone token, or only digits, signs and addresses. A table's row with a name in it is not."""
    return len(words) < 2 or not any(
        w[0].isalpha() and "/" not in w and "@" not in w for w in words
    )


STRATEGIES = {
    "default": Strategy("Doubt for each unit of reading, varied", worth, varied=True),
    # Ties keep their order, which is the shuffled pool's.
    "random": Strategy("Random", lambda _words, _doubt: 0.0),
    "least-confidence": Strategy("Least confidence", lambda _words, doubt: -doubt.log_probability),
    "mnlp": Strategy("MNLP", lambda words, doubt: -doubt.log_probability / len(words)),
    "entropy": Strategy("Token entropy", lambda _words, doubt: doubt.token_entropy),
}
