"""The plain pages before the app: signing in, accepting an invitation, and the first account."""

from collections.abc import Callable
from typing import Annotated

from fastapi import APIRouter, Form, Request
from fastapi.responses import HTMLResponse, RedirectResponse, Response
from jinja2 import Environment

from annotator.errors import UserError
from annotator.web.api.common import TheProject
from annotator.web.guard import cookie_name
from annotator.web.language import language, message, t
from annotator.web.widgets import STATIC
from annotator.work import accounts, credentials

Field = Annotated[str, Form()]
router = APIRouter()
_template = Environment(autoescape=True).from_string((STATIC / "entrance.jinja").read_text("utf-8"))


@router.get("/login")
def sign_in_page(request: Request) -> Response:
    return RedirectResponse("/", 303) if request.state.caller else _page(t("Sign in"))


@router.post("/login")
def sign_in(
    project: TheProject, request: Request, username: Field = "", password: Field = ""
) -> Response:
    address = request.client.host if request.client else ""
    return _enter(
        request,
        lambda: request.app.state.doorkeeper.sign_in(project, username, password, address),
        t("Sign in"),
        name=username,
    )


@router.get("/join/{invitation}")
def invitation_page(project: TheProject, invitation: str) -> Response:
    try:
        name = credentials.invited_name(project, invitation)
    except UserError as error:
        return _page(t("Sign in"), error, action="/login")
    return _page(t("Choose a password"), name=name, fixed=True, new=True)


@router.post("/join/{invitation}")
def accept(
    project: TheProject,
    request: Request,
    invitation: str,
    username: Field = "",
    password: Field = "",
) -> Response:
    return _enter(
        request,
        lambda: credentials.accept(project, invitation, password),
        t("Choose a password"),
        name=username,
        fixed=True,
        new=True,
    )


@router.get("/setup")
def first_account_page(request: Request) -> Response:
    if request.state.caller.signed_in:
        return RedirectResponse("/", 303)
    return _page(t("Create your account"), new=True)


@router.post("/setup")
def first_account(
    project: TheProject, request: Request, username: Field = "", password: Field = ""
) -> Response:
    def create() -> str:
        user_id = accounts.add(project, username, "lead", password)
        with project.db.write() as session:
            return credentials.issue(session, user_id, "sign-in")

    if request.state.caller.signed_in:
        return RedirectResponse("/", 303)
    return _enter(request, create, t("Create your account"), name=username, new=True)


def _enter(request: Request, admit: Callable[[], str], title: str, **form: object) -> Response:
    try:
        secret = admit()
    except UserError as error:
        return _page(title, error, **form)
    response = RedirectResponse("/", 303)
    response.set_cookie(
        cookie_name(request.state.project),
        secret,
        max_age=credentials.LIFETIMES["sign-in"],
        httponly=True,
        secure=request.headers.get("origin", request.url.scheme).startswith("https"),
    )
    return response


def _page(title: str, error: UserError | None = None, **form: object) -> Response:
    html = _template.render(
        form,
        language=language(),
        title=title,
        error=error and message(str(error)),
        name_label=t("Your name"),
        password_label=t("Password"),
        shortest=credentials.SHORTEST_PASSWORD,
        hint=t("At least {count} characters", count=credentials.SHORTEST_PASSWORD),
        button=t("Continue") if form.get("new") else title,
    )
    if isinstance(error, credentials.TooManyTries):
        return HTMLResponse(html, 429, {"Retry-After": str(error.seconds)})
    return HTMLResponse(html, 400 if error else 200)
