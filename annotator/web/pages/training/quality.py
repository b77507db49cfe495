"""Are we done? The learning curve, what more labels would buy, and where the model goes wrong."""

import json
from collections.abc import Sequence
from typing import Any

import gradio as gr
from gradio.components.plot import PlotData
from sqlalchemy.orm import Session

from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.language import t
from annotator.web.pages.training.common import Ticks, keep_drawn, points
from annotator.work.quality import Confusion, Quality, quality
from db import corpus, training

BY_LABEL = ["Label", "F1", "Precision", "Recall", "Entities"]
CONFUSIONS = ["Mistake", "Times", "Example"]
BLUE = "#2f7fd1"
AXIS = {
    **dict.fromkeys(("labelColor", "titleColor", "tickColor", "domainColor"), "#7d8490"),
    **{"gridColor": "#7d849033", "labelFontSize": 12, "titleFontSize": 13, "tickCount": 6},
}
# Less than this is not worth doubling the work for.
SMALL_GAIN = 0.01


def build(desk: Desk, ticks: Ticks) -> None:
    def draw(_: object) -> list[Any]:
        with desk.project.db.read() as session:
            return _draw(session)

    gr.Markdown("### Are we done?")
    verdict = gr.HTML(elem_id="outlook", apply_default_css=False)
    with gr.Row():
        curve = gr.Plot(show_label=False, elem_id="learning-curve", min_width=340, visible=False)
        effort = gr.Plot(show_label=False, elem_id="corrections", min_width=340, visible=False)
    with gr.Row():
        options: dict[str, Any] = {**widgets.PLAIN_TABLE, "visible": False}
        labels = gr.Dataframe(headers=BY_LABEL, elem_id="label-scores", **options)
        confusions = gr.Dataframe(headers=CONFUSIONS, elem_id="confusions", wrap=True, **options)
    keep_drawn(desk, ticks, [verdict, curve, effort, labels, confusions], _watched, draw)


def _watched(session: Session) -> object:
    read = [version.id for version in training.read_versions(session, 1)]
    return corpus.settings(session).revision, read, training.latest_scores(session)


def _draw(session: Session) -> list[Any]:
    found, scores = quality(session), training.latest_scores(session) or {"labels": {}}
    labels = [
        [name, *(points(row[key]) for key in ("f1", "precision", "recall")), row["entities"]]
        for name, row in scores["labels"].items()
    ]
    confusions = [[_mistake(row), row.times, row.example] for row in found.confusions]
    return [
        widgets.notice(_verdict(found), "done" if found.gain else "plain"),
        gr.Plot(_curve(found), visible=bool(found.curve)),
        gr.Plot(_corrections(found), visible=len(found.periods) > 1),
        gr.update(value=widgets.table(BY_LABEL, labels), visible=bool(labels)),
        gr.update(value=widgets.table(CONFUSIONS, confusions), visible=bool(confusions)),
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


def _curve(found: Quality) -> PlotData:
    rows = [
        {"x": p.sentences, "y": 100 * p.f1, "low": 100 * p.low, "high": 100 * p.high}
        for p in found.curve
    ]
    band = {
        "mark": {"type": "area" if len(rows) > 1 else "rule", "color": BLUE, "opacity": 0.2},
        "encoding": {"y": {"field": "low"}, "y2": {"field": "high"}},
    }
    titles = t("Sentences learnt from"), t("Control F1, with its 95% interval")
    return _chart(rows, *titles, [band], from_zero=False)


def _corrections(found: Quality) -> PlotData:
    rows = [{"x": period.answers, "y": period.corrections} for period in found.periods]
    titles = t("Sentences answered with suggestions"), t("Corrections per sentence")
    return _chart(rows, *titles, [], from_zero=True)


def _chart(
    rows: Sequence[dict[str, float]], x: str, y: str, under: list[Any], *, from_zero: bool
) -> PlotData:
    """In Vega-Lite, which Gradio draws in the browser. Its own line plot has no bands."""
    tips = [{"field": "x", "title": x}, {"field": "y", "title": y, "format": ".1f"}]
    line = {
        "mark": {"type": "line", "color": BLUE, "point": {"color": BLUE}},
        "encoding": {"tooltip": tips},
    }
    number = {"type": "quantitative"}
    chart = {
        "data": {"values": rows},
        # Gradio gives a plot no width to fill, and no theme: this grey reads in light and dark.
        "width": 480,
        "background": "transparent",
        "config": {"axis": AXIS, "view": {"stroke": None}},
        "height": 220,
        "encoding": {
            "x": number | {"field": "x", "title": x, "axis": {"tickMinStep": 1}},
            "y": number | {"field": "y", "title": y, "scale": {"zero": from_zero}},
        },
        "layer": [*under, line],
    }
    return PlotData(type="altair", plot=json.dumps(chart))
