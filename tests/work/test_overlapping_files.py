"""Files that share text with the pool."""

import json

import pytest

from annotator.work import control, imports, reshaping, retrains
from annotator.work.exporting import export
from annotator.work.status import status
from db import corpus
from db.schema import LOCAL_USER
from tests.conftest import add, answer
from tests.work.test_importing import add_text, control_texts, exported, labels_of, numbered


def add_rows(project, ids, label=None, mode="labels", **meta):
    rows = [{"text": f"Oslo has {n} boats", "id": id, **meta} for n, id in enumerate(ids)]
    spans = {"spans": [[0, 4, label]]} if label else {}
    return add_text(project, "\n".join(json.dumps(row | spans) for row in rows), mode)


@pytest.mark.parametrize("labels", [(None, None), ("LOC", "ORG")])
def test_records_with_other_ids_are_no_copies(project, labels):
    add_rows(project, "abc", labels[0])
    add_rows(project, "wxyz", labels[1])
    rows = exported(project, everything=True)
    assert "".join(row["meta"]["id"] for row in rows) == "abcwxyz"
    if all(labels):
        assert labels_of(project) == [["LOC"]] * 3 + [["ORG"]] * 4


@pytest.mark.parametrize("by_document", [False, True])
def test_a_copy_adds_its_metadata_and_says_what_it_replaces(project, by_document):
    add_rows(project, ["1", "2"], "LOC")
    summary = add_rows(project, [1, 2], "ORG", checked=True)
    assert "replace an earlier file's: 2." in str(summary)
    metas = [row["meta"] for row in exported(project, by_document=by_document)]
    assert metas == [{"id": "1", "checked": True}, {"id": "2", "checked": True}]
    imports.withdraw(project, 2)
    assert [row["meta"] for row in exported(project)] == [{"id": "1"}, {"id": "2"}]


def test_labels_for_raw_text_bring_their_metadata(project):
    add_text(project, "Oslo has 0 boats\n\nOslo has 1 boats\n")
    add_rows(project, "ab", "LOC")
    assert [row["meta"] for row in exported(project)] == [{"id": "a"}, {"id": "b"}]


def test_metadata_that_has_no_place_is_counted(project):
    add_rows(project, "ab")
    add_rows(project, "xy", "LOC")
    assert [row["meta"]["id"] for row in exported(project)] == ["a", "b"]
    assert "metadata was left out: 2." in str(export(project, project.folder / "out.jsonl"))


def test_a_withdrawn_import_does_not_shape_the_next(project):
    add_text(project, '{"text": "Ana left Oslo. Bo stayed."}')
    imports.withdraw(project, 1)
    add_text(project, "Ana left Oslo. Bo stayed.")
    assert status(project)["sentences"] == 2
    imports.withdraw(project, 2)
    assert "already" not in str(add_text(project, "Ana left Oslo. Bo stayed.\n"))


def test_labels_attach_to_sentences_that_were_joined_or_split(project):
    text = "Ana left Oslo. Bo stayed. Cy ran and Di won."
    add_text(project, f"\n {text}\r\n")
    reshaping.join(project, LOCAL_USER, 1, 2)
    reshaping.split(project, LOCAL_USER, 3, 6)
    spans = [[start, start + 2, "PER"] for start in (15, 26, 37)]
    add_text(project, json.dumps({"text": text, "label": spans}))
    rows = exported(project, everything=True)
    found = [(r["text"], *(r["text"][s["start"] : s["end"]] for s in r["spans"])) for r in rows]
    assert found == [("Ana left Oslo. Bo stayed.", "Bo"), ("Cy ran", "Cy"), ("and Di won.", "Di")]


def test_an_authors_own_export_keeps_the_labels_of_each_place(project):
    record = {"text": "Paris won", "annotator": "Ana"}
    rows = [json.dumps(record | {"spans": [[0, 5, label]]}) for label in ("LOC", "ORG")]
    add_text(project, "\n".join(rows))
    assert labels_of(project, annotator="Ana") == [["LOC"], ["ORG"]]


TOKENISED = "Ana B-PER\nleft O\n. O\n"
RAW = '{"text": "Ana left.", "spans": [[0, 3, "PER"]]}'


@pytest.mark.parametrize("control_first", [True, False])
def test_a_control_sentence_does_not_train_under_other_spacing(project, control_first):
    modes = ["control", "labels"] if control_first else ["labels", "control"]
    for text, mode in zip([TOKENISED, RAW], modes, strict=True):
        add_text(project, text, mode)
    assert control_texts(project) == {"Ana left .", "Ana left."}


def test_what_was_learnt_under_other_spacing_does_not_score(project):
    add_text(project, RAW.replace("Ana", "Eva"), "control")
    add_text(project, TOKENISED)
    retrains.request(project, "button")
    assert "already learnt 1" in str(add_text(project, RAW, "control"))
    assert control_texts(project) == {"Eva left."}


def test_a_drawn_sentence_does_not_train_under_other_spacing(project, monkeypatch):
    monkeypatch.setattr(control, "MOST_CONTROL", 1)
    add(project, numbered(60))
    [drawn] = control_texts(project)
    add_text(project, json.dumps({"text": drawn + " ", "spans": []}))
    assert control_texts(project) == {drawn, drawn + " "}


def add_authors(project, *given):
    rows = [
        {"text": "Paris won", "id": id, "annotator": author, "spans": [[0, 5, label]]}
        for author, id, label in map(str.split, given)
    ]
    add_text(project, "\n".join(map(json.dumps, rows)))


def test_authors_who_repeat_a_sentence_differ_if_they_do_at_any_place(project):
    add_authors(project, "Ana 1 LOC", "Ana 2 ORG", "Bo 1 PER", "Bo 2 ORG")
    assert [row["status"] for row in exported(project, everything=True)] == ["disputed"] * 2


def test_authors_who_agree_at_each_place_keep_the_labels_of_each(project):
    add_authors(project, "Ana 1 LOC", "Ana 2 ORG", "Bo 2 ORG", "Bo 1 LOC")
    assert labels_of(project) == [["LOC"], ["ORG"]]


HALVES = ["We saw Stop Now!", "Go Home is long."]
WHOLE = json.dumps({"text": " ".join(HALVES), "label": [[7, 24, "WORK"]]})


@pytest.mark.parametrize("whole_first", [True, False])
def test_half_of_a_sentence_that_trains_does_not_score(project, whole_first):
    half = json.dumps({"text": HALVES[0], "spans": []})
    steps = [(WHOLE, "labels"), (f"{half}\n{RAW}", "control")]
    for text, mode in steps if whole_first else reversed(steps):
        add_text(project, text, mode)
    assert control_texts(project) == {"Ana left."}


def test_a_drawn_half_is_set_free_by_an_entity_that_runs_over_it(project):
    with project.db.write() as session:
        corpus.settings(session).control_every = 1
    add_text(project, " ".join([*HALVES, "Nobody else came."]))
    assert len(control_texts(project)) == 3
    with project.db.write() as session:
        corpus.settings(session).draw_control = False
    add_text(project, WHOLE)
    assert control_texts(project) == {"Nobody else came."}


@pytest.mark.parametrize("learnt", [True, False])
def test_the_halves_of_a_control_sentence_are_held_out_unless_learnt(project, learnt):
    add_text(project, RAW, "control")
    add_text(project, " ".join(HALVES))
    if learnt:
        answer(project, 2)
        retrains.request(project, "button")
    add_text(project, WHOLE, "control")
    held = set() if learnt else {*HALVES, " ".join(HALVES)}
    assert control_texts(project) == {"Ana left.", *held}
