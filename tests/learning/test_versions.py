import pytest
import torch

from annotator.errors import UserError
from annotator.learning import retraining, versions
from annotator.learning.worker import Worker
from annotator.work import encoders, quality, retrains, steering
from annotator.work.status import status
from db import training
from db.schema import ModelVersion
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, take


def test_a_pinned_version_stays_in_use_and_on_disk_until_released(worker, project):
    first = status(project)["model_version"]
    answer(project, take(project, 1)["sentences"][0]["id"])
    settle(worker)
    steering.pin(project, first)
    answer(project, take(project, 1)["sentences"][0]["id"])
    for _ in range(4):
        retrains.request(project, "button")
        settle(worker)
    assert take(project, 1)["sentences"][0]["model_version"] == first
    assert versions.load_current(project).version.id == first

    steering.pin(project, None)
    settle(worker)
    assert take(project, 1)["sentences"][0]["model_version"] == first + 5
    with pytest.raises(UserError, match="not kept"):
        steering.pin(project, first + 2)


def test_a_retrain_that_is_clearly_worse_is_not_promoted(project, gold, small_encoder, monkeypatch):
    def ruined(*arguments, **options):
        tagger = yield from retrain(*arguments, **options)
        torch.nn.init.zeros_(tagger.head.weight)
        return tagger

    retrain = retraining.retrain
    monkeypatch.setattr(retraining, "retrain", ruined)
    encoders.choose_encoder(project, small_encoder)
    add(project, gold[200:240], "control")
    add(project, gold[:30])
    settle(Worker(project))
    job = read(project, training.last_job)
    assert (job.id, job.state) == (1, "rejected")
    current = read(project, training.current_version)
    rejected = read(project, lambda session: session.get(ModelVersion, current.id + 1))
    assert current.kind == "quick" and rejected.scores["f1"] < current.scores["f1"]
    steering.pin(project, rejected.id)
    assert status(project)["control_scores"] == rejected.scores


def test_earlier_models_are_scored_on_control_sentences_finished_later(
    project, gold, small_encoder
):
    encoders.choose_encoder(project, small_encoder)
    retrains.set_automatic(project, False)
    steering.choose_queue(project, "random", 0)
    add(project, gold, "text")
    truth, worker = {sentence.text: sentence.spans for sentence in gold}, Worker(project)
    for number in range(1, 65):
        [sentence] = take(project, 1)["sentences"]
        assert not sentence["control"]
        answer(project, sentence["id"], truth[sentence["text"]], shown=[], elapsed_ms=4000)
        if number in (4, 16, 32, 33, 34, 64):
            settle(worker)
    assert not read(project, quality.quality).curve

    for row in read(project, training.control_sentences):
        answer(project, row.id, truth[row.text])
    settle(worker)
    found = read(project, quality.quality)
    assert [point.sentences for point in found.curve] == [4, 16, 32, 64]
    assert (
        found.curve[0].f1
        < found.curve[-1].f1
        == pytest.approx(status(project)["control_scores"]["f1"])
    )
    assert all(point.low < point.f1 < point.high for point in found.curve)
    assert found.gain.likely > 0 and found.seconds_a_sentence == 4
    assert found.confusions[0].times >= found.confusions[-1].times > 0
    assert len(found.periods) == 6 and all(period.corrections > 1 for period in found.periods)


def test_the_leads_strategy_orders_the_queue(worker, project):
    steering.choose_queue(project, "least-confidence", 10)
    settle(worker)
    chances = [s["probability"] for s in take(project, 9)["sentences"] if not s["control"]]
    assert chances == sorted(chances)
