import numpy as np
import pytest
import torch

from models import calibration, outlook, scheme, selection, window
from models.encoders import load_encoder
from models.head import Head, Prediction
from models.learner import Learner
from models.selection import Reading
from models.strategies import STRATEGIES
from models.targets import Example


def reading(p, direction=0, words=("two", "words")):
    marginals = np.array([[p, 1 - p, 0, 0, 0]] * len(words), np.float32)
    prediction = Prediction([0] * len(words), [], marginals, float(np.log(p)))
    return Reading(words, torch.eye(3)[[direction] * len(words)], prediction)


def score(name, reading):
    return STRATEGIES[name].score(reading.words, reading.prediction)


@pytest.mark.parametrize("name", STRATEGIES)
def test_all_strategies_but_random_prefer_doubt(name):
    unsure, sure = (score(name, reading(p)) for p in (0.5, 0.99))
    assert unsure == sure if name == "random" else unsure > sure


def test_a_varied_selection_avoids_twins():
    readings = [reading(0.5), reading(0.51), reading(0.7, 1), reading(0.99, 2)]
    scores = [score("default", each) for each in readings]
    assert selection.select(Head(3, 1), readings, scores, 3) == [0, 2, 3]
    assert selection.select(Head(3, 1), readings, scores, 3, varied=False) == [0, 1, 2]
    assert selection.select(Head(3, 1), readings[1:], scores[1:], 1, taken=readings[:1]) == [1]


def test_the_window_stays_bounded_and_keeps_the_best(tiny_bert, gold, monkeypatch):
    monkeypatch.setattr(window, "WINDOW_TOKENS", 200)
    learner, pool = Learner(load_encoder(tiny_bert), Head(96, 1)), window.Window()
    pool.words = {id: sentence.text.split() for id, sentence in enumerate(gold[:60])}
    best = list(pool.rank(learner, STRATEGIES["mnlp"], 3, {99: ["held"]}).readings)
    assert best[0] == 99 and pool.words.keys() >= set(best[1:])
    assert 150 < sum(map(len, pool.words.values())) <= 200


@pytest.mark.parametrize("boldness", [0.8, 2.0])
def test_calibration_finds_how_much_too_sure_a_model_is(boldness):
    torch.manual_seed(0)
    head = Head(5, 1).requires_grad_(False)
    head.weight.copy_(boldness * torch.eye(5))
    head.bias.zero_()
    features = list(2 * torch.randn(3000, 1, 5))
    entity = scheme.entity_tags(0, 1)[0]
    truths = [torch.rand(()) < torch.sigmoid(rows[0, entity] - rows[0, 0]) for rows in features]
    examples = [Example(["a"], np.eye(5, dtype=bool)[[entity * int(truth)]]) for truth in truths]
    found = calibration.Calibration(1.2)
    found.observe(head, features, examples)
    assert found.temperature == pytest.approx(boldness, rel=0.2)


def test_next_best_readings_follow_the_best_one():
    torch.manual_seed(0)
    head = Head(4, 2)
    torch.nn.init.normal_(head.weight)
    features = [3 * torch.randn(3, 4)]
    [plain], [full] = head.predict(features), head.predict(features, readings=100)
    assert full.entities == plain.entities
    chances = np.exp([full.log_probability, *(p for _, p in full.alternatives)])
    assert list(chances) == sorted(chances, reverse=True) and chances.sum() == pytest.approx(
        1, 1e-4
    )


def test_the_outlook_follows_the_curve_and_admits_ignorance():
    def models(*wrong, sentences=2000):
        return [np.array([(0, 2)] * n + [(2, 2)] * (sentences - n)) for n in wrong]

    steep = outlook.doubling_gain([100, 200, 400], models(800, 560, 400))
    flat = outlook.doubling_gain([100, 200, 400], models(400, 400, 400))
    assert flat.low < 0 < flat.high < steep.high and flat.likely < steep.low < steep.likely < 0.1
    assert outlook.doubling_gain([100, 200, 400], models(8, 6, 4, sentences=20)) is None
    assert outlook.doubling_gain([380, 400], models(410, 400)) is None
