"""Routes that manage the team. Each replies with the whole team."""

from typing import Any, Literal

from fastapi import APIRouter
from pydantic import BaseModel, Field

from annotator.errors import UserError
from annotator.web.api.common import Caller, Open, TheDesk
from annotator.work import accounts, overlap

router = APIRouter(prefix="/projects/{project_id}/people")
Team = dict[str, Any]


class Named(BaseModel):
    name: str = Field(max_length=200)


class WithRole(Named):
    role: accounts.Role


class Revoked(Named):
    kind: Literal["sign-in", "token"]


class Sharing(BaseModel):
    share: float
    people: int = 2


@router.get("")
def team(project: Open, desk: TheDesk) -> Team:
    return {
        "people": accounts.listing(project),
        "overlap": overlap.state(project),
        "url": desk.url if desk.shared else None,
    }


@router.post("/invite")
def invite(project: Open, desk: TheDesk, caller: Caller, new: WithRole) -> Team:
    if not caller.signed_in:
        raise UserError("Create your own account first, or you would be shut out.")
    invitation = accounts.invite(project, new.name, new.role)
    return team(project, desk) | {"invitation": f"/join/{invitation}"}


@router.post("/invite-again")
def invite_again(project: Open, desk: TheDesk, person: Named) -> Team:
    invitation = accounts.invite_again(project, person.name)
    return team(project, desk) | {"invitation": f"/join/{invitation}"}


@router.post("/token")
def new_token(project: Open, desk: TheDesk, person: Named) -> Team:
    token = accounts.new_token(project, person.name)
    return team(project, desk) | {"token": token}


@router.post("/revoke")
def revoke(project: Open, desk: TheDesk, wanted: Revoked) -> Team:
    accounts.revoke(project, wanted.name, wanted.kind)
    return team(project, desk)


@router.post("/role")
def set_role(project: Open, desk: TheDesk, wanted: WithRole) -> Team:
    accounts.set_role(project, wanted.name, wanted.role)
    return team(project, desk)


@router.post("/remove")
def remove(project: Open, desk: TheDesk, person: Named) -> Team:
    accounts.remove(project, person.name)
    return team(project, desk)


@router.post("/overlap")
def set_overlap(project: Open, desk: TheDesk, wanted: Sharing) -> Team:
    overlap.set_share(project, wanted.share, wanted.people)
    return team(project, desk)
