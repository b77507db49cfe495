"""The Gradio pages, the HTTP routes and the editor. Never imports torch."""
