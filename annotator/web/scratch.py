"""A private folder for a server's uploads and downloads, which does not outlive it for long."""

import shutil
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from filelock import FileLock

PREFIX = "spanloop-server-"


@contextmanager
def scratch_folder() -> Iterator[Path]:
    # A server that is killed, or whose window is closed, leaves its folder with people's text.
    for downloads in Path(tempfile.gettempdir()).glob(f"{PREFIX}*/downloads"):
        with suppress(OSError):  # the lock's Timeout is one
            with FileLock(downloads.with_name("lock"), timeout=0):
                pass
            shutil.rmtree(downloads.parent)
    with (
        tempfile.TemporaryDirectory(prefix=PREFIX, ignore_cleanup_errors=True) as name,
        FileLock(Path(name) / "lock"),
    ):
        (Path(name) / "downloads").mkdir()  # after the lock, since others look for it
        yield Path(name)
