"""Each HTTP route, as the lead, in an order in which every call has something to do."""

from collections import Counter
from typing import Any
from uuid import uuid4

import httpx
from fastapi import FastAPI

from annotator.web import api, entrance
from benchmarks import pools
from benchmarks.sweep import Times

ROOT = "/api/projects/{project_id}/"


def every_route() -> list[str]:
    app = FastAPI()
    api.add_routes(app, None)
    app.include_router(entrance.router)
    paths = app.openapi()["paths"]
    return [f"{verb.upper()} {path.removeprefix(ROOT)}" for path in paths for verb in paths[path]]


class Caller:
    def __init__(self, times: Times, client: httpx.Client) -> None:
        self.times, self.client = times, client
        self.project: dict[str, Any] = {"id": None}

    def __call__(self, name: str, body: dict | None = None, **parameters: object) -> Any:
        verb, path = name.partition(":")[0].split()
        path = path if path.startswith("/") else ROOT + path
        path = path.format(project_id=self.project["id"], **parameters)
        content = {"json" if path.startswith("/api") else "data": body}
        with self.times.of(name):
            reply = self.client.request(verb, path, **content)
        if reply.is_error:
            raise AssertionError(f"{name} gave {reply.status_code}: {reply.text}")
        return reply.json() if path.startswith("/api") else None


def time_all(times: Times, url: str, pool: pools.Pool, password: str) -> None:
    """It ends with Quit."""
    with httpx.Client(base_url=url, trust_env=False, timeout=300) as client:
        call, lead = Caller(times, client), {"username": pools.LEAD, "password": password}
        call("GET /login")
        call("POST /login", lead)
        call("GET /setup")
        call("POST /setup", lead)
        call.project = call("GET /api/project")
        _annotate(call, pool)
        _find(call)
        _review(call)
        _change_labels(call)
        call("POST exports: the finished tenth", {})
        _manage_people(call, lead)
        call("POST /api/quit")
    times.require(every_route())


def _annotate(call: Caller, pool: pools.Pool) -> None:
    sentences = call("POST next: 100", {"count": 100, "client": "sweep"})["sentences"]
    holding = [sentence["id"] for sentence in sentences[:3]]
    call("POST next: 1", {"count": 1, "client": "sweep", "holding": holding[:2]})
    call("POST next: a poll", {"count": 0, "client": "sweep", "holding": holding[:2]})
    tokens = [(token, s) for s in sentences if not s["control"] for token in s["tokens"]]
    [(commonest, _)] = Counter(token["text"] for token, _ in tokens).most_common(1)
    word, sentence = next(pair for pair in tokens if pair[0]["text"] == commonest)
    this, spans = {"sentence_id": sentence["id"]}, pool.spans(sentence["text"])
    call("GET sentences/{sentence_id}", **this)
    call("POST answers", {"key": "undone", "spans": spans, **this})
    call("POST undo", {"undoes": "undone"})
    call("POST answers", {"key": "flagged", "spans": spans, "flag": "", **this})

    end = len(sentence["text"])
    call("POST matches: few", {"start": 0, "end": end, **this})
    first = {"start": word["start"], "end": word["end"], **this}
    places = call("POST matches", first)["matches"]
    spread = {"key": "spread", "source": first, "label": pool.labels[0], "places": places}
    call("POST propagate", spread)
    call("POST undo: a propagation", {"undoes": "spread"})

    other = sentences[-1]
    cut = {"sentence_id": other["id"], "at": other["tokens"][-1]["start"]}
    left, right = call("POST split", cut)["sentences"]
    call("POST join", {"first": left["id"], "second": right["id"]})


def _find(call: Caller) -> None:
    call("GET history")
    call("GET progress")
    call("POST search: text with hits", {"text": "the"})
    call("POST search: text with none", {"text": "no such words"})
    call("POST search: label", {"label": call.project["labels"][0]})
    call("POST search: annotator", {"annotator": call("GET annotators")[0]})
    for state in ("disputed", "flagged", "skipped", "unsure"):
        call(f"POST search: {state}", {"state": state})


def _review(call: Caller) -> None:
    call("GET dashboard")
    call("GET review")
    for queue in ("disputes", "suspects", "flags"):
        items = call(f"GET review/queues/{{queue}}: {queue}", queue=queue)
    seen = {"sentence_id": items[0]["id"], "answer_id": items[0]["answer_id"]}
    call("POST review/decisions", {"key": "decided", "spans": [], **seen})
    call("POST review/undo", {"undoes": "decided"})
    call("POST review/audit")
    call("POST review/audit/cancel")
    phrase = {"phrase": call("GET review/phrases")[0]["phrase"]}
    call("POST review/phrases/exceptions", {"label": None, **phrase})
    call("POST review/phrases/dismiss", {"key": uuid4().hex, **phrase})


def _change_labels(call: Caller) -> None:
    old, other = ({"id": label["id"]} for label in call("GET labels")[:2])
    late = {"id": call("POST labels/add", {"names": "LATE"})[-1]["id"]}
    call("POST labels/edit", {"name": "NEW", **late})
    call("POST labels/guidelines", {"text": "Mark names."})
    call("POST labels/send-again", late)
    call("POST next: while a label goes round", {"count": 1})
    call("POST labels/stop-sending", late)
    call("POST labels/retire", old)
    call("POST labels/restore", old)
    call("POST labels/merge", {"into": other["id"], **old})


def _manage_people(call: Caller, lead: dict[str, str]) -> None:
    person = {"name": "Yan"}
    call("GET people")
    call("POST people/overlap", {"share": 0.1})
    call("POST people/invite", {"role": "annotator", **person})
    call("POST people/role", {"role": "lead", **person})
    call("POST people/token", person)
    call("POST people/revoke", {"kind": "token", **person})
    secret = call("POST people/invite-again", person)["invitation"].removeprefix("/join/")
    call("GET /join/{invitation}", invitation=secret)
    call("POST /join/{invitation}", lead, invitation=secret)
    call("POST /api/sign-out")
    call("POST /login", lead)
    call("POST people/remove", person)
