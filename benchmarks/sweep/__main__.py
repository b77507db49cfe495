import argparse
import os
import shutil
import tempfile
from contextlib import ExitStack
from pathlib import Path

from playwright.sync_api import sync_playwright

from annotator.project import Project
from annotator.work import accounts
from benchmarks import pools, sweep
from benchmarks.driving import SENTENCE, App, launch_chromium
from benchmarks.memory import memory_of
from benchmarks.sweep import Times, commands, pages, routes

PASSWORD = "correct horse"
LARGEST_UPLOAD = 100_000


def time_app(times: Times, folder: Path, pool: pools.Pool, size: int) -> None:
    with Project(folder) as project:
        accounts.set_password(project, pools.LEAD, PASSWORD)
        token = accounts.new_token(project, pools.LEAD)
    numbers = range(2 * size, 2 * size + min(size, LARGEST_UPLOAD))
    upload = pool.write(folder.with_name("upload.jsonl"), numbers)
    with sync_playwright() as playwright:
        page = launch_chromium(playwright).new_page(
            viewport={"width": 1280, "height": 900},
            extra_http_headers={"Authorization": f"Bearer {token}"},
        )
        page.set_default_timeout(300_000)
        app = App(folder)
        with times.of("serve: until the first sentence is on the page"):
            with times.of("serve"):
                app.start()
            page.goto(app.url)
            page.locator(SENTENCE).wait_for()
        try:
            with memory_of(app.process.pid) as readings:
                pages.time_all(times, page, upload)
                page.close()
                routes.time_all(times, app.url, pool, PASSWORD)
        finally:
            app.stop()
    print(f"Pool of {size:,}: the web process peaked at {max(readings) / 1e6:.0f} MB", flush=True)


def report(columns: dict[int, Times]) -> None:
    """The slowest first."""
    print("| In ms |", " | ".join(f"{size:,}" for size in columns), "|")
    print("|---" * (1 + len(columns)) + "|")
    rows = {row for times in columns.values() for row in times}
    for row in sorted(rows, key=lambda row: -max(t.get(row, 0) for t in columns.values())):
        cells = (f"{1000 * t[row]:,.0f}" if row in t else "" for t in columns.values())
        print(f"| {row} |", " | ".join(cells), "|")


def main() -> None:
    parser = argparse.ArgumentParser(description=sweep.__doc__)
    parser.add_argument("labelled", type=Path)
    parser.add_argument("kept", type=Path)
    parser.add_argument("--pools", type=int, nargs="+", default=[1000, 100_000, 1_000_000])
    options = parser.parse_args()
    pool, columns = pools.Pool.of(options.labelled), {size: Times() for size in options.pools}
    with tempfile.TemporaryDirectory() as name, ExitStack() as stack:
        stack.callback(report, columns)
        os.environ["SPANLOOP_HOME"], scratch = name, Path(name)
        for size, times in columns.items():
            folder = pools.copy_of(options.kept, scratch / "pool" / "project", pool, size)
            commands.time_all(times, folder, pool, size)
            time_app(times, folder, pool, size)
            shutil.rmtree(folder.parent)
        first = columns[options.pools[0]]
        commands.time_model(first, scratch / "model", pool)
        first.require(commands.every_command())


if __name__ == "__main__":
    main()
