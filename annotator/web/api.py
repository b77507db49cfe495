"""The HTTP routes that the editor uses, and scripts may."""

from typing import Annotated, Any, Literal

from fastapi import APIRouter, Depends, FastAPI, HTTPException, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse
from pydantic import BaseModel, Field

from annotator import formats
from annotator.errors import UserError
from annotator.project import Project
from annotator.web.desk import Desk, Download
from annotator.work import answers, queue
from db import corpus
from db.schema import LOCAL_USER

MOST_SENTENCES = 1000


class Wanted(BaseModel):
    count: int = Field(default=1, ge=0, le=MOST_SENTENCES)
    client: answers.Key | None = None
    holding: list[answers.Number] = Field(default=[], max_length=MOST_SENTENCES)
    aside: bool = False


class Export(BaseModel):
    format: str = "jsonl"
    all: bool = False


def add_routes(app: FastAPI, desk: Desk) -> None:
    def open_project(project_id: str) -> Project:
        project = desk.project
        if project_id != project.id:
            raise HTTPException(404, "That project is not the one that is open.")
        return project

    Open = Annotated[Project, Depends(open_project)]
    router = APIRouter(prefix="/api")

    @router.get("/project")
    def describe() -> dict[str, Any]:
        project = desk.project
        with project.db.read() as session:
            settings = corpus.settings(session)
            return {
                "id": project.id,
                "name": settings.name,
                "language": settings.language,
                "labels": list(corpus.label_names(session).values()),
                "label_set_version": settings.label_set_version,
                "user": LOCAL_USER,
            }

    @router.post("/projects/{project_id}/next")
    def take_next(project: Open, wanted: Wanted) -> JSONResponse:
        return JSONResponse(queue.next_sentences(project, LOCAL_USER, **wanted.model_dump()))

    @router.post("/projects/{project_id}/answers")
    def answer(project: Open, submission: answers.Submission) -> dict[str, int]:
        return {"id": answers.submit(project, LOCAL_USER, submission)}

    @router.post("/projects/{project_id}/exports")
    def export(_: Open, wanted: Export) -> Download:
        if wanted.format not in formats.FORMATS:
            raise UserError(f"The format must be one of {', '.join(formats.FORMATS)}.")
        return desk.export(wanted.format, everything=wanted.all)

    @router.post("/quit")
    def stop() -> Literal["stopping"]:
        desk.quitting.set()
        return "stopping"

    app.include_router(router)
    app.add_exception_handler(UserError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)


def _refuse(_: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return JSONResponse({"detail": detail}, status_code=422)
