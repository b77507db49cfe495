import json
from pathlib import Path

import pytest

from annotator import formats
from annotator.errors import UserError

CASES = Path(__file__).parents[1] / "cases"
EXPECTED = json.loads((CASES / "expected.json").read_text(encoding="utf-8"))


@pytest.mark.parametrize("name", EXPECTED)
def test_case(name):
    expected = EXPECTED[name]
    if words := expected.get("refused"):
        with pytest.raises(UserError, match=f"^{name}.*{words}"):
            list(formats.read(CASES / name))
        return
    sentences = [s for document in formats.read(CASES / name) for s in document.sentences]
    found = {
        "entities": [
            [s.text[start:end], label] for s in sentences for start, end, label in s.spans
        ],
        "sentences": len(sentences),
        "texts": [s.text for s in sentences],
    }
    assert {key: found[key] for key in expected} == expected
