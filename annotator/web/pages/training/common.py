"""What the parts of the Training tab share."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import gradio as gr
from sqlalchemy.orm import Session

from annotator.web.desk import Desk
from annotator.web.language import t

Ticks = Sequence[Callable[..., Any]]


def keep_drawn(
    desk: Desk,
    ticks: Ticks,
    outputs: Sequence[Any],
    watch: Callable[[Session], object],
    draw: Callable[[Session], Sequence[Any]],
) -> None:
    """Draw whenever what is watched changes. Drawing every time would flicker, and cost."""
    # gr.State would hold a connection open for each page, and so hold up Quit.
    drawn = gr.Textbox(visible=False)

    def refresh(before: str | None) -> Any:
        with desk.project.db.read() as session:
            mark = str(hash(repr(watch(session))))
            return gr.skip() if mark == before else [*draw(session), mark]

    gr.on(list(ticks), refresh, drawn, [*outputs, drawn], show_progress="hidden", queue=False)


def points(share: float) -> str:
    return f"{100 * share:.1f}"


def interval(low: float, high: float) -> str:
    return t("{low} to {high}", low=points(low), high=points(high))


def clock(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
