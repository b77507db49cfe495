"""Prepare .venv on first use, then run Spanloop in it: python launch.py [COMMAND | test].

Python 3.6 must be able to run this file far enough to say that it is too old, hence the quoted
annotations. Standard output belongs to the command, so all else goes to standard error.
"""

import errno
import hashlib
import importlib.util
import os
import platform
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

ROOT = Path(__file__).resolve().parent
VENV = ROOT / ".venv"
PYTHON = VENV / ("Scripts/python.exe" if sys.platform == "win32" else "bin/python")
LOCK = VENV / "launch.lock"
ORIGIN = VENV / "launch.origin"
UNFINISHED = VENV / "launch.unfinished"
BROWSER_TRIED = VENV / "launch.browser"

# What the pinned torch has wheels for.
OLDEST, NEWEST = (3, 11), (3, 14)
SYSTEMS = "Windows on x64, macOS 14 or later on Apple silicon, and Linux with glibc 2.28 or later"
ADVICE = "Install 64-bit Python 3.11 to 3.14 (python.org has it) and run launch.py with that."


def say(message: str) -> None:
    print(message, file=sys.stderr, flush=True)


def check_python() -> None:
    version = "{}.{}".format(*sys.version_info)
    if sys.version_info[:2] < OLDEST:
        sys.exit(f"Python {version} is too old for Spanloop. {ADVICE}")
    if sys.version_info[:2] > NEWEST:
        sys.exit(f"Python {version} is too new for the PyTorch that Spanloop uses. {ADVICE}")
    if sys.maxsize < 2**32:
        sys.exit(f"This Python is 32-bit, and PyTorch has no 32-bit build. {ADVICE}")
    if sys.platform == "darwin" and platform.machine() != "arm64":
        sys.exit(f"This Python is for Intel Macs, but PyTorch runs only on {SYSTEMS}.")
    if not all(importlib.util.find_spec(name) for name in ("venv", "ensurepip")):
        sys.exit(
            "This Python cannot make virtual environments. On Debian or Ubuntu, run\n"
            f"    sudo apt install python{version}-venv\nand then launch again."
        )


def read(path: Path) -> str:
    return path.read_text(encoding="utf-8", errors="replace") if path.exists() else ""


def origin() -> str:
    """A value that changes when .venv is moved, or its Python is replaced or removed."""
    interpreter = PYTHON.resolve()
    for line in read(VENV / "pyvenv.cfg").splitlines():
        # Windows has no link to follow: its python.exe starts the one named here.
        if sys.platform == "win32" and line.startswith("home = "):
            interpreter = Path(line[len("home = ") :]) / "python.exe"
    return ascii([str(VENV.resolve()), str(interpreter), os.path.lexists(interpreter)])


def stamp(name: str) -> Path:
    return VENV / f"{name}.sha256"


def digest(name: str) -> str:
    return hashlib.sha256((ROOT / name).read_bytes()).hexdigest()


def is_ready(names: "list[str]") -> bool:
    intact = not UNFINISHED.exists() and PYTHON.exists() and read(ORIGIN) == origin()
    return intact and all(read(stamp(name)) == digest(name) for name in names)


def is_reusable() -> bool:
    # pip takes a half-written package for a whole one, so nothing interrupted can be trusted.
    if UNFINISHED.exists() or read(ORIGIN) not in ("", origin()):
        return False
    probe = (
        f"import pip, sys; sys.exit(sys.version_info < {OLDEST} or sys.prefix == sys.base_prefix)"
    )
    try:
        return subprocess.call([str(PYTHON), "-I", "-c", probe], stderr=subprocess.DEVNULL) == 0
    except OSError:
        return False


def try_lock(descriptor: int) -> bool:
    try:
        if sys.platform == "win32":
            import msvcrt

            msvcrt.locking(descriptor, msvcrt.LK_NBLCK, 1)
        else:
            import fcntl

            fcntl.flock(descriptor, fcntl.LOCK_EX | fcntl.LOCK_NB)
    except OSError as error:
        if error.errno in (errno.EACCES, errno.EAGAIN):
            return False
        raise
    return True


def run_module(*arguments: str) -> bool:
    # -I, or pip would count packages on PYTHONPATH as installed. Children inherit the lock.
    command = [str(PYTHON), "-I", "-m", *arguments]
    return subprocess.call(command, cwd=ROOT, stdout=sys.stderr, close_fds=False) == 0


def rebuild() -> None:
    size = "3 GB, as PyTorch brings CUDA" if sys.platform == "linux" else "0.5 GB"
    say(f"Setting up Spanloop in {VENV}\nThe download is about {size}.")
    say("If it is interrupted, launch again: finished downloads are kept.")
    for path in set(VENV.iterdir()) - {LOCK, UNFINISHED}:
        if path.is_dir() and not path.is_symlink():
            shutil.rmtree(path)
        else:
            path.unlink()
    # sys.executable is gone by now if the user had activated .venv.
    command = [getattr(sys, "_base_executable", sys.executable), "-I", "-m", "venv", str(VENV)]
    # Captured, since venv answers Ctrl+C with a traceback.
    made = subprocess.run(command, capture_output=True, errors="replace", close_fds=False)
    if made.returncode:
        sys.exit(f"Python could not make {VENV}:\n{made.stdout}{made.stderr}")


def packages() -> "dict[Path, int]":
    paths = [*VENV.glob("lib/*/site-packages/*"), *VENV.glob("Lib/site-packages/*")]
    return {path: path.lstat().st_mtime_ns for path in paths if path.name != "__pycache__"}


def install(names: "list[str]") -> None:
    reusable = is_reusable()
    UNFINISHED.touch()
    if reusable:
        say(f"Updating {VENV} from {' and '.join(names)}; only what is missing is downloaded.")
    else:
        rebuild()
    before = packages()
    files = [f"--requirement={name}" for name in names]
    if not run_module("pip", "install", "--disable-pip-version-check", *files):
        # A failed download harms nothing, and must not cost the user a working environment.
        if reusable and packages() == before:
            UNFINISHED.unlink()
        sys.exit(
            "\nThe install failed; pip's reason is above. Check the network and the free disk "
            "space, then launch again.\nIf pip was online but found no matching distribution, "
            f"the packages are not built for this system. They are built for {SYSTEMS}."
        )
    ORIGIN.write_text(origin(), encoding="utf-8")
    for name in names:
        stamp(name).write_text(digest(name), encoding="utf-8")
    UNFINISHED.unlink()


def prepare(names: "list[str]") -> None:
    if is_ready(names):
        return
    check_python()
    VENV.mkdir(exist_ok=True)
    with LOCK.open("a") as lock:
        # If only the launcher is killed, the pip that it leaves running must keep the lock.
        os.set_inheritable(lock.fileno(), sys.platform != "win32")
        if not try_lock(lock.fileno()):
            say("Another launch is installing; waiting for it.")
            while not try_lock(lock.fileno()):
                time.sleep(0.2)
        if not is_ready(names):
            install(names)


def prepare_browser() -> None:
    on_path = any(map(shutil.which, ("chromium", "chromium-browser", "google-chrome")))
    if on_path or read(BROWSER_TRIED) == digest("requirements-dev.txt"):
        return
    say("Downloading Chromium for the browser tests.")
    if not run_module("playwright", "install", "chromium"):
        say(f"Going on without it. To try again: {PYTHON} -m playwright install chromium")
    BROWSER_TRIED.write_text(digest("requirements-dev.txt"), encoding="utf-8")


def hand_over(module: str, arguments: "list[str]") -> None:
    # -P keeps a models.py or db.py in the working directory from shadowing ours.
    command = [str(PYTHON), "-P", "-m", module, *arguments]
    inherited = os.environ.get("PYTHONPATH", "").split(os.pathsep)
    os.environ["PYTHONPATH"] = os.pathsep.join([str(ROOT), *filter(None, inherited)])
    if sys.platform == "win32":
        # Windows has no true exec. Ctrl+C reaches the child too, which decides when to stop.
        signal.signal(signal.SIGINT, lambda *_: None)
        sys.exit(subprocess.call(command))
    os.execv(command[0], command)


def main(arguments: "list[str]") -> None:
    try:
        if arguments[:1] == ["test"]:
            prepare(["requirements.txt", "requirements-dev.txt"])
            prepare_browser()
            os.chdir(ROOT)
            hand_over("pytest", arguments[1:])
        else:
            prepare(["requirements.txt"])
            hand_over("annotator", arguments)
    except KeyboardInterrupt:
        say("\nStopped. Launch again to finish setting up.")
        sys.exit(130)
    except OSError as error:
        sys.exit(f"Could not set up {VENV}: {error}")


if __name__ == "__main__":
    main(sys.argv[1:])
