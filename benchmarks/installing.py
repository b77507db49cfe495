"""Installs the committed code as a user would, and runs the whole loop with the `spanloop` command.

python -m benchmarks.installing [wheel] [git] [--model bilstm]

The environment is new and outside the checkout. Only torch is pinned, so the rest is the newest
that pyproject.toml allows. The loop runs in a folder whose models.py and db.py must not be used.
"""

import argparse
import io
import json
import os
import re
import subprocess
import sys
import tempfile
import urllib.request
import venv
from contextlib import chdir
from importlib.resources import files
from pathlib import Path
from uuid import uuid4
from zipfile import ZipFile

from annotator import demo
from benchmarks.driving import App, require, wait_for

ROOT = Path(__file__).parent.parent
PACKAGES = ("annotator", "db", "models")
SCRIPTS = "Scripts" if sys.platform == "win32" else "bin"


def run(*command: object) -> str:
    words = [str(word) for word in command]
    return subprocess.run(words, stdout=subprocess.PIPE, encoding="utf-8", check=True).stdout


def install(source: str, environment: Path) -> None:
    pip = [environment / SCRIPTS / "python", "-I", "-m", "pip", "--disable-pip-version-check"]
    wanted: str | Path = f"git+{ROOT.as_uri()}"
    if source == "wheel":
        clone = environment.with_name("clone")
        run("git", "clone", "--quiet", ROOT, clone)
        run(*pip, "wheel", "--no-deps", "--wheel-dir", clone / "dist", clone)
        [wanted] = clone.glob("dist/*.whl")
    [torch] = re.findall(r"(?m)^torch==\S+", (ROOT / "requirements.txt").read_text("utf-8"))
    run(*pip, "uninstall", "--yes", "spanloop")
    run(*pip, "install", wanted, torch)
    run(*pip, "check")
    listed = run(*pip, "show", "--files", "spanloop").replace("\\", "/").split()
    committed = run("git", "-C", ROOT, "ls-tree", "-r", "--name-only", "HEAD", *PACKAGES).split()
    lacking = set(committed) - set(listed)
    require(not lacking, f"not installed: {lacking}")


def write_inputs() -> None:
    for name in (*PACKAGES, "random"):
        Path(f"{name}.py").write_text(f"raise SystemExit('the wrong {name}.py')", "utf-8")
    gold = [demo.gold(line) for line in (files(demo) / "zh.txt").read_text("utf-8").splitlines()]
    records = ({"text": s.text, "spans": [span._asdict() for span in s.spans]} for s in gold[:20])
    Path("标注.jsonl").write_text("\n".join(map(json.dumps, records)), "utf-8")
    Path("原文.txt").write_text("\n\n".join(sentence.text for sentence in gold[20:60]), "utf-8")


def annotate(app: App) -> None:
    route = f"/api/projects/{app.call('/api/project')['id']}"

    def version() -> int:
        return app.call(f"{route}/next", {"count": 0})["model"]["version"] or 0

    def accept_some() -> bool:
        """Whether any came with a suggestion."""
        sentences = app.call(f"{route}/next", {"count": 2})["sentences"]
        for each in sentences:
            body = {"key": uuid4().hex, "sentence_id": each["id"], "spans": each["spans"]}
            app.call(f"{route}/answers", body)
        return any(each["marginals"] for each in sentences)

    def fetch(path: str) -> bytes:
        with urllib.request.urlopen(app.url + path) as reply:
            return reply.read()

    first = wait_for(version, 600, pause=1)
    wait_for(accept_some, pause=5)
    wait_for(lambda: version() > first, pause=1)
    require(b"gradio" in fetch("/") and fetch("/spanloop/editor.js"), "the page is not served")
    for options in ({"format": "xlsx"}, {"with_model": True}):
        require(fetch(app.call(f"{route}/exports", options)["url"]), "an export is empty")
    notice = app.handle(app.handler("export_model")["id"], [])[0]
    archive = ZipFile(io.BytesIO(fetch(re.findall('href="(.*?)"', notice)[0])))
    require("head.safetensors" in str(archive.namelist()), "the page's model has no weights")


def whole_loop(spanloop: Path, model: str) -> None:
    write_inputs()
    run(spanloop, "new", "项目", "--model", model)
    run(spanloop, "import", "项目", "标注.jsonl", "原文.txt")
    with App(Path("项目"), program=[spanloop]) as app:
        annotate(app)
    run(spanloop, "train", "项目")
    f1 = json.loads(run(spanloop, "evaluate", "项目", "标注.jsonl", "--json"))["f1"]
    require(f1 > 0.5, f"F1 is {f1} on the training sentences")
    run(spanloop, "export", "项目", "out.jsonl")
    finished = json.loads(run(spanloop, "status", "项目", "--json"))["finished"]
    require(Path("out.jsonl").read_bytes().count(b"\n") == finished > 20, "answers are missing")
    run(spanloop, "export-model", "项目", "模型")
    run(spanloop, "tag", "模型", "原文.txt", "--output", "tagged.jsonl")
    require(b'"label"' in Path("tagged.jsonl").read_bytes(), "nothing was tagged")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("sources", nargs="*", default=["wheel", "git"])
    parser.add_argument("--model", default="bilstm")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as name:
        environment = Path(name) / "environment"
        os.environ.pop("PYTHONPATH", None)
        os.environ |= {"SPANLOOP_HOME": name, "PYTHONIOENCODING": "utf-8"}
        venv.create(environment, with_pip=True)
        for source in options.sources:
            (folder := Path(name) / source).mkdir()
            with chdir(folder):
                install(source, environment)
                whole_loop(environment / SCRIPTS / "spanloop", options.model)
            print(f"From {source}: the whole loop ran.", flush=True)


if __name__ == "__main__":
    main()
