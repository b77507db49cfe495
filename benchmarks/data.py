"""Import and export as whole commands: time, peak memory, and how long a save takes meanwhile.

python -m benchmarks.data CORPUS [--sentences 100000] [--formats jsonl,columns] [--only import]
    [--annotating]

The corpus is any labelled file. Its sentences are repeated up to the number asked for, each with
a serial number in front, so that every one is new to the project.
"""

import argparse
import subprocess
import tempfile
import time
from collections.abc import Iterator
from contextlib import suppress
from functools import partial
from itertools import cycle, islice
from pathlib import Path
from uuid import uuid4

import numpy
import pandas
import psutil

from annotator import formats
from annotator.project import Project
from annotator.text.documents import stacked
from annotator.text.values import Document, Sentence, Span
from annotator.work import answers, queue
from annotator.work.importing import import_sources
from annotator.work.sources import text_source
from benchmarks.driving import COMMAND, environment, spanloop
from db.schema import LOCAL_USER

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


def save(project: Project) -> float:
    """The seconds that it takes to store an answer to the next sentence."""
    sentence = queue.next_sentences(project, LOCAL_USER, 1)["sentences"][0]
    answer = answers.Submission(key=str(uuid4()), sentence_id=sentence["id"], spans=[])
    began = time.perf_counter()
    answers.submit(project, LOCAL_USER, answer)
    return time.perf_counter() - began


def measure(
    title: str, command: str, folder: Path, *arguments: object, annotating: bool = False
) -> None:
    line = [*COMMAND, command, folder, *map(str, arguments)]
    with Project(folder) as project:
        memory, saves = 0, []
        if annotating:
            save(project)
        began = time.perf_counter()
        process = psutil.Popen(
            line, env=environment(), stdout=subprocess.DEVNULL, stderr=subprocess.PIPE
        )
        while True:
            with suppress(psutil.Error):
                memory = max(memory, process.memory_info().rss)
            with suppress(subprocess.TimeoutExpired):
                errors = process.communicate(timeout=0.1)[1]
                break
            if annotating:
                saves.append(1000 * save(project))
        seconds = time.perf_counter() - began
    if process.returncode:
        print(f"{title}: {errors.decode().strip()}")
    else:
        waits = f"{numpy.percentile(saves, 95):.0f} ms, {max(saves):.0f} ms" if saves else ""
        print(f"| {title} | {seconds:.1f} s | {memory >> 20} MB | {waits} |")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("corpus", type=Path)
    parser.add_argument("--sentences", type=int, default=100_000)
    parser.add_argument("--formats", default=",".join(formats.FORMATS))
    parser.add_argument("--only", choices=["import", "attach", "export"])
    parser.add_argument("--annotating", action="store_true", help="answer ten sentences a second")
    options = parser.parse_args()
    names, count = options.formats.split(","), options.sentences
    timed = partial(measure, annotating=options.annotating)
    print("| Command | Time | Memory | Save: p95, slowest |\n|---|---|---|---|")
    with tempfile.TemporaryDirectory() as scratch:

        def prepared(name: str, size: int) -> tuple[Path, Path]:
            folder = Path(tempfile.mkdtemp(dir=scratch))
            file = folder / f"in{formats.SUFFIXES[name]}"
            write_input(file, name, sample(options.corpus, size))
            with Project.create(folder / "project") as project:
                if options.annotating:
                    pool = "\n".join(f"Answer number {number}." for number in range(5000))
                    import_sources(project, [text_source("pool.txt", pool)])
            return folder / "project", file

        if options.only in (None, "import"):
            for name in (name for name in names if formats.FORMATS[name].read):
                timed(f"import {count:,}, {name}", "import", *prepared(name, count))
        if options.only in (None, "attach"):
            project, file = prepared("jsonl", count)
            spanloop("import", project, file, "--as", "text")
            timed(f"attach labels to {count:,}", "import", project, file)
            timed("withdraw them", "imports", project, "--withdraw", 2 + options.annotating)
        if options.only in (None, "export"):
            project, file = prepared("jsonl", EXPORTED)
            spanloop("import", project, file)
            for name in names:
                target = file.with_name(f"{name}{formats.SUFFIXES[name]}")
                measure(f"export {EXPORTED:,}, {name}", "export", project, target, "--format", name)


if __name__ == "__main__":
    main()
