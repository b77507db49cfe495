"""What the parts of the Training tab share."""

import time
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import gradio as gr
from sqlalchemy.orm import Session

from annotator.web.desk import Desk
from annotator.web.language import t

T = TypeVar("T")
Changes = Sequence[dict[str, Any]]  # each output's new properties
Ticks = Sequence[Callable[..., Any]]


def keep_drawn(
    desk: Desk,
    ticks: Ticks,
    outputs: Sequence[Any],
    watch: Callable[[Session], T],
    draw: Callable[[T], Changes],
) -> None:
    """Draw what is watched whenever it changes. Drawing every time would flicker, and cost."""
    # gr.State would hold a connection open for each page, and so hold up Quit.
    drawn = gr.Textbox(visible=False)

    def refresh(before: str | None) -> Any:
        with desk.project.db.read() as session:
            watched = watch(session)
        mark = str(hash(repr(watched)))
        # Gradio makes a component anew at each update or skip, and keeps for good any such one
        # that then reads or gets a plain value. So the mark is always plain, and the rest never.
        changes = [{}] * len(outputs) if mark == before else draw(watched)
        return [*(gr.update(**change) for change in changes), mark]

    gr.on(list(ticks), refresh, drawn, [*outputs, drawn], show_progress="hidden", queue=False)


def points(share: float) -> str:
    return f"{100 * share:.1f}"


def interval(low: float, high: float) -> str:
    return t("{low} to {high}", low=points(low), high=points(high))


def clock(seconds: float | None) -> str:
    return time.strftime("%Y-%m-%d %H:%M", time.localtime(seconds))
