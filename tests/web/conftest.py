import os
import socket
import threading
from contextlib import contextmanager

import pytest
import uvicorn
from playwright.sync_api import Error, expect, sync_playwright

from annotator.web.app import build_app
from annotator.web.desk import Desk
from benchmarks.driving import launch_chromium
from tests.web.editing import Bench

expect.set_options(timeout=60_000)


@pytest.fixture(scope="session")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Error as error:
            message = f"NO BROWSER, so the pages are untested. Install Chromium. {error}"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
        yield browser
        browser.close()


@pytest.fixture(scope="session")
def desk(tmp_path_factory):
    """The real pages and routes in this process. A test sets `desk.project` itself."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
        desk = Desk(f"http://127.0.0.1:{listener.getsockname()[1]}", tmp_path_factory.mktemp("out"))
        config = uvicorn.Config(build_app(desk), log_level="warning", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield desk
        server.should_exit = True
        thread.join()


@contextmanager
def watched(browser, faults, **options):
    """A page whose script errors, and requests to any other machine, are added to `faults`."""
    with browser.new_context(viewport={"width": 1280, "height": 900}, **options) as context:
        context.set_default_timeout(60_000)
        local = ("http://127.0.0.1:", "data:", "blob:")
        context.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        context.on("weberror", lambda fault: faults.append(fault.error.stack))
        yield context.new_page()


@pytest.fixture
def page(browser):
    faults = []
    with watched(browser, faults) as page:
        yield page
    assert faults == []


@pytest.fixture(scope="session")
def shared_page(browser):
    faults = []
    with watched(browser, faults) as page:
        yield page, faults


@pytest.fixture
def lead(shared_page, desk, project):
    """All the tabs on a new project. The browser's cache halves the time that they take to load."""
    context, faults = shared_page[0].context, shared_page[1]
    faults.clear()
    desk.project = project
    with context.new_page() as page:
        page.goto(desk.url)
        yield page
    context.clear_cookies()
    assert faults == []


@pytest.fixture
def editor(shared_page, desk, project):
    """The editor on a new project, in a page that is loaded once: Gradio takes seconds."""
    page, faults = shared_page
    faults.clear()
    bench = Bench(page, desk, project)
    yield bench
    bench.stop()
    assert faults == []
