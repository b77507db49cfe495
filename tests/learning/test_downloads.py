"""The hub here is a local port that refuses or never answers, and the download cache is our own."""

import shutil
import socket

import pytest
from huggingface_hub import constants

from annotator.errors import UserError
from annotator.learning import hub
from annotator.work import encoders

NAME = "someone/tiny"


@pytest.fixture
def silent_hub(tmp_path, monkeypatch):
    monkeypatch.setattr(constants, "HF_HUB_CACHE", str(tmp_path / "hub"))
    monkeypatch.setattr(hub, "SILENCE_SECONDS", 0.1)
    with socket.create_server(("127.0.0.1", 0)) as listener:
        encoders.set_mirror(f"http://127.0.0.1:{listener.getsockname()[1]}")
        yield listener


@pytest.fixture
def download(tiny_bert, tmp_path):
    folder = tmp_path / "hub" / "models--someone--tiny"
    shutil.copytree(tiny_bert, folder / "snapshots" / ("a" * 40))
    (folder / "refs").mkdir()
    (folder / "refs" / "main").write_text("a" * 40, "utf-8")
    return folder


def test_a_hub_that_is_silent_or_refuses_is_given_up(silent_hub):
    with pytest.raises(UserError, match=r"could not be downloaded.* timed out"):
        hub.fresh_encoder(NAME)
    silent_hub.close()
    with pytest.raises(UserError, match="could not be downloaded"):
        hub.fresh_encoder(NAME)


def test_a_downloaded_encoder_loads_with_no_request(silent_hub, download):
    assert hub.fresh_encoder(NAME).pretrained
    silent_hub.setblocking(False)
    with pytest.raises(BlockingIOError):
        silent_hub.accept()


@pytest.mark.parametrize("file", ["model.safetensors", "tokenizer.json", "config.json"])
def test_a_damaged_download_is_named(silent_hub, download, file):
    [path] = download.glob(f"snapshots/*/{file}")
    path.write_bytes(path.read_bytes()[:100])
    with pytest.raises(UserError) as refusal:
        hub.fresh_encoder(NAME)
    assert f"delete the folder {download} " in str(refusal.value)
