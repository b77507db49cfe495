"""Puts the pages and the routes together."""

import gradio as gr
from fastapi import FastAPI
from fastapi.staticfiles import StaticFiles

from annotator.web import api
from annotator.web.desk import Desk
from annotator.web.guard import Guard
from annotator.web.pages import data, projects, training
from annotator.web.widgets import STATIC, scripted

LARGEST_UPLOAD = "1gb"
# Gradio's own fonts would be fetched from the web.
FONTS = ["system-ui", "-apple-system", "Segoe UI", "PingFang SC", "Microsoft YaHei", "sans-serif"]


def build_app(desk: Desk) -> FastAPI:
    app = FastAPI(openapi_url=None)
    app.add_middleware(Guard)
    api.add_routes(app, desk)
    app.mount("/spanloop", StaticFiles(directory=STATIC))
    app.mount("/downloads", StaticFiles(directory=desk.downloads))
    return gr.mount_gradio_app(
        app,
        _pages(desk),
        path="/",
        theme=gr.themes.Base(primary_hue="blue", font=FONTS, font_mono=["monospace"]),
        css_paths=STATIC / "pages.css",
        head='<link rel="stylesheet" href="/spanloop/editor.css">',
        favicon_path=str(STATIC / "icon.svg"),
        footer_links=[],
        max_file_size=LARGEST_UPLOAD,
        run_history=False,
        enable_monitoring=False,
        show_error=False,
        ssr_mode=False,
    )


def _pages(desk: Desk) -> gr.Blocks:
    with gr.Blocks(title="Spanloop", fill_width=True, analytics_enabled=False) as page:
        scripted("header")
        with gr.Tabs():
            with gr.Tab("Annotate"):
                scripted("editor")
            for title, module in (("Training", training), ("Data", data), ("Projects", projects)):
                with gr.Tab(title) as tab:
                    module.build(desk, tab)
    return page
