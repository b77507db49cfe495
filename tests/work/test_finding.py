"""Search, history and label every occurrence."""

import pytest
from sqlalchemy import update

from annotator.errors import UserError
from annotator.text.values import Sentence, Span
from annotator.work import answers, history, propagation, search
from annotator.work.status import status
from db import corpus, schema
from db.schema import LOCAL_USER
from tests.conftest import add, answer

TEXTS = [
    "Ana left Oslo",
    "Oslo and Oslo, not Osloite",
    "他在北京工作",
    "ÉCOLE at 100% [x]",
    "In Oslo",
]


@pytest.fixture
def pool(project):
    add(project, [Sentence(text) for text in TEXTS], "text")
    with project.db.write() as session:
        session.execute(update(schema.Sentence).values(control=False))
    return project


@pytest.fixture
def colleague(pool):
    with pool.db.write() as session:
        session.add(user := schema.User(name="eli", role="annotator"))
    return user.id


def found(project, user=LOCAL_USER, **wanted):
    return [hit["id"] for hit in search.search(project, user, search.Search(**wanted))["hits"]]


@pytest.mark.parametrize(
    ("text", "ids"),
    [
        ("oslo", [1, 2, 5]),
        ("北京", [3]),
        ("école", [4]),
        ("%", [4]),
        ("_", []),
        ("é*", []),
        ("\0", []),
    ],
)
def test_text_is_found_in_any_case_and_is_never_a_pattern(pool, text, ids):
    assert found(pool, text=text) == ids


def test_filters_narrow_and_pages_follow_each_other(pool):
    add(pool, [Sentence("From a file", spans=(Span(0, 4, "LOC"),))])
    answer(pool, 1, [(0, 3, "PER"), (9, 13, "LOC")], unsure=[{"start": 4, "end": 8}])
    answer(pool, 2, status="skipped", flag="")
    assert found(pool, label="LOC") == [1, 6] and found(pool, label="ORG") == []
    assert found(pool, annotator="local") == [1, 2]
    assert [found(pool, state=s) for s in ("flagged", "unsure", "skipped")] == [[2], [1], [2]]
    assert found(pool, text="oslo", state="untouched") == [5]
    page = search.search(pool, LOCAL_USER, search.Search(text="osl", count=1))
    assert page["hits"][0]["pieces"][2:] == [
        {"text": "Osl", "label": "LOC", "ends": False, "match": True},
        {"text": "o", "label": "LOC", "ends": True},
    ]
    assert found(pool, text="osl", after=page["after"]) == [2, 5]


def test_an_annotator_cannot_search_out_a_colleagues_labels(pool, colleague):
    answer(pool, 1, [(0, 3, "PER")], flag="a note")
    assert found(pool, colleague, label="PER") == found(pool, colleague, state="flagged") == []
    [hit] = search.search(pool, colleague, search.Search(text="Ana"))["hits"]
    assert hit["flag"] is None and not any("label" in piece for piece in hit["pieces"])
    with pytest.raises(UserError, match="whose work you can search"):
        found(pool, colleague, annotator="local")
    assert history.history(pool, colleague, None, 5)["hits"] == []


def test_history_lists_each_sentence_once_and_forgets_what_was_undone(pool):
    for id in (1, 2, 3):
        answer(pool, id, key=str(id), elapsed_ms=id * 2000)
    answer(pool, 1, [(0, 3, "PER")], replaces="1", elapsed_ms=9000)
    answers.undo(pool, LOCAL_USER, "3")
    page = history.history(pool, LOCAL_USER, None, 1)
    rest = history.history(pool, LOCAL_USER, page["before"], 5)
    assert [hit["id"] for hit in page["hits"] + rest["hits"]] == [1, 2] and not rest["before"]
    assert history.progress(pool, LOCAL_USER, 0) == {"finished": 2, "today": 2, "seconds_each": 3}
    assert history.progress(pool, LOCAL_USER, 2**40)["today"] == 0


SOURCE = {"sentence_id": 1, "start": 9, "end": 13}


def places(project):
    return propagation.matches(project, LOCAL_USER, propagation.Phrase(**SOURCE))["matches"]


def spread(project, chosen):
    given = propagation.Propagation(key="all", source=SOURCE, label="LOC", places=chosen)
    return propagation.propagate(project, LOCAL_USER, given)


def test_every_occurrence_is_partly_labelled_once_and_undone_as_one(pool):
    answer(pool, 5, [(0, 2, "PER")], status="partial")
    chosen = places(pool)
    assert [(p["sentence_id"], p["start"]) for p in chosen] == [(2, 0), (2, 9), (5, 3)]
    assert spread(pool, chosen[1:]) == spread(pool, chosen[1:]) == 2
    with pool.db.read() as session:
        learnt = [row.spans for row in corpus.occurrences(session, only=corpus.TRAINING)]
    assert learnt == [[[9, 13, 3]], [[0, 2, 1], [3, 7, 3]]] and status(pool)["finished"] == 0
    assert [(p["sentence_id"], p["start"]) for p in places(pool)] == [(2, 0)]
    assert answers.undo(pool, LOCAL_USER, "all") == 2
    assert places(pool) == chosen and status(pool)["partial"] == 1


def test_control_and_finished_sentences_are_never_spread_to_or_from(pool):
    chosen = places(pool)
    answer(pool, 2)
    with pool.db.write() as session:
        session.get_one(schema.Sentence, 5).control = True
    assert places(pool) == []
    with pytest.raises(UserError, match="None of those"):
        spread(pool, [*chosen, {"sentence_id": 3, "start": 0, "end": 4}])
    with pool.db.write() as session:
        session.get_one(schema.Sentence, 1).control = True
    with pytest.raises(UserError, match="control sentence"):
        places(pool)
