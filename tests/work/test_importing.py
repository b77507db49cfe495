import json
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import func, select

from annotator import formats
from annotator.errors import UserError
from annotator.project import Project
from annotator.text.values import Sentence, Span
from annotator.work import projects, queue, retrains
from annotator.work.exporting import export
from annotator.work.importing import MOST_CONTROL, file_source, import_sources, text_source
from annotator.work.status import status
from db import corpus, schema
from tests.conftest import add, answer, records

CASES = Path(__file__).parent.parent / "cases"


def numbered(count, start=0):
    spans = (Span(0, 4, "LOC"),)
    return [Sentence(f"Oslo has {n} boats", spans=spans) for n in range(start, start + count)]


def exported(project, **options):
    export(project, project.folder / "out.jsonl", **options)
    lines = (project.folder / "out.jsonl").read_text("utf-8").splitlines()
    return [json.loads(line) for line in lines]


def control_texts(project):
    with project.db.read() as session:
        return set(session.scalars(select(schema.Sentence.text).where(schema.Sentence.control)))


@pytest.mark.parametrize(
    "name", ["nested.jsonl", "joined-emoji.jsonl", "iob1.conll", "chinese-bom-crlf.bmes"]
)
def test_export_gives_back_what_was_imported(project, name):
    import_sources(project, [file_source(CASES / name)])
    export(project, project.folder / "out.jsonl")

    def content(path):
        return [replace(s, start=0) for d in formats.read(path) for s in d.sentences]

    assert content(project.folder / "out.jsonl") == content(CASES / name)


def test_a_bad_file_changes_nothing(project, tmp_path):
    bad = tmp_path / "bad.jsonl"
    new_label = [Sentence("Blue", spans=(Span(0, 4, "COLOUR"),))]
    bad.write_text(records([*new_label, *numbered(2500)]) + '{"text": "cut', "utf-8")
    before = status(project)
    with pytest.raises(UserError, match=r"bad\.jsonl, line 2502"):
        import_sources(project, [file_source(CASES / "nested.jsonl"), file_source(bad)])
    assert status(project) == before
    with project.db.read() as session:
        tables = schema.Sentence, schema.Document, schema.Answer, schema.Import
        assert [session.scalar(select(func.count(t.id))) for t in tables] == [0] * 4


def test_a_running_import_is_invisible_and_blocks_no_answer(project, gold):
    add(project, gold[:1], "text")
    source = text_source("big.jsonl", records(numbered(2500)), "text")
    seen = []

    def documents():
        yield from source.documents
        served = queue.next_sentences(project, schema.LOCAL_USER, 10)["sentences"]
        answer(project, served[0]["id"])
        seen.extend([len(served), status(project)["sentences"]])

    import_sources(project, [replace(source, documents=documents())])
    assert seen == [1, 1]
    assert status(project)["sentences"] == 2501


def test_the_same_file_twice_adds_nothing(project, gold):
    add(project, gold[:20])
    assert add(project, gold[:20])[0].already_there
    assert status(project)["sentences"] == 20


def test_labels_attach_to_the_same_file_imported_as_text(project):
    add(project, numbered(1500), "text")
    assert exported(project) == []
    add(project, numbered(1500))
    assert exported(project) == [json.loads(line) for line in records(numbered(1500)).splitlines()]


def test_each_occurrence_keeps_its_labels_until_a_person_answers(project):
    add(project, [Sentence("Paris won", spans=(Span(0, 5, label),)) for label in ("LOC", "ORG")])
    assert [row["spans"][0]["label"] for row in exported(project)] == ["LOC", "ORG"]
    answer(project, 1, [(0, 5, "PER")])
    assert [row["spans"][0]["label"] for row in exported(project)] == ["PER", "PER"]


def test_control_sentences_are_a_tenth_up_to_a_limit(project):
    add(project, numbered(1000))
    assert 70 < len(control_texts(project)) < 130
    add(project, numbered(4000, 1000), "text")
    assert len(control_texts(project)) == MOST_CONTROL


@pytest.mark.parametrize("control_first", [True, False])
def test_a_control_file_replaces_the_draw(project, control_first):
    steps = [(numbered(300), "labels"), (numbered(20, 300), "control")]
    for sentences, mode in reversed(steps) if control_first else steps:
        add(project, sentences, mode)
    assert control_texts(project) == {sentence.text for sentence in numbered(20, 300)}
    assert len(exported(project)) == 320


def test_the_four_states_stay_apart_in_exports(project):
    add(project, numbered(4), "text")
    for id, state in enumerate(["skipped", "partial", "finished"], 1):
        answer(project, id, status=state)
    assert [row["text"] for row in exported(project)] == ["Oslo has 2 boats"]
    states = [row["status"] for row in exported(project, everything=True)]
    assert states == ["skipped", "partial", "finished", "untouched"]


@pytest.mark.parametrize(("language", "encoder"), [("en", "roberta-base"), ("zh", "chinese")])
def test_each_demo_has_labels_control_sentences_and_its_encoder(language, encoder):
    with Project(projects.demo_folder(language)) as project, project.db.read() as session:
        state = status(project)
        assert corpus.labelled(session, corpus.SCORED).sentences >= 8
    assert (state["sentences"], state["finished"]) == (260, 120)
    assert state["encoder"].endswith(encoder)


def test_a_failed_new_project_leaves_nothing(home):
    with pytest.raises(UserError, match="at least one label"):
        projects.create("A/B: notes", [], [text_source("text", "Ana left Oslo.")])
    assert list(home.iterdir()) == []


def test_a_file_replaces_a_files_labels_but_never_a_persons(project):
    add(project, numbered(2), "text")
    answer(project, 1, [(0, 4, "PER")])
    add(project, numbered(2))
    assert [row["spans"][0]["label"] for row in exported(project)] == ["PER", "LOC"]
    add(project, [replace(sentence, spans=(Span(0, 4, "ORG"),)) for sentence in numbered(2)])
    with project.db.read() as session:
        in_force = corpus.answered(session, corpus.VISIBLE, schema.Sentence.id, 9)
    assert [row.spans[0][2] for row in in_force] == [1, 2]


def test_learnt_sentences_cannot_become_control_ones(project):
    add(project, numbered(100))
    drawn = control_texts(project)
    retrains.request(project, "button")
    [summary] = add(project, numbered(105), "control")
    assert f"already learnt {100 - len(drawn)}" in str(summary)
    assert control_texts(project) == drawn | {sentence.text for sentence in numbered(5, 100)}


def test_a_control_file_needs_labels(project):
    with pytest.raises(UserError, match="has no labels"):
        import_sources(project, [text_source("notes", "Ana left Oslo.", "control")])
