"""The folder where projects made in the page live, and the settings shared by all projects."""

import json
import os
from dataclasses import asdict, dataclass, field
from pathlib import Path

from annotator.errors import UserError


def folder() -> Path:
    return Path(os.environ.get("SPANLOOP_HOME") or Path.home() / "Spanloop")


def expanded(given: str | Path) -> Path:
    """Path.expanduser would raise on the ~ of an unknown user."""
    return Path(os.path.expanduser(given))  # noqa: PTH111


def find(given: Path) -> Path:
    """A path as given or, if nothing is there, the project of that name made in the page."""
    given = expanded(given)
    at_home = folder() / given
    return at_home if not given.exists() and at_home.is_dir() else given


@dataclass
class Preferences:
    recent: list[str] = field(default_factory=list)  # project folders, the last opened first
    hub_mirror: str | None = None

    @classmethod
    def load(cls) -> "Preferences":
        path = folder() / "preferences.json"
        try:
            return cls(**json.loads(path.read_bytes())) if path.exists() else cls()
        except (ValueError, TypeError) as error:
            raise UserError(f"{path} is damaged ({error}). Mend it or delete it.") from None

    def save(self) -> None:
        folder().mkdir(parents=True, exist_ok=True)
        draft = folder() / f"preferences.{os.getpid()}.tmp"
        draft.write_text(json.dumps(asdict(self), indent=1), "utf-8")
        draft.replace(folder() / "preferences.json")
