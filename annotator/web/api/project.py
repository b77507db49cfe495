"""Routes about the app and its open project."""

from typing import Any, Literal

from fastapi import APIRouter, Request, Response

from annotator.web.api.common import FOR_ANNOTATORS, Caller, Open, TheDesk, TheProject
from annotator.web.guard import cookie_name
from annotator.work import credentials
from annotator.work.dashboard import dashboard
from annotator.work.labels import colours
from db import corpus

router = APIRouter()


@router.get("/project", tags=[FOR_ANNOTATORS])
def describe(project: TheProject, caller: Caller) -> dict[str, Any]:
    with project.db.read() as session:
        settings, labels = corpus.settings(session), corpus.labels(session)
        colour, names = colours(session), corpus.label_names(session)
        return {
            "id": project.id,
            "name": settings.name,
            "language": settings.language,
            "labels": [label.name for label in labels],
            "label_details": {
                label.name: {
                    "colour": colour[label.id],
                    "description": label.description,
                    "ids": names.same_as(label.id),
                }
                for label in labels
            },
            "guidelines": settings.guidelines,
            "label_set_version": settings.label_set_version,
            "user": caller.id,
            "user_name": caller.name,
            "role": caller.role,
            "signed_in": caller.signed_in,
        }


@router.get("/projects/{project_id}/dashboard")
def show_dashboard(project: Open) -> dict[str, Any]:
    return dashboard(project)


@router.post("/sign-out", tags=[FOR_ANNOTATORS])
def sign_out(project: TheProject, request: Request, response: Response) -> Literal["signed out"]:
    credentials.sign_out(project, request.cookies.get(cookie_name(project), ""))
    response.delete_cookie(cookie_name(project))
    return "signed out"


@router.post("/quit")
def stop(desk: TheDesk) -> Literal["stopping"]:
    desk.quitting.set()
    return "stopping"
