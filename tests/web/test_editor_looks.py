"""How the editor draws: scripts, long sentences, both themes and both languages."""

import json
from itertools import pairwise
from pathlib import Path

import pytest
from axe_playwright_python.sync_playwright import Axe
from playwright.sync_api import expect
from sqlalchemy import select, update

from annotator.text.values import Span
from annotator.work.importing import import_sources
from annotator.work.labels import add_labels
from annotator.work.sources import file_source
from benchmarks.driving import SENTENCE
from db import schema
from tests.web.conftest import watched

CASES = Path(__file__).parents[1] / "cases"


def boxes(editor):
    tokens = editor.page.locator(f"{SENTENCE} .sl-token")
    return tokens.evaluate_all("all => all.map(token => token.getBoundingClientRect())")


def test_chinese_has_no_gaps_and_line_breaks_stay(editor):
    editor.start("林晓梅在杭州\n第二行")
    found = boxes(editor)
    assert all(abs(a["right"] - b["left"]) < 0.1 for a, b in pairwise(found[:6]))
    assert found[6]["top"] > found[0]["bottom"] and found[6]["left"] == found[0]["left"]


def test_right_to_left_text_runs_and_is_walked_from_the_right(editor):
    editor.start("BBC נועה לוי גרה בחיפה").drag(4, 12)
    lefts = [box["left"] for box in boxes(editor)]
    assert lefts == sorted(lefts, reverse=True)
    assert editor.keys("Shift+ArrowLeft") == {Span(4, 16, "PER")}


def test_markup_and_emoji_stay_text(editor):
    text = "👩🏽‍🔬 <img src=x onerror=alert(1)> ${1+1} {{x}}\n林晓梅"
    editor.start(text).drag(len(text) - 3, len(text))
    editor.keys("c")
    expect(editor.page.locator(".sl-token").first).to_have_text("👩🏽‍🔬")
    assert editor.text() == text
    editor.keys("Enter")
    [[begin, end, _]] = editor.stored()[0].spans
    assert text[begin:end] == "林晓梅"


def test_a_thousand_tokens_scroll_inside_the_card(editor):
    text = " ".join(f"w{n}" for n in range(1000))
    page = editor.start(text).page
    assert editor.keys("End", "1") == {Span(len(text) - 4, len(text), "PER")}
    expect(page.locator(".sl-entity")).to_be_in_viewport()
    expect(page.get_by_role("button", name="Save")).to_be_in_viewport()


def test_every_case_that_imports_shows_its_text_literally(editor):
    expected = json.loads((CASES / "expected.json").read_bytes())
    names = [name for name, case in expected.items() if "refused" not in case]
    import_sources(editor.project, [file_source(CASES / name, "text") for name in names])
    with editor.project.db.write() as session:
        session.execute(update(schema.Sentence).values(control=False))
        texts = dict(session.execute(select(schema.Sentence.id, schema.Sentence.text)).all())
    editor.start()
    while texts:
        id, text = editor.page.locator(SENTENCE).evaluate(
            "node => [Number(node.dataset.sentenceId), node.textContent]"
        )
        assert text == texts.pop(id)
        editor.page.keyboard.press("Enter")
    assert editor.page.locator(".sl-editor img, .sl-editor script").count() == 0


@pytest.mark.parametrize("dark", [False, True], ids=["light", "dark"])
def test_it_fits_800_pixels_with_no_serious_axe_finding(editor, dark):
    add_labels(editor.project, [f"Kind {n}" for n in range(8)])
    page = editor.start_doubtful().page
    page.set_viewport_size({"width": 800, "height": 900})
    page.evaluate("dark => document.body.classList.toggle('dark', dark)", dark)
    findings = []
    try:
        editor.keys("ArrowRight", "v")
        assert page.evaluate("document.documentElement.scrollWidth") <= 800
        for key in ("", "/", "l", "g") if dark else ("", "?", "a", "f", "h"):
            if key:
                editor.keys(key)
                expect(editor.dialog).to_be_visible()
            found = Axe().run(page, context="dialog[open]" if key else None).response["violations"]
            serious = [v for v in found if v["impact"] in ("serious", "critical")]
            findings += [(key, v["id"], node["html"]) for v in serious for node in v["nodes"]]
            if key:
                editor.keys("Escape")
    finally:
        page.set_viewport_size({"width": 1280, "height": 900})
        page.evaluate("document.body.classList.remove('dark')")
    assert findings == []


def test_the_language_follows_the_browser_until_it_is_switched(browser, editor):
    editor.load("Save").desk.project = editor.project
    faults = []
    with watched(browser, faults, locale="zh-CN") as page:
        page.goto(editor.desk.url)
        expect(page.locator(SENTENCE)).to_have_text("Save")
        expect(page.locator(".sl-saving")).to_have_text("已保存")
        expect(page.locator(".sl-reason")).to_contain_text("随机")
        page.get_by_role("tab", name="项目").click()
        page.get_by_role("button", name="打开", exact=True).click()
        expect(page.get_by_role("alert")).to_contain_text("请选择项目")
        expect(page.get_by_text("点击上传").filter(visible=True)).to_be_visible()
        page.get_by_role("button", name="English").click()
        expect(page.get_by_role("button", name="Skip")).to_be_visible()
    assert faults == []
