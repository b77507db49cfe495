"""What all formats share: limits, the error that names a line, and the tally of an export."""

from collections import Counter
from dataclasses import dataclass, field

LINE_LIMIT = 10_000_000  # characters
SENTENCE_LIMIT = 20_000  # characters


class BadFile(Exception):
    """Why a file cannot be read. The reader that raises it does not know the file's name."""

    def __init__(self, cause: str, line: int | None = None) -> None:
        super().__init__(cause)
        self.line = line


def too_long(advice: str, line: int | None = None) -> BadFile:
    return BadFile(f"a sentence is longer than {SENTENCE_LIMIT:,} characters. {advice}", line)


def unsupported(kind: str, line: int | None = None) -> BadFile:
    return BadFile(
        f"this looks like {kind}, which cannot be imported yet. Convert it to a column file, or "
        'to JSON Lines with "text" and "spans"',
        line,
    )


def quoted(value: object) -> str:
    """A value from a file, short and printable enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


@dataclass(slots=True)
class Tally:
    """How many sentences an export wrote, and how often it had to give up what."""

    sentences: int = 0
    losses: Counter[str] = field(default_factory=Counter)

    def notes(self) -> list[str]:
        return [f"{what}: {count:,}." for what, count in self.losses.items() if count]
