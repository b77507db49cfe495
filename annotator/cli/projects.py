"""Commands that make, open and describe a project."""

import json
from pathlib import Path

import click

from annotator import heavy, home
from annotator.cli.common import PATH, json_option, opened, project_argument, score_line


@click.command()
@click.argument("folder", metavar="[PROJECT]", type=PATH, required=False)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), help="7373 if not given.")
@click.option("--url", help="The address that people type, if a proxy or a name leads here.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(
    folder: Path | None, host: str, port: int | None, url: str | None, no_browser: bool
) -> None:
    """Open the app on this project, else the last one, else the demo."""
    with heavy.importing():
        from annotator.web.server import serve

    serve(folder and home.find(folder), host, port, url, browser=not no_browser)


@click.command()
@project_argument
@click.option("--labels", default="", help="Names separated by commas.")
@click.option("--language", help="en, zh or another code. Follows the first import if not given.")
@click.option("--model", help="A Hugging Face name, a folder, or bilstm.")
def new(folder: Path, labels: str, language: str | None, model: str | None) -> None:
    """Make a project in a new folder."""
    from annotator.project import Project, parse_labels
    from annotator.work.encoders import encoder_name, language_code

    with Project.create(
        home.expanded(folder),
        labels=parse_labels(labels),
        language=language_code(language) if language else None,
        encoder=encoder_name(model) if model else None,
    ) as project:
        click.echo(f"Made the project {project.name} in {project.folder}")


@click.command()
@project_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show progress and the model in use."""
    with heavy.importing():
        from annotator.work.status import status

    with opened(folder) as project:
        state = status(project)
    if as_json:
        click.echo(json.dumps(state))
        return
    state["labels"] = ", ".join(state["labels"])
    state["control_scores"] = state["control_scores"] and score_line(state["control_scores"])
    state["retrain"] = state["retrain"] and (state["retrain"]["error"] or state["retrain"]["state"])
    for key, value in state.items():
        click.echo(f"{key.replace('_', ' '):<15} {'none' if value in (None, '') else value}")


COMMANDS = [serve, new, status]
