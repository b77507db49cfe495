"""The HTTP routes that the editor uses, and scripts may."""

from fastapi import FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from annotator.errors import UserError
from annotator.web.api import annotating, data, project
from annotator.web.desk import Desk


def add_routes(app: FastAPI, desk: Desk) -> None:
    app.state.desk = desk
    for module in (project, annotating, data):
        app.include_router(module.router, prefix="/api")
    app.add_exception_handler(UserError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)


def _refuse(_: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return JSONResponse({"detail": detail}, status_code=422)
