"""How soon the dashboard is drawn, in Chromium, on a large project that five people labelled.

python -m benchmarks.dashboard LABELLED [--sentences N] [--folder KEPT]
"""

import argparse
import os
import statistics
import tempfile
from pathlib import Path

from playwright.sync_api import sync_playwright

from annotator.project import Project, is_project
from annotator.work import accounts
from benchmarks import pools
from benchmarks.driving import App, launch_chromium
from db import corpus

PEOPLE = 5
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


def measure(folder: Path) -> None:
    with Project(folder) as project:
        invitation = accounts.invite_again(project, pools.LEAD)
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
            pool, size = pools.Pool.of(options.labelled), options.sentences
            pools.build(folder, pool, size, size, PEOPLE)
        measure(folder)


if __name__ == "__main__":
    main()
