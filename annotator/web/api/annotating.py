"""The editor's routes."""

from fastapi import APIRouter
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from annotator.web.api.common import CallerId, Open
from annotator.work import answers, queue

MOST_SENTENCES = 1000
router = APIRouter(prefix="/projects/{project_id}")


class Wanted(BaseModel):
    count: int = Field(default=1, ge=0, le=MOST_SENTENCES)
    client: answers.Key | None = None
    holding: list[answers.Number] = Field(default=[], max_length=MOST_SENTENCES)
    aside: bool = False


@router.post("/next")
def take_next(project: Open, user: CallerId, wanted: Wanted) -> JSONResponse:
    return JSONResponse(queue.next_sentences(project, user, **wanted.model_dump()))


@router.post("/answers")
def answer(project: Open, user: CallerId, submission: answers.Submission) -> dict[str, int]:
    return {"id": answers.submit(project, user, submission)}
