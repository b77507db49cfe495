"""Routes that take data out."""

from fastapi import APIRouter
from pydantic import BaseModel

from annotator import formats
from annotator.errors import UserError
from annotator.web.api.common import Open, TheDesk
from annotator.web.desk import Download

router = APIRouter(prefix="/projects/{project_id}")


class Export(BaseModel):
    format: str = "jsonl"
    all: bool = False


@router.post("/exports")
def export(_: Open, desk: TheDesk, wanted: Export) -> Download:
    if wanted.format not in formats.FORMATS:
        raise UserError(f"The format must be one of {', '.join(formats.FORMATS)}.")
    return desk.export(wanted.format, everything=wanted.all)
