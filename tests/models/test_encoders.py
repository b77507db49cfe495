import os
import platform
import subprocess
import sys

import psutil
import pytest
import torch

from models import devices
from models.encoders import load_encoder
from models.encoders.bilstm import BiLSTMEncoder
from models.encoders.transformer import _windows

SENTENCES = [["Ana", "left", "Oslo", "on", "Friday"], ["no"], ["\u200b", "[SEP]", "林", "x" * 900]]


@pytest.fixture(params=["bert", "bilstm"])
def encoder(request, tiny_bert):
    encoder = load_encoder(tiny_bert) if request.param == "bert" else BiLSTMEncoder()
    encoder.prepare(SENTENCES[:2])
    return encoder


def alone(sentences):
    return [[words] for words in sentences]


def test_every_word_has_features_the_same_alone_as_in_a_batch(encoder):
    together = encoder.features(alone(SENTENCES))
    for words, rows in zip(SENTENCES, together, strict=True):
        assert rows.shape == (len(words), encoder.width) and rows.norm(dim=1).min() > 0
        torch.testing.assert_close(encoder.features([[words]])[0], rows, atol=0.05, rtol=0)
    again = encoder.features(alone(SENTENCES))
    assert all(map(torch.equal, together, again))


def test_a_saved_encoder_gives_the_same_features(encoder, tmp_path):
    encoder.save(tmp_path / "saved")
    loaded = load_encoder(tmp_path / "saved")
    torch.testing.assert_close(loaded.features([SENTENCES]), encoder.features([SENTENCES]))


def test_a_bilstm_ignores_its_batch_and_maps_new_words_to_unknown():
    encoder = BiLSTMEncoder()
    encoder.prepare(SENTENCES)
    first, second, _ = encoder.features(alone([["qqq"], ["zzz"], SENTENCES[0]]))
    torch.testing.assert_close(first, second)
    torch.testing.assert_close(first, encoder.features([[["qqq"]]])[0])


def test_words_past_the_window_are_read(tiny_bert):
    encoder = load_encoder(tiny_bert)
    filler = ["and"] * 500
    first, second = encoder.features(alone([[*filler, "train"], [*filler, "hours"]]))
    assert len(first) == 501
    torch.testing.assert_close(first[:400], second[:400])
    assert not torch.allclose(first[-1], second[-1], atol=0.1)


def test_windows_keep_each_piece_once():
    for length in range(1, 200):
        windows = list(_windows(length, 40))
        assert [i for _, kept in windows for i in range(length)[kept]] == list(range(length))
        assert all(s.start <= k.start and k.stop <= s.stop <= s.start + 40 for s, k in windows)


def test_special_tokens_in_text_stay_text_and_unknown_case_is_lowered(tiny_bert):
    encoder = load_encoder(tiny_bert)
    assert encoder.tokenizer.sep_token_id not in encoder._pieces("[SEP]")
    assert encoder._pieces("IBM") == encoder._pieces("ibm")


def test_bfloat16_stays_close_to_float32(tiny_bert, monkeypatch):
    found = []
    for dtype in (torch.float32, torch.bfloat16):
        monkeypatch.setattr(devices, "precision", lambda _, dtype=dtype: dtype)
        encoder = load_encoder(tiny_bert)
        encoder.freeze()
        found.append(torch.cat(encoder.features(alone(SENTENCES))))
    assert 0 < (found[0] - found[1]).abs().max() < 0.1


MANY_SHAPES = """
import psutil, torch
from models import devices
weight = torch.ones(64, 64, dtype=devices.precision(torch.device("cpu")))
before = psutil.Process().memory_info().rss
for rows in range(100, 700):
    torch.nn.functional.linear(weight.new_ones(rows, 64), weight)
print(psutil.Process().memory_info().rss - before)
"""


def test_batches_of_ever_new_shapes_do_not_fill_the_memory():
    bare = {name: value for name, value in os.environ.items() if "CACHE_CAPACITY" not in name}
    grown = subprocess.check_output([sys.executable, "-c", MANY_SHAPES], env=bare)
    assert int(grown) < 200e6


@pytest.mark.skipif(platform.libc_ver()[0] != "glibc", reason="only glibc can be asked")
def test_the_holes_that_freed_tensors_leave_are_handed_back():
    tensors = [torch.ones(16_000) for _ in range(2000)]
    del tensors[::2]
    before = psutil.Process().memory_info().rss
    devices.release_memory()
    assert before - psutil.Process().memory_info().rss > 30e6
