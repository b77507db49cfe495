"""The app as it really runs: its own process, with its worker."""

import json
import subprocess
import zipfile

from playwright.sync_api import expect

from annotator import demo
from annotator.project import Project
from annotator.work import encoders, projects, retrains
from annotator.work.status import status
from benchmarks import loop
from benchmarks.driving import COMMAND, App, Editor, environment, is_gone, spanloop, wait_for
from tests.conftest import add, records
from tests.web.editing import open_tab


def test_the_whole_loop(page, gold, small_encoder, tmp_path):
    train, test = tmp_path / "train.jsonl", tmp_path / "test.jsonl"
    train.write_text(records(gold[:200]), "utf-8")
    test.write_text(records(gold[200:]), "utf-8")
    outcome = loop.run(page, tmp_path / "loop", train, test, small_encoder, 45, pace=0)
    turns = outcome.turns
    assert any(turn.suggested for turn in turns[:10])
    assert not any(turn.suggested for turn in turns if turn.control)
    assert loop.corrections_per_entity(turns[30:]) < loop.corrections_per_entity(turns[:10])
    assert {"schedule", "button"} <= set(outcome.retrains)
    assert any(turn.retraining for turn in turns)
    assert outcome.after["finished"] == 45 and outcome.suggested_after_restart
    assert outcome.after["model_version"] >= outcome.before["model_version"]
    assert outcome.exported == outcome.answered
    assert outcome.f1 > 0.5


def test_a_lead_starts_from_the_demo_and_makes_a_project(page, home, tmp_path, gold):
    with Project(projects.demo_folder("en")) as project:
        encoders.choose_encoder(project, "bilstm")
        retrains.set_automatic(project, False)
    with App() as app:
        page.goto(app.url)
        expect(page.locator(".masthead")).to_contain_text(demo.NAMES["en"])
        expect(page.locator(".sl-model")).to_contain_text("F1")
        assert app.url in spanloop("serve", "--no-browser")

        tab = open_tab(page, "Projects")
        tab.get_by_label("Name").fill("<b>简历</b>")
        tab.get_by_label("Labels").fill("人名，地名")
        tab.get_by_label("BiLSTM").check()
        tab.get_by_role("button", name="Create").click()
        expect(tab.get_by_role("alert")).to_contain_text("Choose a file or paste")
        tab.get_by_label("Or paste text").fill("林晓梅在杭州。")
        tab.get_by_role("button", name="Create").click()
        expect(page.locator(".masthead")).to_contain_text("<b>简历</b>")
        assert Editor(page).text() == "林晓梅在杭州。"

        tab = open_tab(page, "Data")
        (tmp_path / "<i>.jsonl").write_text(records(gold[:12]), "utf-8")
        tab.locator("input[type=file]").first.set_input_files(tmp_path / "<i>.jsonl")
        expect(tab.locator(".file-preview")).to_be_visible()
        tab.get_by_role("button", name="Import", exact=True).click()
        expect(tab.get_by_role("status").filter(has_text="12 sentences")).to_be_visible()
        with page.expect_download() as download:
            tab.get_by_role("button", name="Export data").click()
        assert download.value.path().read_text("utf-8").count("\n") == 12
        expect(page.locator(".sl-model")).to_contain_text("Model")
        with page.expect_download() as download:
            tab.get_by_role("button", name="Export model").click()
        assert "head.safetensors" in str(zipfile.ZipFile(download.value.path()).namelist())

        tab = open_tab(page, "Projects")
        expect(tab.get_by_text(f"New ones go in {home}")).to_be_visible()
        tab.get_by_role("combobox").click()
        page.get_by_role("option", name=demo.NAMES["en"]).click()
        tab.get_by_role("button", name="Open").click()
        expect(page.locator(".masthead")).to_contain_text(demo.NAMES["en"])
        worker = app.worker()
        page.get_by_role("button", name="Quit").click()
        expect(page.get_by_text("Spanloop has stopped")).to_be_visible()
        assert app.process.wait(30) == 0 and not worker.is_running()


def test_the_training_tab_follows_retrains_and_crashes(page, project, gold):
    encoders.choose_encoder(project, "bilstm")
    retrains.set_automatic(project, False)
    add(project, gold[:40])
    with App(project.folder) as app:
        page.goto(app.url)
        tab = open_tab(page, "Training")
        retrain = tab.get_by_role("button", name="Retrain", exact=True)
        retrain.click()
        expect(tab.get_by_text("Training: ")).to_be_visible()
        tab.get_by_role("button", name="Cancel").click()
        expect(tab.get_by_text("was cancelled")).to_be_visible()

        retrain.click()
        expect(tab.get_by_text("Training: ")).to_be_visible()
        app.worker().kill()
        expect(tab.get_by_role("alert")).to_contain_text("The last good model stays")

        # The restarted worker runs this job, and the command follows it.
        wait_for(app.worker)
        assert "is in use" in spanloop("train", project.folder)
        expect(tab.locator("#versions")).to_contain_text("Retrain")
        expect(tab.locator("#loss-curve svg")).to_be_visible()

        for _ in range(2):
            worker = wait_for(app.worker)
            worker.kill()
            wait_for(lambda worker=worker: not worker.is_running())
        expect(tab.get_by_role("alert")).to_contain_text("Press Retrain to try again")
        assert app.worker() is None
        retrain.click()
        worker = wait_for(app.worker)

        other = [*COMMAND, "serve", projects.demo_folder("zh"), "--port", str(app.port)]
        refusal = subprocess.run(other, env=environment(), capture_output=True)
        assert refusal.returncode == 1 and b"--port" in refusal.stderr
        app.process.kill()
        wait_for(lambda: is_gone(worker), 20)
    assert json.loads(spanloop("status", project.folder, "--json")) == status(project)
