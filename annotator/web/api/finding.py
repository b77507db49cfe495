"""Routes that list sentences: search, one's own history, and a phrase's other places."""

from typing import Annotated, Any

from fastapi import APIRouter, Query

from annotator.web.api.common import FOR_ANNOTATORS, CallerId, Open
from annotator.work import history, propagation, search

router = APIRouter(prefix="/projects/{project_id}", tags=[FOR_ANNOTATORS])


@router.post("/search")
def find(project: Open, user: CallerId, wanted: search.Search) -> dict[str, Any]:
    return search.search(project, user, wanted)


@router.get("/annotators")
def annotators(project: Open, user: CallerId) -> list[str]:
    return search.annotators(project, user)


@router.get("/history")
def own_history(
    project: Open,
    user: CallerId,
    before: Annotated[int | None, Query(ge=0, lt=2**53)] = None,
    count: Annotated[int, Query(ge=1, le=200)] = 30,
) -> dict[str, Any]:
    return history.history(project, user, before, count)


@router.get("/progress")
def own_progress(project: Open, user: CallerId, since: float = 0) -> dict[str, Any]:
    return history.progress(project, user, since)


@router.post("/matches")
def matches(project: Open, user: CallerId, wanted: propagation.Phrase) -> dict[str, Any]:
    return propagation.matches(project, user, wanted)


@router.post("/propagate")
def propagate(project: Open, user: CallerId, given: propagation.Propagation) -> dict[str, int]:
    return {"sentences": propagation.propagate(project, user, given)}
