"""Runs the app until Quit or Ctrl+C."""

import os
import re
import signal
import socket
import sys
import threading
import time
import webbrowser
from contextlib import ExitStack
from pathlib import Path

import uvicorn

from annotator import heavy, home
from annotator.errors import UserError
from annotator.project import Project
from annotator.web.desk import AlreadyOpen, Desk, claim
from annotator.web.guard import LOOPBACK
from annotator.web.scratch import scratch_folder
from annotator.work import accounts, projects

# Always the same, because a browser keeps unsent answers by address.
DEFAULT_PORT = 7373
EVERY_ADDRESS = ("", "0.0.0.0", "::")


def serve(
    folder: Path | None, host: str, port: int | None, url: str | None, *, browser: bool
) -> None:
    port = port or DEFAULT_PORT
    shared = host not in LOOPBACK or url is not None
    url = _given_url(url) if url else _own_url(host, port)
    folder = folder or projects.last_or_demo()
    try:
        with Project(folder) as project, ExitStack() as probe:
            if shared:
                accounts.require_accounts(project)
            claim(project, probe)
    except AlreadyOpen as running:
        print(running)
        if browser:
            webbrowser.open(running.url)
        return

    if shared and url.startswith("http:"):
        print("Without HTTPS, passwords and text cross the network unencrypted.", file=sys.stderr)
    signal.signal(signal.SIGTERM, lambda *_: sys.exit(0))
    with _listen(host, port) as listener, scratch_folder() as scratch:
        desk = Desk(url, scratch / "downloads")
        desk.shared = shared
        try:
            # The worker starts first, so that it loads its model while Gradio loads.
            desk.open(folder)
            # Gradio's usual folder for uploads is shared with other users, and never emptied.
            os.environ["GRADIO_TEMP_DIR"] = str(scratch / "uploads")
            with heavy.importing():
                from annotator.web.app import build_app

            config = uvicorn.Config(
                build_app(desk), log_level="warning", timeout_graceful_shutdown=3
            )
            server = uvicorn.Server(config)
            threading.Thread(target=_attend, args=(server, desk, browser), daemon=True).start()
            server.run([listener])
        except KeyboardInterrupt:
            pass
        finally:
            desk.close()


def _own_url(host: str, port: int) -> str:
    host = socket.gethostname().lower() if host in EVERY_ADDRESS else host
    return f"http://{f'[{host}]' if ':' in host else host}:{port}"


def _given_url(url: str) -> str:
    if not re.fullmatch(r"https?://([\w.-]+|\[[\da-f:]+\])(:\d+)?/?", url.lower()):
        raise UserError("--url takes an address with no path, such as https://ner.example.org")
    return url.lower().rstrip("/")


def _listen(host: str, port: int) -> socket.socket:
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, port), family=family)
    except OSError as error:
        cause = str(error.strerror).partition(" (while")[0]
        raise UserError(
            f"Port {port} of {host} cannot be used ({cause}). If Spanloop "
            "is running there, switch projects in its page, or choose another port with --port."
        ) from None
    # Connections inherit this. Without it each reply waits 40 ms between its head and its body.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return listener


def _attend(server: uvicorn.Server, desk: Desk, browser: bool) -> None:
    while not server.started:
        time.sleep(0.05)
    print(f"Spanloop is running at {desk.url} (Quit in the page, or press Ctrl+C).")
    print(f"This project is in {desk.project.folder}; new ones go in {home.folder()}", flush=True)
    if browser:
        # A text-mode browser would not return.
        threading.Thread(target=webbrowser.open, args=(desk.url,), daemon=True).start()
    desk.quitting.wait()
    server.should_exit = True
