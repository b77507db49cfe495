"""Walks every route and Gradio handler, so that a new one cannot be left open by accident."""

import re

import pytest
from fastapi.routing import iter_route_contexts
from fastapi.testclient import TestClient

from annotator.errors import UserError
from annotator.web import server
from annotator.web.app import build_app
from annotator.work import accounts
from tests.conftest import add
from tests.teams import ANA, PASSWORD, hire, say

PUBLIC = {"/login", "/join/1"}
PAGE = {"/", "/config", "/theme.css", "/favicon.ico", "/manifest.json"}
PAGE |= {f"/{folder}/1" for folder in ("assets", "static", "svelte", "spanloop")}
# Opening a route to annotators means adding it here, after checking what it shows them.
FOR_ANNOTATORS = {"/api/project", "/api/sign-out"} | {
    f"/api/projects/ID/{route}"
    for route in (
        *("next", "answers", "undo", "sentences/1", "search", "annotators", "history"),
        *("progress", "matches", "propagate", "join", "split"),
    )
}


@pytest.fixture(scope="module")
def app(desk):
    return build_app(desk)


@pytest.fixture
def client(app, desk, project, gold):
    add(project, gold[:5], "text")
    desk.project = project
    yield TestClient(app, desk.url, follow_redirects=False)
    desk.shared = False


def bearer(project, name):
    return {"Authorization": f"Bearer {accounts.new_token(project, name)}"}


def routes(app):
    """The method and path of our routes and Gradio's, with 1 for each parameter."""
    found = set()
    for each in (app, *app.state.served.values()):
        for route in iter_route_contexts(each.routes):
            path = route.path if route.methods else f"{route.path}/1"
            path = re.sub(r"\{.*?\}", "1", path.replace("{project_id}", "ID"))
            found |= {(method, path) for method in route.methods or ["GET"]}
    return sorted(found)


def let_in(client, app, project, headers):
    def is_refused(method, path):
        reply = client.request(method, path.replace("ID", project.id), headers=headers, json={})
        return reply.status_code in (401, 403) or reply.headers.get("location") == "/login"

    return {path for method, path in routes(app) if not is_refused(method, path)}


def test_every_route_as_a_stranger_and_as_an_annotator(client, app, desk, project):
    hire(project)
    assert {("POST", "/gradio_api/queue/join"), ("GET", "/downloads/1")} <= set(routes(app))
    assert let_in(client, app, project, {}) == PUBLIC
    assert let_in(client, app, project, bearer(project, "Ana")) == PUBLIC | PAGE | FOR_ANNOTATORS
    assert not desk.quitting.is_set()


def test_every_handler_as_a_stranger_and_as_an_annotator(client, project):
    hire(project)
    lead, annotator = bearer(project, "Lea"), bearer(project, "Ana")
    handlers = client.get("/config", headers=lead).json()["dependencies"]
    assert len(handlers) > 10
    for handler in handlers:
        body = {"fn_index": handler["id"], "data": [None] * len(handler["inputs"])}
        for path in ("queue/join", "run/predict", f"call/{handler['api_name']}"):
            for headers, refusal in (({}, 401), (annotator, 403)):
                reply = client.post(f"/gradio_api/{path}", json=body, headers=headers)
                assert reply.status_code == refusal
    theirs = client.get("/config", headers=annotator).json()
    assert theirs["dependencies"] == []
    assert [c["props"]["label"] for c in theirs["components"] if c["type"] == "tabitem"] == [
        "Annotate"
    ]


def test_an_export_is_the_leads_alone(client, project):
    hire(project)
    say(project, ANA, 1)
    lead = bearer(project, "Lea")
    url = client.post(f"/api/projects/{project.id}/exports", json={}, headers=lead).json()["url"]
    assert client.get(url, headers=lead).status_code == 200
    annotator = bearer(project, "Ana")
    assert client.get(url, headers=annotator).status_code == 403
    for folder in ("spanloop", "assets", "api"):
        assert client.get(f"/{folder}/%2e%2e{url}", headers=annotator).status_code in (403, 404)


@pytest.mark.parametrize(
    "path",
    ["gradio_api/deep_link", "gradio_api/file=x", "gradio_api/monitoring", "runs", "docs"],
)
def test_gradios_extras_are_closed_to_the_lead_too(client, path):
    assert client.get(f"/{path}").status_code == 403


def test_the_leads_page_can_tell_that_the_server_is_back(client):
    assert "app_id" in client.get("/gradio_api/app_id").json()


def test_a_sign_in_is_a_cookie_that_signing_out_ends(client, project):
    accounts.add(project, "Lea", "lead", PASSWORD)
    wrong = client.post("/login", data={"username": '"><b>', "password": PASSWORD})
    assert "is wrong" in wrong.text and "<b>" not in wrong.text
    reply = client.post("/login", data={"username": "Lea", "password": PASSWORD})
    assert re.search("HttpOnly.*SameSite=lax", reply.headers["set-cookie"])
    assert client.get("/api/project").json()["user_name"] == "Lea"
    copy = {"Cookie": reply.headers["set-cookie"].partition(";")[0]}
    client.post("/api/sign-out")
    assert client.get("/api/project", headers=copy).status_code == 401
    assert client.post("/login", data={"username": "x" * 20_000}).status_code == 413


def test_a_shared_server_needs_accounts_and_knows_its_names(client, desk, project):
    with pytest.raises(UserError, match="spanloop user add"):
        server.serve(project.folder, "127.0.0.1", None, "https://ner.example.test", browser=False)
    desk.shared = True
    assert client.get("/api/project").status_code == 401
    for host, status in (("192.0.2.1:7373", 200), ("example.test", 403), ("[", 403)):
        assert client.get("/login", headers={"Host": host}).status_code == status
    assert client.post("/login", headers={"Origin": "https://example.test"}).status_code == 403
