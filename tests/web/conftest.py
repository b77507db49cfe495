import os
import socket
import threading

import pytest
import uvicorn
from playwright.sync_api import Error, expect, sync_playwright

from annotator.web.app import build_app
from annotator.web.desk import Desk
from benchmarks.driving import launch_chromium

expect.set_options(timeout=60_000)


@pytest.fixture(scope="module")
def browser():
    with sync_playwright() as playwright:
        try:
            browser = launch_chromium(playwright)
        except Error as error:
            message = f"NO BROWSER, so the pages are untested. Install Chromium. {error}"
            (pytest.fail if os.environ.get("CI") else pytest.skip)(message)
        yield browser
        browser.close()


@pytest.fixture(scope="module")
def desk(tmp_path_factory):
    """The real pages and routes in this process. A test sets `desk.project` itself."""
    with socket.create_server(("127.0.0.1", 0)) as listener:
        desk = Desk(f"http://127.0.0.1:{listener.getsockname()[1]}", tmp_path_factory.mktemp("out"))
        config = uvicorn.Config(build_app(desk), log_level="warning", timeout_graceful_shutdown=1)
        server = uvicorn.Server(config)
        thread = threading.Thread(target=server.run, args=([listener],), daemon=True)
        thread.start()
        yield desk
        server.should_exit = True
        thread.join()


@pytest.fixture
def page(browser):
    """A page that fails its test on a script error, or a request to any other machine."""
    faults = []
    with browser.new_context(viewport={"width": 1280, "height": 900}) as context:
        context.set_default_timeout(60_000)
        local = ("http://127.0.0.1:", "data:", "blob:")
        context.on("request", lambda r: r.url.startswith(local) or faults.append(r.url))
        context.on("weberror", lambda fault: faults.append(fault.error))
        yield context.new_page()
    assert faults == []
