"""Commands that back a project up, and put a backup back."""

from pathlib import Path

import click

from annotator import home
from annotator.cli.common import PATH, opened, project_argument


@click.command()
@project_argument
@click.argument("file", type=PATH, required=False)
def backup(folder: Path, file: Path | None) -> None:
    """Copy the project's database to FILE, or to its backups folder. The app may be running."""
    from annotator.work.backups import back_up

    with opened(folder) as project:
        click.echo(f"Wrote {back_up(project, file)}")


@click.command()
@project_argument
@click.argument("file", type=PATH)
def restore(folder: Path, file: Path) -> None:
    """Put a backup in place of the project's database, or make a new project from it."""
    from annotator.work.backups import restore

    aside = restore(home.find(folder), file)
    click.echo(f"Restored {file}." + (f" What it replaced is in {aside}" if aside else ""))


COMMANDS = [backup, restore]
