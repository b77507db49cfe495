import json
from dataclasses import replace

import pytest

from annotator import formats
from annotator.errors import UserError
from annotator.text.values import Sentence, Span
from annotator.work.exporting import export
from tests.conftest import add, answer
from tests.work.test_importing import add_text, exported, labels_of, numbered

DOCUMENT = "  Ana left Oslo.\r\n\r\nBo stayed.  "


@pytest.fixture
def half_done(project):
    add_text(project, json.dumps({"text": DOCUMENT, "label": [], "id": 7}))
    answer(project, 1, [(0, 3, "PER"), (9, 13, "LOC")])
    return project


def test_a_document_leaves_whole_and_only_when_all_of_it_is_finished(half_done):
    written = export(half_done, half_done.folder / "out.jsonl", by_document=True)
    assert written.sentences == 0 and "another state: 1." in written.notes[0]
    [row] = exported(half_done, by_document=True, everything=True)
    assert [part["status"] for part in row["sentences"]] == ["finished", "untouched"]
    answer(half_done, 2, [(0, 2, "PER")])
    [row] = exported(half_done, by_document=True)
    assert (row["text"], row["meta"]) == (DOCUMENT, {"id": 7})
    assert [DOCUMENT[s["start"] : s["end"]] for s in row["spans"]] == ["Ana", "Oslo", "Bo"]


def test_filters(half_done):
    answer(half_done, 2, [(0, 2, "PER")], status="skipped")
    assert labels_of(half_done, states=["skipped"]) == [[]]
    assert labels_of(half_done, labels=["LOC"], everything=True) == [["LOC"], []]
    assert labels_of(half_done, labels=["ORG"], with_entities=True) == []


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"labels": ["CITY"]}, "no label 'CITY'"),
        ({"annotator": "Zed"}, "Nobody called 'Zed'"),
        ({"states": ["done"]}, "no state 'done'"),
        ({"split": "most"}, "80/10/10"),
        ({"format": "columns", "with_model": True}, "look finished"),
    ],
)
def test_refusals(project, tmp_path, options, words):
    with pytest.raises(UserError, match=words):
        export(project, tmp_path / "out.jsonl", **options)
    assert not list(tmp_path.glob("out*"))


def test_the_model_fills_in_around_peoples_work_and_is_marked(half_done):
    def tagger(documents):
        spans = (Span(0, 2, "ORG"), Span(3, 9, "DATE"))
        for document in documents:
            tagged = (replace(s, spans=spans, confidences=(0.5, 0.25)) for s in document.sentences)
            yield replace(document, sentences=tuple(tagged))

    answer(half_done, 2, [(0, 2, "PER")], status="partial")
    first, second = exported(half_done, with_model=True, open_tagger=lambda: tagger)
    assert [span["label"] for span in first["spans"]] == [
        "PER",
        "LOC",
    ] and "labelled_by" not in first
    assert (second["status"], second["labelled_by"]) == ("partial", "model")
    assert second["spans"] == [
        {"start": 0, "end": 2, "label": "PER"},
        {"start": 3, "end": 9, "label": "DATE", "confidence": 0.25, "source": "model"},
    ]


def parts_of(project, **options):
    written = export(project, project.folder / "out.jsonl", split="80/10/10", **options)
    assert [path.name for path in written.files] == [
        f"out.{p}.jsonl" for p in ("train", "dev", "test")
    ]
    return [[s.text for d in formats.read(path) for s in d.sentences] for path in written.files]


def test_a_split_is_seeded_and_shares_no_text(project):
    shouted = [replace(sentence, text=sentence.text.upper()) for sentence in numbered(40)]
    add(project, [*numbered(120), *numbered(40), *shouted])
    add(project, [Sentence(f"Unread {number}") for number in range(30)], "text")
    parts = parts_of(project)
    assert list(map(len, parts)) == [160, 20, 20]
    distinct = [{text.lower() for text in part} for part in parts]
    assert sum(map(len, distinct)) == len(set().union(*distinct)) == 120
    assert parts == parts_of(project) != parts_of(project, seed=1)
    assert parts_of(project, everything=True)[1:] == parts[1:]
    with pytest.raises(UserError, match=r"out\.dev\.jsonl is left from another split"):
        export(project, project.folder / "out.jsonl", split="80/20")


def test_documents_that_share_a_sentence_stay_in_one_part(project):
    texts = [f"Bo saw {n} cats. Bo had {n // 2} dogs." for n in range(40)]
    add_text(project, "\n".join(json.dumps({"text": t, "label": [[0, 2, "PER"]]}) for t in texts))
    parts = parts_of(project, by_document=True)
    assert list(map(len, parts)) == [64, 8, 8]
    assert sum(len(set(part)) for part in parts) == 60
