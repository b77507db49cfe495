"""The HTTP routes that the pages use, and scripts may: the `router` of each module here.

A route is the lead's alone unless it, or its router, has the tag FOR_ANNOTATORS.
"""

from importlib import import_module
from pkgutil import iter_modules

from fastapi import Depends, FastAPI, Request
from fastapi.exceptions import RequestValidationError
from fastapi.responses import JSONResponse

from annotator.errors import UserError
from annotator.web.desk import Desk
from annotator.web.guard import check_role
from annotator.web.language import message
from annotator.work.answers import Conflict


def add_routes(app: FastAPI, desk: Desk) -> None:
    app.state.desk = desk
    for module in iter_modules(__path__, f"{__name__}."):
        if router := getattr(import_module(module.name), "router", None):
            app.include_router(router, prefix="/api", dependencies=[Depends(check_role)])
    app.add_exception_handler(UserError, _refuse)
    app.add_exception_handler(RequestValidationError, _refuse)
    app.add_exception_handler(Conflict, _conflict)
    app.add_exception_handler(OSError, _fail)


def _conflict(_: Request, error: Exception) -> JSONResponse:
    return JSONResponse({"detail": message(str(error))}, status_code=409)


def _fail(_: Request, error: Exception) -> JSONResponse:
    """The editor sends an answer again after this status, and sets it aside after a 422."""
    return JSONResponse({"detail": message(str(error))}, status_code=507)


def _refuse(_: Request, error: Exception) -> JSONResponse:
    detail = str(error)
    if isinstance(error, RequestValidationError):
        first = error.errors()[0]
        detail = f"{'.'.join(map(str, first['loc']))}: {first['msg']}"
    return JSONResponse({"detail": message(detail)}, status_code=422)
