"""How soon the dashboard is drawn, in Chromium, on a large project that five people labelled.

python -m benchmarks.dashboard LABELLED [--sentences N] [--folder KEPT]
"""

import argparse
import os
import random
import statistics
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path

from playwright.sync_api import sync_playwright
from sqlalchemy import insert, select

from annotator import formats
from annotator.project import Project, is_project
from annotator.text.values import Document, Sentence
from annotator.work import accounts, answers, retrains
from annotator.work.importing import Source, import_sources
from benchmarks.driving import App, launch_chromium
from db import corpus, schema

PEOPLE = ("Lea", "Ana", "Bo", "Cy", "Di")
OVERLAP = 0.1
SLIPS = 0.05
DAYS = 30
OPENINGS = 5
# For the worker to start, which takes a core for a few seconds.
SETTLING_MS = 10_000
TIME_OPENING = """async () => {
    document.querySelector(".sl-dashboard .tiles")?.replaceChildren();
    const began = performance.now();
    [...document.querySelectorAll("[role=tab]")].find(t => t.textContent === "Dashboard").click();
    const drawn = () => document.querySelector(".sl-dashboard .tiles dd");
    while (!drawn()) await new Promise(requestAnimationFrame);
    await new Promise(resolve => requestAnimationFrame(() => setTimeout(resolve)));
    return performance.now() - began;
}"""


def build(folder: Path, labelled: Path, count: int) -> None:
    """The corpus's sentences over and over, numbered to keep them apart, with simulated answers."""
    gold = [sentence for document in formats.read(labelled) for sentence in document.sentences]
    texts = {f"{s.text} {n}": s.spans for n, s in enumerate(islice(cycle(gold), count))}
    labels = sorted({span.label for sentence in gold for span in sentence.spans})
    chance, now = random.Random(0), time.time()
    with Project.create(folder, labels=labels, encoder="bilstm") as project:
        retrains.set_automatic(project, False)
        import_sources(
            project, [Source("text", "text", (Document(t, (Sentence(t),)) for t in texts))]
        )
        for name in PEOPLE:
            accounts.invite(project, name, "lead" if name == PEOPLE[0] else "annotator")
        with project.db.read() as session:
            ids = corpus.label_names(session).ids()
            place = schema.Occurrence.sentence_id, schema.Occurrence.document_id
            places = session.execute(
                select(schema.Sentence.text, *place).join(schema.Occurrence)
            ).all()

        def reading(text: str) -> list[list[int]]:
            spans = ([start, end, ids[label]] for start, end, label in texts[text])
            return [span for span in spans if chance.random() > SLIPS]

        for first in range(0, len(places), 500):
            batch = places[first : first + 500]
            rows = [
                {
                    "key": f"{user} {id}",
                    "sentence_id": id,
                    "document_id": document_id,
                    "start": 0,
                    "end": len(text),
                    "user_id": user,
                    "status": "finished",
                    "spans": reading(text),
                    "shown": reading(text),
                    "label_set_version": 1,
                    "elapsed_ms": chance.randrange(2000, 4000 * user),
                    "created_at": now - DAYS * 86400 * (1 - first / len(places)),
                }
                for text, id, document_id in batch
                for user in chance.sample(range(1, 6), 1 + (chance.random() < OVERLAP))
            ]
            with project.db.write() as session:
                session.connection().execute(insert(schema.Answer), rows)
                answers.settle(session, [id for _, id, _ in batch])


def measure(folder: Path) -> None:
    with Project(folder) as project:
        invitation = accounts.invite_again(project, PEOPLE[0])
        with project.db.read() as session:
            print(dict(corpus.sentence_counts(session)))
    with App(folder) as app, sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page()
        page.goto(f"{app.url}/join/{invitation}")
        page.get_by_label("Password").fill(invitation)
        page.keyboard.press("Enter")
        page.wait_for_timeout(SETTLING_MS)
        times = []
        for _ in range(OPENINGS):
            page.get_by_role("tab", name="Annotate").click()
            page.wait_for_timeout(1000)
            times.append(page.evaluate(TIME_OPENING))
    print(f"First opening {times[0]:.0f} ms, median {statistics.median(times):.0f} ms, ", end="")
    print(f"slowest {max(times):.0f} ms")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("--sentences", type=int, default=102_000, help="some end up disputed")
    parser.add_argument("--folder", type=Path, help="keeps the project for the next run")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        folder = options.folder or Path(scratch) / "project"
        if not is_project(folder):
            build(folder, options.labelled, options.sentences)
        measure(folder)


if __name__ == "__main__":
    main()
