"""Decides who gets in. Whatever is not opened to others here, or by a tag, is the lead's alone."""

import ipaddress
import re
import socket
from typing import Any
from urllib.parse import urlsplit

from fastapi import HTTPException
from starlette.concurrency import run_in_threadpool
from starlette.datastructures import MutableHeaders
from starlette.middleware.body_limit import RequestBodyLimitMiddleware
from starlette.requests import HTTPConnection
from starlette.responses import JSONResponse, RedirectResponse, Response
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annotator.project import Project
from annotator.web.desk import Desk
from annotator.web.language import message, t
from annotator.work import credentials

FOR_ANNOTATORS = "annotators"
LOOPBACK = ("127.0.0.1", "localhost", "::1")
PUBLIC = re.compile(r"/login|/join/[\w-]+|/spanloop/(icon\.svg|entrance\.css)")
# Enough to draw a page. Each route under /api is then checked by `check_role`.
SIGNED_IN = re.compile(
    r"/(config|theme\.css|favicon\.ico|manifest\.json)?|/(api|spanloop|assets|static|svelte)/.*"
)
# Gradio's other routes fetch addresses, serve anyone's uploads or keep histories: all stay closed.
LEADS = re.compile(
    r"/setup|/downloads/.*"
    r"|/gradio_api/(queue/(join|data)|run/predict|cancel|upload|upload_progress|heartbeat/\w+)"
    r"|/gradio_api/app_id"  # by which a page finds that the server is back
)
LARGEST_FORM = 10_000
LARGEST_CALL = 20_000_000
HEADERS = {
    "Content-Security-Policy": "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; "
    "frame-ancestors 'none'; form-action 'self'",
    "Referrer-Policy": "same-origin",
    "X-Content-Type-Options": "nosniff",
}


def cookie_name(project: Project) -> str:
    # A host's ports all share their cookies.
    return f"spanloop-{project.id[:8]}"


async def check_role(request: HTTPConnection) -> None:
    if not request.state.caller.is_lead and FOR_ANNOTATORS not in request.scope["route"].tags:
        raise HTTPException(403, t("Only a lead may do this."))


class Guard:
    """Leaves the open project and the caller in the request's state."""

    def __init__(self, app: ASGIApp, desk: Desk) -> None:
        self.app = app
        self.desk = desk
        machine = socket.gethostname().lower()
        self.shared_names = {urlsplit(desk.url).hostname, machine, f"{machine}.local"}

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] == "lifespan":
            return await self.app(scope, receive, send)
        path = scope["path"]

        async def send_with_headers(message: Message) -> None:
            if message["type"] == "http.response.start":
                headers = MutableHeaders(scope=message)
                headers.update(HEADERS)
                # Gradio's scripts get new names in an upgrade, and ours do not.
                if path.startswith("/spanloop/"):
                    headers["Cache-Control"] = "no-cache"
                elif not path.startswith(("/assets/", "/static/", "/svelte/")):
                    headers["Cache-Control"] = "no-store"
            await send(message)

        app: Any = await run_in_threadpool(self._refusal, HTTPConnection(scope)) or self.app
        if app is self.app and not LEADS.fullmatch(path):
            app = RequestBodyLimitMiddleware(
                app, LARGEST_FORM if PUBLIC.fullmatch(path) else LARGEST_CALL
            )
        return await app(scope, receive, send_with_headers)

    def _refusal(self, request: HTTPConnection) -> Response | None:
        path, host = request.scope["path"], request.headers.get("host", "")
        # A foreign name that resolves to this machine is how a web site would get in.
        if not self._is_ours(host):
            return _refuse(403, "Spanloop does not answer to this name. Give it with --url.")
        ours = (f"http://{host}", f"https://{host}", self.desk.url)
        if request.headers.get("origin", ours[0]) not in ours:
            return _refuse(403, "Other sites may not call Spanloop.")

        project = request.state.project = self.desk.project
        caller = request.state.caller = self._caller(request, project)
        if PUBLIC.fullmatch(path):
            return None
        if caller is None:
            return (
                RedirectResponse("/login", 303) if path == "/" else _refuse(401, "Sign in first.")
            )
        # A browser's tabs share their cookies, so an open page may outlast its person's sign-in.
        if request.headers.get("spanloop-user", str(caller.id)) != str(caller.id):
            return _refuse(412, "Someone else has signed in in this browser. Reload the page.")
        if LEADS.fullmatch(path):
            return None if caller.is_lead else _refuse(403, "Only a lead may do this.")
        return None if SIGNED_IN.fullmatch(path) else _refuse(403, "This route is closed.")

    def _is_ours(self, host: str) -> bool:
        try:
            name = urlsplit(f"//{host}").hostname or ""
            if name in LOOPBACK or not self.desk.shared:
                return name in LOOPBACK
            # No web site can make a bare address its own.
            return name in self.shared_names or bool(ipaddress.ip_address(name))
        except ValueError:
            return False

    def _caller(self, request: HTTPConnection, project: Project) -> credentials.Person | None:
        scheme, _, token = request.headers.get("authorization", "").partition(" ")
        if scheme.lower() == "bearer":
            caller = credentials.identify(project, token.strip(), "token")
        else:
            secret = request.cookies.get(cookie_name(project), "")
            caller = credentials.identify(project, secret, "sign-in")
        return None if caller and self.desk.shared and not caller.signed_in else caller


def _refuse(status: int, detail: str) -> Response:
    headers = {"WWW-Authenticate": "Bearer"} if status == 401 else None
    return JSONResponse({"detail": message(detail)}, status, headers)
