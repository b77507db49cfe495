"""Commands on a project's accounts."""

import sys
from pathlib import Path
from typing import Any

import click

from annotator.cli.common import opened, project_argument

name_argument = click.argument("name")
stdin_option = click.option(
    "--password-stdin", is_flag=True, help="Read the password from standard input."
)
invite_option = click.option(
    "--invite", is_flag=True, help="Print a link with which they choose their own password."
)


@click.group()
def user() -> None:
    """Manage accounts. Once a project has one, everyone signs in."""


@user.command()
@project_argument
@name_argument
@click.option(
    "--role", type=click.Choice(["lead", "annotator"]), default="annotator", show_default=True
)
@stdin_option
@invite_option
def add(folder: Path, name: str, role: Any, password_stdin: bool, invite: bool) -> None:
    """Add an account. The first lead keeps the work done so far."""
    from annotator.work import accounts

    with opened(folder) as project:
        if invite:
            click.echo(_link(accounts.invite(project, name, role)))
        else:
            accounts.add(project, name, role, _password(password_stdin))
            click.echo(f"Added {name} as {role}.")
        if not any(person["role"] == "lead" for person in accounts.listing(project)):
            click.echo("The project has no lead yet. Add one with --role lead.", err=True)


@user.command()
@project_argument
@name_argument
@stdin_option
@invite_option
def reset(folder: Path, name: str, password_stdin: bool, invite: bool) -> None:
    """Give an account a new password, which signs it out everywhere."""
    from annotator.work import accounts

    with opened(folder) as project:
        if invite:
            click.echo(_link(accounts.invite_again(project, name)))
        else:
            accounts.set_password(project, name, _password(password_stdin))
            click.echo(f"{name} has a new password.")


@user.command()
@project_argument
@name_argument
@click.option("--revoke", is_flag=True, help="End all of this account's tokens instead.")
def token(folder: Path, name: str, revoke: bool) -> None:
    """Print a new token, with which a script acts as this account."""
    from annotator.work import accounts

    with opened(folder) as project:
        if revoke:
            accounts.revoke(project, name, "token")
            click.echo(f"The tokens of {name} no longer work.")
        else:
            click.echo(accounts.new_token(project, name))


@user.command()
@project_argument
@name_argument
def remove(folder: Path, name: str) -> None:
    """Close an account. Its answers stay."""
    from annotator.work import accounts

    with opened(folder) as project:
        accounts.remove(project, name)
    click.echo(f"Removed {name}. Their answers stay.")


@user.command("list")
@project_argument
def show(folder: Path) -> None:
    """List the accounts."""
    from annotator.work import accounts

    with opened(folder) as project:
        for person in accounts.listing(project):
            note = "" if person["joined"] else " (yet to choose a password)"
            click.echo(f"{person['role']:<10} {person['name']}{note}")


def _password(from_stdin: bool) -> str:
    if from_stdin:
        return sys.stdin.readline().rstrip("\r\n")
    return click.prompt("Password", hide_input=True, confirmation_prompt=True)


def _link(invitation: str) -> str:
    return f"Within a week, they open this at the app's address: /join/{invitation}"


COMMANDS = [user]
