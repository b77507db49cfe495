"""Changes of labels where they meet disputes, scores, term lists and queues."""

import time
from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import func, select

from annotator.text.values import Sentence, Span
from annotator.work import (
    imports,
    labels,
    overlap,
    quality,
    reshaping,
    review,
    revisits,
    terms,
)
from db import bulk
from db.schema import Answer
from db.schema.learning import Term
from tests.conftest import add
from tests.teams import ANA, BO, LEAD, decide, exported, hire, say, take, taught, triples

TEXT, OTHER = "Ana left Oslo", "Bob left Rome"
NAME, CITY, VERB = (0, 3, "PER"), (9, 13, "LOC"), (4, 8, "VERB")
ORG, LOC, LATE = 2, 3, 5


@pytest.fixture
def team(project):
    add(project, [Sentence(TEXT), Sentence(OTHER)], "text")
    hire(project)
    return project


def retire_for_a_while(project, sentence_id=2, spans=(NAME,)):
    labels.retire(project, LOC)
    say(project, BO, sentence_id, spans)
    labels.restore(project, LOC)


def test_a_dispute_over_a_retired_label_comes_back_with_it(team):
    say(team, ANA, 1, [NAME, CITY])
    say(team, BO, 1, [NAME])
    retire_for_a_while(team)
    assert [item["id"] for item in review.waiting(team, "disputes")] == [1]


def test_a_second_opinion_during_a_retirement_loses_no_entity(team):
    say(team, ANA, 1, [NAME, CITY])
    retire_for_a_while(team, 1)
    assert exported(team) == {TEXT: [NAME, CITY]}


def test_answers_that_each_lacked_a_label_go_to_the_lead(team):
    say(team, ANA, 1, [CITY])
    labels.add_labels(team, ["VERB"])
    labels.retire(team, LOC)
    say(team, BO, 1, [VERB])
    labels.restore(team, LOC)
    [item] = review.waiting(team, "disputes")
    assert [triples(version["spans"]) for version in item["versions"]] == [[VERB, CITY]]


def test_settling_keeps_a_retired_labels_entities(team):
    say(team, ANA, 1, [NAME, CITY])
    say(team, BO, 1, [CITY])
    labels.retire(team, LOC)
    decide(team, review.waiting(team, "disputes")[0], [NAME])
    labels.restore(team, LOC)
    assert exported(team) == {TEXT: [NAME, CITY]}


@pytest.mark.parametrize("merged", [False, True])
def test_only_what_was_finished_during_a_retirement_is_unchecked(team, merged):
    if merged:
        labels.merge(team, 4, LOC)
    say(team, ANA, 1, [NAME])
    retire_for_a_while(team)
    assert [known for _, known in taught(team)] == [5, 4]
    assert labels.listing(team)[-1]["unchecked"] == revisits.send_again(team, LATE) == 1


def test_a_restored_label_is_still_scored(project):
    add(project, [Sentence(TEXT, spans=(Span(*CITY),))], "control")
    add(project, [Sentence(OTHER)], "text")
    hire(project)
    retire_for_a_while(project)
    with project.db.read() as session:
        [(right, found)] = quality.ControlSet(session).pairs({"1": [[9, 13, LATE]]}, ["1"])
    assert right == found == [CITY]


def test_a_late_label_that_the_lead_gave_in_review_is_scored(project):
    add(project, [Sentence(TEXT)], "control")
    hire(project)
    say(project, ANA, 1, [NAME], flag="")
    labels.add_labels(project, ["VERB"])
    decide(project, review.waiting(project, "flags")[0], [VERB])
    with project.db.read() as session:
        [(right, found)] = quality.ControlSet(session).pairs({"1": [[4, 8, LATE]]}, ["1"])
    assert right == found == [VERB]


def test_a_late_label_in_place_of_an_old_one_is_a_choice_between_them(team):
    say(team, ANA, 1, [CITY])
    labels.add_labels(team, ["TOWN"])
    say(team, BO, 1, [(9, 13, "TOWN")])
    [item] = review.waiting(team, "disputes")
    assert [triples(v["spans"]) for v in item["versions"]] == [[CITY], [(9, 13, "TOWN")]]


@pytest.mark.parametrize(
    "change", [lambda p: labels.merge(p, ORG, LOC), retire_for_a_while], ids=["merge", "restore"]
)
def test_a_term_list_follows_its_label(team, change):
    terms.set_terms(team, "LOC", ["Oslo"])
    change(team)
    assert terms.terms_of(team, "LOC", 9) == ["Oslo"]
    terms.set_terms(team, "LOC", [])
    with team.db.read() as session:
        assert session.scalar(select(Term)) is None


def test_no_change_to_one_label_recolours_another(team):
    def colours():
        return {label["name"]: label["colour"] for label in labels.listing(team)}

    before = colours()
    labels.merge(team, 1, ORG)
    retire_for_a_while(team, spans=[])
    assert len(set(before.values())) == 4
    assert colours() == {name: before[name] for name in ("ORG", "LOC", "DATE")}


def test_a_retired_labels_term_hides_no_other(team):
    terms.set_terms(team, "ORG", ["left Oslo"])
    terms.set_terms(team, "LOC", ["Oslo"])
    labels.retire(team, ORG)
    assert [triples(s["spans"]) for s in take(team, ANA, 2) if s["id"] == 1] == [[CITY]]


@pytest.mark.parametrize(
    ("vanish", "heirs"),
    [(lambda p: reshaping.split(p, LEAD, 1, 4), 2), (lambda p: imports.withdraw(p, 1), 0)],
    ids=["split", "withdraw"],
)
def test_nothing_waits_for_a_sentence_that_is_gone(team, vanish, heirs):
    overlap.set_share(team, 1, 2)
    take(team, ANA, 2)
    say(team, ANA, 1, [NAME])
    labels.add_labels(team, ["VERB"])
    revisits.send_again(team, LATE)
    vanish(team)
    assert (overlap.state(team)["waiting"], labels.listing(team)[-1]["sent_again"]) == (
        heirs,
        heirs,
    )


def test_a_share_of_nothing_calls_off_sentences_that_are_in_hand(team):
    overlap.set_share(team, 1, 2)
    take(team, ANA, 2)
    overlap.set_share(team, 0, 2)
    for id in (1, 2):
        say(team, ANA, id)
    assert take(team, BO) == []


def test_of_two_lists_set_at_once_one_stands_whole(team):
    lists = [[f"{town} {number}" for number in range(5000)] for town in ("Oslo", "Rome")]
    with ThreadPoolExecutor() as threads:
        list(threads.map(lambda lines: terms.set_terms(team, "LOC", lines), lists))
    assert terms.terms_of(team, "LOC", 20_000) in lists


def test_the_disputes_that_a_change_makes_do_not_pass_for_people_at_work(team, monkeypatch):
    say(team, ANA, 1, [CITY, (0, 3, "PER")])
    say(team, BO, 1, [(9, 13, "ORG")])
    assert bulk.people_at_work(team.db)
    stopped = time.time()
    labels.merge(team, ORG, LOC)
    with team.db.read() as session:
        assert session.scalar(select(func.max(Answer.created_at))) > stopped
    monkeypatch.setattr(bulk.time, "time", lambda: stopped + bulk.LATELY_SECONDS)
    assert not bulk.people_at_work(team.db)
