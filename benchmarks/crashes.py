"""Kills the server and the worker by turns, and checks after each kill that nothing is lost.

python -m benchmarks.crashes [--kills 200] [--seed N] [--model bilstm]

Answers and quick fits go on throughout. A swap takes milliseconds, which blind kills would miss,
so each kill waits for one activity to begin and then for a random time. What it really fell on is
read afterwards from what was left behind.
"""

import argparse
import json
import os
import random
import sqlite3
import tempfile
import time
from collections import Counter
from collections.abc import Iterator, Sequence
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import closing
from itertools import cycle, islice
from pathlib import Path
from typing import Any

import psutil

from annotator.learning.versions import open_tagger
from annotator.project import DATABASE_FILE, Project
from annotator.work import retrains
from annotator.work.importing import import_sources
from annotator.work.sources import text_source
from annotator.work.status import status
from benchmarks.driving import App, is_gone, require, wait_for
from benchmarks.traffic import NEW, SHARED, Answering, import_from_the_page, text_to_import

# The mean wait in seconds, once the activity has begun.
AIMS = {"answer": 0.005, "import": 0.08, "retrain": 0.3, "quick swap": 0.002, "retrain swap": 0.02}
# What to aim at with the worker, and then with the server.
ROUNDS = [
    ("retrain", "answer"),
    ("quick swap", "import"),
    ("retrain swap", "quick swap"),
    ("answer", "answer"),
    ("quick swap", "retrain swap"),
    ("retrain", "import"),
    ("retrain swap", "answer"),
    ("import", "retrain"),
    ("quick swap", "import"),
    ("retrain", "answer"),
]
NEWEST_VERSION = "SELECT coalesce(max(id), 0) FROM model_versions"
RUNNING_STAGE = "SELECT max(stage) FROM jobs WHERE state = 'running'"


class Trial:
    def __init__(self, folder: Path, app: App, seed: int) -> None:
        self.folder, self.app, self.chance = folder, app, random.Random(seed)
        self.answering = Answering(app)
        self.answering.start()
        self.imports: list[Future[bool]] = []

    def rows(self, query: str, *values: object) -> list[Any]:
        # Read-only and soon closed, so that recovering the database is left to the app.
        address = f"{(self.folder / DATABASE_FILE).as_uri()}?mode=ro"
        with closing(sqlite3.connect(address, uri=True)) as connection:
            return connection.execute(query, values).fetchall()

    def value(self, query: str, *values: object) -> Any:
        return self.rows(query, *values)[0][0]

    def model_folders(self) -> set[str]:
        return {path.name for path in (self.folder / "models").iterdir()}

    def wait_for_learning(self) -> None:
        last = self.value(NEWEST_VERSION)
        wait_for(lambda: self.answering.refusals or self.value(NEWEST_VERSION) > last, 300)
        require(not self.answering.refusals, f"an answer was refused: {self.answering.refusals}")
        error = self.value("SELECT error FROM worker")
        require(error is None, f"the worker reports: {error}")

    def begin(self, aim: str) -> None:
        """Returns as the activity begins."""
        if aim == "answer":
            self.answering.sending.wait()
        if aim == "import":
            text = text_to_import(len(self.imports) + 1)
            began = time.time()
            self.imports.append(ThreadPoolExecutor().submit(import_from_the_page, self.app, text))
            started = "SELECT count(*) FROM imports WHERE created_at > ?"
            wait_for(lambda: self.imports[-1].done() or self.value(started, began), pause=0.02)
        if aim.startswith("retrain"):
            with Project(self.folder) as project:
                retrains.request(project, "button")
            wait_for(lambda: self.value(RUNNING_STAGE))
        while aim.endswith("swap"):
            before = self.model_folders()
            wait_for(lambda old=before: self.model_folders() - old, pause=0.001)
            if aim == "quick swap" or self.value(RUNNING_STAGE) in ("Scoring", None):
                return

    def kill(self, victim: str, aim: str) -> list[str]:
        """Returns what the kill fell on, once the victim is back."""
        worker = wait_for(self.app.worker)
        target = psutil.Process(self.app.process.pid) if victim == "server" else worker
        family = target.children(recursive=True)
        earlier = self.model_folders()
        self.begin(aim)
        if aim == "import":
            family = target.children(recursive=True)
        time.sleep(self.chance.expovariate(1 / AIMS[aim]))
        # A dying server takes longer to let go of its worker than a swap lasts.
        held = victim == "server" and aim.endswith("swap")
        if held:
            worker.suspend()
        target.kill()
        sending = self.answering.unacknowledged if self.answering.sending.is_set() else None
        wait_for(lambda: is_gone(target), pause=0.005)
        hits = list(self._hits(victim, aim, sending, earlier))
        if held:
            worker.resume()
        for process in family:
            wait_for(lambda each=process: is_gone(each), 30, pause=0.02)  # or it is an orphan
        if victim == "server":
            self.app.process.communicate()
            self.app.start()
            # As if its reply had been lost, which a kill seldom brings about.
            last = list(self.answering.acknowledged.values())[-1]
            self.app.call(f"{self.answering.route}/answers", last)
        return hits

    def _hits(
        self,
        victim: str,
        aim: str,
        sending: dict[str, Any] | None,
        earlier: set[str],
    ) -> Iterator[str]:
        if sending:
            yield "an answer on its way"
            stored = self.value("SELECT count(*) FROM answers WHERE key = ?", sending["key"])
            if victim == "server" and stored and sending["key"] not in self.answering.acknowledged:
                yield "an answer stored but not acknowledged"
        if aim == "import":
            if self.value("SELECT count(*) FROM imports WHERE NOT done"):
                yield "an import, before its last commit"
            elif self.value("SELECT count(*) FROM imports WHERE pending"):
                yield "an import, settling shared sentences"
        stage = self.value(RUNNING_STAGE)
        stored_folders = {name for (name,) in self.rows("SELECT folder FROM model_versions")}
        if self.model_folders() - earlier - stored_folders:
            kind = "retrain" if stage == "Scoring" else "quick fit"
            yield f"a {kind}'s swap, between its first file and its row"
        if stage not in (None, "Scoring"):
            yield "a retrain's steps"

    def check(self) -> None:
        acknowledged_imports = 1 + sum(future.result() for future in self.imports)
        require(self.rows("PRAGMA integrity_check") == [("ok",)], "the database is damaged")
        require(not self.rows("PRAGMA foreign_key_check"), "a row has lost its parent")
        acknowledged = list(self.answering.acknowledged.values())
        stored = self.rows("SELECT key, sentence_id, spans FROM answers")
        said = Counter((key, id, len(json.loads(spans))) for key, id, spans in stored)
        for body in acknowledged:
            times = said[body["key"], body["sentence_id"], len(body["spans"])]
            require(times == 1, f"an acknowledged answer is stored {times} times")
        done = self.value("SELECT count(*) FROM imports WHERE done")
        require(done >= acknowledged_imports, "an acknowledged import is lost")
        with Project(self.folder) as project:
            visible = status(project)["sentences"]
        require(visible == SHARED + done * NEW, "half an import is visible")
        open_tagger(self.folder).tag("Maria wrote this.")  # raises unless the model is whole

    def finish(self) -> int:
        self.answering.stopping.set()
        self.answering.join()
        answers = len(self.answering.acknowledged)
        require(self.value("SELECT count(*) FROM answers") == answers, "an answer is doubled")
        return answers


def run(
    folder: Path, plan: Sequence[tuple[str, str]], seed: int = 0, model: str = "bilstm"
) -> Counter[tuple[str, str]]:
    """The plan's pairs are a victim and an aim. Returns how often each victim was hit in what."""
    with Project.create(folder, labels=["PER"], encoder=model) as project:
        import_sources(project, [text_source("first", text_to_import(0), "text")])
        retrains.set_automatic(project, False)
    seen = Counter[tuple[str, str]]()
    with App(folder) as app:
        trial = Trial(folder, app, seed)
        for number, (victim, aim) in enumerate(plan, 1):
            # The others fall while the worker is starting, which also saves time.
            if victim == "worker" or aim not in ("answer", "import"):
                trial.wait_for_learning()
            hits = trial.kill(victim, aim)
            trial.check()
            seen.update((victim, hit) for hit in ("kills", *hits))
            print(f"{number}: {victim}, aimed at {aim}: {'; '.join(hits) or 'missed'}", flush=True)
        trial.wait_for_learning()
        print(f"Nothing was lost of {trial.finish():,} answers.")
    return seen


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--model", default="bilstm")
    options = parser.parse_args()
    # By turns, since a worker that dies three times running waits for the lead.
    turns = (kill for aims in ROUNDS for kill in zip(("worker", "server"), aims, strict=True))
    plan = list(islice(cycle(turns), options.kills))
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        seen = run(Path(scratch) / "project", plan, options.seed, options.model)
    print("\n| Fell on | Server | Worker |\n|---|---|---|")
    for hit in sorted({hit for _, hit in seen}):
        print(f"| {hit} | {seen['server', hit]} | {seen['worker', hit]} |")


if __name__ == "__main__":
    main()
