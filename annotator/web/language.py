"""Gives each request its language: the one chosen in the header, or else the browser's."""

import json
from collections.abc import Callable
from contextvars import ContextVar
from typing import Any

import gradio as gr
from gradio.context import LocalContext
from starlette.datastructures import MutableHeaders
from starlette.requests import HTTPConnection
from starlette.types import ASGIApp, Message, Receive, Scope, Send

from annotator.web.translations import LANGUAGES, catalogue, translate, translate_markup

COOKIE = "spanloop-language"
_WORDED = ("label", "info", "placeholder", "title")
_WORDED_VALUES = ("button", "markdown", "uploadbutton", "downloadbutton")
_current: ContextVar[str] = ContextVar("language", default="en")


def language() -> str:
    # Gradio runs a queued handler outside its request's context.
    request = LocalContext.request.get(None)
    return _wanted(request) if request else _current.get()


def t(text: str, /, **values: object) -> str:
    """A key of the catalogue in the caller's language, with its placeholders filled in."""
    return catalogue(language()).get(text, text).format(**values)


def message(text: str) -> str:
    """An English message from a lower layer in the caller's language. Not for users' own text."""
    return translate(text, language())


def markup(html: str) -> str:
    """A fixed template in the caller's language."""
    return translate_markup(html, language())


class Pages(gr.Blocks):
    """Built once, in English. Each browser is sent the layout in its own language."""

    @property
    def config(self) -> Any:
        wanted = _current.get()
        if wanted not in self._configs:
            words = catalogue(wanted)
            self._configs[wanted] = reworded(
                self._configs["en"],
                lambda text: words.get(text, text),
                lambda html: translate_markup(html, wanted),
            )
        return self._configs[wanted]

    @config.setter
    def config(self, english: Any) -> None:
        self._configs = {"en": english}


def reworded(config: Any, word: Callable[[str], str], html: Callable[[str], str]) -> Any:
    """Gradio's layout with its fixed texts replaced. The values behind choices stay."""

    def component(entry: dict[str, Any]) -> dict[str, Any]:
        props = dict(entry["props"])
        names = (*_WORDED, "value") if entry["type"] in _WORDED_VALUES else _WORDED
        props |= {name: word(props[name]) for name in names if isinstance(props.get(name), str)}
        if props.get("choices"):
            props["choices"] = [(word(str(shown)), value) for shown, value in props["choices"]]
        if entry["type"] == "dataframe":
            props["headers"] = [word(header) for header in props["headers"]]
            props["value"] = props["value"] | {"headers": props["headers"]}
        if entry["type"] == "html":
            props["html_template"] = html(props["html_template"])
        return entry | {"props": props}

    return config | {"components": [component(entry) for entry in config["components"]]}


class Languages:
    def __init__(self, app: ASGIApp) -> None:
        self.app = app

    async def __call__(self, scope: Scope, receive: Receive, send: Send) -> None:
        if scope["type"] != "http":
            return await self.app(scope, receive, send)
        wanted = _wanted(HTTPConnection(scope))
        token = _current.set(wanted)
        try:
            if scope["path"] == "/":
                del MutableHeaders(scope=scope)["accept-encoding"]
                send = _with_words(send, wanted)
            return await self.app(scope, receive, send)
        finally:
            _current.reset(token)


def _wanted(request: HTTPConnection | gr.Request) -> str:
    accepted = request.headers.get("accept-language", "").split(",")
    choices = [request.cookies.get(COOKIE, ""), *accepted]
    codes = (choice.strip().split(";")[0].split("-")[0].lower() for choice in choices)
    return next((code for code in codes if code in LANGUAGES), "en")


def _with_words(send: Send, wanted: str) -> Send:
    """Puts the catalogue first in the page: Gradio picks its own language before `head` runs."""
    words = json.dumps({"tag": LANGUAGES[wanted], "words": catalogue(wanted)}).replace("<", "\\x3c")
    scripts = f'<script>spanloop = {words}</script><script src="/spanloop/locale.js"></script>'

    async def send_page(event: Message) -> None:
        if event["type"] == "http.response.start":
            headers = MutableHeaders(scope=event)
            del headers["content-length"]
            headers["cache-control"] = "no-store"
        elif event["type"] == "http.response.body":
            event["body"] = event.get("body", b"").replace(
                b"<head>", f"<head>{scripts}".encode(), 1
            )
        await send(event)

    return send_page
