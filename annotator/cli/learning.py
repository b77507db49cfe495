"""Commands that train a model and put it to use."""

import json
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator import home
from annotator.cli.common import (
    PATH,
    encoding_option,
    format_option,
    json_option,
    opened,
    progress_bar,
    project_argument,
    reading,
    score_line,
)
from annotator.errors import UserError
from models.strategies import STRATEGIES

if TYPE_CHECKING:
    from annotator.learning.tagging import TextTagger


@click.command()
@project_argument
def train(folder: Path) -> None:
    """Retrain the model on all labels. Beside a running app, its worker does the work."""
    from annotator.learning import foreground
    from annotator.work.status import status

    with opened(folder) as project:
        layout = "{desc} {percentage:3.0f}%|{bar}|{postfix}"
        with progress_bar("Starting", total=1, miniters=0, bar_format=layout) as bar:

            def show(job: Any) -> None:
                bar.desc = job.stage
                left = job.seconds_left and f"{bar.format_interval(job.seconds_left)} left"
                bar.set_postfix_str(left or "", refresh=False)
                bar.update(job.progress - bar.n)

            job = foreground.train(project, show)
        state = status(project)
    if job.state == "rejected":
        click.echo(
            "The retrained model is clearly worse on the control sentences, so it is not used."
        )
    click.echo(f"Model version {state['model_version']} is in use.")
    if state["control_scores"]:
        click.echo(f"Control sentences: {score_line(state['control_scores'])}")


@click.command()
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
    with reading("Scoring", file) as progress:
        scores = evaluate(tagger, formats.read(file, progress=progress(file), **options), file.name)
    if as_json:
        click.echo(json.dumps(scores))
        return
    click.echo(score_line(scores))
    for name, row in scores["labels"].items():
        click.echo(f"  {100 * row['f1']:5.1f}  {name} ({row['entities']:,} entities)")


@click.command()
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
    with reading("Tagging", file) as progress:
        documents = formats.read(file, progress=progress(file), **options)
        written = formats.write(output, tagger.tag_documents(documents))
    click.echo(f"Wrote {output}: {written}")


@click.command("export-model")
@project_argument
@click.argument("target", metavar="FOLDER", type=PATH)
def export_model(folder: Path, target: Path) -> None:
    """Write the model to a folder that works without Spanloop."""
    with opened(folder) as project:
        from annotator.learning.packaging import export_model

        export_model(project, target)
    click.echo(f"Wrote the model to {target}. Its README.md shows how to use it.")


@click.command()
@click.argument("train_file", metavar="TRAIN", type=PATH)
@click.argument("test_file", metavar="TEST", type=PATH)
@click.option("--budget", type=click.IntRange(1), required=True, help="Tokens to label.")
@click.option(
    "--strategy",
    "strategies",
    type=click.Choice(list(STRATEGIES)),
    multiple=True,
    default=["default"],
    help="Give it again to compare several.",
)
@click.option("--seed", type=click.IntRange(0, 2**32), default=0, help="Shuffles the pool.")
@click.option("--quick", is_flag=True, help="Leave out the retrains.")
@click.option("--model", help="The encoder. The language's default if not given.")
@click.option("--plot", type=PATH, help="Draw the curves to this .png, .svg or .pdf file.")
@json_option
def simulate(
    train_file: Path,
    test_file: Path,
    strategies: tuple[str, ...],
    plot: Path | None,
    as_json: bool,
    **options: Any,
) -> None:
    """Replay a labelled file as the annotator, and score the model as its labels grow."""
    from annotator import formats
    from annotator.learning import curves

    if plot:
        curves.check_target(plot)
    train, test = (list(formats.read(file)) for file in (train_file, test_file))
    from annotator.learning.simulation import simulations

    found: dict[str, list[dict[str, Any]]] = {name: [] for name in strategies}
    with progress_bar("Simulating", total=options["budget"] * len(found), unit=" tokens") as bar:
        for name, point in simulations(train, test, list(found), **options):
            found[name].append(point.figures())
            bar.update(sum(curve[-1]["tokens"] for curve in found.values() if curve) - bar.n)
    if as_json:
        click.echo(json.dumps({"curve": found[strategies[0]], "curves": found}))
    else:
        click.echo(curves.table(found))
    if plot:
        curves.draw({train_file.name: {name: [curve] for name, curve in found.items()}}, plot)


@click.command()
@project_argument
@click.argument("label")
@click.argument("file", type=PATH)
@encoding_option
def terms(folder: Path, label: str, file: Path, encoding: str | None) -> None:
    """Suggest the phrases in FILE, one a line, as LABEL. They replace its earlier list."""
    from annotator.work.terms import read_terms, set_terms

    with opened(folder) as project:
        count = set_terms(project, label, read_terms(file, encoding))
    click.echo(f"Terms of {label}: {count:,}.")


@click.command("start-from")
@project_argument
@click.argument("model")
@click.option("--match", default="", help="THEIRS=OURS, separated by commas. By name if not given.")
def start_from(folder: Path, model: str, match: str) -> None:
    """Start from a Hugging Face NER model or an exported one, which suggests at once."""
    from annotator.work import starters

    with opened(folder) as project:
        matches = starters.start_from(project, model, starters.parse_matches(match))
    click.echo(f"Starting from {model}, with {starters.format_matches(matches)}.")


def _tagger(folder: Path) -> "TextTagger":
    from annotator.learning.versions import open_tagger

    return open_tagger(home.find(folder))


COMMANDS = [train, evaluate, tag, export_model, simulate, terms, start_from]
