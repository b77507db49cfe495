"""The Gradio pages, the HTTP routes and the editor. Never imports torch."""

import os
import sys

from annotator.web import no_stubs

# Gradio reads this as it is imported.
os.environ["GRADIO_ANALYTICS_ENABLED"] = "False"
sys.meta_path.insert(0, no_stubs.Finder())
