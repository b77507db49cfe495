"""What is to be imported, and the summary of what it holds."""

import tempfile
from collections import Counter
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, Literal

from annotator import formats
from annotator.formats import Options, Report, counted
from annotator.text.values import Document, Sentence

Mode = Literal["labels", "text", "suggestions", "control"]
Progress = Callable[[int], None]
SAMPLES = 5


@dataclass(frozen=True)
class Source:
    name: str
    digest: str
    documents: Iterable[Document]
    mode: Mode = "labels"
    report: Report = field(default_factory=Report)


def file_source(path: Path, mode: Mode = "labels", **options: Any) -> Source:
    return file_sources([path], mode, **options)[0]


def file_sources(
    paths: Sequence[Path], mode: Mode = "labels", *, progress: Progress | None = None, **given: Any
) -> list[Source]:
    """One for each file, folder or zip, and one for all brat files. `progress` hears of bytes."""
    options = Options(**given)
    read: dict[int, int] = {}

    def follow(index: int) -> Progress | None:
        def move(position: int) -> None:
            read[index] = position
            if progress:
                progress(sum(read.values()))

        return move if progress else None

    sources = []
    for index, group in enumerate(formats.together(paths)):
        report, digest = Report(), formats.digest(group, options)
        documents = formats.read_together(group, options, report, follow(index))
        sources.append(Source(formats.title_of(group), digest, documents, mode, report))
    return sources


def text_source(name: str, text: str, mode: Mode = "labels", **options: Any) -> Source:
    """Pasted text, which is read just as a file would be."""
    with tempfile.TemporaryDirectory() as scratch:
        path = Path(scratch) / name
        path.write_bytes(text.encode(errors="surrogatepass"))
        source = file_source(path, mode, **options | {"encoding": "utf-8"})
        return replace(source, documents=list(source.documents))


@dataclass
class Summary:
    name: str
    report: Report = field(default_factory=Report)
    already_there: bool = False
    documents: int = 0
    sentences: int = 0
    finished: int = 0
    entities: Counter[str] = field(default_factory=Counter)
    suggested: Counter[str] = field(default_factory=Counter)
    authors: Counter[str] = field(default_factory=Counter)
    new_labels: list[str] = field(default_factory=list)
    learnt: int = 0  # sentences of a control file that came too late to be control ones
    samples: list[Sentence] = field(default_factory=list)

    def sample(self, sentence: Sentence) -> None:
        """Keeps the first few sentences, and gives up those with no entity for ones that have."""
        if len(self.samples) < SAMPLES:
            self.samples.append(sentence)
        elif sentence.spans or sentence.predicted:
            bare = [kept for kept in self.samples if not (kept.spans or kept.predicted)]
            if bare:
                self.samples.remove(bare[-1])
                self.samples.append(sentence)

    def headline(self) -> str:
        if self.already_there:
            return f"{self.name}: already imported, so nothing was added."
        if self.sentences == 1:
            return f"{self.name}: 1 sentence, {'' if self.finished else 'un'}finished on import."
        return f"{self.name}: {self.sentences:,} sentences, {self.finished:,} finished on import."

    def facts(self) -> list[str]:
        if self.already_there:
            return []
        report = self.report
        kinds = [formats.FORMATS[name].title.partition(",")[0] for name in report.formats]
        authors = [f"{name} ({count:,})" for name, count in self.authors.most_common(20)]
        lines = {
            "Format": ", ".join(dict.fromkeys(kinds)),
            "Encoding": ", ".join(report.encodings),
            "Sheets": ", ".join(title for title, read in report.sheets.items() if read),
            "Sheets left out": ", ".join(t for t, read in report.sheets.items() if not read),
            "Text column": ", ".join(report.text_columns),
            "Documents": f"{self.documents:,}",
            "New labels": ", ".join(self.new_labels),
            "Sentences by author": ", ".join(authors + ["…"] * (len(self.authors) > len(authors))),
        }
        return [f"{what}: {value}." for what, value in lines.items() if value]

    def counts(self) -> list[str]:
        both = {"Entities": self.entities, "Suggested entities": self.suggested}
        return [f"{what}: {n.total():,} ({_tally(n)})." for what, n in both.items() if n]

    def notes(self) -> list[str]:
        """Whatever was changed or left out."""
        late = f"The model has already learnt {self.learnt:,}, so they will not score it."
        return counted(self.report.notes) + [late] * bool(self.learnt) + self.report.skipped

    def __str__(self) -> str:
        return "\n".join([self.headline(), *self.facts(), *self.counts(), *self.notes()])


def _tally(counts: Counter[str]) -> str:
    return ", ".join(f"{name} {count:,}" for name, count in counts.most_common())
