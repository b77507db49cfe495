"""Twenty annotators at one answer a second each, during an import and a retrain.

python -m benchmarks.load LABELLED KEPT [--pool 1000000] [--seconds 60] [--pace 1] [--model NAME]

KEPT is a folder that keeps the projects for the next run. Each annotator signs in with a password
and makes the requests that the editor's feed.js and outbox.js make.
"""

import argparse
import json
import os
import random
import subprocess
import tempfile
import threading
import time
from collections import Counter, defaultdict
from collections.abc import Callable, Iterator
from concurrent.futures import ThreadPoolExecutor
from contextlib import closing, contextmanager
from http.client import HTTPConnection
from pathlib import Path
from statistics import quantiles
from typing import Any
from urllib.parse import urlencode, urlsplit
from uuid import uuid4

import psutil
from sqlalchemy import select

from annotator.project import Project
from annotator.work import accounts, encoders, retrains
from annotator.work.status import status
from benchmarks import pools
from benchmarks.driving import COMMAND, App, environment, wait_for
from db import training
from db.schema import Answer, Import

# As in feed.js.
AHEAD = 3
POLL_SECONDS = 0.5
OWN_PROGRESS_SECONDS = 1.5
IMPORTED = 1_000_000


class Annotator:
    """One person's tab. Like a browser, it polls on one connection and saves on another."""

    def __init__(self, url: str, project: Project, name: str, pool: pools.Pool) -> None:
        self.address, self.root, self.pool = (
            urlsplit(url).netloc,
            f"/api/projects/{project.id}",
            pool,
        )
        self.client = uuid4().hex
        self.held: dict[int, dict[str, Any]] = {}
        self.answered: dict[int, str] = {}  # the answers' keys
        self.unsent: list[int] = []
        self.given: list[int] = []
        self.times: defaultdict[str, list[float]] = defaultdict(list)
        self.waits = self.suggested = 0
        self._lock, self._woken, self._stopped = threading.Lock(), threading.Event(), False
        with closing(self.connect()) as connection:
            form = {"Content-Type": "application/x-www-form-urlencoded"}
            path = f"/join/{accounts.invite_again(project, name)}"
            connection.request("POST", path, urlencode({"password": self.client}), form)
            self.cookie = connection.getresponse().headers["Set-Cookie"].partition(";")[0]

    def connect(self) -> HTTPConnection:
        # httpx would take a quarter of a core from the server.
        return HTTPConnection(self.address, timeout=120)

    def call(self, connection: HTTPConnection, route: str, body: object = None) -> Any:
        headers = {"Cookie": self.cookie, "Content-Type": "application/json"}
        method, content = ("GET", None) if body is None else ("POST", json.dumps(body).encode())
        began = time.perf_counter()
        connection.request(method, f"{self.root}/{route}", content, headers)
        reply = connection.getresponse()
        content = reply.read()
        self.times[route.partition("?")[0]].append(time.perf_counter() - began)
        if reply.status != 200:
            raise AssertionError(f"{route} gave {reply.status}: {content.decode()}")
        return json.loads(content)

    def poll(self, connection: HTTPConnection) -> None:
        with self._lock:
            wanted = {"count": AHEAD - len(self.held), "holding": [*self.held, *self.unsent]}
        reply = self.call(connection, "next", wanted | {"client": self.client})
        with self._lock:
            self.held |= {s["id"]: s for s in reply["held"] if s["id"] in self.held}
            self.held |= {s["id"]: s for s in reply["sentences"]}
        self.given += [sentence["id"] for sentence in reply["sentences"]]

    def answer(self, connection: HTTPConnection) -> None:
        with self._lock:
            sentence = self.held.pop(next(iter(self.held)))
            self.unsent = [sentence["id"]]
        self._woken.set()
        body = {
            "key": uuid4().hex,
            "client": self.client,
            "sentence_id": sentence["id"],
            "spans": self.pool.spans(sentence["text"]),
            "shown": sentence["spans"],
            "model_version": sentence["model_version"],
            "elapsed_ms": 1000,
        }
        self.call(connection, "answers", body)
        self.unsent, self.answered[sentence["id"]] = [], body["key"]
        self.suggested += sentence["source"] is not None

    def keep_polling(self) -> None:
        counted, due = -1, 0.0
        with closing(self.connect()) as connection:
            while not self._stopped:
                self._woken.clear()
                self.poll(connection)
                if counted != len(self.answered) and time.monotonic() > due:
                    counted = len(self.answered)
                    self.call(connection, f"progress?since={time.time() - 8 * 3600}")
                    due = time.monotonic() + OWN_PROGRESS_SECONDS
                self._woken.wait(POLL_SECONDS)

    def keep_answering(self, pace: float, until: Callable[[], bool]) -> None:
        due = time.monotonic() + pace * (1 + random.random())
        try:
            while not until():
                time.sleep(max(0, due - time.monotonic()))
                due += pace * random.uniform(0.5, 1.5)
                if self.held:
                    with closing(self.connect()) as connection:
                        self.answer(connection)
                else:
                    self.waits += 1
        finally:
            self._stopped = True


@contextmanager
def working(team: list[Annotator], pace: float) -> Iterator[None]:
    """They work until the block ends. Then any request that failed is raised."""
    over = threading.Event()
    with ThreadPoolExecutor(2 * len(team)) as threads:
        jobs = [threads.submit(person.keep_polling) for person in team]
        jobs += [threads.submit(person.keep_answering, pace, over.is_set) for person in team]
        try:
            yield
        finally:
            over.set()
    for job in jobs:
        job.result()


@contextmanager
def importing(project: Project, file: Path) -> Iterator[subprocess.Popen]:
    """The block begins once the import has."""

    def has_begun() -> bool:
        with project.db.read() as session:
            return session.scalar(select(Import.id).where(Import.name == file.name)) is not None

    command = [*COMMAND, "import", project.folder, file, "--as", "text"]
    with subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL) as process:
        try:
            wait_for(has_begun)
            yield process
        finally:
            process.kill()


def is_training(project: Project) -> bool:
    with project.db.read() as session:
        job = training.last_job(session, "running")
        return job is not None and job.stage == "Training"


def check(project: Project, team: list[Annotator]) -> None:
    """Raises unless each sentence went to one person, and each answer is stored once."""
    given = Counter(id for person in team for id in person.given)
    if twice := [id for id, times in given.items() if times > 1]:
        raise AssertionError(f"sentences given twice: {twice}")
    sent = sorted(pair for person in team for pair in person.answered.items())
    with project.db.read() as session:
        query = select(Answer.sentence_id, Answer.key).where(Answer.sentence_id.in_(given))
        stored, error = sorted(map(tuple, session.execute(query))), training.worker(session).error
    if stored != sent:
        raise AssertionError("an acknowledged answer was lost or doubled")
    if error:
        raise AssertionError(f"the worker failed: {error}")


def report(team: list[Annotator], seconds: float) -> None:
    answers = sum(len(person.answered) for person in team)
    suggested, waits = sum(p.suggested for p in team), sum(p.waits for p in team)
    print(f"{answers:,} answers, {suggested:,} to suggestions. No sentence ready {waits} times.")
    for route in ("answers", "next", "progress"):
        times = [1000 * took for person in team for took in person.times[route]]
        cuts = quantiles(times, n=100, method="inclusive")
        figures = ", ".join(f"p{share} {cuts[share - 1]:.0f}" for share in (50, 95, 99))
        print(f"{route}: {len(times) / seconds:.0f} a second, {figures}, worst {max(times):.0f} ms")


def measure(folder: Path, pool: pools.Pool, options: argparse.Namespace) -> None:
    file = pool.write(folder.with_name("more.jsonl"), range(options.pool, options.pool + IMPORTED))
    with Project(folder) as project:
        encoders.choose_encoder(project, options.model)
        with App(folder) as app:
            team = [Annotator(app.url, project, n, pool) for n in pools.team(options.people)]
            wait_for(lambda: status(project)["model_version"], 1800)
            retrains.request(project, "button")
            wait_for(lambda: is_training(project), 1800)
            server = psutil.Process(app.process.pid)
            with importing(project, file) as importer, working(team, options.pace):
                server.cpu_percent()
                time.sleep(options.seconds)
                print(f"The server used {server.cpu_percent():.0f}% of a core.")
                if importer.poll() is not None or not is_training(project):
                    raise AssertionError("the import or the retrain ended too soon")
            check(project, team)
    report(team, options.seconds)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("kept", type=Path)
    parser.add_argument("--pool", type=int, default=1_000_000)
    parser.add_argument("--people", type=int, default=20, choices=range(1, 21))
    parser.add_argument("--seconds", type=float, default=60)
    parser.add_argument("--pace", type=float, default=1, help="seconds that each answer takes")
    parser.add_argument("--model", default="", help="the language's default if not given")
    options = parser.parse_args()
    pool = pools.Pool.of(options.labelled)
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        folder = pools.copy_of(options.kept, Path(scratch) / "project", pool, options.pool)
        measure(folder, pool, options)


if __name__ == "__main__":
    main()
