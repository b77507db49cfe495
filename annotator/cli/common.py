"""Arguments, progress bars and phrases that several commands share."""

import sys
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from annotator import home

if TYPE_CHECKING:
    from annotator.project import Project

PATH = click.Path(path_type=Path)
project_argument = click.argument("folder", metavar="PROJECT", type=PATH)
json_option = click.option("--json", "as_json", is_flag=True, help="Print JSON.")
format_option = click.option(
    "--format", help="The format's name, as in docs/formats.md. Worked out if not given."
)
encoding_option = click.option("--encoding", help="The file's encoding. Detected if not given.")


def opened(folder: Path) -> "Project":
    from annotator.project import Project

    return Project(home.find(folder))


def progress_bar(title: str, items: Any = None, **options: Any) -> Any:
    from tqdm import tqdm

    # In a log, a line now and then is progress enough.
    pace = 0.1 if sys.stderr.isatty() else 10
    return tqdm(items, title, delay=max(pace, 0.5), mininterval=pace, leave=False, **options)


@contextmanager
def reading(title: str, *files: Path) -> Iterator[Callable[[Path], Callable[[int], None]]]:
    """A bar over the files' bytes, and for each file the function that moves it."""
    read: dict[Path, int] = {}
    total = sum(file.stat().st_size for file in files if file.is_file())
    with progress_bar(title, total=total, unit="B", unit_scale=True) as bar:

        def move(file: Path, position: int) -> None:
            read[file] = position
            bar.update(sum(read.values()) - bar.n)

        yield lambda file: lambda position: move(file, position)


def score_line(scores: dict[str, Any]) -> str:
    low, high = (100 * end for end in scores["interval"])
    return (
        f"F1 {100 * scores['f1']:.2f} (95% interval {low:.1f} to {high:.1f}), "
        f"precision {100 * scores['precision']:.2f}, recall {100 * scores['recall']:.2f}, "
        f"on {scores['sentences']:,} sentences"
    )
