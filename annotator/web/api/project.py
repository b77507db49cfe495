"""Routes about the app and its open project."""

from typing import Any, Literal

from fastapi import APIRouter

from annotator.web.api.common import CallerId, TheDesk
from db import corpus

router = APIRouter()


@router.get("/project")
def describe(desk: TheDesk, user: CallerId) -> dict[str, Any]:
    project = desk.project
    with project.db.read() as session:
        settings, labels = corpus.settings(session), corpus.labels(session)
        return {
            "id": project.id,
            "name": settings.name,
            "language": settings.language,
            "labels": [label.name for label in labels],
            "label_details": {
                label.name: {"colour": label.colour, "description": label.description}
                for label in labels
            },
            "guidelines": settings.guidelines,
            "label_set_version": settings.label_set_version,
            "user": user,
            "role": "lead",
        }


@router.post("/quit")
def stop(desk: TheDesk) -> Literal["stopping"]:
    desk.quitting.set()
    return "stopping"
