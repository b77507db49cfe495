"""What all formats share: limits, options, the error that names a line, and the tallies."""

from collections import Counter
from dataclasses import dataclass, field

FILE_LIMIT = 2 << 30  # bytes of a file, and of all that a zip or a workbook unpacks to
PACKING_LIMIT = 200  # times its own size that a zip may unpack to, once past PACKING_GRACE
PACKING_GRACE = 100 << 20
MEMBER_LIMIT = 200_000  # files in a folder or a zip
LINE_LIMIT = 10_000_000  # characters of a line, a record or a cell
SENTENCE_LIMIT = 20_000  # characters
NESTING_LIMIT = 50  # levels of lists and objects in a record's metadata
SPAN_LIMIT = 20_000  # in a sentence
LISTED_LIMIT = 1000  # skipped records that are named one by one


class FormatError(Exception):
    """Why a file cannot be read. The reader that raises it does not know the file's name."""

    def __init__(self, cause: str, line: int | str | None = None) -> None:
        super().__init__(cause)
        self.line = line

    def within(self, name: str) -> str:
        return f"{name}, line {self.line}: {self}" if self.line else f"{name}: {self}"


def too_long(advice: str, line: int | None = None) -> FormatError:
    return FormatError(f"a sentence is longer than {SENTENCE_LIMIT:,} characters. {advice}", line)


def quoted(value: object) -> str:
    """A value from a file, short and printable enough for a message."""
    shown = repr(value)
    return shown if len(shown) <= 60 else shown[:57] + "..."


def counted(counts: Counter[str]) -> list[str]:
    return [f"{what}: {count:,}." for what, count in counts.items() if count]


@dataclass(frozen=True, slots=True)
class Options:
    """What a person can say about a file. Whatever is left out is worked out from it."""

    format: str | None = None
    encoding: str | None = None
    text_column: str | None = None
    sheet: str | None = None  # titles or numbers, separated by commas
    tag_names: str | None = None  # "O,B-PER,I-PER" from 0 on, or "12=LOC,13=PER"
    offsets: str | None = None  # code-points or utf-16
    skip_bad: bool = False


@dataclass(slots=True)
class Report:
    """What reading found besides the documents. It is complete once they are all read."""

    formats: Counter[str] = field(default_factory=Counter)
    encodings: Counter[str] = field(default_factory=Counter)
    text_columns: Counter[str] = field(default_factory=Counter)
    sheets: dict[str, bool] = field(default_factory=dict)  # whether each was read
    notes: Counter[str] = field(default_factory=Counter)
    skipped: list[str] = field(default_factory=list)

    def skip(self, why: str) -> None:
        self.notes["Bad records skipped"] += 1
        if len(self.skipped) < LISTED_LIMIT:
            self.skipped.append(why)


@dataclass(slots=True)
class Writing:
    """How to write a file, and what had to be given up in it."""

    by_document: bool = False
    with_status: bool = False
    sentences: int = 0
    losses: Counter[str] = field(default_factory=Counter)
