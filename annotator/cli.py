"""The command line. Each command imports what it needs, since torch and Gradio take seconds."""

import io
import json
import os
import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator import home
from annotator.errors import UserError

if TYPE_CHECKING:
    from annotator.learning.tagging import TextTagger
    from annotator.project import Project

PATH = click.Path(path_type=Path)
project_argument = click.argument("folder", metavar="PROJECT", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
format_option = click.option(
    "--format", help="text, columns, bioes, bmes or jsonl. Worked out if not given."
)
encoding_option = click.option("--encoding", help="The file's encoding. Detected if not given.")


@click.group(invoke_without_command=True, context_settings={"help_option_names": ["-h", "--help"]})
@click.pass_context
def commands(context: click.Context) -> None:
    """Label named entities with a model that learns as you go. With no command, open the app."""
    if context.invoked_subcommand is None:
        context.invoke(serve)


@commands.command()
@click.argument("folder", metavar="[PROJECT]", type=PATH, required=False)
@click.option("--host", default="127.0.0.1", show_default=True)
@click.option("--port", type=click.IntRange(1, 65535), help="7373 if not given.")
@click.option("--no-browser", is_flag=True, help="Do not open a browser.")
def serve(folder: Path | None, host: str, port: int | None, no_browser: bool) -> None:
    """Open the app on this project, else the last one, else the demo."""
    from annotator.web.server import serve

    serve(folder and home.find(folder), host, port, browser=not no_browser)


@commands.command()
@project_argument
@click.option("--labels", default="", help="Names separated by commas.")
@click.option("--language", help="en, zh or another code. Follows the first import if not given.")
@click.option("--model", help="A Hugging Face name, a folder, or bilstm.")
def new(folder: Path, labels: str, language: str | None, model: str | None) -> None:
    """Make a project in a new folder."""
    from annotator.project import Project, parse_labels
    from annotator.work.encoders import encoder_name, language_code

    with Project.create(
        folder,
        labels=parse_labels(labels),
        language=language_code(language) if language else None,
        encoder=encoder_name(model) if model else None,
    ) as project:
        click.echo(f"Made the project {project.name} in {project.folder}")


@commands.command("import")
@project_argument
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--as",
    "mode",
    type=click.Choice(["labels", "text", "control"]),
    default="labels",
    help="labels: keep them as finished answers. text: drop them. control: only score on them.",
)
@format_option
@encoding_option
def import_(folder: Path, files: tuple[Path, ...], mode: Any, **options: Any) -> None:
    """Add sentences from files. If one is bad, nothing is added."""
    from annotator.work.importing import file_source, import_sources

    with _open(folder) as project, _reading("Importing", *files) as progress:
        sources = [file_source(path, mode, progress=progress(path), **options) for path in files]
        summaries = import_sources(project, sources)
    click.echo("\n".join(map(str, summaries)))


@commands.command()
@project_argument
@click.argument("file", type=PATH)
@format_option
@click.option("--all", "everything", is_flag=True, help="Add unfinished sentences, with a status.")
def export(folder: Path, file: Path, **options: Any) -> None:
    """Write the finished sentences to a file."""
    from annotator.work.exporting import export

    with _open(folder) as project:
        written = export(
            project, file, watch=lambda rows: _bar("Exporting", rows, unit=" sentences"), **options
        )
    click.echo(f"Wrote {file}: {written}")


@commands.command()
@project_argument
def train(folder: Path) -> None:
    """Retrain the model on all labels. Beside a running app, its worker does the work."""
    from annotator.learning import foreground
    from annotator.work.status import status

    with _open(folder) as project:
        layout = "{desc} {percentage:3.0f}%|{bar}|{postfix}"
        with _bar("Starting", total=1, miniters=0, bar_format=layout) as bar:

            def show(job: Any) -> None:
                bar.desc = job.stage
                left = job.seconds_left and f"{bar.format_interval(job.seconds_left)} left"
                bar.set_postfix_str(left or "", refresh=False)
                bar.update(job.progress - bar.n)

            foreground.train(project, show)
        state = status(project)
    click.echo(f"Model version {state['model_version']} is in use.")
    if state["control_scores"]:
        click.echo(f"Control sentences: {_score_line(state['control_scores'])}")


@commands.command()
@click.argument("folder", metavar="PROJECT|MODEL", type=PATH)
@click.argument("file", type=PATH)
@json_option
@format_option
@encoding_option
def evaluate(folder: Path, file: Path, as_json: bool, **options: Any) -> None:
    """Score the model against a labelled file, by strict seqeval F1."""
    from annotator import formats
    from annotator.learning.evaluation import evaluate

    tagger = _tagger(folder)
    with _reading("Scoring", file) as progress:
        scores = evaluate(tagger, formats.read(file, progress=progress(file), **options), file.name)
    if as_json:
        click.echo(json.dumps(scores))
        return
    click.echo(_score_line(scores))
    for name, row in scores["labels"].items():
        click.echo(f"  {100 * row['f1']:5.1f}  {name} ({row['entities']:,} entities)")


@commands.command()
@click.argument("folder", metavar="PROJECT|MODEL", type=PATH)
@click.argument("file", type=PATH)
@click.option("--output", "-o", type=PATH, required=True, help="Its suffix chooses the format.")
@format_option
@encoding_option
def tag(folder: Path, file: Path, output: Path, **options: Any) -> None:
    """Label new text with a project's model or an exported one."""
    from annotator import formats

    if output.resolve() == file.resolve():
        raise UserError(f"{output} is the input file. Choose another name for the output.")
    tagger = _tagger(folder)
    with _reading("Tagging", file) as progress:
        documents = formats.read(file, progress=progress(file), **options)
        written = formats.write(output, tagger.tag_documents(documents))
    click.echo(f"Wrote {output}: {written}")


@commands.command("export-model")
@project_argument
@click.argument("target", metavar="FOLDER", type=PATH)
def export_model(folder: Path, target: Path) -> None:
    """Write the model to a folder that works without Spanloop."""
    with _open(folder) as project:
        from annotator.learning.packaging import export_model

        export_model(project, target)
    click.echo(f"Wrote the model to {target}. Its README.md shows how to use it.")


@commands.command()
@project_argument
@json_option
def status(folder: Path, as_json: bool) -> None:
    """Show progress and the model in use."""
    from annotator.work.status import status

    with _open(folder) as project:
        state = status(project)
    if as_json:
        click.echo(json.dumps(state))
        return
    state["labels"] = ", ".join(state["labels"])
    state["control_scores"] = state["control_scores"] and _score_line(state["control_scores"])
    state["retrain"] = state["retrain"] and (state["retrain"]["error"] or state["retrain"]["state"])
    for key, value in state.items():
        click.echo(f"{key.replace('_', ' '):<15} {'none' if value in (None, '') else value}")


def _open(folder: Path) -> "Project":
    from annotator.project import Project

    return Project(home.find(folder))


def _tagger(folder: Path) -> "TextTagger":
    from annotator.learning.versions import open_tagger

    return open_tagger(home.find(folder))


def _bar(title: str, items: Any = None, **options: Any) -> Any:
    from tqdm import tqdm

    # In a log, a line now and then is progress enough.
    pace = 0.1 if sys.stderr.isatty() else 10
    return tqdm(items, title, delay=max(pace, 0.5), mininterval=pace, leave=False, **options)


@contextmanager
def _reading(title: str, *files: Path) -> Iterator[Callable[[Path], Callable[[int], None]]]:
    """A bar over the files' bytes, and for each file the function that moves it."""
    read: dict[Path, int] = {}
    total = sum(file.stat().st_size for file in files if file.is_file())
    with _bar(title, total=total, unit="B", unit_scale=True) as bar:

        def move(file: Path, position: int) -> None:
            read[file] = position
            bar.update(sum(read.values()) - bar.n)

        yield lambda file: lambda position: move(file, position)


def _score_line(scores: dict[str, Any]) -> str:
    low, high = (100 * end for end in scores["interval"])
    return (
        f"F1 {100 * scores['f1']:.2f} (95% interval {low:.1f} to {high:.1f}), "
        f"precision {100 * scores['precision']:.2f}, recall {100 * scores['recall']:.2f}, "
        f"on {scores['sentences']:,} sentences"
    )


def main() -> None:
    # Nothing leaves the machine but a model's download.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Redirected on Windows, the output's code page may have no Chinese.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="spanloop")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
