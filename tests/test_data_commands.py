import json
from pathlib import Path

from tests.conftest import records
from tests.test_cli import CASES, run  # noqa: F401


def test_preview_import_withdraw_and_export(run, gold):  # noqa: F811
    Path("in").mkdir()
    Path("in/gold.jsonl").write_text(records(gold[:10]) + '{"text": "Hi", "spans": 1}', "utf-8")
    run("new", "p")
    assert "in/gold.jsonl, line 11" in run("import", "p", "in", refused=True)
    previewed = run("import", "p", "in", "--skip-bad", "--preview")
    assert run("imports", "p") == ""
    summary = run("import", "p", "in", "--skip-bad")
    assert previewed.startswith(summary) and "line 11" in summary and "|PER]" in summary

    run("import", "p", CASES / "brat-crlf.txt", CASES / "brat-crlf.ann", "--as", "suggestions")
    assert "withdrawn" in run("imports", "p", "--withdraw", 2).splitlines()[-1]
    assert json.loads(run("status", "p", "--json"))["sentences"] == 10
    run("export", "p", "out.conll", "--split", "80/20", "--label", "PER")
    assert Path("out.test.conll").read_text("utf-8").count("\n\n") == 2
    assert "B-LOC" not in Path("out.train.conll").read_text("utf-8")
    run("export", "p", "pairs", "--format", "brat")
    assert len(list(Path("pairs").glob("*.ann"))) == 10
    assert "in use" in run("export", "p", "pairs", "--format", "brat", refused=True)
    assert "no model yet" in run("export", "p", "out.jsonl", "--with-model", refused=True)
