import importlib
import sys

import pytest

SOURCE = """
from models.crf.lattice import kernel

@kernel
def double(number):
    return 2 * number
"""


@pytest.mark.parametrize("suffix", ["nbi", "nbc"])
def test_a_damaged_cache_is_compiled_again(tmp_path, monkeypatch, suffix):
    def hits():
        double = importlib.import_module("small").double
        assert double(2) == 4
        del sys.modules["small"]
        return double.stats.cache_hits.total()

    (tmp_path / "small.py").write_text(SOURCE, "utf-8")
    monkeypatch.syspath_prepend(tmp_path)
    assert (hits(), hits()) == (0, 1)
    [cached] = tmp_path.glob(f"__pycache__/*.{suffix}")
    cached.write_bytes(cached.read_bytes()[:50])
    assert (hits(), hits()) == (0, 1)
