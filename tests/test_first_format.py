"""A project as the first release wrote it, which every later version must open."""

import json
import shutil
from pathlib import Path

import pytest

from annotator.learning.versions import open_tagger
from annotator.project import Project
from annotator.work import accounts, credentials, exporting, terms
from annotator.work.status import status
from tests.teams import say, take

KEPT = Path(__file__).with_name("first_format")
EXPECTED = json.loads((KEPT / "expected.json").read_bytes())


@pytest.fixture
def project(tmp_path):
    shutil.unpack_archive(KEPT / "project.zip", tmp_path / "project")
    with Project(tmp_path / "project") as project:
        yield project


def like(found, expected):
    """What was found, without the fields that later versions have added."""
    if isinstance(expected, dict):
        return {key: like(found[key], value) for key, value in expected.items()}
    if isinstance(expected, list):
        return [like(*pair) for pair in zip(found, expected, strict=True)]
    return found


def test_it_has_the_schema_of_a_new_project(project, tmp_path):
    def schema(project):
        with project.db.engine.connect() as connection:
            return set(connection.exec_driver_sql("SELECT name, sql FROM sqlite_master"))

    with Project.create(tmp_path / "new") as new:
        assert schema(project) == schema(new)


def test_it_exports_its_data(project, tmp_path):
    exporting.export(project, tmp_path / "all.jsonl", everything=True)
    rows = [json.loads(line) for line in (tmp_path / "all.jsonl").read_bytes().splitlines()]
    assert like(rows, EXPECTED["export"]) == EXPECTED["export"]
    assert like(status(project), EXPECTED["status"]) == EXPECTED["status"]
    assert {label: terms.terms_of(project, label, 9) for label in EXPECTED["terms"]} == EXPECTED[
        "terms"
    ]


def test_its_people_sign_in_and_carry_on(project):
    assert like(accounts.listing(project), EXPECTED["accounts"]) == EXPECTED["accounts"]
    secret = credentials.Doorkeeper().sign_in(project, "annotator", "first format", "127.0.0.1")
    person = credentials.identify(project, secret, "sign-in")
    say(project, person.id, take(project, person.id)[0]["id"])
    assert status(project)["finished"] == EXPECTED["status"]["finished"] + 1


def test_its_model_tags(project):
    tagger = open_tagger(project.folder)
    for text, entities in EXPECTED["tags"].items():
        assert like(tagger.tag(text), entities) == entities
