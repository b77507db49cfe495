from concurrent.futures import ThreadPoolExecutor

import pytest
from sqlalchemy import select, update

from annotator.errors import UserError
from annotator.text.values import Sentence, Span
from annotator.work import answers, queue, retrains
from annotator.work.status import status
from db import corpus
from db.answers import FLAGGED
from db.schema import LOCAL_USER, Answer, Lease
from tests.conftest import add, answer


def take(project, count, **options):
    return queue.next_sentences(project, LOCAL_USER, count, **options)["sentences"]


def stored(project):
    with project.db.read() as session:
        return session.scalars(select(Answer).order_by(Answer.id)).all()


@pytest.fixture
def one(project):
    add(project, [Sentence("Ana  left Oslo")], "text")
    return project


def test_an_answer_is_stored_once_with_what_was_shown(one):
    shown = [{"start": 0, "end": 3, "label": "ORG"}]
    fields = {"key": "k", "shown": shown, "model_version": 7, "elapsed_ms": 1200}
    assert answer(one, 1, [(0, 4, "PER")], **fields) == answer(one, 1, [(0, 4, "PER")], **fields)
    [row] = stored(one)
    assert (row.spans, row.shown) == ([[0, 3, 1]], [[0, 3, 2]])
    assert (row.model_version, row.elapsed_ms, row.user_id) == (7, 1200, LOCAL_USER)
    with pytest.raises(UserError, match="already used"):
        answer(one, 1, [], key="k")


@pytest.mark.parametrize(
    ("id", "span", "cause"),
    [
        (1, (0, 99, "PER"), "does not fit"),
        (1, (3, 3, "PER"), "does not fit"),
        (1, (3, 5, "PER"), "only whitespace"),
        (1, (0, 3, "CAT"), "no label 'CAT'"),
        (2, (0, 3, "PER"), "no sentence 2"),
    ],
)
def test_a_bad_answer_is_refused(one, id, span, cause):
    with pytest.raises(UserError, match=cause):
        answer(one, id, [span])
    assert stored(one) == []


def test_a_skip_never_undoes_an_answer(one):
    answer(one, 1, [(0, 3, "PER")])
    answer(one, 1, status="skipped")
    assert status(one)["finished"] == 1


def test_a_skipped_sentence_comes_back_once_and_then_only_when_asked_for(one):
    answer(one, 1, status="skipped")
    assert [sentence["id"] for sentence in take(one, 5)] == [1]
    answer(one, 1, status="skipped")
    assert take(one, 5) == []
    assert [sentence["id"] for sentence in take(one, 5, aside=True)] == [1]


def in_force(project):
    with project.db.read() as session:
        return [(row.status, row.spans) for row in corpus.occurrences(session)]


def test_undo_adds_a_row_and_brings_back_what_was_there(one):
    answer(one, 1, [(0, 3, "PER")], key="a")
    answer(one, 1, [(0, 3, "ORG")], key="b")
    assert [answers.undo(one, LOCAL_USER, "b") for _ in range(2)] == [1, 0]
    assert in_force(one) == [("finished", [[0, 3, 1]])]
    answers.undo(one, LOCAL_USER, "a")
    assert in_force(one) == [("untouched", None)] and len(stored(one)) == 4
    with pytest.raises(UserError, match="no answer"):
        answers.undo(one, LOCAL_USER + 1, "a")


def test_undo_gives_each_place_its_files_labels_back(project):
    readings = [(Span(0, 3, "PER"),), (Span(0, 3, "ORG"),)]
    add(project, [Sentence("Ana left", spans=spans) for spans in readings])
    before = in_force(project)
    answer(project, 1, key="a")
    assert in_force(project) == [("finished", [])] * 2
    answers.undo(project, LOCAL_USER, "a")
    assert in_force(project) == before != before[::-1]


def test_a_tab_cannot_overwrite_an_answer_that_it_has_not_seen(one):
    answer(one, 1, [(0, 3, "PER")], key="a", client="one")
    with pytest.raises(answers.Conflict):
        answer(one, 1, [(0, 3, "ORG")], client="two")
    answer(one, 1, [(0, 3, "ORG")], client="two", replaces="a")
    assert in_force(one) == [("finished", [[0, 3, 2]])]


def test_a_flag_lasts_until_its_author_answers_without_it(one):
    def flags():
        with one.db.read() as session:
            return session.scalars(select(Answer.flag).where(FLAGGED)).all()

    answer(one, 1, status="skipped", flag="Which Oslo?")
    assert flags() == ["Which Oslo?"] and take(one, 1)[0]["flag"] == "Which Oslo?"
    answer(one, 1, key="b")
    assert flags() == []
    answers.undo(one, LOCAL_USER, "b")
    assert flags() == ["Which Oslo?"]


def test_a_repeated_sentence_is_asked_once(project):
    add(project, [Sentence("Ana left")] * 3, "text")
    [sentence] = take(project, 5)
    answer(project, sentence["id"])
    assert status(project)["finished"] == 3


def test_control_sentences_come_one_in_ten_after_the_first_ten(project, gold):
    add(project, gold, "text")
    served = take(project, 2)
    for number in range(43):
        served += take(project, 1)
        answer(project, served[number]["id"])
    assert [n for n, sentence in enumerate(served, 1) if sentence["control"]] == [11, 21, 31, 41]
    assert [sentence["id"] for sentence in served] != sorted(s["id"] for s in served)


def test_every_sentence_is_served_to_one_caller(project, gold):
    add(project, gold[:60], "text")
    with ThreadPoolExecutor(6) as threads:
        batches = list(threads.map(lambda _: take(project, 7), range(10)))
    assert sorted(sentence["id"] for batch in batches for sentence in batch) == list(range(1, 61))


def test_a_lease_ends_when_given_back_or_expired(one):
    assert len(take(one, 1, client="a")) == 1
    assert take(one, 1, client="a", holding=[1]) == take(one, 1, client="b") == []
    take(one, 0, client="a")
    assert len(take(one, 1, client="b")) == 1
    with one.db.write() as session:
        session.execute(update(Lease).values(expires_at=0))
    assert len(take(one, 1)) == 1


def test_tokens_spell_the_sentence_and_are_cut_at_saved_spans(one):
    answer(one, 1, [(10, 12, "LOC")], status="partial")
    [sentence] = take(one, 1, aside=True)
    assert [token["text"] for token in sentence["tokens"]] == ["Ana", "left", "Os", "lo"]
    assert "".join(t["text"] + t["after"] for t in sentence["tokens"]) == sentence["text"]


def test_skipping_a_partial_sentence_moves_on_to_the_next(project):
    add(project, [Sentence("one"), Sentence("two")], "text")
    for id in (1, 2):
        answer(project, id, status="partial")
    answer(project, 1, status="skipped")
    assert [sentence["id"] for sentence in take(project, 2, aside=True)] == [2, 1]


def test_corrections_alone_start_a_retrain_once_work_stops(project, gold):
    add(project, gold[:60])
    first = retrains.request(project, "button")
    retrains.cancel(project)
    for id in range(1, 9):
        answer(project, id)
    for quiet, state in ((0, "cancelled"), (retrains.IDLE_SECONDS + 1, "queued")):
        retrains.request_if_due(project, quiet)
        assert status(project)["retrain"]["state"] == state
    assert retrains.request(project, "button") == first + 1
