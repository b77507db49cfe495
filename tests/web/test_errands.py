import json

import pytest

from annotator.errors import UserError
from annotator.web import errands
from annotator.work.status import status
from tests.conftest import records


def test_large_work_gives_the_same_results_and_refusals_from_its_own_process(
    project, gold, tmp_path, monkeypatch
):
    monkeypatch.setattr(errands, "LARGE_BYTES", 0)
    monkeypatch.setattr(errands, "LARGE_SENTENCES", 0)
    monkeypatch.setattr(errands, "Project", None)  # so that nothing can run in this process
    [summary] = errands.add(project, errands.Upload([], records(gold[:5]), "in.jsonl"))
    assert summary.finished == status(project)["finished"] == 5
    path = tmp_path / "out.jsonl"
    errands.export(project, path, {"format": "jsonl"})
    texts = [json.loads(line)["text"] for line in path.read_text("utf-8").splitlines()]
    assert texts == [sentence.text for sentence in gold[:5]]
    with pytest.raises(UserError, match="no import 9"):
        errands.switch(project, 9, restore=False)
