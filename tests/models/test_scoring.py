import json

import pytest

from models.scoring import score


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
