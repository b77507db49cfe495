"""Suggestions before the first answer: term lists, and a model to start from."""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gradio as gr

from annotator.errors import UserError
from annotator.web import widgets
from annotator.web.desk import Desk
from annotator.web.widgets import notice, on_click
from annotator.work import starters, terms
from annotator.work.encoders import chosen_origin
from db import corpus, head_start

# A longer list is left out of the box, which would make the page crawl.
MOST_SHOWN = 2000


def build(desk: Desk, tab: gr.Tab) -> None:
    def current() -> list[Any]:
        with desk.project.db.read() as session:
            names, origin = corpus.label_names(session), chosen_origin(session)
            counts = head_start.term_counts(session)
        choices = [(f"{name} ({counts.get(id, 0):,})", name) for id, name in names.items()]
        matches = {theirs: names[id] for theirs, id in ((origin and origin.matches) or {}).items()}
        model = origin.encoder if origin and matches else ""
        return [gr.Dropdown(choices=choices), model, starters.format_matches(matches)]

    def listed(label: str | None) -> str:
        found = terms.terms_of(desk.project, label, MOST_SHOWN + 1) if label else []
        return "" if len(found) > MOST_SHOWN else "\n".join(found)

    def begin(label: str | None) -> Any:
        """Choosing a label fills the box, so one is chosen before anything is typed there."""
        with desk.project.db.read() as session:
            names = list(corpus.label_names(session).values())
        return gr.skip() if label in names or not names else (names[0], listed(names[0]))

    def store(label: str | None, lines: Iterable[str]) -> list[Any]:
        """On success the box shows the whole list, so that saving again loses none of it."""
        try:
            if not label:
                raise UserError("Choose a label first.")
            count = terms.set_terms(desk.project, label, lines)
        except UserError as error:
            return [notice(str(error), "error"), gr.skip(), gr.skip(), gr.skip()]
        return [notice(f"Terms of {label}: {count:,}."), current()[0], listed(label), None]

    def save(label: str | None, typed: str | None, file: str | None) -> list[Any]:
        def lines() -> Iterator[str]:
            if not file and not (typed or "").strip():
                raise UserError("Type some terms, or choose a file.")
            yield from (typed or "").splitlines()
            yield from terms.read_terms(Path(file)) if file else ()

        return store(label, lines())

    def start(model: str | None, typed: str | None) -> str:
        if not model or not model.strip():
            raise UserError("Give a model's name or folder.")
        matches = starters.start_from(desk.project, model, starters.parse_matches(typed or ""))
        text = f"Starting from {model}, with {starters.format_matches(matches)}."
        if left := [name for name in starters.labels_of(model) if name not in matches]:
            text += f"\nNot matched, so not suggested: {', '.join(left)}."
        return notice(text)

    gr.Markdown(
        "### Term lists\nA term is suggested wherever it occurs, until someone corrects it. "
        "One in lower case matches any case."
    )
    label = gr.Dropdown(label="Label of the terms", allow_custom_value=True, elem_id="term-label")
    with gr.Row(equal_height=True):
        typed = gr.Textbox(label="Terms, one a line", lines=7, max_lines=7)
        file = gr.File(label="And a file of terms, one a line", height=210)
    with gr.Row(elem_classes="controls"):
        save_button = gr.Button("Replace list", variant="primary", scale=0)
        remove_button = gr.Button("Remove list", scale=0)
    box = widgets.message_box()

    gr.Markdown(
        "### Start from a model\nAn NER model from Hugging Face, or the folder of another "
        "project's exported model. It becomes this project's encoder, suggests at once, and "
        "learns from every correction."
    )
    with gr.Row(elem_classes="controls"):
        model = gr.Textbox(
            label="Model name or folder", placeholder="dslim/bert-base-NER", max_lines=1, scale=3
        )
        matches = gr.Textbox(
            label="Its labels and yours; by name if empty",
            placeholder="PER=Person, ORG=Company",
            max_lines=1,
            scale=3,
        )
        start_button = gr.Button("Start from it", variant="primary")
    started = on_click(start_button, start, [model, matches], widgets.message_box())
    started.then(lambda typed: current()[2] or typed, matches, matches, show_progress="hidden")

    opened = tab.select(current, None, [label, model, matches], show_progress="hidden")
    opened.then(begin, label, [label, typed], show_progress="hidden")
    label.input(listed, label, typed, show_progress="hidden")
    outputs = [box, label, typed, file]
    save_button.click(save, [label, typed, file], outputs, show_progress="hidden")
    remove_button.click(lambda name: store(name, ()), label, outputs, show_progress="hidden")
