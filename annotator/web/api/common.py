"""What a route may ask for: the desk, the open project and the caller."""

from typing import Annotated

from fastapi import Depends, HTTPException, Request

from annotator.project import Project
from annotator.web.desk import Desk
from db.schema import LOCAL_USER


async def _desk(request: Request) -> Desk:
    return request.app.state.desk


TheDesk = Annotated[Desk, Depends(_desk)]


async def _open_project(desk: TheDesk, project_id: str) -> Project:
    project = desk.project
    if project_id != project.id:
        raise HTTPException(404, "That project is not the one that is open.")
    return project


async def _caller() -> int:
    return LOCAL_USER


Open = Annotated[Project, Depends(_open_project)]
CallerId = Annotated[int, Depends(_caller)]
