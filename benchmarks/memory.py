"""Whether the server's and the worker's memory stay flat over 10,000 answers and 20 retrains.

python -m benchmarks.memory LABELLED [--answers 10000] [--retrains 20] [--model NAME]

A script answers as the editor does, with no pauses. Chromium has the Training tab open throughout,
so Gradio's timer and the editor's feed both poll. The encoder is a random BERT of one narrow
layer, unless another is named: each copy of it that was kept would add 8 MB.
"""

import argparse
import os
import tempfile
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager, suppress
from pathlib import Path

import psutil
from playwright.sync_api import sync_playwright

from annotator.project import Project
from annotator.work import accounts, encoders, retrains
from benchmarks import load, pools
from benchmarks.driving import App, launch_chromium
from db import training

TOKENIZER = "sentence-transformers/all-MiniLM-L6-v2"


@contextmanager
def memory_of(pid: int) -> Iterator[list[int]]:
    """The process's resident bytes, read fifty times a second."""
    process, readings, over = psutil.Process(pid), [], threading.Event()

    def watch() -> None:
        with suppress(psutil.NoSuchProcess):
            while not over.wait(0.02):
                readings.append(process.memory_info().rss)

    threading.Thread(target=watch, daemon=True).start()
    try:
        yield readings
    finally:
        over.set()


def small_bert(folder: Path) -> str:
    from transformers import AutoTokenizer, BertConfig, BertModel

    AutoTokenizer.from_pretrained(TOKENIZER).save_pretrained(folder)
    sizes = {"hidden_size": 64, "intermediate_size": 64, "num_attention_heads": 2}
    BertModel(BertConfig(num_hidden_layers=1, **sizes)).save_pretrained(folder)
    return str(folder)


def has_retrained(project: Project) -> bool:
    with project.db.read() as session:
        job = training.last_job(session)
    if job.state == "failed":
        raise AssertionError(job.error)
    return job.state not in training.ACTIVE


def measure(project: Project, pool: pools.Pool, answers: int, rounds: int) -> None:
    token = accounts.new_token(project, pools.LEAD)
    with App(project.folder) as app, sync_playwright() as playwright:
        browser = launch_chromium(playwright)
        page = browser.new_page(extra_http_headers={"Authorization": f"Bearer {token}"})
        page.set_default_timeout(600_000)
        page.goto(app.url)
        page.get_by_role("tab", name="Training").click()
        person = load.Annotator(app.url, project, pools.team(2)[1], pool)
        server, worker = psutil.Process(app.process.pid), app.worker()
        devtools = page.context.new_cdp_session(page)
        print("| Answers | Retrains | Server, MB | Worker | Worker's peak | Page's heap |")
        print("|---" * 6 + "|")
        for number in range(1, rounds + 1):
            with memory_of(worker.pid) as readings:
                while len(person.answered) < answers * number // rounds:
                    for step in (person.poll, person.answer):
                        with closing(person.connect()) as connection:
                            step(connection)
                retrains.request(project, "button")
                while not has_retrained(project):
                    page.wait_for_timeout(200)
            devtools.send("HeapProfiler.collectGarbage")
            heap = devtools.send("Runtime.getHeapUsage")["usedSize"]
            sizes = server.memory_info().rss, worker.memory_info().rss, max(readings), heap
            cells = " | ".join(f"{size / 1e6:,.0f}" for size in sizes)
            print(f"| {len(person.answered):,} | {number} | {cells} |", flush=True)
        page.get_by_text(f"Retrain {rounds} was started").wait_for()


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--answers", type=int, default=10_000)
    parser.add_argument("--retrains", type=int, default=20)
    parser.add_argument("--model")
    options = parser.parse_args()
    pool = pools.Pool.of(options.labelled)
    with tempfile.TemporaryDirectory() as name:
        os.environ["SPANLOOP_HOME"], scratch = name, Path(name)
        pools.build(scratch / "project", pool, 2 * options.answers, answered=0, people=2)
        with Project(scratch / "project") as project:
            encoders.choose_encoder(project, options.model or small_bert(scratch / "bert"))
            measure(project, pool, options.answers, options.retrains)


if __name__ == "__main__":
    main()
