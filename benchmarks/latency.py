"""How soon the worker's suggestions follow an answer or an import, and what the worker costs.

python -m benchmarks.latency TRAIN [--finished 500 5000] [--pools 1000 1000000] [--model NAME]

It runs the real app, and answers over HTTP from the gold labels.
"""

import argparse
import json
import os
import random
import tempfile
import time
from collections.abc import Iterable, Sequence
from pathlib import Path
from statistics import quantiles
from typing import Any
from uuid import uuid4

from annotator import formats
from annotator.project import Project
from annotator.text.values import Sentence
from annotator.work import retrains
from benchmarks.driving import App, require, spanloop, wait_for
from benchmarks.memory import has_retrained, memory_of
from db.schema import ModelVersion

ANSWERS = 15
THINKING_SECONDS = 1.0


class Annotator:
    """Holds three sentences, as the editor does."""

    def __init__(self, app: App, project: Project, gold: dict[str, Sentence]) -> None:
        self.app, self.project, self.gold = app, project, gold
        self.held: list[dict[str, Any]] = []

    def poll(self) -> list[dict[str, Any]]:
        holding = [sentence["id"] for sentence in self.held]
        wanted = {"count": 3 - len(holding), "client": "benchmark", "holding": holding}
        reply = self.app.call(f"/api/projects/{self.project.id}/next", wanted)
        self.held = [*reply["held"], *reply["sentences"]]
        return self.held

    def answer(self) -> tuple[int, bool]:
        """The answer's id, and whether it was to a control sentence."""
        sentence = self.poll().pop(0)
        spans = [span._asdict() for span in self.gold[sentence["text"]].spans]
        body = {"key": uuid4().hex, "sentence_id": sentence["id"], "spans": spans}
        reply = self.app.call(f"/api/projects/{self.project.id}/answers", body)
        return reply["id"], sentence["control"]

    def has_learnt(self, answer_id: int) -> bool:
        versions = [
            sentence["model_version"] for sentence in self.poll() if not sentence["control"]
        ]
        with self.project.db.read() as session:
            found = [id and session.get_one(ModelVersion, id) for id in versions]
            return all(version and version.last_answer_id >= answer_id for version in found)

    def delays(self) -> str:
        seconds: list[float] = []
        while len(seconds) < ANSWERS:
            time.sleep(THINKING_SECONDS + random.random())
            answer_id, control = self.answer()
            began = time.monotonic()
            if not control:
                wait_for(lambda id=answer_id: self.has_learnt(id))
                seconds.append(time.monotonic() - began)
        deciles = quantiles(seconds, n=10)
        return f"p50 {deciles[4]:.1f} s, p90 {deciles[8]:.1f} s"


def write(path: Path, sentences: Iterable[Sentence]) -> Path:
    with path.open("w", encoding="utf-8") as file:
        for sentence in sentences:
            spans = [span._asdict() for span in sentence.spans]
            file.write(json.dumps({"text": sentence.text, "spans": spans}) + "\n")
    return path


def after_answers(
    folder: Path, sentences: Sequence[Sentence], finished: int, model: str | None
) -> None:
    spanloop("new", folder, *(["--model", model] if model else []))
    spanloop("import", folder, write(folder / "done.jsonl", sentences[:finished]))
    spanloop("import", folder, write(folder / "pool.jsonl", sentences[finished:]), "--as", "text")
    with Project(folder) as project:
        retrains.set_automatic(project, False)
        with App(folder) as app:
            annotator = Annotator(app, project, {s.text: s for s in sentences})
            wait_for(lambda: annotator.has_learnt(0))
            worker = app.worker()
            with memory_of(worker.pid) as readings:
                wait_for(lambda: worker.cpu_percent(2) < 20)
                print(f"{finished:,} finished: {annotator.delays()}", flush=True)
                wait_for(lambda: worker.cpu_percent(2) < 20)
                print(f"  at rest the worker uses {worker.cpu_percent(5):.1f}% of a core")
                retrains.request(project, "button")
                time.sleep(15)
                print(f"  during a retrain: {annotator.delays()}", flush=True)
                require(not has_retrained(project), "the retrain ended too soon")
                wait_for(lambda: has_retrained(project), 3600, pause=1)
                print(f"  after it: {annotator.delays()}")
            print(f"  the worker peaked at {max(readings) / 1e9:.1f} GB", flush=True)


def after_import(folder: Path, sentences: Sequence[Sentence], size: int) -> None:
    """A larger pool than the corpus repeats its sentences, each with a number at its end."""
    pool = [
        Sentence(f"{s.text} {number}" if number >= len(sentences) else s.text, spans=s.spans)
        for number in range(size)
        for s in [sentences[number % len(sentences)]]
    ]
    labels = sorted({span.label for sentence in sentences for span in sentence.spans})
    spanloop("new", folder, "--labels", ",".join(labels))
    write(folder / "pool.jsonl", pool)
    with Project(folder) as project, App(folder) as app:
        annotator = Annotator(app, project, {sentence.text: sentence for sentence in pool})
        spanloop("import", folder, folder / "pool.jsonl", "--as", "text")
        began = time.monotonic()
        last = [annotator.answer() for _ in range(10)][-1][0]
        wait_for(lambda: annotator.has_learnt(last))
        seconds, memory = time.monotonic() - began, app.worker().memory_info().rss
        print(f"Pool of {size:,}: suggestions after {seconds:.1f} s, worker {memory / 1e9:.1f} GB")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("--finished", type=int, nargs="*", default=[500, 5000])
    parser.add_argument("--pools", type=int, nargs="*", default=[1000, 1_000_000])
    parser.add_argument("--model")
    options = parser.parse_args()
    distinct = {s.text: s for document in formats.read(options.train) for s in document.sentences}
    sentences = random.Random(0).sample(list(distinct.values()), len(distinct))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        for count in options.finished:
            after_answers(Path(scratch) / f"finished {count}", sentences, count, options.model)
        for size in options.pools:
            after_import(Path(scratch) / f"pool {size}", sentences, size)


if __name__ == "__main__":
    main()
