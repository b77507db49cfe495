"""The lead's review queues."""

from typing import Annotated, Any

from fastapi import APIRouter, Query
from pydantic import BaseModel, Field

from annotator.web.api.common import CallerId, Open
from annotator.web.language import message
from annotator.work import audits, phrases, review
from annotator.work.answers import Key, Number

router = APIRouter(prefix="/projects/{project_id}/review")
Phrase = Annotated[str, Field(min_length=1, max_length=10_000)]


class Undo(BaseModel):
    undoes: Key


class Dismissed(BaseModel):
    key: Key
    phrase: Phrase


class Exceptions(BaseModel):
    phrase: Phrase
    label: str | None
    offset: Number = 0


@router.get("")
def summary(project: Open) -> dict[str, Any]:
    reply = review.summary(project)
    if reply["audit"] and reply["audit"]["error"]:
        reply["audit"]["error"] = message(reply["audit"]["error"])
    return reply


@router.get("/queues/{queue}")
def waiting(
    project: Open, queue: review.Queue, offset: Annotated[int, Query(ge=0, lt=2**53)] = 0
) -> list[dict[str, Any]]:
    return review.waiting(project, queue, offset)


@router.post("/decisions")
def decide(project: Open, user: CallerId, decision: review.Decision) -> dict[str, Any]:
    review.decide(project, user, decision)
    return summary(project)


@router.post("/undo")
def undo(project: Open, user: CallerId, wanted: Undo) -> dict[str, Any]:
    review.undo(project, user, wanted.undoes)
    return summary(project)


@router.post("/audit")
def find_wrong_labels(project: Open) -> dict[str, Any]:
    audits.request(project)
    return summary(project)


@router.post("/audit/cancel")
def cancel_audit(project: Open) -> dict[str, Any]:
    audits.cancel(project)
    return summary(project)


@router.get("/phrases")
def inconsistent(project: Open) -> list[dict[str, Any]]:
    return phrases.inconsistent(project)


@router.post("/phrases/exceptions")
def exceptions(project: Open, wanted: Exceptions) -> list[dict[str, Any]]:
    return phrases.exceptions(project, wanted.phrase, wanted.label, wanted.offset)


@router.post("/phrases/dismiss")
def dismiss(project: Open, wanted: Dismissed) -> None:
    phrases.dismiss(project, wanted.phrase, wanted.key)
