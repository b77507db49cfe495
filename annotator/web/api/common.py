"""What a route may ask for: the desk, the open project and the caller."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from annotator.project import Project
from annotator.web.desk import Desk
from annotator.web.guard import FOR_ANNOTATORS
from annotator.work.credentials import Person

__all__ = ["FOR_ANNOTATORS", "Caller", "CallerId", "Open", "TheDesk", "TheProject"]


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


async def _project(request: Request) -> Project:
    # The one that the caller signed in to, even if a lead has switched projects meanwhile.
    return request.state.project


async def _open_project(request: Request, project_id: str) -> Project:
    if project_id != request.state.project.id:
        raise HTTPException(404, "That project is not the one that is open.")
    return request.state.project


async def _caller(request: Request) -> Person:
    return request.state.caller


async def _caller_id(request: Request) -> int:
    return request.state.caller.id


TheDesk = Annotated[Desk, Depends(_desk)]
TheProject = Annotated[Project, Depends(_project)]
Open = Annotated[Project, Depends(_open_project)]
Caller = Annotated[Person, Depends(_caller)]
CallerId = Annotated[int, Depends(_caller_id)]
