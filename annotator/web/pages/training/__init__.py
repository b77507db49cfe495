"""Retrain, watch it, see how good the model is, and steer the learning."""

import gradio as gr

from annotator.web.desk import Desk
from annotator.web.language import message
from annotator.web.pages.training import quality, retraining, settings, versions


def build(desk: Desk, tab: gr.Tab) -> None:
    # Only this tab polls, so that the editor has the page to itself.
    timer = gr.Timer(1, active=False)
    assert isinstance(tab.parent, gr.Tabs)

    def poll_if_shown(event: gr.SelectData) -> gr.Timer:
        return gr.Timer(active=event.value in (tab.label, message(str(tab.label))))

    tab.parent.select(poll_if_shown, None, timer, show_progress="hidden")
    ticks = [tab.select, timer.tick]
    retraining.build(desk, tab, ticks)
    quality.build(desk, ticks)
    versions.build(desk, ticks)
    settings.build(desk, tab)
