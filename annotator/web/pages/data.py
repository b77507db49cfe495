"""Text and labels in; the corpus and the model out."""

import gradio as gr

from annotator import formats
from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.widgets import download_notice, notice, on_click
from annotator.work.importing import Mode, import_sources

MODES = [
    ("Keep them as finished answers", "labels"),
    ("Drop them", "text"),
    ("Only score the model on them", "control"),
]


def build(desk: Desk, _tab: gr.Tab) -> None:
    def export(format: str, everything: bool) -> str:
        return download_notice(desk.export(format, everything=everything))

    def export_model() -> str:
        return download_notice(desk.export_model())

    def add_text(files: list[str] | None, pasted: str, mode: Mode) -> str:
        summaries = import_sources(desk.project, widgets.sources(files, pasted, mode))
        return notice("\n".join(map(str, summaries)))

    gr.Markdown("### Export")
    with gr.Row(elem_classes="controls"):
        choices = [(entry.title, name) for name, entry in formats.FORMATS.items()]
        format = gr.Dropdown(choices, value="jsonl", label="Format", scale=2)
        everything = gr.Checkbox(label="Add unfinished sentences, each with its status", scale=2)
        data_button = gr.Button("Export data", variant="primary")
        model_button = gr.Button("Export model")
    box = widgets.message_box()
    on_click(data_button, export, [format, everything], box)
    on_click(model_button, export_model, [], box)

    gr.Markdown("### Import")
    inputs = widgets.text_inputs()
    with gr.Row(elem_classes="controls"):
        mode = gr.Radio(MODES, value="labels", label="If the files hold labels", scale=5)
        import_button = gr.Button("Import", variant="primary")
    on_click(import_button, add_text, [*inputs, mode], widgets.message_box())
