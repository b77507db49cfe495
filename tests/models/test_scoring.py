import json

import numpy as np
import pytest

from models import bootstrap, scoring


def score(gold, found):
    return scoring.score(list(zip(gold, found, strict=True)))


def test_only_exact_spans_count():
    gold = [[(0, 3, "PER"), (3, 6, "PER"), (8, 12, "JOB-NAME")], [(0, 5, "O")], []]
    found = [[(0, 6, "PER"), (8, 12, "JOB-NAME")], [(0, 5, "O")], [(1, 2, "PER")]]
    scores = score(gold, found)
    assert (scores["precision"], scores["recall"], scores["f1"]) == (0.5, 0.5, 0.5)
    by_label = {name: row["f1"] for name, row in scores["labels"].items()}
    assert by_label == {"JOB-NAME": 1, "O": 1, "PER": 0}


@pytest.mark.parametrize("found", [[[]], [[(0, 1, "PER")]]])
def test_no_gold_entities_give_plain_json(found):
    assert json.loads(json.dumps(score([[]], found), allow_nan=False))["f1"] == 0


def test_the_interval_narrows_with_more_sentences_and_is_never_a_point():
    right, wrong = [(0, 1, "A")], [(0, 2, "A")]
    few, many = (score([right] * 5 * n, ([right] * 4 + [wrong]) * n)["interval"] for n in (2, 100))
    assert few[0] < many[0] < 0.8 < many[1] < few[1]
    assert score([right] * 3, [right] * 3)["interval"][0] < 0.7


def test_calibration_error_is_the_weighted_gap_of_each_bin():
    honest = [(0.9, True)] * 9 + [(0.9, False)]
    assert scoring.calibration_error(honest) == pytest.approx(0)
    assert scoring.calibration_error(honest + [(1.0, False), (0.2, True)] * 5) == pytest.approx(
        0.45
    )
    assert scoring.calibration_error([]) == 0


def test_a_model_is_clearly_worse_only_beyond_luck():
    def model(wrong):
        return np.array([(0, 2)] * wrong + [(2, 2)] * (100 - wrong))

    assert bootstrap.clearly_worse(model(20), model(10))
    assert not bootstrap.clearly_worse(model(12), model(10))
    assert not bootstrap.clearly_worse(model(10), model(20))
    assert not bootstrap.clearly_worse(model(0)[:0], model(0)[:0])
