"""What the learner makes of labels that are withdrawn or given twice, and of a return."""

import pytest
from sqlalchemy import select

from annotator.learning.worker import Worker
from annotator.text.values import Sentence
from annotator.work import (
    answers,
    encoders,
    imports,
    labels,
    quality,
    retrains,
    starters,
    steering,
    terms,
)
from db import training
from db.schema import Suggestion
from tests import teams
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, take


def finish_a_retrain(project):
    retrains.request(project, "button")
    with project.db.write() as session:
        training.end_jobs(session, ["queued"], "done")


def test_withdrawing_or_restoring_most_labels_makes_a_retrain_due(project, gold):
    add(project, gold[:40])
    add(project, gold[40:160])
    for change in (imports.withdraw, imports.restore):
        finish_a_retrain(project)
        assert read(project, retrains.answers_until_due) > 0
        change(project, 2)
        assert read(project, retrains.answers_until_due) <= 0
    finish_a_retrain(project)
    for id in (1, 2):
        imports.withdraw(project, id)
    assert read(project, retrains.answers_until_due) > 0


@pytest.mark.parametrize(("withdrawn", "state"), [(False, "rejected"), (True, "done")])
def test_a_model_that_learnt_withdrawn_labels_keeps_no_other_out(
    project, gold, tiny_bert, monkeypatch, withdrawn, state
):
    encoders.choose_encoder(project, str(tiny_bert))
    retrains.set_automatic(project, False)
    add(project, gold[:4])
    add(project, gold[4:8])
    worker = settle(Worker(project))
    finish_a_retrain(project)
    if withdrawn:
        imports.withdraw(project, 2)
    monkeypatch.setattr(quality, "clearly_worse", lambda *_: True)
    retrains.request(project, "button")
    settle(worker)
    assert read(project, training.last_job).state == state


def test_a_second_opinion_on_a_learnt_sentence_does_not_calibrate(project):
    add(project, [Sentence("Ana left Oslo"), Sentence("Bob left Rome")], "text")
    teams.hire(project)
    learnt = teams.say(project, teams.ANA, 1)
    for id in (1, 2):
        teams.say(project, teams.BO, id)
    rows = read(project, lambda session: training.answers_after(session, learnt, 9))
    assert [row.id for row in rows] == [2]


def test_an_undone_answer_adds_no_corrections(project):
    add(project, [Sentence("Ana left Oslo")], "text")
    answer(project, 1, [(0, 3, "PER")], shown=[], key="slip")
    answers.undo(project, teams.LEAD, "slip")
    answer(project, 1, shown=[])
    assert [row.spans for row in read(project, training.answers_to_suggestions)] == [[]]


def test_a_starters_label_follows_a_merge(project, gold, classifier):
    add(project, gold[:20], "text")
    starters.start_from(project, classifier, {"LOC": "LOC"})
    labels.merge(project, 3, 2)
    settle(Worker(project))
    stored = read(project, lambda session: session.scalars(select(Suggestion.spans)).all())
    assert {span[2] for spans in stored for span in spans} == {2}


def test_a_control_sentence_corrects_no_term(project):
    terms.set_terms(project, "LOC", ["Oslo"])
    add(project, [Sentence("Ana left Oslo"), Sentence("Bob left Oslo")], "text")
    answer(project, 1, shown=teams.entities([(9, 13, "LOC")]))
    add(project, [Sentence("Ana left Oslo")], "control")
    assert teams.triples(take(project, 1)["sentences"][0]["spans"]) == [(9, 13, "LOC")]


def test_a_starter_can_be_pinned_before_the_next_encoder_has_learnt(project, gold, classifier):
    add(project, gold[:60], "text")
    starters.start_from(project, classifier, {})
    worker = settle(Worker(project))
    encoders.choose_encoder(project, "bilstm")
    settle(worker)
    steering.pin(project, 1)
    settle(worker)
    served = take(project, 60, client="tab")["sentences"]
    settle(worker)
    held = take(project, 0, client="tab", holding=[s["id"] for s in served])["held"]
    assert {s["model_version"] for s in held if not s["control"]} == {1}
