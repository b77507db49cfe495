"""The command line. Each command imports what it needs, since torch and Gradio take seconds."""

import io
import os
import sys

import click

from annotator.cli import backups, data, learning, people, projects
from annotator.errors import UserError


@click.group(
    commands=[
        command
        for module in (projects, data, learning, people, backups)
        for command in module.COMMANDS
    ],
    invoke_without_command=True,
    context_settings={"help_option_names": ["-h", "--help"]},
)
@click.pass_context
def commands(context: click.Context) -> None:
    """Label named entities with a model that learns as you go. With no command, open the app."""
    if context.invoked_subcommand is None:
        context.invoke(projects.serve)


def main() -> None:
    # Nothing leaves the machine but a model's download.
    os.environ["HF_HUB_DISABLE_TELEMETRY"] = "1"
    # Or a process that we start would take a random.py in the working directory for Python's.
    os.environ["PYTHONSAFEPATH"] = "1"
    # Redirected on Windows, the output's code page may have no Chinese.
    if isinstance(sys.stdout, io.TextIOWrapper):
        sys.stdout.reconfigure(errors="backslashreplace")
    try:
        commands(prog_name="spanloop")
    except (UserError, OSError) as error:
        sys.exit(f"Error: {error}")
    except UnicodeEncodeError as error:  # a name's bytes were not in the locale's encoding
        sys.exit(
            f"Error: {error.object[:80]!r} is not valid text in the locale's encoding "
            f"({sys.getfilesystemencoding()}). Give another name, or change the locale."
        )
