import pytest

from annotator.errors import UserError
from annotator.text.values import Sentence
from annotator.work import exporting, labels, overlap, presenting, review, revisits
from annotator.work.dashboard import dashboard
from db import corpus
from tests.conftest import add
from tests.teams import ANA, BO, decide, exported, hire, say, take, taught, triples

TEXT, OTHER = "Ana left Oslo", "Bob left Rome"
NAME, CITY, CLUB, VERB = (0, 3, "PER"), (9, 13, "LOC"), (9, 13, "ORG"), (4, 8, "VERB")
PER, ORG, LOC, LATE = 1, 2, 3, 5


@pytest.fixture
def team(project):
    add(project, [Sentence(TEXT), Sentence(OTHER)], "text")
    hire(project)
    say(project, ANA, 1, [NAME, CITY])
    return project


def version(project):
    with project.db.read() as session:
        return corpus.settings(session).label_set_version


def test_an_answer_on_its_way_survives_two_labels_swapping_names(team):
    before = version(team)
    for id, name in ((PER, "spare"), (LOC, "PER"), (PER, "LOC")):
        labels.edit(team, id, name=name)
    say(team, BO, 2, [NAME, CITY], label_set_version=before)
    assert list(exported(team).values()) == [[(0, 3, "LOC"), (9, 13, "PER")]] * 2


@pytest.mark.parametrize(("source", "target", "name"), [(LOC, ORG, "ORG"), (ORG, LOC, "LOC")])
def test_a_merge_ends_a_dispute_and_keeps_both_labels_entities(team, source, target, name):
    say(team, BO, 1, [NAME, CLUB])
    labels.merge(team, source, target)
    say(team, BO, 2, [CITY, CLUB])
    assert exported(team) == {TEXT: [NAME, (9, 13, name)], OTHER: [(9, 13, name)]}
    assert taught(team)[0] == (f"S-PER O S-{name}", 4)
    assert dashboard(team)["agreement"]["f1"] == 1
    labels.add_labels(team, list({"ORG", "LOC"} - {name}))
    assert len(labels.listing(team)) == 4


def test_a_retired_label_is_hidden_and_comes_back_whole(team):
    labels.retire(team, LOC)
    assert exported(team) == {TEXT: [NAME]} and taught(team) == [("S-PER O O", 4)]
    assert triples(presenting.open_sentence(team, ANA, 1)["saved"]) == [NAME]
    labels.restore(team, LOC)
    assert exported(team) == {TEXT: [NAME, CITY]}
    assert not any(label["unchecked"] for label in labels.listing(team))


def test_correcting_a_sentence_keeps_a_retired_labels_entities(team):
    labels.retire(team, LOC)
    say(team, ANA, 1, based_on=presenting.open_sentence(team, ANA, 1)["answer_id"])
    labels.restore(team, LOC)
    assert exported(team) == {TEXT: [CITY]}


def test_a_restored_label_is_unknown_in_what_was_finished_meanwhile(team):
    labels.retire(team, LOC)
    say(team, ANA, 2, [NAME])
    labels.restore(team, LOC)
    assert exported(team)[TEXT] == [NAME, CITY]
    assert taught(team) == [("S-PER O S-LOC", 5), ("S-PER O O", 4)]


def test_nobody_is_held_to_a_label_that_they_did_not_have(team):
    labels.add_labels(team, ["VERB"])
    say(team, BO, 1, [NAME, VERB, CITY])
    assert exported(team) == {TEXT: [NAME, VERB, CITY]}
    assert dashboard(team)["agreement"]["f1"] == 1


def test_settling_a_dispute_does_not_deny_a_late_label(team):
    say(team, BO, 1, [NAME, CLUB])
    labels.add_labels(team, ["VERB"])
    decide(team, review.waiting(team, "disputes")[0], [NAME, CLUB])
    assert taught(team) == [("S-PER O S-ORG", 4)]


def test_a_sentence_sent_round_again_is_amended_by_anyone(team):
    labels.add_labels(team, ["VERB"])
    assert revisits.send_again(team, LATE) == 1
    [sentence] = take(team, BO)
    assert triples(sentence["saved"]) == [NAME, CITY]
    say(team, BO, 1, [NAME, VERB, CLUB], based_on=sentence["answer_id"])
    assert exported(team) == {TEXT: [NAME, VERB, CLUB]}
    assert [sentence["id"] for sentence in take(team, ANA, 5)] == [2]
    assert labels.listing(team)[-1]["unchecked"] == labels.listing(team)[-1]["sent_again"] == 0


def test_a_skipped_revisit_comes_last_and_a_shared_one_stays_hidden(team):
    overlap.set_share(team, 1, 2)
    take(team, ANA)
    say(team, ANA, 2, [NAME])
    labels.add_labels(team, ["VERB"])
    revisits.send_again(team, LATE)
    for id in (1, 2):
        say(team, BO, id, status="skipped")
    served = take(team, BO, 5)
    assert [(s["id"], triples(s["saved"])) for s in served] == [(2, []), (1, [NAME, CITY])]


@pytest.mark.parametrize(
    ("change", "cause"),
    [
        (lambda p: labels.edit(p, PER, name="ORG"), "Merge the two"),
        (lambda p: labels.edit(p, PER, name=" "), "needs a name"),
        (lambda p: labels.edit(p, PER, colour="red; x: y"), "written like"),
        (lambda p: labels.merge(p, PER, PER), "another label"),
        (lambda p: labels.merge(p, PER, 99), "merged or retired"),
        (lambda p: labels.restore(p, PER), "not retired"),
        (lambda p: (labels.retire(p, PER), labels.add_labels(p, ["PER"])), "Restore it"),
        (lambda p: [labels.retire(p, id) for id in range(1, 5)], "at least one"),
    ],
)
def test_a_bad_change_is_refused(project, change, cause):
    with pytest.raises(UserError, match=cause):
        change(project)


def test_an_export_counts_the_sentences_that_may_lack_a_late_label(team, tmp_path):
    def report(**options):
        return str(exporting.export(team, tmp_path / "out.jsonl", **options))

    assert "may lack" not in report()
    labels.add_labels(team, ["VERB"])
    assert "may lack it: 1." in report() and "may lack" not in report(labels=["PER"])
