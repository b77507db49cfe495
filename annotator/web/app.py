"""Puts the pages and the routes together."""

from types import ModuleType

import gradio as gr
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles
from starlette.routing import Mount
from starlette.types import ASGIApp, Receive, Scope, Send

from annotator.web import api, entrance
from annotator.web.desk import Desk
from annotator.web.guard import Guard
from annotator.web.language import Languages, Pages
from annotator.web.pages import data, head_start, projects, training
from annotator.web.widgets import STATIC, scripted
from annotator.work.credentials import Doorkeeper

LARGEST_UPLOAD = "1gb"
# Gradio's own fonts would be fetched from the web.
FONTS = ["system-ui", "-apple-system", "Segoe UI", "PingFang SC", "Microsoft YaHei", "sans-serif"]
STYLES = ("editor", "panel")
# A name is that of a page in static/, which speaks through the routes.
LEADS_TABS: dict[str, str | ModuleType] = {
    "Review": "review",
    "Dashboard": "dashboard",
    "Labels": "labelling",
    "People": "people",
    "Training": training,
    "Head start": head_start,
    "Data": data,
    "Projects": projects,
}


def build_app(desk: Desk) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.state.doorkeeper = Doorkeeper()
    app.add_middleware(Guard, desk=desk)
    app.add_middleware(Languages)
    api.add_routes(app, desk)
    app.include_router(entrance.router)
    app.mount("/spanloop", StaticFiles(directory=STATIC))
    app.mount("/downloads", StaticFiles(directory=desk.downloads))
    # Gradio sends hidden tabs to the browser too, so annotators have pages of their own.
    pages = {"lead": _pages(desk, LEADS_TABS), "annotator": _pages(desk, {})}
    served = app.state.served = {role: _served(app, page) for role, page in pages.items()}

    async def by_role(scope: Scope, receive: Receive, send: Send) -> None:
        await served[scope["state"]["caller"].role](scope, receive, send)

    app.mount("/", by_role)
    return app


def _pages(desk: Desk, tabs: dict[str, str | ModuleType]) -> gr.Blocks:
    with Pages(title="Spanloop", fill_width=True, analytics_enabled=False) as page:
        scripted("header")
        with gr.Tabs():
            for title, content in ({"Annotate": "editor"} | tabs).items():
                with gr.Tab(title) as tab:
                    if isinstance(content, str):
                        scripted(content)
                    else:
                        content.build(desk, tab)
    return page


def _served(app: FastAPI, page: gr.Blocks) -> ASGIApp:
    """Gradio's app for the page. It starts and stops with ours, but is not left mounted."""
    # Gradio keeps a copy of the layout for each load of a lead's page, by default the last 10,000.
    page.state_session_capacity = 50
    gr.mount_gradio_app(
        app,
        page,
        path="/",
        theme=gr.themes.Base(primary_hue="blue", font=FONTS, font_mono=["monospace"]),
        css_paths=STATIC / "pages.css",
        head="".join(f'<link rel="stylesheet" href="/spanloop/{name}.css">' for name in STYLES),
        favicon_path=str(STATIC / "icon.svg"),
        footer_links=[],
        max_file_size=LARGEST_UPLOAD,
        run_history=False,
        enable_monitoring=False,
        show_error=False,
        ssr_mode=False,
    )
    mount = app.routes.pop()
    assert isinstance(mount, Mount)
    return mount.app
