"""The Gradio pages, the HTTP routes and the editor. Never imports torch."""

import os

# Gradio reads this as it is imported.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
