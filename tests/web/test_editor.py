"""Editing one sentence: by mouse, by keys, and with the model's doubts."""

import pytest
from playwright.sync_api import expect
from sqlalchemy import delete

from annotator.text.values import Sentence, Span
from annotator.work.labels import add_labels
from benchmarks.driving import wait_for
from db.schema import Suggestion
from tests.conftest import add
from tests.web.editing import DATE, LOC, ORG, PER, TEXT


def test_the_mouse_alone_adds_retypes_resizes_and_deletes(editor):
    page = editor.start(TEXT, "next").page
    editor.click(14)
    assert editor.press("LOC") == {Span(14, 17, "LOC")}
    page.locator(".sl-handle").last.hover()
    page.mouse.down()
    editor.point(end=22)
    page.mouse.up()
    assert editor.spans() == {Span(14, 22, "LOC")}
    editor.drag(18, 28)
    editor.click(18)
    assert editor.spans() == {Span(18, 28, "LOC")}
    page.mouse.dblclick(*editor.point(start=18))
    assert editor.spans() == {Span(18, 22, "LOC")}
    assert editor.press("Delete this LOC") == set()
    assert editor.press("Undo") == {Span(18, 22, "LOC")}
    assert editor.press("Redo") == set()
    editor.press("Save")
    editor.shows("next")


def test_the_keys_alone_add_retype_resize_and_delete(editor):
    keys = editor.start(TEXT).keys
    assert keys("ArrowRight", "Shift+ArrowRight", "2") == {Span(0, 8, "ORG")}
    assert keys("1") == {Span(0, 8, "PER")}
    assert keys("Shift+ArrowRight", "]") == {Span(4, 13, "PER")}
    assert keys("[", "Shift+ArrowLeft") == {Span(0, 8, "PER")}
    assert keys("End", "Space") == {Span(0, 8, "PER"), Span(23, 28, "PER")}
    assert keys("Escape", "ArrowDown", "Delete", "ArrowUp", "Backspace") == set()
    assert keys("z", "Control+z", "Shift+Z") == {Span(23, 28, "PER")}


def test_each_common_correction_is_one_action(editor):
    editor.start_doubtful().drag(23, 28)
    assert Span(23, 28, "DATE") in editor.spans()
    editor.drag(0, 8)
    assert Span(0, 8, "LOC") in editor.spans()
    editor.point(start=23)
    assert editor.keys("2") == {Span(0, 8, "LOC"), Span(23, 28, "ORG")}
    editor.point(start=4)
    assert editor.keys("Delete") == {Span(23, 28, "ORG")}
    editor.keys("Enter")
    [row] = editor.stored()
    assert (row.spans, row.shown, row.model_version) == ([[23, 28, ORG]], [[0, 3, LOC]], 1)


def test_keys_act_under_a_pointer_that_rests_where_the_next_sentence_appears(editor):
    editor.load("Bob", "Ana").suggest(1, [None], []).suggest(2, [None], [[0, 3, LOC, 0.9]])
    editor.start().point(start=0)
    editor.keys("Enter")
    expect(editor.page.locator(".sl-entity.target")).to_be_visible()
    assert editor.keys("Delete") == set()


def test_only_doubtful_tokens_stand_out_until_they_are_decided(editor):
    page = editor.start_doubtful().page
    doubtful = page.locator(".sl-token.doubtful")
    expect(doubtful).to_have_text(["Ana", "Berg", "New", "York"])
    expect(page.locator(".sl-name")).to_have_attribute("data-confidence", "60%")
    for key, token in (("d", "Ana"), ("d", "New"), ("d", "Ana"), ("Shift+D", "New")):
        editor.keys(key)
        expect(page.locator(".sl-token.cursor")).to_have_text(token)
    assert Span(14, 22, "LOC") in editor.keys("Space")
    expect(doubtful).to_have_text(["Ana", "Berg"])


def test_a_near_miss_takes_one_click_or_one_key(editor):
    page = editor.start_doubtful().page
    expect(page.locator(".sl-miss")).to_have_text("New York")
    editor.click(18)
    assert editor.press("Ana Berg") == {Span(0, 8, "PER"), Span(14, 22, "LOC")}
    expect(page.locator(".sl-chip")).to_have_count(0)
    assert editor.keys("z", "z", "Escape", "+") == {Span(0, 3, "LOC"), Span(14, 22, "LOC")}


def test_one_key_steps_through_the_readings_and_keeps_ones_own_work(editor):
    own = Span(23, 28, "ORG")
    editor.start_doubtful().keys("End", "2")
    assert editor.keys("m") == {Span(0, 3, "LOC"), Span(14, 22, "LOC"), own}
    assert editor.press("Other reading") == {Span(0, 8, "PER"), own}
    editor.says("Reading 3 of 3, with a chance of 10%")
    assert editor.keys("m") == {Span(0, 3, "LOC"), own}


def test_all_the_marginals_are_there_on_demand(editor):
    page = editor.start_doubtful().page
    editor.point(start=0)
    shares = ["60.0%", "30.0%", "10.0%", "0.0%", "0.0%"]
    expect(page.locator(".sl-distribution b")).to_have_text(shares)
    editor.keys("v")
    table = page.get_by_role("region", name="All probabilities")
    expect(table.get_by_role("rowheader")).to_have_text(TEXT.split())
    expect(table.locator("tbody tr").first.locator("td")).to_have_text(
        ["10.0", "30.0", "0", "60.0", "0"]
    )


def test_new_suggestions_reach_waiting_sentences_but_not_the_one_on_screen(editor):
    editor.start("Ana went", "Eli came")
    for id in (2, 1):
        editor.suggest(id, [None, None], [[0, 3, PER, 0.9]])
    editor.says("Show the model's suggestions")
    assert editor.spans() == set()
    assert editor.keys("m") == {Span(0, 3, "PER")}
    with editor.project.db.write() as session:
        session.execute(delete(Suggestion))  # the next model has yet to read it
    for _ in range(2):
        editor.page.wait_for_event("response", lambda reply: reply.url.endswith("/next"))
    assert editor.keys("Enter") == {Span(0, 3, "PER")}


def test_part_of_a_token_can_be_an_entity(editor):
    editor.start("😀 thePX200 sold")
    editor.press("Letters")
    editor.drag(5, 10)
    editor.keys("c")
    expect(editor.page.locator(".sl-token")).to_have_text(["😀", "the", "PX200", "sold"])
    editor.keys("Enter")
    assert editor.stored()[0].spans == [[5, 10, PER]]


def test_an_entity_can_be_nested_in_another(editor):
    page = editor.start("the Bank of Tarn Ltd").page
    editor.drag(4, 16)
    editor.keys("2")
    editor.press("Nest")
    editor.click(12)
    assert editor.keys("3") == {Span(4, 16, "ORG"), Span(12, 16, "LOC")}
    expect(page.locator(".sl-entity .sl-entity")).to_have_text("Tarn")
    editor.drag(4, 20)
    assert editor.spans() == {Span(4, 20, "ORG"), Span(12, 16, "LOC")}
    editor.keys("Escape", "n", "Home", "ArrowRight", "4", "Enter")
    assert editor.stored()[0].spans == [[4, 8, DATE], [4, 20, ORG], [12, 16, LOC]]


def test_entities_that_cross_are_shown_and_kept(editor):
    spans = (Span(0, 8, "PER"), Span(4, 13, "ORG"))
    add(editor.project, [Sentence(TEXT, spans=spans)])
    editor.start(waiting="[data-part=export]").keys("/", "Enter")
    expect(editor.dialog.locator(".sl-hit")).to_be_focused()
    editor.keys("Enter")
    expect(editor.page.locator(".sl-chip")).to_contain_text("Berg left")
    editor.keys("End", "3", "Enter")
    assert editor.stored()[-1].spans == [[0, 8, PER], [4, 13, ORG], [23, 28, LOC]]


def test_forty_labels_are_reached_by_typing(editor):
    add_labels(editor.project, [*(f"Kind {n}" for n in range(35)), "Work of art"])
    editor.start(TEXT).drag(14, 22)
    editor.keys("l")
    editor.page.keyboard.type("woa\n")
    assert editor.spans() == {Span(14, 22, "Work of art")}
    editor.press("Find a label")
    editor.page.keyboard.type("d 3")
    assert editor.keys("ArrowDown", "Enter") == {Span(14, 22, "Kind 30")}
    assert editor.keys("w") == {Span(14, 22, "Kind 7")} and editor.stored() == []


def test_a_stretch_can_be_unsure(editor):
    editor.start(TEXT).press("Unsure")
    editor.drag(14, 22)
    editor.point(start=0)
    assert editor.keys("x", "x", "Home", "ArrowRight", "x", "Enter") == set()
    assert editor.stored()[0].unsure == [[4, 8], [14, 22]]
    editor.keys("h")
    editor.dialog.locator(".sl-hit").click()
    expect(editor.page.locator(".sl-token.unsure")).to_have_text(["Berg", "New", "York"])


def test_a_burst_of_keys_outruns_the_server_and_loses_none(editor):
    editor.start(*(f"Name{n} went" for n in range(12)))
    editor.burst(*["ArrowRight", "2", "Enter"] * 10)
    editor.shows("Name10 went")
    assert [row.spans for row in editor.stored()] == [[[0, 5, ORG]]] * 10


def test_a_held_key_accepts_nothing_unseen(editor):
    page = editor.start("one", "two", "three", "four").page
    for key in ("Enter", "s"):
        for _ in range(5):
            page.keyboard.down(key)
        page.keyboard.up(key)
    assert [row.status for row in editor.stored()] == ["finished", "skipped"]
    editor.shows("three")


@pytest.mark.parametrize(
    "keys",
    [
        [{"key": "Process", "code": code} for code in ("ArrowRight", "Digit3", "Enter", "KeyZ")],
        [
            {"key": "ArrowRight"},
            {"key": '"', "code": "Digit3"},
            {"key": "Enter"},
            {"key": "я", "code": "KeyZ"},
        ],
    ],
    ids=["input method", "other layouts"],
)
def test_shortcuts_work_when_the_key_gives_another_character(editor, keys):
    editor.start("林晓梅", "next").burst(*keys)
    assert editor.spans() == {Span(0, 1, "LOC")}
    assert [row.status for row in editor.stored()] == ["finished", "undo"]


def test_shortcuts_do_not_fire_in_a_field_or_another_tab(editor):
    page = editor.start(TEXT, "next").page
    editor.keys("ArrowRight", "l")
    page.get_by_role("combobox").dispatch_event("keydown", {"key": "Enter", "isComposing": True})
    editor.keys("Escape", "/")
    page.keyboard.type("s1z j")
    expect(page.get_by_label("Search the text")).to_have_value("s1z j")
    editor.keys("Escape")
    page.get_by_role("tab", name="Projects").click()
    expect(page.get_by_role("button", name="Create")).to_be_visible()
    editor.keys("s", "Enter")
    wait_for(lambda: not editor.holders())  # others may have the sentences meanwhile
    page.get_by_role("tab", name="Annotate").click()
    expect(page.locator(".sl-sentence[data-sentence-id]")).to_be_visible()
    assert editor.stored() == [] and editor.keys("ArrowRight", "1") == {Span(4, 8, "PER")}
