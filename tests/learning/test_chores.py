from dataclasses import replace

import pytest

from annotator.errors import UserError
from annotator.learning import examples, hub
from annotator.learning.chores import Chores
from annotator.text.values import Sentence, Span
from annotator.work import audits, encoders, labels, phrases, review, revisits
from db import corpus
from models.learner import Learner
from tests.conftest import add
from tests.teams import LEAD, decide, say, take, triples

PEOPLE = ["Ana", "Bob", "Eva", "Ida", "Kai", "Lou", "Max", "Uma"]
CITIES = ["Oslo", "Rome", "Lyon", "Kiev", "Bern", "Riga"]
SPANS = Span(0, 3, "PER"), Span(9, 13, "LOC")
RIGHT = [Sentence(f"{who} left {city} today", spans=SPANS) for who in PEOPLE for city in CITIES]


def finish(project, learner=None):
    chores = Chores(project)
    while chores.advance(learner):
        pass


def audit(project):
    audits.request(project)
    finish(project)
    assert review.summary(project)["audit"]["state"] == "done"
    return review.waiting(project, "suspects")


def test_wrong_labels_come_first_with_their_fix_and_stay_dismissed(project):
    encoders.choose_encoder(project, "bilstm")
    retyped = Sentence("Ana left Rome early", spans=(SPANS[0], Span(9, 13, "ORG")))
    missed = Sentence("Max left Bern early", spans=SPANS[:1])
    add(project, [replace(missed, text="Kai left Riga early")], "control")
    add(project, [*RIGHT, retyped, missed])
    first, second = audit(project)
    assert {first["text"], second["text"]} == {retyped.text, missed.text}
    for item in (first, second):
        assert triples(item["versions"][1]["spans"]) == list(SPANS)
    decide(project, first, None, vouch=True)
    decide(project, second, SPANS, vouch=True)
    assert review.waiting(project, "suspects") == audit(project) == []


def test_a_search_needs_sentences_and_reports_a_failure(project, tmp_path):
    with pytest.raises(UserError, match="at least 20"):
        audits.request(project)
    add(project, RIGHT)
    with project.db.write() as session:
        corpus.settings(session).encoder = str(tmp_path / "gone")
    audits.request(project)
    finish(project)
    assert "is gone" in review.summary(project)["audit"]["error"]


def test_phrases_are_compared_as_whole_words_outside_other_entities(project):
    def labelled(text, *spans):
        return Sentence(text, spans=tuple(Span(*span) for span in spans), status="finished")

    add(project, [labelled("unused", (0, 6, "MISC"))], "control")
    add(
        project,
        [
            labelled("York won", (0, 4, "LOC")),
            labelled("York lost", (0, 4, "LOC")),
            labelled("Yorkers love New York", (13, 21, "LOC")),
            labelled("😀 in York"),
            labelled("他在杭州工作", (2, 4, "LOC")),
            labelled("杭州很美"),
        ],
    )
    york, hangzhou = phrases.inconsistent(project)
    assert york["readings"] == [{"label": "LOC", "count": 2}, {"label": None, "count": 1}]
    [item] = phrases.exceptions(project, "York", "LOC", 0)
    assert triples(item["versions"][1]["spans"]) == [(5, 9, "LOC")]
    decide(project, item, None, vouch=True)
    phrases.dismiss(project, hangzhou["phrase"], "key")
    assert phrases.inconsistent(project) == []


def test_sentences_go_round_again_likeliest_first(project, tiny_bert):
    add(project, [Sentence("unused", spans=SPANS[:1])], "control")
    days = ["today", "today", "on Monday", "today", "today", "on Monday"]
    add(
        project,
        [Sentence(f"Ana left {c} {d}", spans=SPANS) for c, d in zip(CITIES, days, strict=True)],
    )
    labels.add_labels(project, ["DAY"])
    add(project, [Sentence(f"Bob left {city} on Monday") for city in CITIES], "text")
    for sentence in take(project, LEAD, 10):
        say(project, LEAD, sentence["id"], [*SPANS, (17, 23, "DAY")])
    revisits.send_again(project, 5)
    learner = Learner(hub.fresh_encoder(str(tiny_bert)))
    with project.db.read() as session:
        learner.fit(examples.recent_examples(session, examples.LabelSet(session), 50), 5, [], 60)
    finish(project, learner)
    served = [sentence["text"] for sentence in take(project, LEAD, 10)]
    assert len(served) == 7 and all("Monday" in text for text in served[:2])
