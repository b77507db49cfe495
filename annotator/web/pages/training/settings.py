"""How sentences are picked, and which encoder learns from them."""

import gradio as gr

from annotator.home import Preferences
from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.widgets import notice, on_click
from annotator.work import encoders, steering
from db import corpus
from models.strategies import STRATEGIES

ENCODERS = [*encoders.DEFAULTS.values(), encoders.MULTILINGUAL, encoders.BILSTM]
CONTROL_SHARES = [
    ("None until the pool is finished", 0),
    ("One in twenty", 20),
    ("One in ten", 10),
    ("One in five", 5),
    ("One in three", 3),
]


def build(desk: Desk, tab: gr.Tab) -> None:
    def steer(strategy: str, control_every: int) -> str:
        steering.choose_queue(desk.project, strategy, control_every)
        return notice("Saved.")

    def choose(encoder: str | None, mirror: str | None) -> str:
        encoders.set_mirror(mirror or "")
        encoders.choose_encoder(desk.project, encoder or "")
        return notice("Saved. The present model stays in use until the new one has learnt.")

    def current() -> tuple[str, int, str | None, str]:
        with desk.project.db.read() as session:
            settings = corpus.settings(session)
        mirror = Preferences.load().hub_mirror or ""
        return settings.strategy, settings.control_every, encoders.encoder_of(settings), mirror

    gr.Markdown("### Which sentences come next")
    with gr.Row(elem_classes="controls"):
        titles = [(strategy.title, name) for name, strategy in STRATEGIES.items()]
        # Until the project's own arrive, Gradio would show each list's first choice.
        strategy = gr.Dropdown(titles, value=None, label="Strategy", scale=3)
        share = gr.Dropdown(CONTROL_SHARES, value=None, label="Share of control sentences", scale=2)
        steer_button = gr.Button("Use these")
    on_click(steer_button, steer, [strategy, share], widgets.message_box())

    gr.Markdown("### Encoder")
    with gr.Row(elem_classes="controls"):
        encoder = gr.Dropdown(
            ENCODERS,
            value=None,
            label="Hugging Face name, local folder or bilstm",
            allow_custom_value=True,
            scale=3,
        )
        mirror = gr.Textbox(label="Hub mirror", placeholder="https://…", max_lines=1, scale=2)
        save_button = gr.Button("Use this encoder")
    on_click(save_button, choose, [encoder, mirror], widgets.message_box())
    tab.select(current, None, [strategy, share, encoder, mirror], show_progress="hidden")
