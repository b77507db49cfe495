"""Import and export as whole commands: time, peak memory, and how long another writer waits.

python -m benchmarks.data CORPUS [--sentences 100000] [--formats jsonl,columns] [--only import]

The corpus is any labelled file. Its sentences are repeated up to the number asked for, each with
a serial number in front, so that every one is new to the project.
"""

import argparse
import sqlite3
import subprocess
import sys
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from itertools import cycle, islice
from pathlib import Path

import pandas
import psutil

from annotator import formats
from annotator.project import DATABASE_FILE
from annotator.text.documents import stacked
from annotator.text.values import Document, Sentence, Span
from benchmarks.driving import environment, spanloop

EXPORTED = 10_000


def sample(corpus: Path, count: int) -> Iterator[Document]:
    sentences = [s for document in formats.read(corpus) for s in document.sentences]
    for number, sentence in enumerate(islice(cycle(sentences), count)):
        text = f"{number} {sentence.text}"
        shift = len(text) - len(sentence.text)
        spans = tuple(
            Span(start + shift, end + shift, label) for start, end, label in sentence.spans
        )
        yield Document(text, (Sentence(text, spans=spans, status="finished"),))


def write_input(file: Path, name: str, documents: Iterator[Document]) -> None:
    """As people bring them: a table has a text a row, and a brat file a page of sentences."""
    if name in ("csv", "xlsx"):
        table = pandas.DataFrame({"text": [document.text for document in documents]})
        (table.to_csv if name == "csv" else table.to_excel)(file, index_label="id")
    elif name == "brat":
        pages = iter(lambda: [d.sentences[0] for d in islice(documents, 25)], [])
        formats.write(file, map(stacked, pages), format=name, by_document=True)
    else:
        formats.write(file, documents, format=name)


def measure(title: str, command: str, project: Path, *arguments: object) -> None:
    """Runs a command while asking for the write lock ten times a second, as an annotator might."""
    line = [sys.executable, "-m", "annotator", command, project, *map(str, arguments)]
    memory, waits = 0, [0.0]
    began = time.perf_counter()
    process = psutil.Popen(
        line, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
    )
    with closing(sqlite3.connect(project / DATABASE_FILE, 60, isolation_level=None)) as other:
        while True:
            with suppress(psutil.Error):
                memory = max(memory, process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                errors = process.communicate(timeout=0.1)[1]
                break
            asked = time.perf_counter()
            other.executescript("BEGIN IMMEDIATE; COMMIT")
            waits.append(time.perf_counter() - asked)
    seconds = time.perf_counter() - began
    if process.returncode:
        print(f"{title}: {errors.decode().strip()}")
    else:
        print(f"| {title} | {seconds:.1f} s | {memory >> 20} MB | {1000 * max(waits):.0f} ms |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--formats", default=",".join(formats.FORMATS))
    parser.add_argument("--only", choices=["import", "attach", "export"])
    options = parser.parse_args()
    names, count = options.formats.split(","), options.sentences
    print("| Command | Time | Memory | Longest wait to write |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:

        def prepared(name: str, size: int) -> tuple[Path, Path]:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            file = folder / f"in{formats.SUFFIXES[name]}"
            write_input(file, name, sample(options.corpus, size))
            spanloop("new", folder / "project")
            return folder / "project", file

        if options.only in (None, "import"):
            for name in (name for name in names if formats.FORMATS[name].read):
                measure(f"import {count:,}, {name}", "import", *prepared(name, count))
        if options.only in (None, "attach"):
            project, file = prepared("jsonl", count)
            spanloop("import", project, file, "--as", "text")
            measure(f"attach labels to {count:,}", "import", project, file)
            measure("withdraw them", "imports", project, "--withdraw", 2)
        if options.only in (None, "export"):
            project, file = prepared("jsonl", EXPORTED)
            spanloop("import", project, file)
            for name in names:
                target = file.with_name(f"{name}{formats.SUFFIXES[name]}")
                measure(f"export {EXPORTED:,}, {name}", "export", project, target, "--format", name)


if __name__ == "__main__":
    main()
