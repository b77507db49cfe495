import json
import subprocess
import sys
from pathlib import Path

import pytest

from annotator import cli
from benchmarks.driving import environment
from tests.conftest import records

CASES = Path(__file__).with_name("cases")


@pytest.fixture
def run(monkeypatch, capsys, tmp_path):
    """Runs a command in this process, and gives its output or its refusal."""
    monkeypatch.chdir(tmp_path)

    def run(*arguments, refused=False):
        monkeypatch.setattr(sys, "argv", ["spanloop", *map(str, arguments)])
        with pytest.raises(SystemExit) as stop:
            cli.main()
        assert bool(stop.value.code) == refused, stop.value.code
        return stop.value.code if refused else capsys.readouterr().out

    return run


def test_from_a_file_to_a_model_and_back(run, gold):
    Path("gold.jsonl").write_text(records(gold[:30]), "utf-8")
    run("new", "p", "--model", "bilstm")
    assert "30 sentences" in run("import", "p", "gold.jsonl")
    assert "Model version 1" in run("train", "p")
    state = json.loads(run("status", "p", "--json"))
    assert (state["finished"], state["model_version"], state["language"]) == (30, 1, "en")
    assert "bilstm" in run("status", "p")

    run("export", "p", "gold.conll")
    scores = json.loads(run("evaluate", "p", "gold.conll", "--json"))
    assert scores["f1"] > 0.8 and set(scores["labels"]) == {"PER", "ORG", "LOC", "DATE"}
    run("export-model", "p", "model")
    for source in ("p", "model"):
        run("tag", source, "gold.jsonl", "--output", f"{source}.jsonl")
    assert Path("p.jsonl").read_bytes() == Path("model.jsonl").read_bytes()
    assert "F1 100.00" in run("evaluate", "model", "p.jsonl")
    assert "no labelled sentences" in run("evaluate", "p", CASES / "utf16.txt", refused=True)
    assert "in use" in run("export-model", "p", "model", refused=True)


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["status", "nowhere"], "no project at nowhere"),
        (["new", "p"], "already a project"),
        (["new", "q", "--model", "./missing"], "no config.json"),
        (["new", "q", "--labels", "\udcc8\udccb"], "locale's encoding"),
        (["import", "p", "missing.txt"], "no such file"),
        (["import", "p", CASES / "cut-off.jsonl"], "cut-off.jsonl, line 3"),
        (["export", "p", "out.docx"], "cannot tell the format"),
        (["train", "p"], "nothing to learn"),
        (["tag", "p", CASES / "utf16.txt", "--output", "out.jsonl"], "no model yet"),
        (["serve", "p", "--host", "0.0.0.0"], "no accounts"),
    ],
)
def test_a_mistake_gets_one_message(run, arguments, cause):
    run("new", "p")
    assert cause in run(*arguments, refused=True)


def test_light_commands_import_nothing_heavy(project):
    command = [sys.executable, "-X", "importtime", "-m", "annotator", "status", project.folder]
    imports = subprocess.run(command, env=environment(), capture_output=True, check=True).stderr
    assert b"sqlalchemy" in imports
    assert not any(name in imports for name in (b" torch", b" gradio", b" alembic"))


def test_every_command_is_documented():
    manual = (Path(__file__).parent.parent / "docs" / "commands.md").read_text("utf-8")
    assert [name for name in cli.commands.commands if f"`{name} " not in manual] == []


def test_simulate_prints_and_draws_its_curves(run, gold, tiny_bert, tmp_path):
    (tmp_path / "gold.jsonl").write_text(records(gold[:40]), "utf-8")
    arguments = [
        "simulate",
        "gold.jsonl",
        "gold.jsonl",
        "--model",
        tiny_bert,
        "--quick",
        "--budget",
    ]
    both = ["--strategy", "default", "--strategy", "random"]
    reply = json.loads(run(*arguments, 300, *both, "--plot", "curve.svg", "--json"))
    assert reply["curve"] == reply["curves"]["default"] != reply["curves"]["random"]
    assert reply["curve"][-1].keys() >= {"tokens", "sentences", "corrections", "f1"}
    assert "<svg" in (tmp_path / "curve.svg").read_text("utf-8")
    assert "does not cover one sentence" in run(*arguments, 1, refused=True)
    assert ".png" in run(*arguments, 300, "--plot", "curve.doc", refused=True)


def test_a_head_start_from_the_command_line(run, classifier, tmp_path):
    run("new", "p", "--labels", "Place")
    (tmp_path / "places.txt").write_text("Oslo\n\nLima\nOslo\n", "utf-8")
    assert "Terms of Place: 2." in run("terms", "p", "Place", "places.txt")
    assert "LOC=Place" in run("start-from", "p", classifier)
