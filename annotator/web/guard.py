"""Keeps other web sites away from the app, and the app away from them."""

from starlette.datastructures import Headers, MutableHeaders
from starlette.responses import PlainTextResponse
from starlette.types import ASGIApp, Message, Receive, Scope, Send

HOSTS = ("127.0.0.1", "localhost", "[::1]")
# These Gradio routes fetch addresses or serve uploaded files, and the pages use none of them.
CLOSED = ("/gradio_api/file", "/gradio_api/proxy", "/gradio_api/deep_link")
POLICY = "default-src 'self' 'unsafe-inline' 'unsafe-eval' data: blob:; frame-ancestors 'none'"


class Guard:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        async def send_with_policy(message: Message) -> None:
            if message["type"] == "http.response.start":
                MutableHeaders(scope=message)["Content-Security-Policy"] = POLICY
            await send(message)

        refusal = None if scope["type"] == "lifespan" else _refusal(scope)
        app = PlainTextResponse(refusal, status_code=403) if refusal else self.app
        await app(scope, receive, send_with_policy)


def _refusal(scope: Scope) -> str | None:
    headers = Headers(scope=scope)
    host = headers.get("host", "")
    # A foreign name that resolves to this machine is how a web site would get in.
    if host not in HOSTS and host.rpartition(":")[0] not in HOSTS:
        return "Open Spanloop at 127.0.0.1 or localhost."
    if headers.get("origin", f"http://{host}") != f"http://{host}":
        return "Other sites may not call Spanloop."
    return "This route is closed." if scope["path"].startswith(CLOSED) else None
