"""The model's versions, and going back to one."""

import gradio as gr
from sqlalchemy.orm import Session

from annotator.errors import UserError
from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.language import t
from annotator.web.pages.training.common import Changes, Ticks, clock, interval, keep_drawn, points
from annotator.web.widgets import notice, on_click
from annotator.work import steering
from db import training
from db.schema import ModelVersion

COLUMNS = ["Version", "Made by", "At", "Sentences", "F1", "95% interval", "Control", "Encoder"]
LISTED = 30
# The table's rows, the versions whose files are kept, and whether one is pinned.
Listing = tuple[list[list[str]], list[int], bool]


def build(desk: Desk, ticks: Ticks) -> None:
    def listing(session: Session) -> Listing:
        found = training.notable_versions(session, LISTED)
        current = training.current_version(session)
        kept = [version.id for version in found if steering.has_files(desk.project, version)]
        rows = [_row(version, version is current) for version in found]
        return rows, kept, bool(current and current.pinned)

    def draw(listed: Listing) -> Changes:
        rows, kept, pinned = listed
        choices = {"choices": [(str(id), str(id)) for id in kept]}
        return [{"value": widgets.table(COLUMNS, rows)}, choices, {"interactive": pinned}]

    def go_back(version: str | None) -> str:
        if not version or not version.isdecimal() or len(version) > 15:
            raise UserError("Choose a version first.")
        steering.pin(desk.project, int(version))
        return notice(f"Version {version} is in use until you release it.")

    def release() -> str:
        steering.pin(desk.project, None)
        return notice("Learning goes on from the newest version.")

    gr.Markdown(
        "### Model versions\nStrict seqeval scores on the control sentences that were finished at "
        "the time. A quick fit follows every answer; only some of them are listed."
    )
    table = gr.Dataframe(headers=COLUMNS, max_height=320, elem_id="versions", **widgets.PLAIN_TABLE)
    with gr.Row(elem_classes="controls"):
        chosen = gr.Dropdown(label="Version to go back to", allow_custom_value=True, scale=3)
        back_button = gr.Button("Use this version")
        release_button = gr.Button("Release", interactive=False)
    box = widgets.message_box()
    on_click(back_button, go_back, [chosen], box)
    on_click(release_button, release, [], box)
    keep_drawn(desk, ticks, [table, chosen, release_button], listing, draw)


def _row(version: ModelVersion, in_use: bool) -> list[str]:
    figures = ["–"] * 3
    if scores := version.scores:
        figures = [points(scores["f1"]), interval(*scores["interval"]), f"{scores['sentences']:,}"]
    kinds = {"quick": t("Quick fit"), "retrain": t("Retrain"), "starter": t("Starting model")}
    kind = t("Retrain, not promoted") if version.rejected else kinds[version.kind]
    name = t("{version} (in use)", version=version.id) if in_use else str(version.id)
    return [
        name,
        kind,
        clock(version.created_at),
        f"{version.sentences:,}",
        *figures,
        version.encoder,
    ]
