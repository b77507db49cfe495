import httpx
import pytest

from annotator.work.status import status
from tests.conftest import add


@pytest.fixture
def client(desk, project, gold):
    add(project, gold[:5], "text")
    desk.project = project
    with httpx.Client(base_url=desk.url, trust_env=False) as client:
        yield client


def test_a_script_can_answer(client, project):
    described = client.get("/api/project").json()
    root = f"/api/projects/{described['id']}"
    [sentence] = client.post(f"{root}/next", json={"count": 1}).json()["sentences"]
    span = {"start": 0, "end": sentence["tokens"][0]["end"], "label": described["labels"][0]}
    body = {"key": "k", "sentence_id": sentence["id"], "spans": [span]}
    assert [client.post(f"{root}/answers", json=body).status_code for _ in range(2)] == [200, 200]
    assert status(project)["finished"] == 1


@pytest.mark.parametrize(
    ("route", "body", "cause"),
    [
        ("next", '{"count": 5000}', "count"),
        ("answers", '{"key": "k", "sentence_id": 1}', "spans"),
        ("answers", '{"key": "k", "sentence_id": 99, "spans": []}', "no sentence 99"),
        ("answers", '{"key": "\\ud800", "sentence_id": 1, "spans": []}', "key"),
        ("answers", "{", "JSON"),
        ("answers", '{"key": "k", "sentence_id": 1, "spans": [], "state": "skipped"}', "state"),
        ("search", '{"labels": "PER"}', "labels"),
        ("review/phrases/exceptions", '{"phrase": "York", "label": "TOWN"}', "no label 'TOWN'"),
        ("exports", '{"format": "docx"}', "jsonl"),
    ],
)
def test_a_bad_request_is_told_why(client, project, route, body, cause):
    headers = {"Content-Type": "application/json"}
    reply = client.post(f"/api/projects/{project.id}/{route}", content=body, headers=headers)
    assert reply.status_code == 422 and cause in reply.json()["detail"]


def test_answers_for_another_project_are_not_taken(client):
    body = {"key": "k", "sentence_id": 1, "spans": []}
    assert client.post("/api/projects/other/answers", json=body).status_code == 404


@pytest.mark.parametrize("headers", [{"Host": "example.test"}, {"Origin": "http://127.0.0.1:1"}])
def test_other_sites_are_refused(client, desk, headers):
    assert client.post("/api/quit", headers=headers).status_code == 403
    assert not desk.quitting.is_set()


def test_gradio_fetches_nothing(client, desk):
    assert client.get(f"/gradio_api/file={desk.url}/api/project").status_code == 403
