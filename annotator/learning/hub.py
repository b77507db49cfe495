"""Finds a pretrained encoder: a local folder, the download cache, or a model hub."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors
from tqdm import tqdm

from annotator.errors import UserError
from annotator.home import Preferences
from annotator.work.encoders import BILSTM
from models.encoders import load_encoder
from models.encoders.base import Encoder
from models.encoders.bilstm import BiLSTMEncoder

# transformers reads the second with torch's weights-only loader, which runs no code.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
SMALL_FILES = ["config.json", "tokenizer_config.json", "*_tokens*.json", "merges.txt", "bpe.codes"]
Report = Callable[[str], None]


def fresh_encoder(name: str, report: Report = lambda _: None) -> Encoder:
    if name == BILSTM:
        return BiLSTMEncoder()
    folder = locate(name, report)
    report(f"Loading {name}")
    try:
        return load_encoder(folder)
    except Exception as error:  # each loader has its own kinds
        raise UserError(f"{name} cannot be used as an encoder: {_first_line(error)}") from error


def locate(name: str, report: Report) -> Path:
    if Path(name).is_absolute():
        if not Path(name).is_dir():
            raise UserError(f"The encoder's folder {name} is gone. Choose an encoder again.")
        return Path(name)
    try:
        return _cached(name) or _download(name, report)
    except (errors.RepositoryNotFoundError, errors.HFValidationError) as error:
        raise UserError(
            f"The hub has no public model called {name}. Check the spelling, or give a folder."
        ) from error
    except Exception as error:  # the HTTP client's own kinds pass through the hub's
        raise UserError(
            f"{name} could not be downloaded. Check the connection, set a hub mirror, or choose "
            f"{BILSTM}, which needs no download. The cause: {_first_line(error)}"
        ) from error


def _cached(name: str) -> Path | None:
    for file in WEIGHTS:
        found = hub.try_to_load_from_cache(name, file)
        if isinstance(found, str) and any(any(Path(found).parent.glob(v)) for v in VOCABULARIES):
            return Path(found).parent
    return None


def _download(name: str, report: Report) -> Path:
    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            sizes = {key: options.get(key) or 0 for key in ("total", "initial")}
            super().__init__(*args, **sizes, file=io.StringIO(), mininterval=1)

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 1e7:
                report(f"Downloading {name}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    report(f"Downloading {name}")
    mirror = Preferences.load().hub_mirror
    # A mirror is someone else's server, so it is never sent the user's hub token.
    options: dict[str, Any] = {"endpoint": mirror, "token": False if mirror else None}
    options["tqdm_class"] = Progress
    hub.snapshot_download(name, allow_patterns=[*SMALL_FILES, *VOCABULARIES], **options)
    # The weights come last, so that finding them means the download is whole.
    try:
        return Path(hub.hf_hub_download(name, WEIGHTS[0], **options)).parent
    except errors.RemoteEntryNotFoundError:
        return Path(hub.hf_hub_download(name, WEIGHTS[1], **options)).parent


def _first_line(error: Exception) -> str:
    return str(error).strip().partition("\n")[0][:300] or type(error).__name__
