"""Kills the server or the worker at random moments, and checks that nothing is lost.

python -m benchmarks.crashes [--kills 200] [--seed N]

Answers, imports, retrains and model swaps all go on meanwhile. The model is the BiLSTM, whose
retrains are short enough for kills to fall on every stage of them.
"""

import argparse
import os
import random
import sqlite3
import subprocess
import tempfile
import threading
import time
from collections import Counter
from contextlib import closing, suppress
from http.client import HTTPException
from importlib.resources import files
from pathlib import Path
from typing import Any
from uuid import uuid4

import psutil

from annotator import demo
from annotator.project import DATABASE_FILE, Project
from annotator.work import retrains
from annotator.work.status import status
from benchmarks.driving import COMMAND, App, environment, spanloop, wait_for

IMPORTED = 3000


class Answering(threading.Thread):
    """Like the editor's outbox: it sends each answer until the server has acknowledged it."""

    def __init__(self, app: App, project_id: str) -> None:
        super().__init__(daemon=True)
        self.app, self.route = app, f"/api/projects/{project_id}"
        self.acknowledged: dict[str, int] = {}
        self.stopping = threading.Event()

    def run(self) -> None:
        body: dict[str, Any] | None = None
        while not self.stopping.wait(0.2) or body:
            with suppress(OSError, HTTPException):
                if body is None:
                    [sentence] = self.app.call(f"{self.route}/next", {"count": 1})["sentences"]
                    span = {"start": 0, "end": sentence["tokens"][0]["end"], "label": "PER"}
                    body = {"key": uuid4().hex, "sentence_id": sentence["id"], "spans": [span]}
                self.app.call(f"{self.route}/answers", body)
                self.acknowledged[body["key"]], body = body["sentence_id"], None


def start_import(folder: Path, number: int) -> subprocess.Popen:
    lines = [
        demo.gold(line).text for line in (files(demo) / "en.txt").read_text("utf-8").splitlines()
    ]
    path = folder.with_name(f"{number}.txt")
    text = "".join(
        f"Item {number}-{n}: {lines[n % len(lines)][:40].rstrip()}\n\n" for n in range(IMPORTED)
    )
    path.write_text(text.replace(".", ""), "utf-8")
    command = [*COMMAND, "import", folder, path]
    return subprocess.Popen(command, env=environment(), stdout=subprocess.DEVNULL)


def worker_of(app: App) -> psutil.Process | None:
    for child in psutil.Process(app.process.pid).children():
        with suppress(psutil.Error):
            if "spawn_main" in str(child.cmdline()):
                return child
    return None


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def run(folder: Path, kills: int, seed: int) -> Counter[str]:
    """Raises if anything was lost. Returns what was killed, and what was going on."""
    chance, seen = random.Random(seed), Counter[str]()
    spanloop("new", folder, "--labels", "PER", "--model", "bilstm")
    start_import(folder, 0).wait()
    with Project(folder) as project, App(folder) as app:
        answering = Answering(app, project.id)
        answering.start()
        wait_for(lambda: status(project)["model_version"])
        for number in range(1, kills + 1):
            worker = wait_for(lambda: worker_of(app))
            retrains.request(project, "button")
            version = status(project)["model_version"]
            wait_for(lambda old=version: status(project)["model_version"] > old)
            importing = start_import(folder, number)
            time.sleep(chance.uniform(0, 2))
            seen["during a retrain"] += status(project)["retrain"]["state"] == "running"
            seen["during an import"] += importing.poll() is None
            importing.kill()
            # A worker that dies three times running waits for the lead, by design.
            if number % 2:
                app.process.kill()
                app.process.communicate()
                wait_for(lambda old=worker: is_gone(old), 20)
                app.start()
            else:
                worker.kill()
                wait_for(lambda old=worker: is_gone(old), 20)
            importing.wait()
            seen["server" if number % 2 else "worker"] += 1
            if status(project)["sentences"] % IMPORTED:
                raise AssertionError("half an import is visible")
        answering.stopping.set()
        answering.join(60)
        seen["answers"] = len(answering.acknowledged)
    check(folder, answering.acknowledged)
    return seen


def check(folder: Path, acknowledged: dict[str, int]) -> None:
    with closing(sqlite3.connect(folder / DATABASE_FILE)) as connection:
        sound = connection.execute("PRAGMA integrity_check").fetchall() == [("ok",)]
        if not sound or connection.execute("PRAGMA foreign_key_check").fetchall():
            raise AssertionError("the database is damaged")
        stored = connection.execute("SELECT key, sentence_id FROM answers").fetchall()
    if sorted(stored) != sorted(acknowledged.items()):
        raise AssertionError("an acknowledged answer was lost or doubled")
    folder.with_name("text.txt").write_text("Item one.", "utf-8")
    spanloop("tag", folder, folder.with_name("text.txt"), "-o", folder.with_name("tagged.jsonl"))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kills", type=int, default=200)
    parser.add_argument("--seed", type=int, default=0)
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        seen = run(Path(scratch) / "project", options.kills, options.seed)
    print("Nothing was lost.", ", ".join(f"{name}: {count:,}" for name, count in seen.items()))


if __name__ == "__main__":
    main()
