"""Parts that several tabs share. Users' text reaches a page only escaped, or in a plain cell."""

from collections.abc import Callable, Sequence
from functools import wraps
from html import escape
from pathlib import Path
from typing import Any, ParamSpec

import gradio as gr

from annotator.errors import UserError
from annotator.web.desk import Download
from annotator.web.errands import Upload
from annotator.web.language import message, t
from annotator.work.sources import Mode

STATIC = Path(__file__).with_name("static")
PLAIN_TABLE: dict[str, Any] = {"interactive": False, "show_label": False, "buttons": []}
P = ParamSpec("P")


def scripted(name: str) -> gr.HTML:
    """A fixed template, brought to life by the module of the same name."""
    return gr.HTML(
        html_template=(STATIC / f"{name}.html").read_text("utf-8"),
        js_on_load=f"import('/spanloop/{name}.js').then(module => module.mount(element))",
        apply_default_css=False,
    )


def message_box() -> gr.HTML:
    """Shows a handler's notice, and does what the notice asks: download or reload."""
    return gr.HTML(
        js_on_load="import('/spanloop/notice.js').then(module => module.mount(element, watch))",
        apply_default_css=False,
    )


def notice(text: str, kind: str = "done", *, reload: bool = False) -> str:
    """The text is English, and is translated here."""
    role = "alert" if kind == "error" else "status"
    extra = " data-reload" if reload else ""
    return f'<p class="notice {kind}" role="{role}"{extra}>{escape(message(text))}</p>'


def download_notice(download: Download) -> str:
    link = f'<a href="{escape(download.url)}" download>{escape(download.name)}</a>'
    notes = " ".join(map(message, download.notes))
    return f'<p class="notice done" role="status">{link}: {escape(notes)}</p>'


def table(headers: Sequence[str], rows: Sequence[Sequence[Any]]) -> dict[str, Any]:
    """A handler's value for a Dataframe. Bare rows would bring the English headers back."""
    return {"headers": [message(header) for header in headers], "data": rows}


def explained(handler: Callable[P, str]) -> Callable[P, str]:
    """Turns a handler's refusal into a notice. Gradio's own pop-ups would render markup."""

    @wraps(handler)
    def wrapped(*args: P.args, **kwargs: P.kwargs) -> str:
        try:
            return handler(*args, **kwargs)
        except (UserError, OSError) as error:
            return notice(str(error), "error")

    return wrapped


def on_click(
    button: gr.Button, handler: Callable[..., str], inputs: list[Any], box: gr.HTML
) -> Any:
    """Run the handler with a notice in the box meanwhile, and its own notice afterwards."""
    waiting = button.click(lambda: notice("Working…", "busy"), None, box, show_progress="hidden")
    return waiting.then(explained(handler), inputs, box, show_progress="hidden")


def upload(files: list[str] | None, pasted: str | None, mode: Mode, **options: Any) -> Upload:
    """A form's files and pasted text. The options say how to read them."""
    return Upload(files or [], pasted or "", t("Pasted text"), mode, options)
