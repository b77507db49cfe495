"""Runs the real app and works its editor in Chromium, for benchmarks and tests alike."""

import json
import os
import shutil
import socket
import subprocess
import sys
import time
import urllib.request
from collections.abc import Callable, Collection, Sequence
from contextlib import suppress
from pathlib import Path
from typing import Any, Self, TypeVar
from uuid import uuid4

import psutil
from playwright.sync_api import Browser, Page, Playwright

from annotator.text.values import Span
from annotator.work.effort import corrections

T = TypeVar("T")
COMMAND = [sys.executable, "-P", "-m", "annotator"]
CHROMIUMS = ("chromium", "chromium-browser", "google-chrome")
SENTENCE = "[data-sentence-id]"
LABEL_KEYS = "1234567890qwertyuiop"


def environment() -> dict[str, str]:
    return os.environ | {"PYTHONPATH": str(Path(__file__).parent.parent), "PYTHONUTF8": "1"}


def spanloop(*arguments: object) -> str:
    command = [*COMMAND, *map(str, arguments)]
    options: dict[str, Any] = {"stdout": subprocess.PIPE, "encoding": "utf-8", "check": True}
    return subprocess.run(command, env=environment(), **options).stdout


def wait_for(condition: Callable[[], T], seconds: float = 120, pause: float = 0.1) -> T:
    deadline = time.monotonic() + seconds
    while not (result := condition()):
        if time.monotonic() > deadline:
            raise TimeoutError(f"nothing after {seconds} s")
        time.sleep(pause)
    return result


def require(condition: object, fault: str) -> None:
    if not condition:
        raise AssertionError(fault)


def is_gone(process: psutil.Process) -> bool:
    with suppress(psutil.NoSuchProcess):
        return process.status() == psutil.STATUS_ZOMBIE
    return True


def launch_chromium(playwright: Playwright) -> Browser:
    """The one on PATH, or else Playwright's own."""
    path = next(filter(None, map(shutil.which, CHROMIUMS)), None)
    return playwright.chromium.launch(executable_path=path, args=["--disable-gpu"])


class App:
    """`spanloop serve` on a free port, which stays the same across restarts."""

    def __init__(self, *project: Path, program: Sequence[str | Path] = COMMAND) -> None:
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.url = f"http://127.0.0.1:{self.port}"
        self.command = [*program, "serve", *project, "--port", str(self.port), "--no-browser"]
        self._environment = environment() if program is COMMAND else None

    def start(self) -> Self:
        self.process = subprocess.Popen(self.command, env=self._environment, stdout=subprocess.PIPE)
        assert self.process.stdout is not None
        if self.url.encode() not in self.process.stdout.readline():
            raise RuntimeError("the app did not start")
        return self

    def stop(self) -> None:
        self.process.terminate()
        self.process.communicate(timeout=30)

    def call(self, path: str, body: object = None) -> Any:
        data = None if body is None else json.dumps(body).encode()
        request = urllib.request.Request(
            self.url + path, data, {"Content-Type": "application/json"}
        )
        with urllib.request.urlopen(request) as reply:
            return json.load(reply)

    def handler(self, name: str) -> dict[str, Any]:
        [found] = (
            each for each in self.call("/config")["dependencies"] if each["api_name"] == name
        )
        return found

    def handle(self, handler_id: int, form: list[Any]) -> list[Any]:
        """The outputs of one of the page's Gradio handlers."""
        session = uuid4().hex
        event = {"fn_index": handler_id, "data": form, "session_hash": session}
        self.call("/gradio_api/queue/join", event)
        address = f"{self.url}/gradio_api/queue/data?session_hash={session}"
        with urllib.request.urlopen(address) as messages:
            for line in messages:
                if b'"process_completed"' in line:
                    return json.loads(line.removeprefix(b"data:"))["output"]["data"]
        raise ConnectionError("the app went away")

    def worker(self) -> psutil.Process | None:
        """The page's large imports and exports have such processes too, but only for a while."""
        for child in psutil.Process(self.process.pid).children(recursive=True):
            with suppress(psutil.Error):
                if "spawn_main" in str(child.cmdline()):
                    return child
        return None

    def __enter__(self) -> Self:
        return self.start()

    def __exit__(self, *_: object) -> None:
        self.stop()


class Editor:
    """Reads only what is on the page, and acts only with the mouse and the keys."""

    def __init__(self, page: Page) -> None:
        self.page = page

    def sentence_id(self) -> int:
        return int(self.page.locator(SENTENCE).get_attribute("data-sentence-id") or 0)

    def text(self) -> str:
        return self.page.locator(SENTENCE).text_content() or ""

    def spans(self) -> set[Span]:
        found = self.page.locator(".sl-entity").evaluate_all(
            "all => all.map(e => ({...e.dataset}))"
        )
        return {Span(int(entity["start"]), int(entity["end"]), entity["label"]) for entity in found}

    def is_suggested(self) -> bool:
        return self.page.locator(".sl-token[data-probability]").count() > 0

    def is_control(self) -> bool:
        return self.page.locator(".sl-badge").is_visible()

    def point(self, *, start: int | None = None, end: int | None = None) -> tuple[float, float]:
        edge = f'data-start="{start}"' if end is None else f'data-end="{end}"'
        x, y = self.page.locator(f"{SENTENCE} .sl-token[{edge}]").evaluate(
            """node => {
                node.scrollIntoView({block: "nearest"});
                const box = node.getClientRects()[0];
                return [box.x + box.width / 2, box.y + box.height / 2];
            }"""
        )
        self.page.mouse.move(x, y + 1)
        self.page.mouse.move(x, y)
        return x, y

    def click(self, start: int) -> None:
        self.page.mouse.click(*self.point(start=start))

    def drag(self, start: int, end: int) -> None:
        x, y = self.point(start=start)
        self.page.mouse.down()
        self.page.mouse.move(x, y + 8)  # or over one token it would be a click
        self.point(end=end)
        self.page.mouse.up()

    def correct(self, gold: Collection[Span], labels: Sequence[str]) -> int:
        """Make the entities equal to the gold ones. Returns how many had to be touched."""
        shown = self.spans()
        extents = {span[:2] for span in gold}
        wrong = [span for span in shown if span[:2] not in extents]
        for span in wrong:
            self.point(start=span.start)
            self.page.keyboard.press("Delete")
        for span in sorted(set(gold) - shown):
            if not any(other[:2] == span[:2] for other in shown):
                self.drag(span.start, span.end)
            self.point(start=span.start)
            self.page.keyboard.press(LABEL_KEYS[labels.index(span.label)])
        return corrections(shown, gold)

    def press_and_move_on(self, key: str = "Enter") -> None:
        before = self.sentence_id()
        self.page.keyboard.press(key)
        self.page.locator(f'[data-sentence-id="{before}"]').wait_for(state="detached")

    def wait_until_saved(self) -> None:
        self.page.locator('.sl-saving[data-state="saved"]').wait_for(state="attached")
