"""The editor's routes."""

from typing import Annotated, Any

from fastapi import APIRouter, Path
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from annotator.web.api.common import FOR_ANNOTATORS, CallerId, Open
from annotator.web.language import message
from annotator.work import answers, presenting, queue, reshaping

MOST_SENTENCES = 1000
Id = Annotated[int, Path(ge=0, lt=2**53)]
router = APIRouter(prefix="/projects/{project_id}", tags=[FOR_ANNOTATORS])


class Wanted(BaseModel):
    count: int = Field(default=1, ge=0, le=MOST_SENTENCES)
    client: answers.Key | None = None
    holding: list[answers.Number] = Field(default=[], max_length=MOST_SENTENCES)
    aside: bool = False


class Undo(BaseModel):
    undoes: answers.Key


class Split(BaseModel):
    sentence_id: answers.Number
    at: answers.Number
    undoing: reshaping.Undoing | None = None


class Join(BaseModel):
    first: answers.Number
    second: answers.Number
    undoing: reshaping.Undoing | None = None


@router.post("/next")
def take_next(project: Open, user: CallerId, wanted: Wanted) -> JSONResponse:
    reply = queue.next_sentences(project, user, **wanted.model_dump())
    for sentence in (*reply["sentences"], *reply["held"]):
        worded(sentence)
    if activity := reply["model"]["activity"]:
        reply["model"]["activity"] = message(activity)
    return JSONResponse(reply)


@router.get("/sentences/{sentence_id}")
def open_sentence(project: Open, user: CallerId, sentence_id: Id) -> JSONResponse:
    return JSONResponse(worded(presenting.open_sentence(project, user, sentence_id)))


@router.post("/answers")
def answer(project: Open, user: CallerId, submission: answers.Submission) -> dict[str, int]:
    return {"id": answers.submit(project, user, submission)}


@router.post("/undo")
def undo(project: Open, user: CallerId, wanted: Undo) -> dict[str, int]:
    return {"undone": answers.undo(project, user, wanted.undoes)}


@router.post("/split")
def split(project: Open, user: CallerId, wanted: Split) -> dict[str, Any]:
    halves = reshaping.split(project, user, wanted.sentence_id, wanted.at, wanted.undoing)
    return {"sentences": [worded(half) for half in halves]}


@router.post("/join")
def join(project: Open, user: CallerId, wanted: Join) -> dict[str, Any]:
    joined = reshaping.join(project, user, wanted.first, wanted.second, wanted.undoing)
    return {"sentences": [worded(joined)]}


def worded(sentence: dict[str, Any]) -> dict[str, Any]:
    sentence["reason"] = message(sentence["reason"])
    return sentence
