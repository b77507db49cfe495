"""No answer is lost or misplaced, whatever happens to the server, the browser or the project."""

from playwright.sync_api import expect

from annotator.text.values import Span
from annotator.work import accounts, answers, labels, queue
from benchmarks.driving import SENTENCE, Editor, wait_for
from db.schema import LOCAL_USER, User
from tests.conftest import answer
from tests.teams import ANA, hire, say
from tests.web.editing import DATE, LOC, ORG, PER

FILL_STORAGE = """() => {
    for (let size = 1 << 22, n = 0; size; ) {
        try { localStorage.setItem(n++, "x".repeat(size)) } catch { size >>= 1 }
    }
}"""
WOULD_ASK_BEFORE_CLOSING = "!dispatchEvent(new Event('beforeunload', { cancelable: true }))"


def test_answers_and_unsaved_edits_survive_a_reload_and_arrive_once(editor):
    page = editor.start("one", "two", "three", "four").page
    saving = page.locator(".sl-saving")
    expect(saving).to_have_text("Saved")
    # The server stores the first answer, but its replies are lost.
    page.route("**/answers", lambda route: (route.fetch(), route.abort()))
    editor.keys("Enter", "Enter", "ArrowRight", "2")
    expect(saving).to_contain_text("Offline: 2")
    page.goto("about:blank")
    labels.edit(editor.project, ORG, name="Firm")
    editor.start().shows("three")
    assert editor.spans() == {Span(0, 5, "Firm")}
    page.unroute_all(behavior="ignoreErrors")
    assert [row.sentence_id for row in editor.stored()] == [1, 2]


def test_answers_given_while_the_server_is_down_arrive_when_it_is_back(editor):
    page = editor.start("one", "two", "three", "four").page
    page.route("**/api/**", lambda route: route.abort())
    editor.keys("Enter", "Enter", "z", "Enter", "Enter", "Enter")
    editor.says("Waiting for Spanloop to come back")
    queue.release_all(editor.project)
    page.unroute_all(behavior="ignoreErrors")
    editor.shows("four")
    assert [state for state, _ in editor.in_force()] == [*["finished"] * 3, "untouched"]


def test_a_refused_answer_is_shown_and_blocks_no_other(editor, monkeypatch):
    monkeypatch.setattr(answers, "trim", lambda *_: None)
    editor.start("one", "two", "three").keys("ArrowRight", "1", "Enter", "Enter")
    editor.says("Not saved")
    assert [row.sentence_id for row in editor.stored()] == [2]
    editor.keys("b", "b")
    editor.shows("one")
    assert editor.spans() == set()  # as it is stored, and not as it was sent
    monkeypatch.undo()
    editor.press("Try again")
    assert editor.in_force()[0] == ("finished", [[0, 3, PER]])


def test_two_tabs_get_different_sentences_and_do_not_overwrite_each_other(editor):
    editor.start("one", "two", "three", "four", "five", "six")
    other = Editor(editor.page.context.new_page())
    other.page.goto(editor.desk.url)
    expect(other.page.locator(SENTENCE)).to_have_text("four")
    for key in ("/", *"one"):
        other.page.keyboard.press(key)
    expect(other.page.locator(".sl-pieces")).to_have_text(["one"])
    other.page.locator(".sl-hit").click()
    expect(other.page.locator(SENTENCE)).to_have_text("one")
    for key in ("ArrowRight", "2", "Enter"):
        other.page.keyboard.press(key)
    other.wait_until_saved()
    other.page.wait_for_event("response", lambda reply: reply.url.endswith("/next"))
    other.page.goto("about:blank")

    editor.keys("ArrowRight", "1", "Enter")
    editor.says("You saved this sentence differently in another tab")
    assert editor.in_force()[0] == ("finished", [[0, 3, ORG]])
    editor.press("Save this version instead")
    assert editor.in_force()[0] == ("finished", [[0, 3, PER]])
    wait_for(lambda: len(editor.holders()) == 1)  # the closed page gave its sentences back
    other.page.close()


def test_a_servers_trouble_is_shown_and_a_proxys_refusal_is_set_aside(editor):
    page = editor.start("one", "two", "three").page
    page.route("**/answers", lambda route: route.fulfill(status=507, json={"detail": "Disk full."}))
    editor.keys("Enter", "z", "Enter")
    editor.says("Not saved yet: Disk full.")
    page.route("**/answers", lambda route: route.fulfill(status=413, body="<html>"), times=2)
    # The answer that was taken back leaves no notice.
    expect(page.locator(".sl-saving")).to_have_text("Saved")
    expect(page.locator(".sl-refused .notice")).to_contain_text(["Not saved: HTTP 413"])
    expect(page.locator(".sl-refused .notice")).to_have_count(1)


def test_work_goes_on_when_the_browsers_storage_is_full(editor):
    page = editor.start("one", "two", "three").page
    page.evaluate(FILL_STORAGE)
    page.route("**/answers", lambda route: route.abort())
    editor.keys("Enter", "Enter")
    editor.says("keep this page open")
    assert page.evaluate(WOULD_ASK_BEFORE_CLOSING)
    page.unroute_all(behavior="ignoreErrors")
    assert len(editor.stored()) == 2 and not page.evaluate(WOULD_ASK_BEFORE_CLOSING)


def test_labels_that_change_under_an_open_sentence_keep_their_meaning(editor):
    editor.start_doubtful().keys("End", "4", "ArrowLeft", "2")
    labels.edit(editor.project, LOC, name="Place")
    labels.add_labels(editor.project, ["LOC"])
    labels.merge(editor.project, ORG, PER)
    labels.retire(editor.project, DATE)
    expect(editor.page.locator(".sl-labels bdi")).to_have_text(["PER", "Place", "LOC"])
    assert editor.spans() == {Span(0, 3, "Place"), Span(14, 22, "PER")}
    editor.drag(0, 8)
    expect(editor.page.locator(".sl-distribution b").first).to_have_text("70.0%")
    editor.keys("Enter")
    [row] = editor.stored()
    assert (row.spans, row.shown) == ([[0, 8, LOC], [14, 22, PER]], [[0, 3, LOC]])


def test_going_back_shows_what_has_been_saved_elsewhere_since(editor):
    editor.start("one", "two").keys("ArrowRight", "1", "Enter")
    editor.wait_until_saved()
    answer(editor.project, 1, [(0, 3, "LOC")])
    editor.keys("b")
    editor.shows("one")
    assert editor.spans() == {Span(0, 3, "LOC")}


def test_a_lead_who_passes_a_disputed_sentence_again_does_not_settle_it(editor):
    editor.start("one", "two").keys("ArrowRight", "1", "Enter")
    editor.wait_until_saved()
    with editor.project.db.write() as session:
        session.add(User(id=ANA, name="Ana"))  # with no account, or the page would sign out
    say(editor.project, ANA, 1, [(0, 3, "LOC")])
    editor.keys("b")
    editor.shows("one")
    editor.keys("Enter")
    assert editor.in_force()[0][0] == "disputed"


def test_late_suggestions_never_land_on_another_sentence(editor):
    editor.start("one", "two", "three", "Ana went").keys("/", *"Ana")
    expect(editor.dialog.locator(".sl-pieces")).to_have_text(["Ana went"])
    editor.dialog.locator(".sl-hit").click()
    editor.shows("Ana went")
    editor.suggest(4, [None, None], [[0, 3, PER, 0.9]]).says("Show the model's suggestions")
    editor.burst("Escape", "m")
    assert editor.text() == "one" and editor.spans() == set()


def test_a_sentence_that_has_gone_to_someone_else_says_so_and_can_be_left(editor):
    page = editor.start("one").page
    page.route("**/next", lambda route: route.abort())
    editor.says("Offline")
    queue.release_all(editor.project)
    queue.next_sentences(editor.project, LOCAL_USER, 1, client="another")
    page.unroute_all(behavior="ignoreErrors")
    editor.says("this one has gone to someone else")
    editor.keys("Escape")
    editor.says("open in another tab, or with someone else")
    assert editor.stored() == []


def test_a_double_click_saves_one_sentence(editor):
    page = editor.start("one", "two", "three").page
    page.get_by_role("button", name="Save").dblclick()
    assert editor.text() == "two" and len(editor.stored()) == 1


def test_an_answer_is_not_stored_as_someone_who_signs_in_in_another_tab(editor):
    page = editor.start("one", "two").page
    page.route("**/next", lambda route: route.abort())  # or the page would notice, and reload
    editor.says("Offline")
    hire(editor.project)
    theirs = {"Authorization": f"Bearer {accounts.new_token(editor.project, 'Ana')}"}
    page.route("**/answers", lambda r: r.continue_(headers=r.request.headers | theirs))
    with page.expect_response("**/answers") as reply:
        editor.keys("Enter")
    assert reply.value.status == 412
    editor.says("Offline: 1")
