"""Routes that change the labels and the guidelines. Each replies with all of them."""

from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from annotator.project import parse_labels
from annotator.web.api.common import Open
from annotator.work import labels, revisits
from annotator.work.answers import Number

router = APIRouter(prefix="/projects/{project_id}/labels")
Listing = list[dict[str, Any]]


class New(BaseModel):
    names: str


class Guidelines(BaseModel):
    text: str


class Chosen(BaseModel):
    id: Number


class Edit(Chosen):
    name: str | None = None
    colour: str | None = None
    description: str | None = None


class Merge(Chosen):
    into: Number


@router.get("")
def listing(project: Open) -> Listing:
    return labels.listing(project)


@router.post("/add")
def add(project: Open, new: New) -> Listing:
    labels.add_labels(project, parse_labels(new.names))
    return listing(project)


@router.post("/edit")
def edit(project: Open, wanted: Edit) -> Listing:
    labels.edit(project, wanted.id, **wanted.model_dump(exclude={"id"}))
    return listing(project)


@router.post("/merge")
def merge(project: Open, wanted: Merge) -> Listing:
    labels.merge(project, wanted.id, wanted.into)
    return listing(project)


@router.post("/retire")
def retire(project: Open, label: Chosen) -> Listing:
    labels.retire(project, label.id)
    return listing(project)


@router.post("/restore")
def restore(project: Open, label: Chosen) -> Listing:
    labels.restore(project, label.id)
    return listing(project)


@router.post("/send-again")
def send_again(project: Open, label: Chosen) -> Listing:
    revisits.send_again(project, label.id)
    return listing(project)


@router.post("/stop-sending")
def stop_sending(project: Open, label: Chosen) -> Listing:
    revisits.stop(project, label.id)
    return listing(project)


@router.post("/guidelines")
def set_guidelines(project: Open, guidelines: Guidelines) -> Listing:
    labels.set_guidelines(project, guidelines.text)
    return listing(project)
