"""Commands that bring text and labels in, and take them out."""

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator.cli.common import (
    PATH,
    encoding_option,
    format_option,
    opened,
    progress_bar,
    project_argument,
    reading,
)

if TYPE_CHECKING:
    pass


@click.command("import")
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

    with opened(folder) as project, reading("Importing", *files) as progress:
        sources = [file_source(path, mode, progress=progress(path), **options) for path in files]
        summaries = import_sources(project, sources)
    click.echo("\n".join(map(str, summaries)))


@click.command()
@project_argument
@click.argument("file", type=PATH)
@format_option
@click.option("--all", "everything", is_flag=True, help="Add unfinished sentences, with a status.")
def export(folder: Path, file: Path, **options: Any) -> None:
    """Write the finished sentences to a file."""
    from annotator.work.exporting import export

    with opened(folder) as project:
        written = export(
            project,
            file,
            watch=lambda rows: progress_bar("Exporting", rows, unit=" sentences"),
            **options,
        )
    click.echo(f"Wrote {file}: {written}")


COMMANDS = [import_, export]
