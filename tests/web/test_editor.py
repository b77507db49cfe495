"""The editor's behaviour. One app serves these tests, and each gets a new project."""

import json

import pytest
from playwright.sync_api import expect
from sqlalchemy import select

from annotator.project import Project
from annotator.text.values import Sentence, Span
from annotator.work import answers, queue
from annotator.work.status import status
from benchmarks.driving import SENTENCE, Editor, wait_for
from db.schema import Answer, Lease, ModelVersion, Suggestion
from tests.conftest import add

TEXT = "Ana Berg left New York again"


@pytest.fixture
def start(desk, project, page):
    def start(*texts):
        if texts:
            add(project, [Sentence(text) for text in texts], "text")
        desk.project = project
        page.goto(desk.url)
        page.wait_for_selector(SENTENCE)
        return Editor(page)

    return start


def stored(project: Project):
    with project.db.read() as session:
        return session.scalars(select(Answer).order_by(Answer.id)).all()


def keys(editor, *names):
    for name in names:
        editor.page.keyboard.press(name)
    return editor.spans()


def suggest(project, sentence_id, tokens):
    """A reading in which the first token is probably a place."""
    marginals = [[["S", 3, 0.6], ["S", 2, 0.3], ["O", None, 0.1]]]
    marginals += [[["O", None, 0.98], ["S", 4, 0.02]]] * (tokens - 1)
    with project.db.write() as session:
        files = {"kind": "quick", "encoder": "bilstm", "folder": "none", "label_ids": [1, 2, 3, 4]}
        session.add(version := ModelVersion(sentences=1, last_answer_id=0, **files))
        session.flush()
        reading = {"probability": 0.5, "spans": [[0, 3, 3, 0.6]], "marginals": marginals}
        session.add(
            Suggestion(
                sentence_id=sentence_id,
                model_version=version.id,
                rank=0,
                near_misses=[],
                alternatives=[],
                **reading,
            )
        )


def test_the_mouse_alone_adds_retypes_resizes_and_deletes(start, page):
    editor = start(TEXT)
    editor.drag(14, 17)
    page.get_by_role("button", name="LOC").click()
    assert editor.spans() == {Span(14, 17, "LOC")}
    page.locator(".sl-handle").last.hover()
    page.mouse.down()
    editor.point(end=22)
    page.mouse.up()
    assert editor.spans() == {Span(14, 22, "LOC")}
    editor.drag(18, 28)
    assert editor.spans() == {Span(18, 28, "LOC")}
    page.locator(".sl-remove").click()
    assert editor.spans() == set()
    page.get_by_role("button", name="Undo").click()
    assert editor.spans() == {Span(18, 28, "LOC")}


def test_the_keys_alone_add_retype_resize_and_delete(start):
    editor = start(TEXT)
    assert keys(editor, "ArrowRight", "Shift+ArrowRight", "2") == {Span(0, 8, "ORG")}
    assert keys(editor, "1") == {Span(0, 8, "PER")}
    assert keys(editor, "Shift+ArrowRight", "]") == {Span(4, 13, "PER")}
    assert keys(editor, "[", "Shift+ArrowLeft") == {Span(0, 8, "PER")}
    assert keys(editor, "Escape", "ArrowDown", "Delete") == set()
    assert keys(editor, "Space") == {Span(0, 3, "PER")}


def test_suggestions_show_their_confidence_and_are_recorded(start, page, project):
    add(project, [Sentence(TEXT)], "text")
    suggest(project, 1, 6)
    editor = start()
    expect(page.locator(".sl-tag")).to_have_text("LOC60%")
    expect(page.locator(".sl-token.doubtful")).to_have_text(["Ana"])
    editor.point(start=0)
    shares = ["60.0%", "30.0%", "10.0%", "0.0%", "0.0%"]
    expect(page.locator(".sl-distribution b")).to_have_text(shares)
    editor.drag(23, 28)
    editor.press_and_move_on()
    editor.wait_until_saved()
    [row] = stored(project)
    assert (row.spans, row.shown, row.model_version) == ([[0, 3, 3], [23, 28, 4]], [[0, 3, 3]], 1)


def test_new_suggestions_reach_waiting_sentences_but_not_the_one_on_screen(start, page, project):
    editor = start("Ana went", "Eli came")
    suggest(project, 3 - editor.sentence_id(), 2)
    suggest(project, editor.sentence_id(), 2)
    expect(page.get_by_role("button", name="Show the model's")).to_be_visible()
    assert editor.spans() == set()
    assert keys(editor, "m") == {Span(0, 3, "LOC")}
    assert keys(editor, "Enter") == {Span(0, 3, "LOC")}


def test_skip_go_back_and_finish_the_pool(start, page, project):
    editor = start("Ana went", "Eli came")
    first = editor.text()
    keys(editor, "Enter", "s", "b", "b", "ArrowRight", "1", "Enter", "s")
    expect(page.get_by_text("finished: 1 sentence done and 1 set aside")).to_be_visible()
    rows = stored(project)
    assert [row.status for row in rows] == ["finished", "skipped", "finished"]
    assert rows[2].replaces == rows[0].key
    with page.expect_download() as download:
        page.get_by_role("button", name="Export the corpus").click()
    spans = [{"start": 0, "end": 3, "label": "PER"}]
    assert json.loads(download.value.path().read_bytes()) == {"text": first, "spans": spans}
    page.get_by_role("button", name="set aside").click()
    assert editor.text() != first


def test_answers_made_offline_survive_a_reload(start, page, project):
    editor = start("one", "two", "three", "four")
    page.route("**/answers", lambda route: route.abort())
    editor.press_and_move_on()
    editor.press_and_move_on()
    expect(page.locator(".sl-saving")).to_contain_text("Offline: 2")
    on_screen = editor.sentence_id()
    page.reload()
    assert (editor.sentence_id(), stored(project)) == (on_screen, [])
    page.unroute("**/answers")
    editor.wait_until_saved()
    assert len(stored(project)) == status(project)["finished"] == 2


def test_a_refused_answer_is_shown_and_blocks_no_other(start, page, project, monkeypatch):
    editor = start("one", "two", "three")
    monkeypatch.setattr(answers, "trim", lambda *_: None)
    keys(editor, "ArrowRight", "1", "Enter", "Enter")
    expect(page.locator(".sl-refused")).to_contain_text("Not saved")
    wait_for(lambda: stored(project))
    assert [row.spans for row in stored(project)] == [[]]


def test_keys_do_nothing_when_held_down_or_in_another_tab(start, page, project):
    editor = start("one", "two", "three", "four")
    for _ in range(3):
        page.keyboard.down("Enter")
    page.keyboard.up("Enter")
    page.get_by_role("tab", name="Data").click()
    expect(page.get_by_role("button", name="Import")).to_be_visible()
    keys(editor, "s", "Enter")
    page.get_by_role("tab", name="Annotate").click()
    expect(page.locator(SENTENCE)).to_be_visible()
    editor.press_and_move_on()
    editor.wait_until_saved()
    assert [row.status for row in stored(project)] == ["finished"] * 2


def test_markup_and_emoji_stay_text(start, page, project):
    text = "👩🏽‍🔬 <img src=x onerror=alert(1)> ${1+1} {{x}}\n林晓梅"
    editor = start(text)
    editor.drag(len(text) - 3, len(text))
    assert editor.text() == text
    editor.press_and_move_on()
    editor.wait_until_saved()
    [[begin, end, _]] = stored(project)[0].spans
    assert text[begin:end] == "林晓梅"


def test_a_closed_page_gives_its_sentences_back(start, page, project):
    start("one")
    assert queue.next_sentences(project, 1, 1)["sentences"] == []
    page.goto("about:blank")

    def leases():
        with project.db.read() as session:
            return session.scalars(select(Lease)).all()

    wait_for(lambda: not leases(), 10)
    assert len(queue.next_sentences(project, 1, 1)["sentences"]) == 1
