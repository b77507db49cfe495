"""People at work on a running app, who carry on when it comes back from a crash."""

import threading
from contextlib import suppress
from http.client import HTTPException
from itertools import count
from typing import Any
from urllib.error import HTTPError
from uuid import uuid4

from annotator.web.errands import LARGE_BYTES
from benchmarks.driving import App

# Few sentences are finished, and then corrected over and over, so that retrains stay short.
FINISHED = 20
# An import's sentences, more than one write's worth: its own, and those that all imports have.
NEW = SHARED = 2200


class Answering(threading.Thread):
    """Like the editor's outbox: it sends each answer until the server has acknowledged it."""

    def __init__(self, app: App) -> None:
        super().__init__(daemon=True)
        self.app, self.route = app, f"/api/projects/{app.call('/api/project')['id']}"
        self.acknowledged: dict[str, dict[str, Any]] = {}
        self.unacknowledged: dict[str, Any] | None = None
        self.refusals: list[str] = []
        self.sending = threading.Event()
        self.stopping = threading.Event()
        self._finished: list[dict[str, Any]] = []
        self._turns = count()

    def run(self) -> None:
        while not self.stopping.wait(self._pause()) or self.unacknowledged:
            with suppress(OSError, HTTPException):
                try:
                    self._send()
                except HTTPError as refusal:
                    self.refusals.append(f"{refusal.code} {refusal.read()!r}")
                    return

    def _pause(self) -> float:
        return 0.6 if len(self._finished) == FINISHED else 0.02

    def _send(self) -> None:
        body = self.unacknowledged = self.unacknowledged or self._next_answer()
        self.sending.set()
        try:
            self.app.call(f"{self.route}/answers", body)
        finally:
            self.sending.clear()
        self.acknowledged[body["key"]], self.unacknowledged = body, None

    def _next_answer(self) -> dict[str, Any]:
        turn, key = next(self._turns), uuid4().hex
        if len(self._finished) == FINISHED and turn % 3 == 0:
            sentence = self._finished[turn // 3 % FINISHED]
        else:
            [sentence] = self.app.call(f"{self.route}/next", {"count": 1})["sentences"]
            if len(self._finished) == FINISHED:
                return {"key": key, "sentence_id": sentence["id"], "spans": [], "status": "skipped"}
            self._finished.append(sentence)
        token = sentence["tokens"][0]
        span = {"start": token["start"], "end": token["end"], "label": "PER"}
        return {"key": key, "sentence_id": sentence["id"], "spans": [span]}


def text_to_import(number: int) -> str:
    """Every other one is large enough for the server to give it a process of its own."""
    more = " and more" * (number % 2) * (LARGE_BYTES // NEW // 8)
    return "".join(f"Maria wrote {number}x{n}{more}. Omar read {n}x.\n\n" for n in range(NEW))


def import_from_the_page(app: App, text: str) -> bool:
    """Make the request that the Data tab's Import button makes. False if no reply came."""
    handler = app.handler("add")
    fields = {
        component["id"]: component["props"] for component in app.call("/config")["components"]
    }
    form = [
        text if fields[id].get("label") == "Or paste text" else fields[id].get("value")
        for id in handler["inputs"]
    ]
    try:
        notice = app.handle(handler["id"], form)[0]
    except (OSError, HTTPException):
        return False
    if "notice done" not in notice:
        raise AssertionError(f"the import was refused: {notice}")
    return True
