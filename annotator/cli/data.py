"""Commands that bring text and labels in, and take them out."""

import re
import time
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
)

if TYPE_CHECKING:
    from annotator.text.values import Sentence
    from annotator.work.exporting import Tagger

# A file's text must not steer the terminal.
_CONTROL = re.compile(r"[\x00-\x09\x0b-\x1f\x7f-\x9f]")


@click.command("import")
@project_argument
@click.argument("files", metavar="FILE...", type=PATH, nargs=-1, required=True)
@click.option(
    "--as",
    "mode",
    type=click.Choice(["labels", "text", "suggestions", "control"]),
    default="labels",
    help="What a file's labels become. labels: finished answers. text: they are dropped. "
    "suggestions: they are shown to be checked. control: they only score the model.",
)
@click.option("--preview", "--dry-run", is_flag=True, help="Print the summary and add nothing.")
@click.option("--skip-bad", is_flag=True, help="Skip bad records and list them.")
@format_option
@encoding_option
@click.option("--text-column", metavar="NAME", help="The column or key that holds the text.")
@click.option("--sheet", metavar="NAME,…", help="The sheets of a workbook, by title or number.")
@click.option("--tag-names", metavar="O,B-PER,…", help="The names of numbered tags, from 0 on.")
@click.option(
    "--offsets",
    type=click.Choice(["code-points", "utf-16", "composed"]),
    help="What the offsets count, where a file does not show it.",
)
def import_(folder: Path, files: tuple[Path, ...], preview: bool, **options: Any) -> None:
    """Add sentences from files, folders and zips. If one is bad, nothing is added."""
    from annotator.work import importing
    from annotator.work.sources import file_sources

    sizes = [file.stat().st_size for file in files if file.is_file()]
    total = sum(sizes) if len(sizes) == len(files) else None
    bar = progress_bar("Reading", total=total, unit="B", unit_scale=True)
    with opened(folder) as project, bar:
        sources = file_sources(files, progress=lambda done: bar.update(done - bar.n), **options)
        summaries = (importing.preview if preview else importing.import_sources)(project, sources)
    for summary in summaries:
        _print(str(summary).replace("\n", "\n  "))
        for sentence in summary.samples[: 3 if len(summaries) < 4 else 0]:
            _print(f"  > {_marked(sentence)}")
    if preview:
        click.echo("This was a preview: nothing was added.")


def _marked(sentence: "Sentence") -> str:
    from annotator.text.documents import highlights

    text = sentence.text
    for start, end, label in reversed(highlights(sentence)):
        text = f"{text[:start]}[{text[start:end]}|{label}]{text[end:]}"
    line = " ".join(text.split())
    return line if len(line) <= 200 else f"{line[:200]}…"


def _print(text: str) -> None:
    click.echo(_CONTROL.sub(" ", text))


@click.command()
@project_argument
@click.option("--withdraw", type=int, metavar="N", help="Hide this import's text and labels.")
@click.option("--restore", type=int, metavar="N", help="Bring it back, with the work done on it.")
def imports(folder: Path, withdraw: int | None, restore: int | None) -> None:
    """List the imports by number, or withdraw or restore one."""
    from annotator.work import imports

    with opened(folder) as project:
        if withdraw is not None:
            _print(f"Withdrew {imports.withdraw(project, withdraw).name}.")
        if restore is not None:
            _print(f"Restored {imports.restore(project, restore).name}.")
        for row in imports.listing(project):
            when = time.strftime("%Y-%m-%d %H:%M", time.localtime(row.created_at))
            state = "withdrawn" if row.withdrawn else f"as {row.mode}"
            _print(f"{row.id:>3}  {when}  {state:<14}  {row.summary.splitlines()[0]}")


def _names(_context: click.Context, _option: click.Option, given: tuple[str, ...]) -> list[str]:
    return [name.strip() for entry in given for name in entry.split(",") if name.strip()]


@click.command()
@project_argument
@click.argument("file", type=PATH)
@format_option
@click.option("--all", "everything", is_flag=True, help="Add unfinished sentences, with a status.")
@click.option(
    "--state",
    "states",
    multiple=True,
    callback=_names,
    help="Only these of finished, partial, disputed, skipped and untouched.",
)
@click.option("--documents", "by_document", is_flag=True, help="A record for each whole document.")
@click.option("--annotator", metavar="NAME", help="This person's own answers, agreed or not.")
@click.option("--label", "labels", multiple=True, help="Only entities with this label. Repeatable.")
@click.option("--with-entities", is_flag=True, help="Only records that hold an entity.")
@click.option("--with-model", is_flag=True, help="The model labels the unfinished rest.")
@click.option("--split", metavar="80/10/10", help="Three files: train, dev and test.")
@click.option("--seed", type=int, default=0, help="Of the split.")
def export(folder: Path, file: Path, **options: Any) -> None:
    """Write the finished sentences to a file."""
    from annotator.work.exporting import export

    def open_tagger() -> "Tagger":
        from annotator.learning import versions

        return versions.open_tagger(project.folder).tag_documents

    with opened(folder) as project:
        written = export(
            project,
            file,
            open_tagger=open_tagger,
            watch=lambda documents: progress_bar("Exporting", documents, unit=" documents"),
            **options,
        )
    _print(f"Wrote {', '.join(map(str, written.files))}: {written}")


COMMANDS = [import_, imports, export]
