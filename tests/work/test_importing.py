import json
from dataclasses import replace
from pathlib import Path

import pytest
from sqlalchemy import func, select

from annotator import formats
from annotator.errors import UserError
from annotator.project import Project
from annotator.text.values import Sentence, Span
from annotator.work import importing, imports, projects, queue, retrains
from annotator.work.control import MOST_CONTROL
from annotator.work.exporting import export
from annotator.work.importing import import_sources, preview
from annotator.work.sources import file_source, text_source
from annotator.work.status import status
from db import bulk, corpus, loading, repeats, schema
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
    authored = records(new_label).replace('"spans"', '"annotator": "Ana", "spans"')
    bad.write_text(authored + records(numbered(2500)) + '{"text": "cut', "utf-8")
    before = status(project)
    with pytest.raises(UserError, match=r"bad\.jsonl, line 2502"):
        import_sources(project, [file_source(CASES / "nested.jsonl"), file_source(bad)])
    assert status(project) == before
    with project.db.read() as session:
        tables = schema.Sentence, schema.Document, schema.Answer, schema.Import
        assert session.scalar(select(func.count(schema.User.id))) == 1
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
    assert "whose answer stands: 1." in str(add(project, numbered(2))[0])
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


def labels_of(project, **options):
    return [[span["label"] for span in row["spans"]] for row in exported(project, **options)]


def relabelled(sentences, label):
    return [replace(sentence, spans=(Span(0, 4, label),)) for sentence in sentences]


def add_text(project, text, mode="labels"):
    return import_sources(project, [text_source("pasted", text, mode)])[0]


def predictions(project):
    query = select(schema.Prediction.spans).where(schema.Prediction.import_id.in_(corpus.DONE))
    with project.db.read() as session:
        return session.scalars(query.order_by(schema.Prediction.sentence_id)).all()


def test_a_preview_says_what_the_import_will_and_writes_nothing(project):
    add(project, numbered(3), "text")
    before, text = status(project), records(relabelled(numbered(5), "PORT"))
    [previewed] = preview(project, [text_source("pasted", text)])
    assert status(project) == before
    assert str(previewed) == str(add_text(project, text))
    for words in ("5 sentences", "Format: JSON Lines", "utf-8", "New labels: PORT", "again: 3."):
        assert words in str(previewed)


@pytest.mark.parametrize(("every", "fewest", "most"), [(4, 200, 300), (0, 70, 130)])
def test_the_lead_sets_the_share_of_control_sentences(project, every, fewest, most):
    with project.db.write() as session:
        corpus.settings(session).control_every = every
    add(project, numbered(1000))
    assert fewest < len(control_texts(project)) < most


def test_suggestions_attach_and_are_never_answers(project):
    add(project, numbered(1), "text")
    nothing = Sentence("Rain fell")
    add(project, [*relabelled(numbered(2), "PORT"), nothing, nothing], "suggestions")
    state = status(project)
    assert (state["sentences"], state["untouched"], state["labels"][-1]) == (4, 4, "PORT")
    assert predictions(project) == [[[0, 4, 5]], [[0, 4, 5]], []]
    assert labels_of(project, everything=True) == [[]] * 4
    imports.withdraw(project, 2)
    assert predictions(project) == []


def test_a_corrected_copy_attaches_and_either_version_can_be_withdrawn(project):
    add(project, [*numbered(3), *numbered(1)])
    add(project, relabelled([*numbered(3), *numbered(1), *numbered(1, 9)], "ORG"))
    add(project, relabelled(numbered(2), "PER"))
    steps = [
        (imports.withdraw, 2, "PER PER LOC LOC"),
        (imports.restore, 2, "PER PER ORG ORG ORG"),
        (imports.withdraw, 1, "PER PER ORG ORG ORG"),
        (imports.withdraw, 3, "ORG ORG ORG ORG ORG"),
        (imports.withdraw, 2, ""),
        (imports.restore, 1, "LOC LOC LOC LOC"),
    ]
    for change, number, expected in steps:
        change(project, number)
        assert labels_of(project) == [[label] for label in expected.split()]
        state = status(project)
        assert state["sentences"] == len(expected.split())
        assert state["distinct"] == len({row["text"] for row in exported(project)})


def test_corpora_that_share_a_sentence_each_keep_theirs(project):
    add(project, numbered(5))
    add(project, relabelled(numbered(5, 4), "ORG"))
    assert labels_of(project) == [["LOC"]] * 5 + [["ORG"]] * 5


def test_labels_find_their_text_however_it_was_cut_or_spaced(project):
    add_text(project, "Ana left Oslo. She didn't stay.\n")
    add(project, [Sentence("Bo won. Twice.")], "text")
    add_text(project, "Ana B-PER\nleft O\nOslo B-LOC\n. O\n")
    add_text(project, '{"text": "Bo won. Twice.", "label": [[0, 2, "PER"]]}')
    assert status(project)["sentences"] == 3
    assert [row["text"] for row in exported(project)] == ["Ana left Oslo.", "Bo won. Twice."]
    assert labels_of(project) == [["PER", "LOC"], ["PER"]]


def test_authors_are_kept_and_their_copies_of_a_text_count_once(project):
    def record(text, author, label):
        return json.dumps({"text": text, "spans": [[0, 4, label]], "annotator": author})

    given = [("Oslo won", "Ana", "LOC"), ("Faro won", "Ana", "LOC")]
    given += [("Oslo won", "Bo", "ORG"), ("Faro won", "Bo", "LOC")]
    summary = add_text(project, "\n".join(record(*row) for row in given))
    assert (summary.sentences, summary.finished, status(project)["sentences"]) == (2, 2, 2)
    written = export(project, project.folder / "out.jsonl")
    assert written.sentences == 1 and "disagree: 1." in written.notes[0]
    assert labels_of(project, annotator="Bo") == [["ORG"], ["LOC"]]
    assert {row["annotator"] for row in exported(project, annotator="Ana")} == {"Ana"}


def test_withdrawing_hides_an_import_and_restoring_brings_back_the_work(project):
    add(project, numbered(3), "text")
    answer(project, 1, [(0, 4, "PER")])
    imports.withdraw(project, 1)
    assert (status(project)["sentences"], exported(project)) == (0, [])
    assert queue.next_sentences(project, schema.LOCAL_USER, 5)["sentences"] == []
    with pytest.raises(UserError, match="already withdrawn"):
        imports.withdraw(project, 1)
    imports.restore(project, 1)
    assert (status(project)["sentences"], labels_of(project)) == (3, [["PER"]])


def test_a_file_wrongly_taken_for_control_can_be_brought_in_again(project):
    add(project, numbered(200), "control")
    imports.withdraw(project, 1)
    add(project, numbered(200))
    assert 8 < len(control_texts(project)) < 35
    assert len(exported(project)) == 200


@pytest.mark.parametrize(("mode", "step"), [("text", "attach"), ("labels", "refresh_places")])
def test_attaching_is_done_in_short_writes_and_survives_a_crash(project, mode, step, monkeypatch):
    monkeypatch.setattr(bulk, "PIECE", 20)
    monkeypatch.setattr(repeats, "BATCH_PLACES", 40)
    add(project, numbered(50), mode)
    answer(project, 50, status="skipped")
    write, sizes = getattr(repeats, step), []

    def dies_in_the_second_write(session, batch):
        sizes.append(len(batch))
        if len(sizes) == 2:
            raise KeyboardInterrupt
        write(session, batch)

    monkeypatch.setattr(repeats, step, dies_in_the_second_write)
    with pytest.raises(KeyboardInterrupt):
        add(project, relabelled(numbered(50), "ORG"))
    assert max(sizes) == 20
    answer(project, 50, [(0, 4, "PER")])
    assert labels_of(project) == [["ORG"]] * 49 + [["PER"]]


@pytest.mark.parametrize(("annotating", "writes"), [(True, [20, 20, 15]), (False, [55])])
def test_an_import_is_written_in_pieces_while_someone_annotates(
    project, annotating, writes, monkeypatch
):
    add(project, numbered(1, 99), "text")
    if annotating:
        queue.next_sentences(project, schema.LOCAL_USER, 1)
    insert, sizes = bulk.insert, []

    def measured(session, stretches, **options):
        sizes.append(sum(len(rows.occurrences) for rows in stretches))
        insert(session, stretches, **options)

    monkeypatch.setattr(bulk, "PIECE", 20)
    monkeypatch.setattr(bulk, "insert", measured)
    add(project, [*numbered(50), *relabelled(numbered(5), "ORG")])
    assert sizes == writes
    assert labels_of(project) == [["LOC"]] * 50 + [["ORG"]] * 5


def test_a_repeat_is_found_among_sentences_that_are_not_yet_written(project, monkeypatch):
    monkeypatch.setattr(importing, "BATCH_SENTENCES", 10)
    monkeypatch.setattr(loading, "SENTENCES_PER_BATCH_HELD", 5)
    add(project, numbered(40) * 2)
    assert (status(project)["sentences"], status(project)["distinct"]) == (80, 40)
