"""Are we done? The learning curve, what more labels would buy, and where the model goes wrong."""

from typing import Any

import gradio as gr
from sqlalchemy.orm import Session

from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.language import t
from annotator.web.pages.training.chart import Point, line_chart
from annotator.web.pages.training.common import Changes, Ticks, keep_drawn, points
from annotator.work.quality import Confusion, Quality, quality
from db import corpus, training

BY_LABEL = ["Label", "F1", "Precision", "Recall", "Entities"]
CONFUSIONS = ["Mistake", "Times", "Example"]
# Less than this is not worth doubling the work for.
SMALL_GAIN = 0.01


def build(desk: Desk, ticks: Ticks) -> None:
    def draw(_: object) -> Changes:
        with desk.project.db.read() as session:
            return _draw(session)

    gr.Markdown("### Are we done?")
    verdict = gr.HTML(elem_id="outlook", apply_default_css=False)
    with gr.Row():
        curve, effort = (
            gr.HTML(elem_id=name, min_width=340, apply_default_css=False)
            for name in ("learning-curve", "corrections")
        )
    with gr.Row():
        options: dict[str, Any] = {**widgets.PLAIN_TABLE, "visible": False}
        labels = gr.Dataframe(headers=BY_LABEL, elem_id="label-scores", **options)
        confusions = gr.Dataframe(headers=CONFUSIONS, elem_id="confusions", wrap=True, **options)
    keep_drawn(desk, ticks, [verdict, curve, effort, labels, confusions], _watched, draw)


def _watched(session: Session) -> object:
    read = [version.id for version in training.read_versions(session, 1)]
    return corpus.settings(session).revision, read, training.latest_scores(session)


def _draw(session: Session) -> Changes:
    found, scores = quality(session), training.latest_scores(session) or {"labels": {}}
    labels = [
        [name, *(points(row[key]) for key in ("f1", "precision", "recall")), row["entities"]]
        for name, row in scores["labels"].items()
    ]
    confusions = [[_mistake(row), row.times, row.example] for row in found.confusions]
    return [
        {"value": widgets.notice(_verdict(found), "done" if found.gain else "plain")},
        {"value": _curve(found)},
        {"value": _corrections(found)},
        {"value": widgets.table(BY_LABEL, labels), "visible": bool(labels)},
        {"value": widgets.table(CONFUSIONS, confusions), "visible": bool(confusions)},
    ]


def _verdict(found: Quality) -> str:
    if not found.enough_control:
        return t(
            "There are too few finished control sentences ({count}) to tell what more labelling "
            "would buy.",
            count=found.control,
        )
    if found.gain is None:
        return t("The curve is still too short to tell what more labelling would buy.")
    count, (likely, low, high) = found.curve[-1].sentences, map(points, found.gain)
    work = t("{count:,} more sentences", count=count)
    if found.seconds_a_sentence:
        minutes = max(1, round(count * found.seconds_a_sentence / 60))
        work = t(
            "{count:,} more sentences, about {minutes:,} min of work", count=count, minutes=minutes
        )
    if found.gain.high < SMALL_GAIN:
        return t(
            "You are about done: doubling the labels ({work}) would add under 1 point of F1.",
            work=work,
        )
    return t(
        "Doubling the labels ({work}) is likely to add about {likely} points of F1; nine times in "
        "ten it would be from {low} to {high}.",
        work=work,
        likely=likely,
        low=low,
        high=high,
    )


def _mistake(row: Confusion) -> str:
    if row.found is None:
        return t("{label} missed", label=row.right)
    if row.right is None:
        return t("{label} where there is none", label=row.found)
    if row.right == row.found:
        return t("{label} with the wrong edges", label=row.right)
    return t("{label} taken for {other}", label=row.right, other=row.found)


def _curve(found: Quality) -> str:
    curve = [Point(p.sentences, 100 * p.f1, (100 * p.low, 100 * p.high)) for p in found.curve]
    return line_chart(curve, (t("Sentences learnt from"), t("Control F1, with its 95% interval")))


def _corrections(found: Quality) -> str:
    rates = [Point(*period) for period in found.periods] if len(found.periods) > 1 else []
    titles = t("Sentences answered with suggestions"), t("Corrections per sentence")
    return line_chart(rates, titles, y_covers=[0])
