import gc
import shutil
import threading
import weakref
from http.server import BaseHTTPRequestHandler, HTTPServer

import pytest
import torch
from sqlalchemy import select

from annotator.errors import UserError
from annotator.learning import hub, versions
from annotator.learning.worker import Worker
from annotator.project import Project
from annotator.work import encoders, retrains
from annotator.work.labels import add_labels
from annotator.work.quality import ControlSet, quality
from annotator.work.status import status
from db import training
from db.schema import Job
from models import training as steps
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, take


def test_suggestions_are_distributions_and_control_sentences_get_none(worker, project):
    served = take(project, 40)["sentences"]
    assert {sentence["control"] for sentence in served} == {True, False}
    for sentence in served:
        if sentence["control"]:
            assert (sentence["spans"], sentence["marginals"]) == ([], None)
        else:
            sums = [sum(row.values()) for row in sentence["marginals"]]
            assert sums == pytest.approx([1] * len(sentence["tokens"]), abs=1e-3)
    chances = [sentence["probability"] for sentence in served if not sentence["control"]]
    assert sum(chances[:10]) < sum(chances[-10:])


def test_an_answer_updates_the_waiting_sentences(worker, project):
    first, second = take(project, 2, client="tab")["sentences"]
    answer(project, first["id"])
    worker.step()
    [updated] = take(project, 0, client="tab", holding=[second["id"]])["held"]
    assert updated["model_version"] == second["model_version"] + 1
    assert updated["marginals"] != second["marginals"]


def test_a_moved_project_resumes_with_its_retrained_model(worker, project, tmp_path):
    assert retrains.request(project, "button") == retrains.request(project, "button")
    settle(worker)
    job, version = read(project, training.last_job), read(project, training.current_version)
    assert (job.state, version.kind) == ("done", "retrain")
    assert job.losses[-1][0] > 0.9 and all(loss > 0 for _, loss in job.losses)
    assert version.scores["sentences"] > 0
    project.db.close()
    with Project(shutil.copytree(project.folder, tmp_path / "moved")) as moved:
        resumed = settle(Worker(moved))
        assert status(moved)["model_version"] == version.id
        answer(moved, take(moved, 1)["sentences"][0]["id"])
        settle(resumed)
        quick = read(moved, training.current_version)
    assert (quick.kind, quick.encoder_folder) == ("quick", version.encoder_folder)


def test_retrains_start_as_labels_grow_and_not_again_after_cancel(worker, project, gold):
    retrains.set_automatic(project, True)
    retrains.request_if_due(project, 0)
    worker.step()
    assert read(project, training.last_job).state == "running"
    retrains.cancel(project)
    settle(worker)
    assert read(project, training.current_version).kind == "quick"
    add(project, gold[100:150])
    settle(worker)
    states = read(project, lambda session: session.scalars(select(Job.state)).all())
    assert sorted(states) == ["cancelled", "done"]


def test_a_full_gpu_is_explained_and_the_model_stays(worker, project, monkeypatch):
    def full(*_):
        raise torch.OutOfMemoryError

    monkeypatch.setattr(steps, "_loss", full)
    before = status(project)["model_version"]
    retrains.request(project, "button")
    settle(worker)
    assert "GPU ran out of memory" in status(project)["retrain"]["error"]
    assert status(project)["model_version"] == before


@pytest.fixture
def broken_mirror():
    paths = []

    class Handler(BaseHTTPRequestHandler):
        def do_GET(self):
            paths.append(self.path)
            self.send_error(400)

    with HTTPServer(("127.0.0.1", 0), Handler) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        encoders.set_mirror(f"http://127.0.0.1:{server.server_port}")
        yield paths
        server.shutdown()


def test_learning_goes_on_after_a_failed_download(worker, project, broken_mirror):
    encoders.choose_encoder(project, "nobody/nothing")
    answer(project, take(project, 1)["sentences"][0]["id"])
    before = status(project)["model_version"]
    settle(worker)
    assert "nobody/nothing" in broken_mirror[0]
    assert "could not be downloaded" in read(project, training.worker).error
    assert status(project)["model_version"] > before

    encoders.choose_encoder(project, "bilstm")
    settle(worker)
    assert read(project, training.worker).error is None
    assert read(project, training.current_version).encoder == "bilstm"
    assert take(project, 1)["sentences"][0]["marginals"]


def test_a_label_added_later_is_learnt(worker, project):
    add_labels(project, ["THING"])
    sentence = take(project, 1)["sentences"][0]
    answer(project, sentence["id"], [(0, sentence["tokens"][0]["end"], "THING")])
    settle(worker)
    assert versions.load_current(project).tagger.labels[-1] == "THING"
    served = take(project, 9)["sentences"]
    things = sum(span["label"] == "THING" for s in served for span in s["spans"])
    assert things < 0.1 * sum(len(sentence["tokens"]) for sentence in served)


def test_a_damaged_model_is_rebuilt_from_the_labels(worker, project):
    version = read(project, training.current_version)
    head = project.models / version.folder / "head.safetensors"
    for damaged in (head.read_bytes()[:-64] + b"\x01" * 64, b"junk"):
        head.write_bytes(damaged)
        with pytest.raises(UserError, match="damaged"):
            versions.load_current(project)
    settle(Worker(project))
    assert versions.load_current(project).version.id > version.id


def test_old_versions_lose_their_files(worker, project):
    for sentence in take(project, 14)["sentences"]:
        answer(project, sentence["id"])
        worker.step()
    assert len(list(project.models.iterdir())) == 11


def test_an_encoder_without_its_tokenizer_is_refused(tiny_bert, tmp_path):
    folder = shutil.copytree(tiny_bert, tmp_path / "bert", ignore=lambda *_: ["tokenizer.json"])
    with pytest.raises(UserError, match="cannot be used as an encoder"):
        hub.fresh_encoder(str(folder))


def test_a_retrain_frees_the_model_before_it_without_the_garbage_collector(worker, project):
    gc.disable()
    try:
        for _ in range(2):
            encoder = worker.live.learner.encoder
            parts = [weakref.ref(part) for part in (*encoder.modules(), encoder.tokenizer)]
            del encoder
            retrains.request(project, "button")
            settle(worker)
            assert [part() for part in parts if part()] == []
    finally:
        gc.enable()


def test_control_sentences_with_no_entity_give_no_score(worker, project):
    assert status(project)["control_scores"]["entities"] and read(project, quality).curve
    for id in read(project, ControlSet).gold:
        answer(project, int(id))
    settle(worker)
    assert status(project)["control_scores"] is None and not read(project, quality).curve
