"""The state of learning, and the retrain that is running."""

import math
import time
from html import escape

import gradio as gr
from sqlalchemy.orm import Session

from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.language import message, t
from annotator.web.pages.training.chart import Point, line_chart
from annotator.web.pages.training.common import Changes, Ticks, clock, interval, keep_drawn, points
from annotator.web.widgets import explained, notice
from annotator.work import retrains
from db import corpus, training
from db.schema import Job

SILENT_SECONDS = 15


def build(desk: Desk, tab: gr.Tab, ticks: Ticks) -> None:
    def retrain() -> str:
        retrains.request(desk.project, "button")
        return ""

    def cancel() -> str:
        retrains.cancel(desk.project)
        return ""

    def is_automatic() -> bool:
        with desk.project.db.read() as session:
            return corpus.settings(session).auto_retrain

    status = gr.HTML(elem_id="training-status", apply_default_css=False)
    with gr.Row(elem_classes="controls"):
        retrain_button = gr.Button("Retrain", variant="primary", scale=0)
        cancel_button = gr.Button("Cancel", interactive=False, scale=0)
        automatic = gr.Checkbox(label="Retrain by itself as labels grow", container=False)
    box = widgets.message_box()
    loss = gr.HTML(elem_id="loss-curve", apply_default_css=False)
    keep_drawn(desk, ticks, [status], _status, lambda html: [{"value": html}])
    keep_drawn(desk, ticks, [cancel_button, loss], _progress, _draw_progress)
    tab.select(is_automatic, None, automatic, show_progress="hidden")
    for button, handler in ((retrain_button, retrain), (cancel_button, cancel)):
        button.click(explained(handler), None, box, show_progress="hidden")
    automatic.input(lambda on: retrains.set_automatic(desk.project, on), automatic)


def _shown_job(session: Session) -> Job | None:
    return training.last_job(session, "running") or training.last_job(session)


def _progress(session: Session) -> tuple[bool, list[list[float]]]:
    job = _shown_job(session)
    return (job.state in training.ACTIVE, job.losses) if job else (False, [])


def _draw_progress(progress: tuple[bool, list[list[float]]]) -> Changes:
    active, losses = progress
    curve = [Point(100 * done, loss) for done, loss in losses if math.isfinite(loss)]
    titles = t("Retrain done, %"), t("Loss per token")
    chart = line_chart(curve, titles, size=(1100, 190), x_covers=[0, 100], y_covers=[0])
    return [{"interactive": active}, {"value": chart}]


def _status(session: Session) -> str:
    worker, job = training.worker(session), _shown_job(session)
    html = "".join(
        f"<div><dt>{title}</dt><dd>{escape(value)}</dd><dd>{escape(note)}</dd></div>"
        for title, value, note in (_score(session), _labels(session), _device(session))
    )
    parts = [f'<dl class="tiles">{html}</dl>']
    if worker.error:
        lines = message(worker.error), t("Annotation goes on meanwhile.")
        parts.append(notice("\n".join(lines), "error"))
    if worker.advice:
        parts.append(notice(worker.advice, "advice"))
    if (version := training.current_version(session)) and version.pinned:
        pinned = f"Version {version.id} is pinned, so suggestions do not follow new answers."
        parts.append(notice(pinned, "advice"))
    if job:
        parts.append(
            _job(job, job.state == "running" and bool(training.last_job(session, "queued")))
        )
    return "".join(parts)


def _score(session: Session) -> tuple[str, str, str]:
    title, scores = t("F1 on control sentences"), training.latest_scores(session)
    if not scores:
        return title, t("None yet"), t("It comes once a finished control sentence has an entity")
    ends, count = interval(*scores["interval"]), scores["sentences"]
    note = t("95% interval {ends}, on {count:,} sentences", ends=ends, count=count)
    if count == 1:
        note = t("On one sentence, which says little")
    return title, points(scores["f1"]), note


def _labels(session: Session) -> tuple[str, str, str]:
    note = t("Retrains start only by the button")
    if corpus.settings(session).auto_retrain:
        needed = retrains.answers_until_due(session)
        note = (
            t("{count:,} more until the next retrain", count=needed)
            if needed > 0
            else t("Retrain due")
        )
    return t("Sentences to learn from"), f"{corpus.labelled(session).sentences:,}", note


def _device(session: Session) -> tuple[str, str, str]:
    worker = training.worker(session)
    if time.time() - worker.heartbeat < SILENT_SECONDS:
        return t("Device"), worker.device or "", message(worker.activity or "")
    return t("Device"), t("Stopped") if worker.error else t("Starting…"), ""


def _job(job: Job, another_queued: bool) -> str:
    titles = {
        "schedule": "Retrain {id} started by itself on {count:,} sentences.",
        "button": "Retrain {id} was started by the button on {count:,} sentences.",
        "command": "Retrain {id} was started from the command line on {count:,} sentences.",
    }
    parts = [t(titles[job.trigger], id=job.id, count=job.sentences)]
    if job.state == "failed":
        parts += [t("It failed."), message(job.error or ""), t("The last good model stays in use.")]
        return notice(" ".join(parts), "error")
    if job.state not in training.ACTIVE:
        endings = {
            "done": "It finished at {time}.",
            "rejected": "It was clearly worse on the control sentences, so it is not in use.",
            "cancelled": "It was cancelled at {time}.",
            "interrupted": "It was interrupted at {time}.",
        }
        parts.append(t(endings[job.state], time=clock(job.ended_at)))
        return notice(" ".join(parts), "advice" if job.state == "rejected" else "plain")
    parts.append(f"{message(job.stage)}: {job.progress:.0%}.")
    if (seconds := job.seconds_left) is not None:
        minutes = t("About {count} min left.", count=round(seconds / 60))
        parts.append(minutes if seconds > 90 else t("About {count} s left.", count=round(seconds)))
    if another_queued:
        parts.append(t("Another is queued."))
    bar = f'<progress aria-label="{t("Retrain")}" value="{job.progress}"></progress>'
    return notice(" ".join(parts), "plain") + bar
