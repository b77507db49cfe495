"""Make a project, or switch to another."""

from pathlib import Path

import gradio as gr

from annotator import demo, home
from annotator.errors import UserError
from annotator.project import parse_labels
from annotator.web import errands, widgets
from annotator.web.desk import Desk
from annotator.web.widgets import notice, on_click
from annotator.work import projects
from annotator.work.encoders import BILSTM

MODELS = [("BERT, chosen for the text's language", ""), ("BiLSTM, which needs no download", BILSTM)]


def build(desk: Desk, tab: gr.Tab) -> None:
    def switch(folder: Path) -> str:
        desk.open(folder)
        return notice(f"Opening {desk.project.name}…", reload=True)

    def create(name: str, labels: str, model: str, files: list[str] | None, pasted: str) -> str:
        upload = widgets.upload(files, pasted, "labels")
        return switch(errands.create(name or "", parse_labels(labels or ""), upload, model or None))

    def open_chosen(choice: str | None) -> str:
        if not choice:
            raise UserError("Choose a project, or type the path of its folder.")
        if choice in demo.NAMES:
            return switch(projects.demo_folder(choice))
        return switch(home.find(Path(choice.strip())))

    def listing() -> tuple[gr.Dropdown, str]:
        folders = projects.known()
        choices = [(f"{folder.name}  ({folder.parent})", str(folder)) for folder in folders]
        made = {folder.name for folder in folders}
        choices += [(name, language) for language, name in demo.NAMES.items() if name not in made]
        where = f"This project is in {desk.project.folder}. New ones go in {home.folder()}."
        return gr.Dropdown(choices=choices, value=None), notice(where, "plain")

    gr.Markdown("### Open a project")
    with gr.Row(elem_classes="controls"):
        chosen = gr.Dropdown(label="Project, or a folder's path", allow_custom_value=True, scale=5)
        open_button = gr.Button("Open")
    box = widgets.message_box()
    on_click(open_button, open_chosen, [chosen], box)
    tab.select(listing, None, [chosen, box], show_progress="hidden")

    gr.Markdown("### New project")
    with gr.Row():
        name = gr.Textbox(label="Name", max_lines=1)
        labels = gr.Textbox(label="Labels", placeholder="PER, ORG, LOC", max_lines=1)
    with gr.Row(equal_height=True):
        files = gr.File(
            label="Files: text, tables, zips or another tool's export",
            file_count="multiple",
            height=170,
        )
        pasted = gr.Textbox(label="Or paste text", lines=5, max_lines=5)
    with gr.Row(elem_classes="controls"):
        model = gr.Radio(MODELS, value="", label="Model", scale=5)
        create_button = gr.Button("Create", variant="primary")
    on_click(create_button, create, [name, labels, model, files, pasted], widgets.message_box())
