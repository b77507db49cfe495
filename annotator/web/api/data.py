"""Routes that take data out."""

from fastapi import APIRouter
from pydantic import BaseModel, Field

from annotator.web.api.common import Open, TheDesk
from annotator.web.desk import Download

router = APIRouter(prefix="/projects/{project_id}")


class Export(BaseModel, extra="forbid"):
    format: str = "jsonl"
    everything: bool = Field(default=False, alias="all")
    states: list[str] = []
    by_document: bool = Field(default=False, alias="documents")
    annotator: str | None = None
    labels: list[str] = []
    with_entities: bool = False
    with_model: bool = False
    split: str | None = None
    seed: int = 0


@router.post("/exports")
def export(_: Open, desk: TheDesk, wanted: Export) -> Download:
    return desk.export(**wanted.model_dump())
