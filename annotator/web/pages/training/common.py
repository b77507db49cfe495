"""What the parts of the Training tab share."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import gradio as gr
from sqlalchemy.orm import Session

from annotator.web.desk import Desk
from annotator.web.language import t

T = TypeVar("T")
Ticks = Sequence[Callable[..., Any]]


def keep_drawn(
    desk: Desk,
    ticks: Ticks,
    outputs: Sequence[Any],
    watch: Callable[[Session], T],
    draw: Callable[[T], Sequence[Any]],
) -> None:
    """Draw what is watched whenever it changes. Drawing every time would flicker, and cost."""
    # gr.State would hold a connection open for each page, and so hold up Quit.
    drawn = gr.Textbox(visible=False)

    def refresh(before: str | None) -> Any:
        with desk.project.db.read() as session:
            watched = watch(session)
        mark = str(hash(repr(watched)))
        # The mark is never skipped: Gradio would make a new input each time, and keep them all.
        return [*([gr.skip()] * len(outputs) if mark == before else draw(watched)), mark]

    gr.on(list(ticks), refresh, drawn, [*outputs, drawn], show_progress="hidden", queue=False)


def points(share: float) -> str:
    return f"{100 * share:.1f}"


def interval(low: float, high: float) -> str:
    return t("{low} to {high}", low=points(low), high=points(high))


def clock(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
