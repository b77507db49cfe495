"""The real launch.py, with real venv and pip, around a stand-in app and tiny local wheels."""

import ast
import json
import os
import shutil
import subprocess
import sys
import tomllib
import zipfile
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import pytest
from packaging.requirements import Requirement
from packaging.utils import canonicalize_name

ROOT = Path(__file__).parent.parent

APP = """
import json, os, sys
import models, tiny.late
print(json.dumps({
    "arguments": sys.argv[1:], "cwd": os.getcwd(), "pid": os.getpid(), "prefix": sys.prefix,
    "models": models.__file__, "tiny": tiny.late.VERSION,
}))
sys.exit(7 if "fail" in sys.argv else 0)
"""

# Ends pip between two files of one wheel, with no clean-up, as a power cut would.
POWER_CUT = """
import os, sys
def cut(event, arguments):
    if event == "open" and str(arguments[0]).endswith("late.py") and "w" in (arguments[1] or ""):
        os._exit(137)
sys.addaudithook(cut)
"""


@dataclass
class Checkout:
    root: Path
    wheels: Path
    cwd: Path

    @property
    def site_packages(self) -> Path:
        return next((self.root / ".venv").glob("**/site-packages"))

    def publish(self, name: str, version: str, files: dict[str, str]) -> None:
        info = f"{name}-{version}.dist-info"
        # Metadata first, so that pip takes a half-written package for an installed one.
        contents = {
            f"{info}/METADATA": f"Metadata-Version: 2.1\nName: {name}\nVersion: {version}\n",
            f"{info}/WHEEL": "Wheel-Version: 1.0\nRoot-Is-Purelib: true\nTag: py3-none-any\n",
            f"{info}/RECORD": "",
            **files,
        }
        contents[f"{info}/RECORD"] = "".join(f"{path},,\n" for path in contents)
        with zipfile.ZipFile(self.wheels / f"{name}-{version}-py3-none-any.whl", "w") as wheel:
            for path, text in contents.items():
                wheel.writestr(path, text)

    def require_tiny(self, version: str) -> None:
        files = {"tiny/__init__.py": "", "tiny/late.py": f"VERSION = {version!r}"}
        self.publish("tiny", version, files)
        (self.root / "requirements.txt").write_text(f"tiny=={version}\n")

    def start(self, *arguments: str) -> subprocess.Popen[str]:
        env = {name: value for name, value in os.environ.items() if not name.startswith("PIP_")}
        env |= {
            "PIP_CONFIG_FILE": os.devnull,
            "PIP_FIND_LINKS": self.wheels.as_uri(),
            "PIP_NO_INDEX": "1",
            "PATH": str(self.cwd),  # no browser
        }
        return subprocess.Popen(
            [sys.executable, self.root / "launch.py", *arguments],
            cwd=self.cwd,
            env=env,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            text=True,
        )

    def launch(self, *arguments: str) -> "Run":
        return finish(self.start(*arguments))


@dataclass
class Run:
    pid: int
    code: int
    stdout: str
    stderr: str

    @property
    def report(self) -> Any:
        assert self.stdout, self.stderr
        return json.loads(self.stdout)


def finish(process: subprocess.Popen[str]) -> Run:
    stdout, stderr = process.communicate(timeout=180)
    assert "Traceback" not in stderr, stderr
    return Run(process.pid, process.returncode, stdout, stderr)


def make_checkout(folder: Path) -> Checkout:
    checkout = Checkout(folder / "a checkout", folder / "wheels", folder / "elsewhere")
    for path in (checkout.root / "annotator", checkout.wheels, checkout.cwd):
        path.mkdir(parents=True)
    shutil.copy(ROOT / "launch.py", checkout.root)
    (checkout.root / "annotator/__init__.py").touch()
    (checkout.root / "annotator/__main__.py").write_text(APP)
    (checkout.root / "models.py").touch()
    checkout.require_tiny("1")
    return checkout


@pytest.fixture(scope="module")
def first(tmp_path_factory: pytest.TempPathFactory) -> tuple[Checkout, list[Run]]:
    """One environment for the module, as each takes seconds; made by two launches at once."""
    checkout = make_checkout(tmp_path_factory.mktemp("launch").resolve())
    processes = [checkout.start(), checkout.start()]
    return checkout, [finish(process) for process in processes]


@pytest.fixture
def checkout(first: tuple[Checkout, list[Run]], tmp_path: Path) -> Iterator[Checkout]:
    """The installed checkout, put back as it was after the test."""
    checkout = first[0]
    shutil.copytree(checkout.root, tmp_path / "saved", symlinks=True)
    yield checkout
    shutil.rmtree(checkout.root)
    (tmp_path / "saved").rename(checkout.root)


def test_first_launches_install_once_and_keep_stdout_clean(first):
    checkout, runs = first
    for run in runs:
        assert run.code == 0
        assert Path(run.report["prefix"]) == checkout.root / ".venv"
    messages = "".join(run.stderr for run in runs)
    assert messages.count("The download is about") == 1
    assert messages.index("The download is about") < messages.index("Successfully installed")
    assert "waiting" in messages


def test_later_launch_is_silent_and_passes_arguments_and_exit_code(first):
    run = first[0].launch("fail", "two words", "--json")
    assert (run.code, run.stderr) == (7, "")
    assert run.report["arguments"] == ["fail", "two words", "--json"]


@pytest.mark.skipif(sys.platform == "win32", reason="Windows has no exec")
def test_app_replaces_the_launcher_so_signals_reach_it(first):
    run = first[0].launch()
    assert run.report["pid"] == run.pid


def test_working_directory_is_kept_and_shadows_nothing(first):
    checkout = first[0]
    for name in ("models.py", "annotator.py", "tiny.py"):
        (checkout.cwd / name).write_text("raise SystemExit('shadowed')")
    report = checkout.launch().report
    assert Path(report["cwd"]) == checkout.cwd
    assert Path(report["models"]) == checkout.root / "models.py"


def test_changed_requirements_are_installed(checkout):
    checkout.require_tiny("2")
    assert checkout.launch().report["tiny"] == "2"
    assert checkout.launch().stderr == ""


def test_swapped_in_build_survives_launches_and_unrelated_changes(checkout):
    metadata = checkout.site_packages / "tiny-1.dist-info/METADATA"
    metadata.write_text(metadata.read_text().replace("\nVersion: 1", "\nVersion: 1+cu130"))
    metadata.parent.rename(metadata.parent.with_name("tiny-1+cu130.dist-info"))
    (checkout.site_packages / "tiny/late.py").write_text("VERSION = '1+cu130'")
    assert checkout.launch().report["tiny"] == "1+cu130"

    checkout.publish("other", "1", {"other.py": ""})
    (checkout.root / "requirements.txt").write_text("tiny==1\nother==1\n")
    assert checkout.launch().report["tiny"] == "1+cu130"
    assert (checkout.site_packages / "other.py").exists()


def test_half_installed_package_is_replaced(checkout):
    (checkout.site_packages / "power_cut.py").write_text(POWER_CUT)
    (checkout.site_packages / "power_cut.pth").write_text("import power_cut")
    checkout.require_tiny("3")
    assert checkout.launch().code != 0
    assert (checkout.site_packages / "tiny-3.dist-info/METADATA").exists()
    assert not (checkout.site_packages / "tiny/late.py").exists()

    assert checkout.launch().report["tiny"] == "3"


def test_failed_install_is_explained_and_spares_the_environment(checkout):
    (checkout.root / "requirements.txt").write_text("absent==1\n")
    run = checkout.launch()
    assert (run.code, run.stdout) == (1, "")
    assert "The install failed" in run.stderr

    checkout.require_tiny("1")
    run = checkout.launch()
    assert (run.code, run.stderr) == (0, "")


def test_moved_environment_is_rebuilt(checkout, tmp_path):
    moved = Checkout(tmp_path / "moved", checkout.wheels, checkout.cwd)
    shutil.copytree(checkout.root, moved.root, symlinks=True)
    run = moved.launch()
    assert "Setting up" in run.stderr
    assert run.report["tiny"] == "1"


def test_environment_without_its_python_is_rebuilt(checkout):
    for python in (checkout.root / ".venv").glob("*/python*"):
        if not python.is_dir():
            python.unlink()
    assert checkout.launch().report["tiny"] == "1"


def test_test_command_installs_tools_and_tries_the_browser_once(checkout):
    report = "import json, os, sys; print(json.dumps([os.getcwd(), *sys.argv[1:]]))"
    checkout.publish("pytest", "1", {"pytest.py": report})
    checkout.publish("playwright", "1", {"playwright.py": "print('offline'); raise SystemExit(1)"})
    (checkout.root / "requirements-dev.txt").write_text("pytest==1\nplaywright==1\n")
    run = checkout.launch("test", "-k", "crf")
    assert (run.code, run.report) == (0, [str(checkout.root), "-k", "crf"])
    assert "offline" in run.stderr
    assert checkout.launch("test").stderr == ""


@pytest.mark.parametrize(
    ("pretence", "explanation"),
    [
        ("sys.version_info = (3, 10, 4)", "3.10 is too old"),
        ("sys.version_info = (3, 99, 0)", "3.99 is too new"),
        ("sys.maxsize = 2**31 - 1", "32-bit"),
        ("sys.platform = 'darwin'; platform.machine = lambda: 'x86_64'", "Intel Macs"),
        ("sys.modules['ensurepip'] = None", "apt install python3."),
    ],
)
def test_unsuitable_python_is_explained(tmp_path, pretence, explanation):
    root = make_checkout(tmp_path).root
    script = f"import launch, platform, sys; {pretence}; launch.main([])"
    run = subprocess.run([sys.executable, "-Ec", script], cwd=root, capture_output=True, text=True)
    assert (run.returncode, run.stdout) == (1, "")
    assert explanation in run.stderr
    assert not (root / ".venv").exists()


def test_launcher_has_no_syntax_newer_than_python_3_6():
    tree = ast.parse((ROOT / "launch.py").read_text(encoding="utf-8"), feature_version=(3, 6))
    imported = {node.module for node in tree.body if isinstance(node, ast.ImportFrom)}
    assert "__future__" not in imported


def test_every_dependency_is_pinned_within_its_range():
    lines = (ROOT / "requirements.txt").read_text(encoding="utf-8").splitlines()
    pins = dict(line.split("==") for line in lines if line[:1].isalpha())
    pins = {canonicalize_name(name): version for name, version in pins.items()}
    project = tomllib.loads((ROOT / "pyproject.toml").read_text(encoding="utf-8"))["project"]
    for dependency in map(Requirement, project["dependencies"]):
        assert pins[canonicalize_name(dependency.name)] in dependency.specifier
