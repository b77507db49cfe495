"""The Training and Head start tabs, with the worker stepped by the test."""

import gc

from gradio.state_holder import SessionState
from playwright.sync_api import expect

from annotator.learning.worker import Worker
from annotator.work import encoders, retrains, terms
from annotator.work.status import status
from db import corpus
from tests.conftest import add, answer
from tests.learning.conftest import read, settle, take
from tests.web.editing import open_tab


def choose(page, label, option):
    page.get_by_role("combobox", name=label).click()
    page.get_by_role("option", name=option).first.click()


def test_a_lead_sees_the_outlook_goes_back_and_steers(lead, project, gold, small_encoder):
    encoders.choose_encoder(project, small_encoder)
    retrains.set_automatic(project, False)
    add(project, gold[200:203], "control")
    add(project, gold[:10])
    add(project, gold[10:50], "text")
    worker, truth = settle(Worker(project)), {sentence.text: sentence.spans for sentence in gold}
    tab = open_tab(lead, "Training")
    expect(tab.locator("#outlook")).to_contain_text("too few finished control sentences (3)")

    add(project, gold[203:240], "control")
    settle(worker)
    first = status(project)["model_version"]
    for sentence in take(project, 24)["sentences"]:
        answer(project, sentence["id"], truth[sentence["text"]], shown=[], elapsed_ms=5000)
    settle(worker)
    expect(tab.locator("#outlook")).to_contain_text(
        "Doubling the labels (34 more sentences, about 3 min"
    )
    for plot in ("#learning-curve", "#corrections"):
        assert tab.locator(f"{plot} svg").bounding_box()["width"] > 300
    expect(tab.locator("#label-scores")).to_contain_text("DATE")
    expect(tab.locator("#confusions")).to_contain_text("with the wrong edges")

    choose(lead, "Version to go back to", str(first))
    tab.get_by_role("button", name="Use this version").click()
    expect(tab.locator("#versions")).to_contain_text(f"{first} (in use)")
    expect(tab.get_by_text(f"Version {first} is pinned")).to_be_visible()
    tab.get_by_role("button", name="Release").click()
    expect(tab.locator("#versions")).to_contain_text(f"{first + 1} (in use)")

    choose(lead, "Strategy", "MNLP")
    choose(lead, "Share of control sentences", "One in five")
    tab.get_by_role("button", name="Use these").click()
    expect(tab.get_by_text("Saved.")).to_be_visible()
    settings = read(project, corpus.settings)
    assert (settings.strategy, settings.control_every) == ("mnlp", 5)


def test_a_lead_gives_terms_and_a_model_to_start_from(lead, project, classifier, tmp_path):
    tab = open_tab(lead, "Head start")
    expect(tab.get_by_label("Label of the terms")).to_have_value("PER (0)")
    choose(lead, "Label of the terms", "LOC")
    (tmp_path / "terms.txt").write_bytes("北京\r\n<b>上海</b>\r\n".encode("utf-16"))
    tab.locator("input[type=file]").set_input_files(tmp_path / "terms.txt")
    expect(tab.locator(".file-preview")).to_be_visible()
    tab.get_by_role("textbox", name="Terms, one a line").fill("Oslo")
    tab.get_by_role("button", name="Replace list").click()
    expect(tab.get_by_text("Terms of LOC: 3.")).to_be_visible()
    expect(tab.get_by_role("textbox", name="Terms")).to_have_value("Oslo\n北京\n<b>上海</b>")
    assert terms.terms_of(project, "LOC", 9) == ["Oslo", "北京", "<b>上海</b>"]

    tab.get_by_label("Model name or folder").fill(classifier)
    tab.get_by_role("button", name="Start from it").click()
    expect(tab.get_by_text("Not matched, so not suggested: MISC.")).to_be_visible()
    expect(tab.get_by_label("Its labels and yours")).to_have_value("LOC=LOC")


def test_an_open_training_tab_leaves_nothing_behind_in_the_server(lead, project, gold):
    def components_after(polls):
        for _ in range(polls):
            lead.wait_for_event("response", lambda reply: "/run/" in reply.url)
        sessions = [each for each in gc.get_objects() if type(each) is SessionState]
        return sum(len(session.blocks_config.blocks) for session in sessions)

    open_tab(lead, "Training")
    before = components_after(9)
    add(project, gold[:5])
    assert components_after(9) <= before
