from dataclasses import replace

import pytest

from annotator.learning import examples
from annotator.learning.examples import example_of
from annotator.text.values import Document, Sentence, Span
from annotator.work.importing import import_sources
from annotator.work.labels import add_labels
from annotator.work.sources import Source
from annotator.work.status import status
from db import corpus
from models import scheme
from tests.conftest import add, answer

LABELS = ["PER", "LOC"]
EVERY = set(scheme.tag_names(LABELS))
ANA = Sentence("Ana Berg left", spans=(Span(0, 8, "PER"),), status="finished")


def allowed(sentence):
    names = scheme.tag_names(LABELS)
    rows = example_of(sentence, LABELS).allowed
    return [{name for name, on in zip(names, row, strict=True) if on} for row in rows]


@pytest.mark.parametrize(
    ("sentence", "expected"),
    [
        (ANA, [{"B-PER"}, {"E-PER"}, {"O"}]),
        (replace(ANA, spans=()), [{"O"}] * 3),
        (replace(ANA, status="partial"), [{"B-PER"}, {"E-PER"}, EVERY]),
        (replace(ANA, unsure=((4, 8),)), [EVERY, EVERY, {"O"}]),
        (replace(ANA, spans=(*ANA.spans, Span(4, 8, "LOC"))), [{"B-PER"}, {"E-PER"}, {"O"}]),
        (replace(ANA, spans=(Span(4, 6, "LOC"),)), [{"O"}, {"S-LOC"}, {"O"}, {"O"}]),
    ],
    ids=["finished", "no entities", "partial", "unsure", "nested", "inside a token"],
)
def test_allowed_tags(sentence, expected):
    assert allowed(sentence) == expected


def test_a_late_label_is_unknown_in_earlier_answers(project):
    add(project, [Sentence("one"), Sentence("two")], "text")
    answer(project, 1)
    add_labels(project, ["NUMBER"])
    answer(project, 2)
    with project.db.read() as session:
        documents = list(examples.all_documents(session, examples.LabelSet(session)))
    assert [example.allowed.shape[1] for [example] in documents] == [17, 21]


def test_control_skipped_and_untouched_sentences_are_never_learnt(project, gold):
    add(project, gold[:100])
    add(project, gold[100:110], "text")
    answer(project, 101, status="skipped")
    with project.db.read() as session:
        labels = examples.LabelSet(session)
        retrain = [e for document in examples.all_documents(session, labels) for e in document]
        quick = examples.recent_examples(session, labels, 500)
        control = corpus.labelled(session, corpus.SCORED).sentences
    assert 0 < control <= status(project)["control"]
    assert len(retrain) == len(quick) == 100 - control


def test_a_long_document_is_read_in_parts(project, monkeypatch):
    monkeypatch.setattr(examples, "LONGEST_DOCUMENT", 2)
    text = "one two six"
    words = [Sentence(text[at : at + 3], at, status="finished") for at in (0, 4, 8)]
    import_sources(project, [Source("in", "labels", [Document(text, tuple(words))])])
    with project.db.read() as session:
        parts = list(examples.all_documents(session, examples.LabelSet(session)))
    assert [[e.words for e in part] for part in parts] == [[["one"], ["two"]], [["six"]]]
