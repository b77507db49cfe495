"""The whole loop in Chromium, with a script that answers from gold labels.

python -m benchmarks.loop TRAIN TEST [--model NAME] [--sentences 150] [--pace SECONDS]
"""

import argparse
import json
import os
import tempfile
import time
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path
from typing import Any, NamedTuple

from playwright.sync_api import Page, sync_playwright
from sqlalchemy import func, select

from annotator import formats
from annotator.project import Project
from annotator.text.values import Span
from annotator.work.status import status
from benchmarks.driving import App, Editor, launch_chromium, spanloop, wait_for
from db.schema import Job, ModelVersion


class Turn(NamedTuple):
    control: bool
    suggested: bool
    entities: int
    corrections: int
    retraining: bool


@dataclass
class Outcome:
    turns: list[Turn]
    retrains: list[str]  # what started each one that finished
    before: dict[str, Any]  # the project's status, before and after a restart
    after: dict[str, Any]
    suggested_after_restart: bool
    exported: dict[str, set[Span]]
    answered: dict[str, set[Span]]
    f1: float


def run(
    page: Page, folder: Path, train: Path, test: Path, model: str | None, count: int, pace: float
) -> Outcome:
    """With no `pace`, the script waits for each fit instead, so a slow machine changes nothing."""
    gold: dict[str, set[Span]] = {}
    for document in formats.read(train):
        for sentence in document.sentences:
            gold.setdefault(sentence.text, set(sentence.spans))
    labels = sorted({span.label for spans in gold.values() for span in spans})
    spanloop("new", folder, "--labels", ",".join(labels), *(["--model", model] if model else []))
    spanloop("import", folder, train, "--as", "text")
    editor = Editor(page)
    turns, answered = [], {}

    with Project(folder) as project:

        def jobs(*states: str) -> list[str]:
            with project.db.read() as session:
                query = select(Job.trigger).where(Job.state.in_(states)).order_by(Job.id)
                return list(session.scalars(query))

        def version() -> int | None:
            with project.db.read() as session:
                return session.scalar(select(func.max(ModelVersion.id)))

        app = App(folder)
        with app:
            page.goto(app.url)
            for number in range(count):
                text, began = editor.text(), time.monotonic()
                seen = editor.is_control(), editor.is_suggested()
                corrections = editor.correct(gold[text], labels)
                page.wait_for_timeout(1000 * max(0, began + pace - time.monotonic()))
                turns.append(Turn(*seen, len(gold[text]), corrections, bool(jobs("running"))))
                answered[text] = gold[text]
                last = version()
                editor.press_and_move_on()
                if not pace and not turns[-1].control:
                    wait_for(lambda old=last: version() != old, 300)
                due = number >= 0.8 * count and jobs("running", "done") and not jobs("queued")
                if due and "button" not in jobs("running", "done"):
                    page.get_by_role("tab", name="Training").click()
                    page.get_by_role("button", name="Retrain", exact=True).click()
                    wait_for(lambda: "button" in jobs("queued", "running", "done"))
                    page.get_by_role("tab", name="Annotate").click()
            editor.wait_until_saved()
            wait_for(lambda: not jobs("queued", "running"), 3600)
            page.wait_for_timeout(max(2000, 3000 * pace))
            page.get_by_role("button", name="Quit").click()
            app.process.wait(30)
        before = status(project)
        with app:
            page.goto(app.url)
            editor.sentence_id()
            next_ten = f"/api/projects/{project.id}/next"
            served = app.call(next_ten, {"count": 10})["sentences"]
            after = status(project)
        retrains = jobs("done")

    spanloop("export", folder, folder / "export.jsonl")
    exported = defaultdict(set)
    for document in formats.read(folder / "export.jsonl"):
        exported[document.text].update(document.sentences[0].spans)
    f1 = json.loads(spanloop("evaluate", folder, test, "--json"))["f1"]
    suggested = any(sentence["marginals"] for sentence in served)
    return Outcome(turns, retrains, before, after, suggested, dict(exported), answered, f1)


def corrections_per_entity(turns: list[Turn]) -> float:
    picked = [turn for turn in turns if not turn.control]
    return sum(turn.corrections for turn in picked) / sum(turn.entities for turn in picked)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("train", type=Path)
    parser.add_argument("test", type=Path)
    parser.add_argument("--model")
    parser.add_argument("--sentences", type=int, default=150)
    parser.add_argument("--pace", type=float, default=3, help="least seconds a sentence")
    parser.add_argument("--project", type=Path, help="keep the project in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch, sync_playwright() as playwright:
        os.environ["SPANLOOP_HOME"] = scratch
        page = launch_chromium(playwright).new_page()
        page.set_default_timeout(120_000)
        folder = options.project or Path(scratch) / "project"
        files = options.train, options.test
        outcome = run(page, folder, *files, options.model, options.sentences, options.pace)
    turns, fifth = outcome.turns, len(outcome.turns) // 5
    print("First suggestion at sentence", [turn.suggested for turn in turns].index(True) + 1)
    rates = [corrections_per_entity(turns[i * fifth : (i + 1) * fifth]) for i in range(5)]
    print("Corrections for each gold entity, by fifth:", ", ".join(f"{r:.2f}" for r in rates))
    print("Control sentences:", sum(turn.control for turn in turns))
    print("Others with no suggestion:", sum(not (t.control or t.suggested) for t in turns))
    print("Retrains finished:", ", ".join(outcome.retrains))
    print("Answers given during a retrain:", sum(turn.retraining for turn in turns))
    for key in ("finished", "model_version"):
        print(f"{key}: {outcome.before[key]} before the restart, {outcome.after[key]} after")
    print("Suggestions after the restart:", outcome.suggested_after_restart)
    print(f"Export equals gold on {len(outcome.answered)}:", outcome.exported == outcome.answered)
    print(f"Test F1 {100 * outcome.f1:.2f}")


if __name__ == "__main__":
    main()
