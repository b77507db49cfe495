"""Each tab in Chromium, from the click until it has stopped loading and changing."""

import re
import time
from pathlib import Path

from playwright.sync_api import Page, Request

from benchmarks.sweep import Times

QUIET_MS = 500
POLLS = re.compile(r"/next$|/heartbeat/")
WATCH = """() => {
    const note = () => (window.changed = performance.now());
    addEventListener("click", () => (window.clicked = note()), true);
    const shown = ({ target }) => target.checkVisibility?.();
    const watcher = new MutationObserver((all) => all.some(shown) && requestAnimationFrame(note));
    watcher.observe(document.body, { childList: true, subtree: true });
}"""


def time_all(times: Times, page: Page, upload: Path) -> None:
    pending: set[Request] = set()
    page.on("request", lambda request: POLLS.search(request.url) or pending.add(request))
    for event in ("requestfinished", "requestfailed"):
        page.on(event, lambda request: pending.discard(request))
    page.evaluate(WATCH)

    def settled() -> float:
        while page.evaluate("performance.now() - (window.changed ?? 0)") < QUIET_MS or pending:
            time.sleep(0.05)
        page.wait_for_timeout(100)
        return page.evaluate("window.changed - window.clicked") / 1000

    first, *others = page.get_by_role("tab").all_inner_texts()
    for name in (*others, first):
        page.get_by_role("tab", name=name).click()
        times[f"{name} tab"] = settled()

    page.get_by_role("tab", name="Data").click()
    tab = page.get_by_role("tabpanel").filter(has=page.locator("#imports"))
    tab.get_by_label("Drop them").check()
    with times.of("Data tab: upload and preview as many again, 100,000 at most"):
        tab.locator("input[type=file]").first.set_input_files(upload)
        tab.get_by_role("region", name="Preview").wait_for()
    with times.of("Data tab: import them"):
        tab.get_by_role("button", name="Import", exact=True).click()
        tab.get_by_role("button", name=f"Withdraw {upload.name}").wait_for()
    with times.of("Data tab: export the finished tenth"), page.expect_download():
        tab.get_by_role("button", name="Export data").click()
