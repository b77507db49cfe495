"""Working through a pool: undo, history, search and context."""

import json
import re

from playwright.sync_api import expect

from annotator.text.values import Span
from annotator.work import labels
from annotator.work.status import status
from tests.conftest import answer
from tests.web.editing import LOC, ORG, PER

STORY = "Ana left Oslo. Eli came. Then Bo met Cy. Nobody knew."


def test_undo_and_redo_reach_across_saved_sentences(editor):
    editor.start("Ana went", "Eli came", "Bo left")
    editor.keys("ArrowRight", "1", "Enter", "ArrowRight", "2", "Enter")
    done = editor.in_force()
    assert editor.keys("z") == {Span(0, 3, "ORG")}
    editor.says("That answer is taken back")
    assert editor.keys("z", "z") == {Span(0, 3, "PER")}
    assert editor.in_force() == [("untouched", None)] * 3
    editor.keys("Shift+Z", "Shift+Z", "Shift+Z")
    editor.shows("Bo left")
    assert editor.in_force() == done
    editor.keys("z", "z", "z", "Enter")
    editor.shows("Eli came")


def test_an_answer_that_is_taken_back_and_saved_again_keeps_its_time(editor):
    editor.start("Ana went", "Eli came").page.wait_for_timeout(300)
    editor.burst("Enter", "z", "Enter")
    first, _, again = editor.stored()
    assert again.elapsed_ms >= first.elapsed_ms > 0


def test_going_back_sends_only_what_changed(editor):
    editor.start("Ana went", "Eli came", "Bo left")
    editor.keys("Enter", "Enter", "b", "b", "ArrowRight", "1", "Enter", "Enter")
    editor.shows("Bo left")
    first, _, again = editor.stored()
    assert (again.replaces, again.spans) == (first.key, [[0, 3, PER]])


def test_leaving_a_sentence_drops_no_unsaved_fix_but_its_own(editor):
    editor.start("Ana went", "Eli came", "Bo left").keys("Enter", "Enter", "b")
    editor.shows("Eli came")
    editor.keys("ArrowRight", "1", "b")
    editor.shows("Ana went")
    assert editor.keys("Escape") == {Span(0, 3, "PER")}
    editor.keys("s", "b")
    editor.shows("Eli came")
    assert editor.spans() == set()  # or it would look saved


def test_earlier_work_is_reopened_from_the_history_and_fixed(editor):
    editor.load("Ana went", "Eli came", "Bo left")
    for id in (1, 2):
        answer(editor.project, id, [(0, 3, "ORG")], elapsed_ms=4000)
    editor.start().says("You finished 2 · 2 today · 4 s each")
    editor.keys("b")
    editor.shows("Eli came")
    editor.keys("Escape", "h")
    expect(editor.dialog.locator(".sl-pieces")).to_have_text(["Eli came", "Ana went"])
    editor.keys("ArrowDown", "Enter")
    editor.shows("Ana went")
    editor.keys("ArrowDown", "1", "Enter")
    editor.shows("Bo left")
    assert editor.in_force()[:2] == [("finished", [[0, 3, PER]]), ("finished", [[0, 3, ORG]])]


def test_skipped_sentences_come_back_at_the_end_and_the_pool_finishes(editor):
    page = editor.start("Ana went", "Eli came").page
    editor.keys("s", "ArrowRight", "1", "Enter")
    editor.shows("Ana went")
    editor.keys("s")
    editor.says("finished: 1 done and 1 set aside")
    with page.expect_download() as download:
        editor.press("Export the corpus")
    exported = json.loads(download.value.path().read_bytes())
    assert exported["spans"] == [{"start": 0, "end": 3, "label": "PER"}]
    editor.press("set aside")
    editor.shows("Ana went")


def test_every_occurrence_is_ticked_applied_and_undone_as_one_step(editor):
    editor.start("Oslo is Oslo", "Oslo Airport shut", "In Oslo now", "Osloite", "To Oslo")
    editor.keys("ArrowRight", "3", "a")
    rows = editor.dialog.locator(".sl-hit")
    expect(rows).to_have_text(["Oslo is Oslo", "Oslo Airport shut", "In Oslo now", "To Oslo"])
    assert len(editor.keys("ArrowDown", "Space", "Enter")) == 2
    labelled = [("partial", [[3, 7, LOC]]), ("untouched", None), ("partial", [[3, 7, LOC]])]
    assert editor.in_force()[2:] == labelled
    assert editor.keys("z") == {Span(0, 4, "LOC")}
    assert editor.in_force() == [("untouched", None)] * 5
    editor.press("Label everywhere")
    expect(rows).to_have_count(4)
    rows.nth(2).click()
    editor.press("Label 3 as LOC")
    assert [state for state, _ in editor.in_force()].count("partial") == 2


def test_every_occurrence_reaches_a_sentence_that_has_been_on_screen(editor):
    editor.start("To Oslo", "Oslo won").keys("/", *"won")
    expect(editor.dialog.locator(".sl-pieces")).to_have_text(["Oslo won"])
    editor.dialog.locator(".sl-hit").click()
    editor.shows("Oslo won")
    editor.keys("ArrowRight", "3", "a")
    expect(editor.dialog.get_by_role("checkbox", name="To Oslo")).to_be_focused()
    assert editor.keys("Enter", "Enter") == {Span(3, 7, "LOC")}


def test_undoing_every_occurrence_reaches_a_sentence_that_has_come_up_since(editor):
    editor.start("Oslo won", "To Oslo").keys("ArrowRight", "3", "a")
    expect(editor.dialog.get_by_role("checkbox", name="To Oslo")).to_be_focused()
    with editor.page.expect_response(lambda r: r.url.endswith("/next") and "partial" in r.text()):
        editor.keys("Enter")
    assert editor.keys("Enter") == {Span(3, 7, "LOC")}
    assert editor.keys("z", "z", "Enter") == set()


def test_search_filters_and_opens_a_hit(editor):
    editor.load("first", "他在北京工作", "北京很大", "上海很大")
    answer(editor.project, 3, [(0, 2, "LOC")])
    editor.start().press("Search")
    editor.page.keyboard.insert_text("北京")
    rows = editor.dialog.locator(".sl-pieces")
    expect(rows).to_have_text(["他在北京工作", "北京很大"])
    editor.dialog.get_by_label("State").select_option("untouched")
    expect(rows).to_have_text(["他在北京工作"])
    editor.dialog.get_by_label("State").select_option("")
    editor.dialog.get_by_label("Label", exact=True).select_option("LOC")
    expect(rows).to_have_text(["北京很大"])
    rows.click()
    editor.shows("北京很大")
    assert editor.spans() == {Span(0, 2, "LOC")}
    editor.press("Return to the queue")
    editor.shows("first")


def test_a_flag_and_its_note_go_with_the_answer(editor):
    editor.start("Ana went", "Eli came").keys("f")
    editor.page.keyboard.type("Is <b>Ana</b> a ship?\n")
    editor.says("Is <b>Ana</b> a ship?")
    editor.keys("s")
    assert [(r.status, r.flag) for r in editor.stored()] == [("skipped", "Is <b>Ana</b> a ship?")]
    editor.keys("b", "f")
    editor.press("Remove the flag")
    editor.keys("Enter")
    assert editor.stored()[-1].flag is None


def test_context_guidelines_and_shortcuts_are_one_key_away(editor):
    answer(editor.load(document=STORY).project, 1)
    page = editor.start().page
    expect(page.locator(".sl-context p")).to_have_text(["Ana left Oslo.", "Then Bo met Cy."])
    editor.keys(".")
    editor.says("Then Bo met Cy. Nobody knew.")
    labels.set_guidelines(editor.project, "Ships are <i>not</i> people.")
    labels.edit(editor.project, PER, description="A named person")
    expect(page.get_by_title("A named person")).to_be_visible()
    editor.keys("g")
    expect(editor.dialog).to_contain_text(re.compile("A named person.*Ships are <i>not", re.S))
    editor.keys("g", "?")
    expect(editor.dialog).to_contain_text("Split before this token")


def test_sentences_are_joined_and_split_with_their_unsaved_entities(editor):
    editor.start(document=STORY).drag(9, 13)
    editor.keys("3", "j")
    editor.shows("Ana left Oslo. Eli came.")
    editor.click(15)
    assert editor.spans() == {Span(9, 13, "LOC"), Span(15, 18, "LOC")}
    editor.press("Split")
    editor.click(9)
    editor.shows("Ana left")
    editor.keys("z")
    editor.shows("Ana left Oslo. Eli came.")
    editor.point(start=15)
    editor.keys("k", "Enter")
    editor.shows("Eli came.")
    editor.keys("Enter")
    assert editor.in_force()[:2] == [("finished", [[9, 13, LOC]]), ("finished", [[0, 3, LOC]])]
    assert status(editor.project)["distinct"] == 4


def test_undoing_a_join_returns_to_the_finished_sentence(editor):
    editor.start(document=STORY).keys("Enter", "ArrowRight", "1", "Enter", "b", "Shift+J")
    editor.shows("Ana left Oslo. Eli came.")
    editor.keys("z")
    editor.shows("Eli came.")
    editor.says("This one is finished")
    editor.keys("Escape")
    editor.shows("Then Bo met Cy.")
    editor.keys("Shift+J")
    editor.shows("Eli came. Then Bo met Cy.")
    editor.keys("z")
    editor.shows("Then Bo met Cy.")
    assert editor.in_force()[:3] == [
        ("finished", []),
        ("finished", [[0, 3, PER]]),
        ("untouched", None),
    ]


def test_a_search_that_is_opened_again_shows_the_work_done_since(editor):
    editor.start("Ana went", "Eli went", "Bo went").keys("/")
    editor.page.keyboard.type("went")
    editor.dialog.get_by_text("Eli").click()
    editor.shows("Eli went")
    editor.keys("ArrowRight", "1", "Enter", "/")
    expect(editor.dialog.locator(".sl-hit small")).to_have_text(
        ["Not started", "Finished", "Not started"]
    )
    editor.keys("ArrowDown", "Enter")
    editor.shows("Bo went")


def test_redoing_a_split_never_brings_back_a_half_that_is_gone(editor):
    editor.start(document=STORY).keys("ArrowRight", "ArrowRight", "k")
    editor.shows("Ana")
    editor.keys("ArrowRight", "1", "z", "z")
    editor.shows("Ana left Oslo.")
    editor.keys("Shift+Z")
    editor.shows("Ana")
    editor.keys("Shift+Z", "ArrowRight", "2", "Enter")
    assert editor.in_force()[0] == ("finished", [[0, 3, ORG]])


def test_a_sentence_is_joined_to_a_neighbour_that_has_changed_since(editor):
    editor.start(document=STORY).keys("Enter", "j")
    editor.shows("Eli came. Then Bo met Cy.")
    editor.keys("b", "j")
    editor.shows("Ana left Oslo. Eli came. Then Bo met Cy.")
