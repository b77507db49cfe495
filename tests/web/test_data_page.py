import json
from zipfile import ZipFile

from playwright.sync_api import expect

from annotator.work.status import status
from tests.web.editing import open_tab

MARKUP = "<img src=x onerror=alert(1)> ${1+1} {{value}} \\n"


def downloaded(tab):
    with tab.page.expect_download() as download:
        tab.get_by_role("button", name="Export data").click()
    return download.value.path()


def test_preview_import_withdraw_restore_and_export(lead, project, tmp_path):
    tab = open_tab(lead, "Data")
    texts = [f"Ana saw {number} {MARKUP}" for number in range(10)]
    records = [json.dumps({"text": text, "label": [[0, 4, "<b>"]]}) for text in texts]
    path = tmp_path / "notes.jsonl"
    path.write_text("\n".join([*records, '{"text": "cut']), "utf-16")
    tab.locator("input[type=file]").first.set_input_files(path)
    expect(tab.get_by_role("alert")).to_contain_text("notes.jsonl, line 11")

    tab.get_by_text("How to read the files").click()
    tab.get_by_label("Skip bad records").check()
    preview = tab.get_by_role("region", name="Preview")
    for words in (
        "10 sentences",
        "Format: doccano",
        "utf-16",
        "trimmed from an edge: 10",
        "line 11",
    ):
        expect(preview).to_contain_text(words)
    expect(preview.locator(".samples li").first).to_have_text(f"Ana<b> saw 0 {MARKUP}")
    expect(preview.locator(".samples mark").first).to_have_text("Ana<b>")
    assert status(project)["sentences"] == 0

    tab.get_by_role("button", name="Import", exact=True).click()
    expect(tab.get_by_role("status")).to_contain_text("10 sentences, 10 finished on import")
    expect(preview).to_have_count(0)
    tab.get_by_role("button", name="Withdraw notes.jsonl").click()
    expect(tab.get_by_role("cell", name="Withdrawn")).to_be_visible()
    assert status(project)["sentences"] == 0
    tab.get_by_role("button", name="Restore notes.jsonl").click()
    expect(tab.get_by_role("cell", name="Text, with any labels")).to_be_visible()

    lines = downloaded(tab).read_text("utf-8").splitlines()
    assert [json.loads(line)["text"] for line in lines] == texts
    tab.get_by_text("Filter and split").click()
    tab.get_by_label("Train/dev/test").fill("80/10/10")
    with ZipFile(downloaded(tab)) as parts:
        sizes = {name: parts.read(name).count(b"\n") for name in parts.namelist()}
    assert sizes == {"project.train.jsonl": 8, "project.dev.jsonl": 1, "project.test.jsonl": 1}
