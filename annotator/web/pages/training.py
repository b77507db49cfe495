"""Retrain, watch it, and see how good each model version is."""

import time
from html import escape
from itertools import zip_longest
from typing import Any

import gradio as gr
import pandas as pd
from sqlalchemy.orm import Session

from annotator.home import Preferences
from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.widgets import explained, notice, on_click
from annotator.work import encoders, retrains
from db import corpus, training
from db.schema import Job, ModelVersion

SILENT_SECONDS = 15
TRIGGERS = {"schedule": "by itself", "button": "by the button", "command": "from the command line"}
COLUMNS = ["Version", "Made by", "At", "Sentences", "F1", "95% interval", "Precision", "Recall"]
ENCODERS = [*encoders.DEFAULTS.values(), encoders.MULTILINGUAL, encoders.BILSTM]


def build(desk: Desk, tab: gr.Tab) -> None:
    def retrain() -> str:
        retrains.request(desk.project, "button")
        return ""

    def cancel() -> str:
        retrains.cancel(desk.project)
        return ""

    def choose(encoder: str | None, mirror: str | None) -> str:
        encoders.set_mirror(mirror or "")
        encoders.choose_encoder(desk.project, encoder or "")
        return notice("Saved. The present model stays in use until the new one has learnt.")

    def current_settings() -> tuple[bool, str | None, str]:
        with desk.project.db.read() as session:
            settings = corpus.settings(session)
            name = encoders.encoder_of(settings)
        return settings.auto_retrain, name, Preferences.load().hub_mirror or ""

    def refresh(shown: str | None) -> list[Any]:
        with desk.project.db.read() as session:
            job = training.last_job(session, "running") or training.last_job(session)
            state: list[Any] = [
                _status(session, job),
                job is not None and job.state in training.ACTIVE,
                job.losses if job else [],
                [_row(version) for version in training.notable_versions(session, 20)],
            ]
        curve = pd.DataFrame([(100 * x, y) for x, y in state[2]], columns=["done", "loss"])
        updates = [
            state[0],
            gr.Button(interactive=state[1]),
            gr.LinePlot(curve, visible=bool(state[2])),
            state[3],
        ]
        # Redrawing what has not changed would flicker, and lose the table's scroll position.
        marks = [str(hash(repr(part))) for part in state]
        pairs = zip_longest(updates, marks, (shown or "").split())
        return [
            *(update if new != old else gr.skip() for update, new, old in pairs),
            " ".join(marks),
        ]

    status = gr.HTML(elem_id="training-status", apply_default_css=False)
    with gr.Row(elem_classes="controls"):
        retrain_button = gr.Button("Retrain", variant="primary", scale=0)
        cancel_button = gr.Button("Cancel", interactive=False, scale=0)
        automatic = gr.Checkbox(label="Retrain by itself as labels grow", container=False)
    box = widgets.message_box()
    loss = gr.LinePlot(
        x="done",
        y="loss",
        x_title="Retrain done, %",
        y_title="Loss per token",
        x_lim=[0, 100],
        height=220,
        show_label=False,
        visible=False,
        elem_id="loss-curve",
    )
    gr.Markdown(
        "### Model versions\nStrict seqeval scores on the control sentences, which are never "
        "trained on. The top one is in use; a quick fit follows every answer."
    )
    table = gr.Dataframe(
        headers=[*COLUMNS, "Control", "Encoder"],
        datatype="str",
        interactive=False,
        show_label=False,
        elem_id="versions",
    )
    gr.Markdown("### Encoder")
    with gr.Row(elem_classes="controls"):
        encoder = gr.Dropdown(
            ENCODERS,
            label="Hugging Face name, local folder or bilstm",
            allow_custom_value=True,
            scale=3,
        )
        mirror = gr.Textbox(label="Hub mirror", placeholder="https://…", max_lines=1, scale=2)
        save_button = gr.Button("Use this encoder")
    on_click(save_button, choose, [encoder, mirror], widgets.message_box())

    # gr.State would hold a connection open for each page, and so hold up Quit.
    shown = gr.Textbox(visible=False)
    outputs = [status, cancel_button, loss, table, shown]
    # Only this tab polls, so that the editor has the page to itself.
    timer = gr.Timer(1, active=False)
    assert isinstance(tab.parent, gr.Tabs)

    def poll_if_shown(event: gr.SelectData) -> gr.Timer:
        return gr.Timer(active=event.value == tab.label)

    tab.parent.select(poll_if_shown, None, timer, show_progress="hidden")
    tab.select(current_settings, None, [automatic, encoder, mirror], show_progress="hidden")
    gr.on([tab.select, timer.tick], refresh, shown, outputs, show_progress="hidden", queue=False)
    for button, handler in ((retrain_button, retrain), (cancel_button, cancel)):
        button.click(explained(handler), None, box, show_progress="hidden")
    automatic.input(lambda on: retrains.set_automatic(desk.project, on), automatic)


def _status(session: Session, job: Job | None) -> str:
    worker, scores = training.worker(session), training.latest_scores(session)
    sentences = corpus.labelled(session).sentences
    alive = time.time() - worker.heartbeat < SILENT_SECONDS
    upcoming = "Retrains start only by the button"
    if corpus.settings(session).auto_retrain:
        needed = retrains.answers_until_due(session)
        upcoming = f"{needed:,} more until the next retrain" if needed > 0 else "Retrain due"
    tiles = [
        (
            "F1 on control sentences",
            f"{100 * scores['f1']:.1f}" if scores else "None yet",
            f"95% interval {_interval(scores)}, on {scores['sentences']:,} sentences"
            if scores
            else "It comes once a control sentence is finished",
        ),
        ("Sentences to learn from", f"{sentences:,}", upcoming),
        (
            "Device",
            (worker.device or "") if alive else "Stopped" if worker.error else "Starting…",
            (worker.activity or "") if alive else "",
        ),
    ]
    html = "".join(
        f"<div><dt>{title}</dt><dd>{escape(value)}</dd><dd>{escape(note)}</dd></div>"
        for title, value, note in tiles
    )
    parts = [f'<dl class="tiles">{html}</dl>']
    parts += (
        [notice(f"{worker.error}\nAnnotation goes on meanwhile.", "error")] if worker.error else []
    )
    parts += [notice(worker.advice, "advice")] if worker.advice else []
    if job:
        parts.append(
            _job(job, job.state == "running" and bool(training.last_job(session, "queued")))
        )
    return "".join(parts)


def _job(job: Job, another_queued: bool) -> str:
    title = f"Retrain {job.id}, started {TRIGGERS[job.trigger]} on {job.sentences:,} sentences"
    if job.state == "failed":
        return notice(f"{title}, failed. {job.error} The last good model stays in use.", "error")
    if job.state not in training.ACTIVE:
        ended = "finished" if job.state == "done" else f"was {job.state}"
        return notice(f"{title}, {ended} at {_clock(job.ended_at)}.", "plain")
    text = f"{title}. {job.stage}: {job.progress:.0%}"
    if job.seconds_left is not None:
        minutes = job.seconds_left / 60
        left = f"{minutes:.0f} min" if minutes > 1.5 else f"{job.seconds_left:.0f} s"
        text += f", about {left} left"
    text += ". Another is queued." if another_queued else "."
    return (
        f'{notice(text, "plain")}<progress aria-label="Retrain" value="{job.progress}"></progress>'
    )


def _row(version: ModelVersion) -> list[str]:
    scores = version.scores
    figures = ["–"] * 5
    if scores:
        f1, precision, recall = (
            f"{100 * scores[key]:.1f}" for key in ("f1", "precision", "recall")
        )
        figures = [f1, _interval(scores), precision, recall, f"{scores['sentences']:,}"]
    kind = "Retrain" if version.kind == "retrain" else "Quick fit"
    when, sentences = _clock(version.created_at), f"{version.sentences:,}"
    return [str(version.id), kind, when, sentences, *figures, version.encoder]


def _interval(scores: dict[str, Any]) -> str:
    low, high = scores["interval"]
    return f"{100 * low:.1f} to {100 * high:.1f}"


def _clock(seconds: float | None) -> str:
    return time.strftime("%d %b %H:%M", time.localtime(seconds))
