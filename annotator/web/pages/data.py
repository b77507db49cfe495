"""Text and labels in; the corpus and the model out."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from annotator import formats
from annotator.errors import UserError
from annotator.formats.inputs import is_system
from annotator.web import errands, widgets
from annotator.web.desk import Desk
from annotator.web.language import t
from annotator.web.pages import data_views
from annotator.web.widgets import STATIC, download_notice, explained, notice, on_click
from annotator.work import exporting, imports
from annotator.work.labels import colours
from annotator.work.sources import Mode
from db import corpus

MODES = [
    ("Keep them as finished answers", "labels"),
    ("Show them as suggestions", "suggestions"),
    ("Drop them", "text"),
    ("Only score the model on them", "control"),
]
AUTOMATIC = ("Work it out", "")
ENCODINGS = ["utf-8", "utf-16", "gb18030", "big5", "cp1250", "cp1251", "cp1252"]
OFFSETS = [
    AUTOMATIC,
    ("Code points", "code-points"),
    ("UTF-16 units", "utf-16"),
    ("Composed characters", "composed"),
]
STATES = ["Finished", "Partly labelled", "Disputed", "Skipped", "Untouched"]
QUIET: dict[str, Any] = {"show_progress": "hidden"}


def build(desk: Desk, tab: gr.Tab) -> None:
    gr.Markdown("### Import")
    imported = _import_form(desk)
    _imports_table(desk, [tab.select, imported.then])
    gr.Markdown("### Export")
    _export_form(desk, [tab.select, imported.then])


def _panel(name: str, **options: Any) -> gr.HTML:
    style = (STATIC / "data.css").read_text("utf-8")
    return gr.HTML(elem_id=name, css_template=style, apply_default_css=False, **options)


def _import_form(desk: Desk) -> Any:
    def upload(files: list[str] | None, pasted: str, mode: Mode, *given: Any) -> errands.Upload:
        options = {name: value or None for name, value in zip(reading, given, strict=True)}
        return widgets.upload(files, pasted, mode, **options)

    @explained
    def previewed(*form: Any) -> str:
        with desk.project.db.read() as session:
            by_id = colours(session)
            known = {name: by_id[id] for id, name in corpus.label_names(session).items()}
        return data_views.previews(errands.preview(desk.project, upload(*form)), known)

    def show(*form: Any) -> Iterator[str]:
        if form[0]:
            yield notice("Reading…", "busy")
        yield previewed(*form)

    def add(*form: Any) -> tuple[Any, ...]:
        try:
            summaries = errands.add(desk.project, upload(*form))
        except (UserError, OSError) as error:
            return notice(str(error), "error"), "", gr.skip(), gr.skip()
        lines = [line for s in summaries for line in (s.headline(), *s.counts(), *s.notes())]
        return notice("\n".join(lines)), "", None, ""

    def from_folder(paths: list[str] | None) -> list[str]:
        return [path for path in paths or () if not is_system(Path(path).name)]

    with gr.Row(equal_height=True):
        with gr.Column():
            files = gr.File(
                label="Text, tables, zips or another tool's export",
                file_count="multiple",
                height=170,
            )
            folder = gr.UploadButton("Choose a whole folder", file_count="directory", size="sm")
        pasted = gr.Textbox(label="Or paste text", lines=7, max_lines=7)
    readable = [(entry.title, name) for name, entry in formats.FORMATS.items() if entry.read]
    with gr.Accordion("How to read the files", open=False):
        with gr.Row():
            reading: dict[str, Any] = {
                "format": gr.Dropdown([AUTOMATIC, *readable], value="", label="Read as"),
                "encoding": gr.Dropdown(
                    [AUTOMATIC, *ENCODINGS], value="", label="Encoding", allow_custom_value=True
                ),
                "offsets": gr.Dropdown(OFFSETS, value="", label="Offsets count"),
            }
        with gr.Row(elem_classes="controls"):
            reading |= {
                "text_column": gr.Textbox(label="Text column", max_lines=1),
                "sheet": gr.Textbox(label="Sheets", max_lines=1),
                "tag_names": gr.Textbox(label="Names of numbered tags, in order", max_lines=1),
                "skip_bad": gr.Checkbox(label="Skip bad records and list them"),
            }
    preview = _panel("preview")
    with gr.Row(elem_classes="controls"):
        mode = gr.Radio(MODES, value="labels", label="If the files hold labels", scale=6)
        button = gr.Button("Import", variant="primary")
    box = widgets.message_box()

    form: list[Any] = [files, pasted, mode, *reading.values()]
    folder.upload(from_folder, folder, files, **QUIET)
    files.upload(lambda: "", None, box, **QUIET)
    changes = [field.change for field in form]
    gr.on(changes, show, form, preview, trigger_mode="always_last", **QUIET)
    waiting = button.click(lambda: notice("Working…", "busy"), None, box, **QUIET)
    return waiting.then(add, form, [box, preview, files, pasted], **QUIET)


def _imports_table(desk: Desk, triggers: list[Any]) -> None:
    def listing() -> str:
        return data_views.imports_table(desk.project.id, imports.listing(desk.project))

    @explained
    def switch(project_id: object, action: object, number: object) -> str:
        if project_id != desk.project.id or not isinstance(number, int):
            raise UserError("Another project has been opened. Reload the page.")
        name = errands.switch(desk.project, number, restore=action == "restore")
        if action == "restore":
            return notice(f"Restored {name}.")
        return notice(f"Withdrew {name}. Restoring it brings back the work done on it.")

    def clicked(event: gr.EventData) -> tuple[str, str]:
        asked = (getattr(event, name, None) for name in ("project", "action", "number"))
        return switch(*asked), listing()

    mount = "import('/spanloop/imports.js').then(module => module.mount(element, trigger, watch))"
    table = _panel("imports", js_on_load=mount)
    table.click(clicked, None, [widgets.message_box(), table], **QUIET)
    for trigger in triggers:
        trigger(listing, None, table, **QUIET)


def _export_form(desk: Desk, triggers: list[Any]) -> None:
    def export(*given: Any) -> str:
        options = {name: value for name, value in zip(form, given, strict=True) if value}
        options["seed"] = int(options.get("seed", 0))
        return download_notice(desk.export(**options))

    def export_model() -> str:
        return download_notice(desk.export_model())

    def offer() -> tuple[gr.Dropdown, gr.Dropdown]:
        people, labels = exporting.filters(desk.project)
        everyone = (t("The agreed answer"), "")
        return gr.Dropdown(choices=[everyone, *people]), gr.Dropdown(choices=labels)

    choices = [(entry.title, name) for name, entry in formats.FORMATS.items()]
    with gr.Row(elem_classes="controls"):
        form: dict[str, Any] = {
            "format": gr.Dropdown(choices, value="jsonl", label="Format", scale=2)
        }
        with gr.Column(scale=3, min_width=240):
            form |= {
                "by_document": gr.Checkbox(label="Whole documents, with their original text"),
                "everything": gr.Checkbox(label="Add unfinished sentences, each with its status"),
                "with_model": gr.Checkbox(label="Let the model label the unfinished rest"),
            }
        data_button = gr.Button("Export data", variant="primary", min_width=120)
        model_button = gr.Button("Export model", min_width=120)
    with gr.Accordion("Filter and split", open=False):
        with gr.Row(elem_classes="controls"):
            form |= {
                "annotator": gr.Dropdown([("The agreed answer", "")], value="", label="Answers by"),
                "labels": gr.Dropdown([], multiselect=True, label="Only these labels"),
                "with_entities": gr.Checkbox(label="Only records with an entity"),
            }
        states = list(zip(STATES, exporting.STATES, strict=True))
        with gr.Row():
            form |= {
                "states": gr.CheckboxGroup(states, label="Only these states", scale=4),
                "split": gr.Textbox(label="Train/dev/test", placeholder="80/10/10", max_lines=1),
                "seed": gr.Number(0, label="Seed", precision=0, min_width=90),
            }
    box = widgets.message_box()
    on_click(data_button, export, list(form.values()), box)
    on_click(model_button, export_model, [], box)
    for trigger in triggers:
        trigger(offer, None, [form["annotator"], form["labels"]], **QUIET)
