"""A lead in one browser, and two annotators who take turns at another."""

import json

from playwright.sync_api import expect

from annotator.text.values import Sentence, Span
from annotator.work import labels
from benchmarks.driving import Editor
from db.schema import User
from tests.conftest import add
from tests.teams import PASSWORD, exported, say, triples
from tests.web.editing import open_tab

LABELS = ["PER", "ORG", "LOC", "DATE"]
ANA, OSLO, CLUB = Span(0, 3, "PER"), Span(9, 13, "LOC"), Span(9, 13, "ORG")
AGREED, CHOSEN, EDITED = "Ana left Oslo", "Eva left <Rome>", "Ida beat Lyon"
SAID = {
    "Ana": {AGREED: [ANA, OSLO], CHOSEN: [ANA], EDITED: [OSLO]},
    "Bo": {AGREED: [ANA, OSLO], CHOSEN: [ANA, Span(10, 14, "LOC")], EDITED: [CLUB]},
}


def choose_password(page):
    page.get_by_label("Password").fill(PASSWORD)
    page.keyboard.press("Enter")
    expect(page.get_by_role("button", name="Sign out")).to_be_visible()


def spans_in(download):
    rows = map(json.loads, download.value.path().read_text("utf-8").splitlines())
    return {row["text"]: triples(row["spans"]) for row in rows}


def test_from_invitation_through_review_to_export(lead, page, project):
    add(project, [Sentence(text) for text in SAID["Ana"]], "text")
    open_tab(lead, "People").get_by_role("link", name="Create your account").click()
    lead.get_by_label("Your name").fill("Lea")
    choose_password(lead)
    tab = open_tab(lead, "People")
    expect(tab.get_by_label("Role of Lea")).to_be_visible()
    tab.get_by_label("Share of new sentences").fill("100")
    lead.keyboard.press("Enter")
    expect(tab.get_by_role("status")).to_have_text("Saved.")

    for name in SAID:
        tab.get_by_label("Name of the person to invite").fill(name)
        lead.keyboard.press("Enter")
        link = tab.get_by_label(f"Send this link to {name}").input_value()
        page.goto(link)
        choose_password(page)
        expect(page.get_by_role("tab")).to_have_text(["Annotate"])
        editor = Editor(page)
        for _ in SAID[name]:
            text = editor.text()
            assert editor.spans() == set() and not editor.is_suggested()
            editor.correct(SAID[name][text], LABELS)
            editor.press_and_move_on()
        editor.wait_until_saved()

    tab = open_tab(lead, "Dashboard")
    expect(tab.locator(".tiles")).to_contain_text("F1 66.7")
    tab = open_tab(lead, "Data")
    with lead.expect_download() as download:
        tab.get_by_role("button", name="Export data").click()
    assert list(spans_in(download)) == [AGREED]
    expect(tab.get_by_text("annotators disagree: 2")).to_be_visible()

    tab = open_tab(lead, "Review")
    for _ in range(2):
        lines = tab.locator(".sl-line")
        expect(lines).to_have_count(2)
        text = lines.first.text_content()
        if text == CHOSEN:
            expect(tab.locator(".differs")).to_have_text(["Rome"])
            lead.keyboard.press("1")
            expect(lines.filter(has_text=text)).to_have_count(0)
            lead.keyboard.press("z")
            expect(lines.first).to_have_text(text)
            lead.keyboard.press("2")
        else:
            lead.keyboard.press("e")
            # The Enter that picks a label must not settle the sentence too.
            for key in ("Home", "l", "o", "Enter", "1", "Enter"):
                lead.keyboard.press(key)
        expect(lines.filter(has_text=text)).to_have_count(0)
    expect(tab.get_by_text("Nothing is waiting here.")).to_be_visible()

    with lead.expect_download() as download:
        open_tab(lead, "Data").get_by_role("button", name="Export data").click()
    assert spans_in(download) == SAID["Bo"] | {EDITED: [ANA, OSLO]}

    row = open_tab(lead, "People").get_by_role("row").filter(has_text="Bo")
    row.get_by_role("button", name="Sign out everywhere").click()
    expect(page.get_by_role("heading", name="Sign in")).to_be_visible()


def test_labels_change_and_an_inconsistent_phrase_is_mended(lead, project):
    readings = [OSLO, OSLO, CLUB]
    add(project, [Sentence(f"{AGREED} {n}", spans=(span,)) for n, span in enumerate(readings)])
    add(project, [Sentence("More to do")], "text")
    tab = open_tab(lead, "Labels")
    tab.get_by_label("Name of LOC").fill("<i>地点")
    lead.keyboard.press("Enter")
    expect(tab.get_by_label("Merge PER into")).to_contain_text("<i>地点")
    tab.get_by_label("Colour of PER").fill("#123456")
    tab.get_by_label("Description of PER").fill("A person's <name>")
    lead.keyboard.press("Enter")
    tab.get_by_role("textbox", name="Guidelines").fill("Leave titles out.")
    with lead.expect_response("**/labels/guidelines"):
        tab.get_by_role("button", name="Save").click()
    lead.once("dialog", lambda question: question.accept())
    tab.get_by_label("Merge DATE into").select_option(label="ORG")
    expect(tab.get_by_label("Name of DATE")).to_have_count(0)
    tab.get_by_label("New labels").fill("VERB")
    lead.keyboard.press("Enter")
    tab.get_by_role("button", name="Send round again").click()
    expect(tab.get_by_text("Waiting to be checked again: 3")).to_be_visible()

    tab = open_tab(lead, "Review")
    tab.get_by_role("button", name="Inconsistent phrases").click()
    tab.get_by_role("row", name="Oslo").get_by_role("button", name="地点").click()
    tab.get_by_role("button", name="Take the fix").click()
    expect(tab.get_by_text("Every phrase is labelled consistently.")).to_be_visible()
    assert list(exported(project).values()) == [[(9, 13, "<i>地点")]] * 3
    tab = open_tab(lead, "Annotate")
    expect(tab.locator(".sl-labels bdi")).to_have_text(["PER", "ORG", "<i>地点", "VERB"])
    expect(tab.locator(".sl-labels bdi").first).to_have_css("--colour", "#123456")
    lead.reload()
    tab = open_tab(lead, "Labels")
    expect(tab.get_by_label("Description of PER")).to_have_value("A person's <name>")
    expect(tab.get_by_role("textbox", name="Guidelines")).to_have_value("Leave titles out.")


def test_a_version_on_screen_keeps_its_label_when_the_name_changes_hands(lead, project):
    add(project, [Sentence(AGREED)], "text")
    with project.db.write() as session:
        session.add(User(id=2, name="Ana"))
    say(project, 1, 1, [OSLO])
    say(project, 2, 1, [OSLO, ANA])
    lines = open_tab(lead, "Review").locator(".sl-line")
    expect(lines).to_have_count(2)
    labels.edit(project, 3, name="TOWN")
    labels.edit(project, 2, name="LOC")
    lead.keyboard.press("1")
    expect(lines).to_have_count(0)
    assert (9, 13, "TOWN") in exported(project)[AGREED]
