"""Whole commands, start-up included."""

import subprocess
from collections.abc import Iterator
from pathlib import Path

import click

from annotator import cli
from benchmarks import pools
from benchmarks.driving import COMMAND, environment
from benchmarks.sweep import Times

IMPORTED = 1000
LEARNT = 100


def every_command(group: click.Group = cli.commands) -> Iterator[str]:
    for name, command in group.commands.items():
        if isinstance(command, click.Group):
            yield from (f"{name} {inner}" for inner in every_command(command))
        else:
            yield name


def run(times: Times, name: str, *arguments: object) -> None:
    command = [*COMMAND, *name.partition(":")[0].split(), *map(str, arguments)]
    with times.of(name):
        options = {"input": b"a password\n", "stdout": subprocess.DEVNULL, "env": environment()}
        subprocess.run(command, check=True, **options)


def time_model(times: Times, scratch: Path, pool: pools.Pool) -> None:
    """Their time is the model's and not the pool's, so they get a small project of their own."""
    scratch.mkdir()
    folder, model = scratch / "project", scratch / "model"
    file = pool.write(scratch / "gold.jsonl", range(LEARNT), labelled=True)
    run(times, "new", folder, "--model", "bilstm")
    run(Times(), "import", folder, file)
    run(times, "train", folder)
    run(times, "evaluate", folder, file)
    run(times, "tag", folder, file, "--output", scratch / "tagged.jsonl")
    run(times, "export-model", folder, model)
    run(times, "start-from", folder, model)
    run(times, "simulate", file, file, "--budget", 300, "--quick", "--model", "bilstm")


def time_all(times: Times, folder: Path, pool: pools.Pool, size: int) -> None:
    file = pool.write(folder.with_name("more.jsonl"), range(size, size + IMPORTED), labelled=True)
    terms, backup = folder.with_name("terms.txt"), folder.with_name("backup.sqlite")
    terms.write_text("\n".join(f"Name {number}" for number in range(IMPORTED)), "utf-8")
    run(times, "--help")
    run(times, "status", folder)
    run(times, f"import: {IMPORTED:,} labelled", folder, file)
    run(times, "imports", folder)
    run(times, "imports: withdraw the pool", folder, "--withdraw", 1)
    run(times, "imports: restore the pool", folder, "--restore", 1)
    run(times, "export: the finished tenth", folder, folder.with_name("out.jsonl"))
    run(times, "terms", folder, pool.labels[0], terms)
    run(times, "user add", folder, "Zed", "--password-stdin")
    run(times, "user reset", folder, "Zed", "--password-stdin")
    run(times, "user token", folder, "Zed")
    run(times, "user list", folder)
    run(times, "user remove", folder, "Zed")
    run(times, "backup", folder, backup)
    run(times, "restore", folder, backup)
