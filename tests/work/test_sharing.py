import random
from itertools import combinations

import pytest
from nltk.metrics.agreement import AnnotationTask
from sqlalchemy import update

from annotator.errors import UserError
from annotator.text.values import Sentence, Span
from annotator.work import answers, exporting, overlap, presenting, reshaping, review
from annotator.work.dashboard import dashboard
from db.schema import Lease
from tests.conftest import add
from tests.teams import ANA, BO, CY, LEAD, decide, exported, hire, say, take, taught, triples

TEXT = "Ana left Oslo"
NAME, CITY, CLUB = (0, 3, "PER"), (9, 13, "LOC"), (9, 13, "ORG")


@pytest.fixture
def team(project):
    add(project, [Sentence(TEXT)], "text")
    hire(project)
    return project


@pytest.fixture
def disputed(team):
    say(team, ANA, 1, [NAME, CITY], key="ana")
    say(team, BO, 1, [NAME, CLUB], key="bo")
    return team


def test_a_lease_keeps_others_off_and_a_late_answer_is_kept(team):
    assert len(take(team, ANA, client="tab")) == 1
    assert take(team, BO, client="tab") == []
    with team.db.write() as session:
        session.execute(update(Lease).values(expires_at=0))
    assert len(take(team, BO)) == 1
    say(team, BO, 1, [NAME])
    say(team, ANA, 1, [CITY])
    [item] = review.waiting(team, "disputes")
    assert [version["authors"] for version in item["versions"]] == [["Bo"], ["Ana"]]


@pytest.mark.parametrize("second", [BO, LEAD])
def test_a_shared_sentence_goes_to_each_person_unaided(team, second):
    overlap.set_share(team, 1, 3)
    [first] = take(team, ANA)
    say(team, ANA, 1, [(0, 2, "PER")])
    assert take(team, ANA, aside=True) == []
    assert take(team, second) == [first]
    say(team, ANA, 1, [(0, 1, "PER")])
    assert take(team, CY) == []
    say(team, second, 1)
    assert take(team, CY) == [first]
    say(team, CY, 1)
    assert overlap.state(team)["waiting"] == 0


def test_the_share_is_kept(project, gold):
    add(project, gold[:80], "text")
    overlap.set_share(project, 0.25, 2)
    served = [sentence for sentence in take(project, LEAD, 80) if not sentence["control"]]
    shared = [s for s in served if s["reason"] == presenting.REASONS["overlap"]]
    assert 0.1 < len(shared) / len(served) < 0.4


def test_an_annotator_is_shown_no_answer_but_their_own(disputed):
    def saved(user):
        return triples(presenting.open_sentence(disputed, user, 1)["saved"])

    assert [saved(user) for user in (ANA, BO, CY)] == [[NAME, CITY], [NAME, CLUB], []]
    decide(disputed, review.waiting(disputed, "disputes")[0], [CITY])
    assert [saved(user) for user in (BO, CY, LEAD)] == [[NAME, CLUB], [], [CITY]]


def test_a_dispute_trains_as_unsure_and_is_held_back(disputed, tmp_path):
    assert taught(disputed) == [("S-PER O ?", 4)]
    assert exported(disputed) == {}
    assert "disagree: 1." in str(exporting.export(disputed, tmp_path / "out.jsonl"))
    [item] = review.waiting(disputed, "disputes")
    assert [[span["differs"] for span in v["spans"]] for v in item["versions"]] == [[0, 1]] * 2


def test_the_settled_answer_trains_exports_and_outlasts_later_ones(disputed):
    key = decide(disputed, review.waiting(disputed, "disputes")[0], [NAME, CLUB])
    say(disputed, CY, 1, key="late")
    assert exported(disputed) == {TEXT: [NAME, CLUB]}
    assert taught(disputed) == [("S-PER O S-ORG", 4)]
    review.undo(disputed, LEAD, key)
    [item] = review.waiting(disputed, "disputes")
    assert len(item["versions"]) == 3


def test_a_dispute_ends_when_its_authors_come_to_agree(disputed):
    [item] = review.waiting(disputed, "disputes")
    say(disputed, BO, 1, [NAME, CITY])
    assert exported(disputed) == {TEXT: [NAME, CITY]}
    with pytest.raises(answers.Conflict):
        decide(disputed, item, [])


def test_unfinished_work_never_displaces_a_colleagues_answer(team):
    say(team, ANA, 1, [NAME])
    say(team, BO, 1, [CITY], status="partial")
    assert exported(team) == {TEXT: [NAME]}


def test_only_a_lead_corrects_a_colleagues_answer(team):
    first = say(team, ANA, 1, [NAME])
    say(team, BO, 1, [CITY], based_on=first)
    assert exported(team) == {}
    say(team, LEAD, 1, [CLUB], based_on=presenting.open_sentence(team, LEAD, 1)["answer_id"])
    assert exported(team) == {TEXT: [CLUB]}


def test_people_outrank_a_file(project):
    add(project, [Sentence(TEXT, spans=(Span(*CITY),))])
    hire(project)
    say(project, ANA, 1, [CLUB])
    assert exported(project) == {TEXT: [CLUB]}


def test_a_flag_waits_until_the_lead_has_read_it(team):
    say(team, ANA, 1, status="skipped", flag="Which Oslo?")
    [item] = review.waiting(team, "flags")
    say(team, BO, 1, status="skipped", flag="")
    [item] = review.waiting(team, "flags")
    first, second = item["flags"]
    assert (first["author"], first["note"]) == ("Ana", "Which Oslo?")
    decide(team, item, [CITY], flags=[first["id"]])
    [item] = review.waiting(team, "flags")
    decide(team, item, None, flags=[second["id"]])
    assert review.waiting(team, "flags") == [] and exported(team) == {TEXT: [CITY]}
    assert presenting.open_sentence(team, ANA, 1)["flag"] is None


def test_an_undo_that_is_refused_changes_nothing(team):
    flag = say(team, ANA, 1, flag="Which Oslo?")
    key = decide(team, review.waiting(team, "flags")[0], [CITY], flags=[flag])
    with pytest.raises(UserError, match="no answer"):
        review.undo(team, BO, key)
    assert review.waiting(team, "flags") == []


def test_agreement_equals_a_count_made_from_the_answers(project):
    chance = random.Random(0)
    add(project, [Sentence(f"a b c d {number}") for number in range(12)], "text")
    hire(project)
    votes, marked = [], {}
    for id in range(1, 13):
        truth = chance.choices([None, "PER", "LOC"], k=4)
        for user in chance.sample([ANA, BO, CY], chance.choice([1, 2, 2, 3])):
            labels = [t if chance.random() < 0.8 else "LOC" for t in truth]
            marked[id, user] = {(2 * i, 2 * i + 1, x) for i, x in enumerate(labels) if x}
            say(project, user, id, marked[id, user])
            votes += [(user, (id, i), str(label)) for i, label in enumerate([*labels, None])]
    decide(project, review.waiting(project, "disputes")[0], [])

    def f1(users, label=None):
        pairs = [
            [{span for span in marked[id, user] if label in (None, span[2])} for user in pair]
            for id in range(1, 13)
            for pair in combinations(users, 2)
            if all((id, user) in marked for user in pair)
        ]
        return 2 * sum(len(a & b) for a, b in pairs) / sum(len(a) + len(b) for a, b in pairs)

    def alpha(votes):
        return pytest.approx(AnnotationTask(list(votes)).alpha())

    found = dashboard(project)
    everyone = ANA, BO, CY
    assert (found["agreement"]["f1"], found["agreement"]["alpha"]) == (f1(everyone), alpha(votes))
    [loc] = [label["agreement"] for label in found["labels"] if label["name"] == "LOC"]
    assert loc["f1"] == f1(everyone, "LOC")
    assert loc["alpha"] == alpha((user, unit, label == "LOC") for user, unit, label in votes)
    pair = found["pairs"][0]
    assert pair["names"] == ["Ana", "Bo"] and pair["agreement"]["f1"] == f1([ANA, BO])
    assert pair["agreement"]["alpha"] == alpha(vote for vote in votes if vote[0] != CY)


def test_an_unsure_stretch_is_no_disagreement_in_the_figures(team):
    say(team, ANA, 1, [NAME, CITY])
    say(team, BO, 1, [NAME], unsure=[{"start": 9, "end": 13}])
    assert dashboard(team)["agreement"] == {"sentences": 1, "f1": 1, "alpha": 1}


def test_the_dashboard_counts_each_persons_work(project):
    add(project, [Sentence(f"{TEXT} {number}") for number in range(4)], "text")
    hire(project)
    shown = [{"start": 0, "end": 3, "label": "PER"}]
    say(project, ANA, 1, [NAME], shown=shown, elapsed_ms=4000)
    say(project, ANA, 2, [NAME, CITY], shown=shown, elapsed_ms=8000)
    say(project, ANA, 2, [CITY])
    say(project, BO, 3, [CITY], key="undone")
    answers.undo(project, BO, "undone")
    found = dashboard(project)
    assert (found["sentences"]["finished"], found["sentences"]["untouched"]) == (2, 2)
    assert [label["entities"] for label in found["labels"]] == [1, 0, 1, 0]
    ana, *rest = found["people"]
    assert (ana["name"], ana["sentences"], ana["changed"]) == ("Ana", 2, 0.5)
    assert ana["pace"] == pytest.approx(600) and not any(p["sentences"] for p in rest)
    assert sum(day["sentences"] for day in found["days"]) == 2


def test_a_split_keeps_the_second_opinion_that_is_wanted(team):
    overlap.set_share(team, 1, 2)
    take(team, ANA)
    say(team, ANA, 1, [NAME])
    overlap.set_share(team, 0.01, 2)
    reshaping.split(team, LEAD, 1, 4)
    assert sorted(sentence["text"] for sentence in take(team, BO, 5)) == ["Ana", "left Oslo"]


def test_only_the_entities_in_force_prevent_a_split(team):
    say(team, ANA, 1, [(0, 8, "PER")])
    say(team, BO, 1, [NAME])
    with pytest.raises(UserError, match="cut a saved entity"):
        reshaping.split(team, LEAD, 1, 4)
    decide(team, review.waiting(team, "disputes")[0], [NAME])
    reshaping.split(team, LEAD, 1, 4)
    assert exported(team) == {"Ana": [NAME], "left Oslo": []}
