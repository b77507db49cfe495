"""Times the editor in Chromium against the real app, and its search on a large pool.

python -m benchmarks.editor keys CORPUS      Enter to the next sentence, and edits, during a retrain
python -m benchmarks.editor search CORPUS…   search and "label every occurrence"
"""

import argparse
import json
import os
import statistics
import tempfile
import time
from collections.abc import Callable, Sequence
from itertools import cycle, islice
from pathlib import Path
from typing import Any

from playwright.sync_api import Page, sync_playwright

from annotator import formats
from annotator.project import Project
from annotator.text.values import Sentence
from annotator.work import retrains
from benchmarks.driving import SENTENCE, App, Editor, launch_chromium, spanloop, wait_for
from db import training

# From the key's own time stamp to the end of the first frame that is drawn after the change.
# The page's work leaves out the waits: for the key to arrive, and for the display's next frame.
STOPWATCH = """() => {
    window.laps = [];
    const sentence = document.querySelector(".sl-sentence");
    let pressed = null;
    addEventListener("keydown", ({ key, timeStamp }) => {
        pressed = { key, timeStamp, heard: performance.now(), id: sentence.dataset.sentenceId };
    }, true);
    new MutationObserver(() => {
        const { key, timeStamp, heard, id } = pressed ?? {};
        const now = sentence.dataset.sentenceId;
        if (!key || !now || (key === "Enter" && now === id)) return;
        pressed = null;
        const handling = performance.now() - heard;
        requestAnimationFrame(() => {
            const frame = performance.now();
            const { port1, port2 } = new MessageChannel();
            port1.onmessage = () => {
                const end = performance.now();
                laps.push([key, end - timeStamp, handling + end - frame]);
            };
            port2.postMessage(null);
        });
    }).observe(sentence, { childList: true, attributeFilter: ["data-sentence-id"] });
}"""
LONG_TOKENS = 1000


def sentences_of(paths: Sequence[Path]) -> list[Sentence]:
    return [s for path in paths for document in formats.read(path) for s in document.sentences]


def write_pool(path: Path, sentences: Sequence[Sentence], count: int, labelled: int = 0) -> None:
    """The corpus over and over, each copy with a number of its own so that none is a repeat."""
    with path.open("w", encoding="utf-8") as file:
        for number, sentence in enumerate(islice(cycle(sentences), count)):
            row: dict[str, Any] = {"text": f"{sentence.text} {number}", "status": "untouched"}
            row["spans"] = [span._asdict() for span in sentence.spans] if number < labelled else []
            if number < labelled:
                row["status"] = "finished"
            file.write(json.dumps(row, ensure_ascii=False) + "\n")


def report(name: str, times: Sequence[float]) -> None:
    p95 = statistics.quantiles(times, n=20, method="inclusive")[-1]
    figures = f"p50 {statistics.median(times):.0f}, p95 {p95:.0f}, most {max(times):.0f} ms"
    print(f"{name}: {figures} ({len(times)} times)", flush=True)


def report_keys(name: str, page: Page, wanted: Callable[[str], bool]) -> None:
    page.wait_for_timeout(200)
    laps = [lap for key, *lap in page.evaluate("laps") if wanted(key)]
    report(f"{name}, key to painted", [painted for painted, _ in laps])
    report(f"{name}, the page's work", [work for _, work in laps])


def prepare_keys(folder: Path, corpus: Sequence[Path], pool: int, model: str | None) -> None:
    sentences = sentences_of(corpus)
    # Without punctuation it is not split into sentences.
    words = (word for sentence in sentences for word in sentence.text.split() if word.isalpha())
    long = Sentence("zzlong " + " ".join(islice(words, LONG_TOKENS)))
    write_pool(file := folder.with_suffix(".jsonl"), sentences, pool, labelled=1000)
    write_pool(extra := folder.with_suffix(".long.jsonl"), [long], 1)
    spanloop("new", folder, *(["--model", model] if model else []))
    spanloop("import", folder, file, extra)


def time_keys(folder: Path, count: int) -> None:
    with Project(folder) as project, App(folder) as app, sync_playwright() as playwright:

        def retraining() -> bool:
            with project.db.read() as session:
                job = training.last_job(session, "running")
                return bool(job and job.progress > 0)

        page = launch_chromium(playwright).new_page(viewport={"width": 1280, "height": 900})
        page.goto(app.url)
        editor = Editor(page)
        retrains.request(project, "button")
        wait_for(retraining, 900)
        page.wait_for_selector(SENTENCE)
        page.evaluate(STOPWATCH)
        print("Timing…", flush=True)
        began, during, suggested = time.monotonic(), 0, 0
        for number in range(count):
            suggested += editor.is_suggested()
            during += retraining()
            # An edit and its undo: the suggestions are accepted as they are.
            for key, when in (("Home", 0.05), ("Space", 0.1), ("z", 0.25), ("Enter", 0.5)):
                if key == "Space" and page.locator(".sl-entity.target").count():
                    key = "Delete"
                time.sleep(max(0, began + number / 2 + when - time.monotonic()))
                page.keyboard.press(key)
        seconds = time.monotonic() - began
        report_keys("The next sentence", page, lambda key: key == "Enter")
        report_keys("An edit", page, lambda key: key != "Enter")
        print(f"In {seconds:.0f} s; {during} during the retrain, {suggested} with suggestions")

        page.keyboard.type("/zzlong")
        page.locator(".sl-hit", has_text="zzlong").click()
        page.locator(SENTENCE, has_text="zzlong").wait_for()
        page.keyboard.press("Home")
        page.evaluate("laps.length = 0")
        for key in islice(cycle("12"), 30):
            page.keyboard.press(key)
            time.sleep(0.1)
        tokens = page.locator(".sl-token").count()
        report_keys(f"An edit in {tokens:,} tokens", page, str.isdigit)
        retrains.cancel(project)


def prepare_search(folder: Path, corpus: Sequence[Path], pool: int, _model: str | None) -> None:
    write_pool(file := folder.with_suffix(".jsonl"), sentences_of(corpus), pool, pool // 10)
    spanloop("new", folder, "--model", "bilstm", "--labels", "UNUSED")
    spanloop("import", folder, file)
    with Project(folder) as project:
        retrains.set_automatic(project, False)


def time_search(folder: Path, count: int) -> None:
    """A search with no hit is the slowest, since it reads every sentence."""
    searches = [
        *({"text": text} for text in ("London", "北京", "no such words", "鲸鱼", "école")),
        *({"label": label} for label in ("LOC", "UNUSED")),
        *({"state": state} for state in ("untouched", "skipped", "flagged", "unsure")),
        {"annotator": "local"},
        {"text": "鲸鱼", "label": "LOC", "state": "finished"},
    ]
    with App(folder) as app:
        root = f"/api/projects/{app.call('/api/project')['id']}"

        def timed(route: str, body: dict[str, Any], listed: str) -> None:
            times = []
            for _ in range(count):
                began = time.perf_counter()
                reply = app.call(f"{root}/{route}", body)
                times.append(1000 * (time.perf_counter() - began))
            report(
                f"{route} {json.dumps(body, ensure_ascii=False)}, {len(reply[listed])} hits", times
            )

        for body in searches:
            timed("search", body, "hits")
        hits = app.call(f"{root}/search", {"text": "London"})["hits"]
        source = app.call(f"{root}/sentences/{next(h['id'] for h in hits if not h['control'])}")
        start = source["text"].lower().index("london")
        for end in (start + len("London"), len(source["text"])):
            timed("matches", {"sentence_id": source["id"], "start": start, "end": end}, "matches")


JOBS = {
    "keys": (prepare_keys, time_keys, 100_000, 200),
    "search": (prepare_search, time_search, 1_000_000, 5),
}


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("job", choices=JOBS)
    parser.add_argument("corpus", type=Path, nargs="+", help="labelled files")
    parser.add_argument("--pool", type=int, help="sentences in the project")
    parser.add_argument("--count", type=int, help="how many times to measure")
    parser.add_argument("--model")
    parser.add_argument("--project", type=Path, help="keep the project here, or use it again")
    options = parser.parse_args()
    prepare, measure, pool, count = JOBS[options.job]
    with tempfile.TemporaryDirectory() as scratch:
        os.environ["SPANLOOP_HOME"] = scratch
        folder = options.project or Path(scratch) / "project"
        if not folder.exists():
            prepare(folder, options.corpus, options.pool or pool, options.model)
        measure(folder, options.count or count)


if __name__ == "__main__":
    main()
