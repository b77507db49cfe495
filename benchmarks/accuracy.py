"""Test F1 after training on a whole corpus, through the commands and their defaults.

python -m benchmarks.accuracy TRAIN DEV TEST [--model NAME] [--project FOLDER]
"""

import argparse
import json
import tempfile
import time
from pathlib import Path

from benchmarks.driving import spanloop


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    for split in ("train", "dev", "test"):
        parser.add_argument(split)
    parser.add_argument("--model")
    parser.add_argument("--project", help="keep the project in this new folder")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        project = options.project or Path(scratch) / "project"
        spanloop("new", project, *(["--model", options.model] if options.model else []))
        print(spanloop("import", project, options.train), end="")
        print(spanloop("import", project, options.dev, "--as", "control"), end="")
        began = time.monotonic()
        print(spanloop("train", project), end="")
        print(f"Training took {(time.monotonic() - began) / 60:.1f} minutes.")
        scores = json.loads(spanloop("evaluate", project, options.test, "--json"))
    low, high = (100 * end for end in scores["interval"])
    print(f"Test F1 {100 * scores['f1']:.2f} (95% interval {low:.1f} to {high:.1f})")


if __name__ == "__main__":
    main()
