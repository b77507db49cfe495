"""Joining and splitting keep answers, counts and exports right."""

import json

import pytest

from annotator.errors import UserError
from annotator.work import imports, queue
from annotator.work.exporting import export
from annotator.work.importing import import_sources
from annotator.work.presenting import open_sentence
from annotator.work.reshaping import Undoing, join, split
from annotator.work.sources import text_source
from annotator.work.status import status
from db.schema import LOCAL_USER, Sentence, User
from tests.conftest import answer
from tests.teams import ANA, BO, LEAD, hire, say
from tests.work.test_importing import control_texts

TEXT = "Ana left 😀 Oslo today. Eli came. Nobody knew."


def load(project, text, name="in.txt"):
    import_sources(project, [text_source(name, text)])
    return project


@pytest.fixture
def story(project):
    return load(project, TEXT)


def exported(project):
    path = project.folder / "out.jsonl"
    export(project, path, everything=True)
    rows = [json.loads(line) for line in path.read_text("utf-8").splitlines()]
    assert status(project)["distinct"] == len({row["text"] for row in rows})
    return [
        (row["text"], row["status"], [row["text"][s["start"] : s["end"]] for s in row["spans"]])
        for row in rows
    ]


def test_a_split_moves_the_labels_and_a_join_brings_them_back(story):
    answer(story, 1, [(0, 3, "PER"), (11, 15, "LOC")])
    before = exported(story)
    left, right = split(story, LOCAL_USER, 1, 9)
    halves = [("Ana left", "finished", ["Ana"]), ("😀 Oslo today.", "finished", ["Oslo"])]
    assert exported(story) == [*halves, *before[1:]] and right["offset"] == 9
    assert [near["text"] for near in left["context"]["after"]] == ["😀 Oslo today.", "Eli came."]
    join(story, LOCAL_USER, left["id"], right["id"])
    assert exported(story) == before
    with pytest.raises(UserError, match="joined to another or split"):
        answer(story, 1)


def test_joining_a_finished_sentence_to_an_unread_one_does_not_finish_it(story):
    answer(story, 2, [(0, 3, "PER")])
    joined = join(story, LOCAL_USER, 2, 3)
    assert exported(story)[1:] == [("Eli came. Nobody knew.", "partial", ["Eli"])]
    served = queue.next_sentences(story, LOCAL_USER, 9)["sentences"]
    assert {sentence["id"] for sentence in served} == {1, joined["id"]}


def unjoin(project, joined, ids):
    undoing = Undoing(sentences=ids, answers=[joined["answer_id"]])
    split(project, LOCAL_USER, joined["id"], joined["offset"], undoing)


def test_undoing_a_join_gives_each_sentence_its_own_state(story):
    answer(story, 2, [(0, 3, "PER")])
    before = exported(story)
    unjoin(story, join(story, LOCAL_USER, 2, 3), [2, 3])
    assert exported(story) == before


def test_undoing_a_split_keeps_a_dispute(story):
    hire(story)
    say(story, ANA, 2, [(0, 3, "PER")])
    say(story, BO, 2, [(0, 3, "ORG")])
    halves = split(story, LEAD, 2, 4)
    undoing = Undoing(sentences=[2], answers=[half["answer_id"] for half in halves])
    join(story, LEAD, *(half["id"] for half in halves), undoing)
    assert exported(story)[1] == ("Eli came.", "disputed", [])


@pytest.mark.parametrize("since", [True, False], ids=["since", "elsewhere"])
def test_undoing_a_join_keeps_other_work_on_the_joined_text(story, since):
    if not since:
        load(story, by_sentence("Eli came. Nobody knew."), "in.jsonl")
    joined = join(story, LOCAL_USER, 2, 3)
    if since:
        answer(story, joined["id"], [(0, 3, "PER")])
    unjoin(story, joined, [2, 3])
    assert exported(story)[1] == ("Eli came.", "finished", ["Eli"])


def test_a_repeated_sentence_is_joined_only_where_it_has_that_neighbour(project):
    load(project, "Yes. Ana left. Yes. Eli came. Yes. Ana left.")
    join(project, LOCAL_USER, 1, 2)
    texts = [text for text, _, _ in exported(project)]
    assert texts == ["Yes. Ana left.", "Yes.", "Eli came.", "Yes. Ana left."]


def test_a_files_tokens_and_labels_survive_a_split(project):
    load(project, "Jean-Luc B-PER\nleft O\nSaint-Malo B-LOC\n\n", "in.conll")
    _, right = split(project, LOCAL_USER, 1, 9)
    assert [token["text"] for token in right["tokens"]] == ["left", "Saint-Malo"]
    assert [spans for _, _, spans in exported(project)] == [["Jean-Luc"], ["Saint-Malo"]]


@pytest.mark.parametrize(
    ("change", "arguments", "cause"),
    [
        (split, (1, 0), "both sides"),
        (split, (1, 99), "both sides"),
        (split, (1, 4), "cut a saved entity"),
        (join, (1, 3), "Only neighbours"),
        (join, (2, 1), "Only neighbours"),
    ],
)
def test_a_bad_change_is_refused(story, change, arguments, cause):
    answer(story, 1, [(0, 8, "PER")])
    before = exported(story)
    with pytest.raises(UserError, match=cause):
        change(story, LOCAL_USER, *arguments)
    assert exported(story) == before


def test_withdrawing_the_import_hides_what_was_made_of_it(story):
    split(story, LOCAL_USER, join(story, LOCAL_USER, 1, 2)["id"], 4)
    before = exported(story)
    imports.withdraw(story, 1)
    assert exported(story) == []
    imports.restore(story, 1)
    assert exported(story) == before


def test_an_annotator_leaves_a_colleagues_sentence_alone(story):
    with story.db.write() as session:
        session.add(user := User(name="eli", role="annotator"))
    answer(story, 1, [(0, 3, "PER")])
    with pytest.raises(UserError, match="Flag it for the lead"):
        join(story, user.id, 1, 2)
    context = open_sentence(story, user.id, 2)["context"]
    assert context["before"] == [{"id": 1, "text": "Ana left 😀 Oslo today."}]


def test_imported_predictions_follow_a_split_and_a_join(project):
    spans = [{"start": 0, "end": 3, "label": "PER"}, {"start": 9, "end": 13, "label": "LOC"}]
    record = json.dumps({"text": "Ana left Oslo", "spans": spans})
    import_sources(project, [text_source("in.jsonl", record, "suggestions")])
    left, right = split(project, LOCAL_USER, 1, 4)
    assert [(span["start"], span["end"]) for span in right["spans"]] == [(5, 9)]
    joined = join(project, LOCAL_USER, left["id"], right["id"])
    assert [(span["start"], span["end"]) for span in joined["spans"]] == [(0, 3), (9, 13)]


def document(label="PER", **more):
    return json.dumps(
        {"text": "Ana left. Eli came.", "label": [[0, 3, label], [10, 13, label]]} | more
    )


def by_sentence(*texts):
    return "\n".join(json.dumps({"text": text, "spans": [[0, 3, "PER"]]}) for text in texts)


JOINED = "Ana left. Eli came."


@pytest.mark.parametrize("labels", [document(), by_sentence("Ana left.", "Eli came.")])
def test_a_files_labels_stay_its_own_through_a_join(project, labels):
    load(load(project, JOINED), labels)
    join(project, LOCAL_USER, 1, 2)
    assert exported(project)[0] == (JOINED, "finished", ["Ana", "Eli"])
    imports.withdraw(project, 2)
    assert exported(project) == [(JOINED, "untouched", [])]
    imports.restore(project, 2)
    assert exported(project)[0] == (JOINED, "finished", ["Ana", "Eli"])


def test_halves_from_two_files_are_both_kept(project):
    for text in (JOINED, by_sentence("Ana left."), by_sentence("Eli came.")):
        load(project, text)
    join(project, LOCAL_USER, 1, 2)
    assert exported(project)[0] == (JOINED, "finished", ["Ana", "Eli"])
    imports.withdraw(project, 3)
    assert exported(project)[0] == (JOINED, "partial", ["Ana"])


@pytest.mark.parametrize(("change", "arguments"), [(join, (1, 2)), (split, (1, 4))])
def test_a_withdrawn_file_finds_its_labels_when_it_is_restored(project, change, arguments):
    load(load(project, JOINED), document())
    imports.withdraw(project, 2)
    change(project, LOCAL_USER, *arguments)
    imports.restore(project, 2)
    assert [name for _, _, names in exported(project) for name in names] == ["Ana", "Eli"]


def test_a_join_keeps_a_persons_correction_and_the_dispute_of_authors(project):
    load(project, "\n".join([document(annotator="Ana"), document("ORG", annotator="Bo")]))
    joined = join(project, LOCAL_USER, 1, 2)
    assert exported(project) == [(JOINED, "disputed", [])]
    left, right = split(project, LOCAL_USER, joined["id"], 10)
    answer(project, left["id"], [(4, 8, "PER")])
    join(project, LOCAL_USER, left["id"], right["id"])
    assert exported(project) == [(JOINED, "partial", ["left"])]


def test_a_sentence_that_trains_as_part_of_another_stops_scoring(project):
    load(project, "Ana left. Eli came. Ana left.")
    with project.db.write() as session:
        session.get_one(Sentence, 1).control, session.get_one(Sentence, 2).control = True, False
    join(project, LOCAL_USER, 1, 2)
    assert control_texts(project) == set()


def test_a_change_is_refused_while_an_import_runs(story, monkeypatch):
    monkeypatch.setattr(imports, "PATIENCE_SECONDS", 0)
    with imports.exclusively(story), pytest.raises(UserError, match="import is running"):
        join(story, LOCAL_USER, 1, 2)
