"""Finds a pretrained encoder: a local folder, the download cache, or a model hub."""

import io
from collections.abc import Callable
from pathlib import Path
from typing import Any

import huggingface_hub as hub
from huggingface_hub import errors
from tqdm import tqdm

from annotator.errors import UserError
from annotator.work.encoders import BILSTM, Origin, downloading, first_line
from models.encoders import load_encoder
from models.encoders.base import Encoder
from models.encoders.bilstm import BiLSTMEncoder
from models.starter import Starter

# transformers reads the second with torch's weights-only loader, which runs no code.
WEIGHTS = ("model.safetensors", "pytorch_model.bin")
VOCABULARIES = ("tokenizer.json", "vocab.*", "*.model")
SMALL_FILES = ["config.json", "tokenizer_config.json", "*_tokens*.json", "merges.txt", "bpe.codes"]
SILENCE_SECONDS = 15
Report = Callable[[str], None]


def fresh_encoder(name: str, report: Report = lambda _: None) -> Encoder:
    if name == BILSTM:
        return BiLSTMEncoder()
    folder = locate(name, report)
    report(f"Loading {name}")
    try:
        return load_encoder(folder)
    except Exception as error:  # each loader has its own kinds
        fault = f"{name} cannot be used as an encoder: {first_line(error)}"
        raise UserError(fault + _remedy(name, folder)) from error


def starter(origin: Origin, label_ids: list[int]) -> Starter | None:
    if not origin.matches:
        return None
    matches = {name: label_ids.index(id) for name, id in origin.matches.items() if id in label_ids}
    folder = locate(origin.encoder, lambda _: None)
    try:
        return Starter(folder, matches)
    except Exception as error:  # each loader has its own kinds
        fault = f"{origin.encoder} cannot be started from: {first_line(error)}"
        raise UserError(fault + _remedy(origin.encoder, folder)) from error


def _remedy(name: str, folder: Path) -> str:
    if Path(name).is_absolute():
        return ""
    download = folder.parent.parent  # above snapshots/REVISION
    return f"\nIf its download is damaged, delete the folder {download} and it is fetched again."


def locate(name: str, report: Report) -> Path:
    if Path(name).is_absolute():
        if not Path(name).is_dir():
            raise UserError(f"The encoder's folder {name} is gone. Choose an encoder again.")
        return Path(name)
    with downloading(name) as options:
        return _cached(name) or _download(name, report, options)


def _cached(name: str) -> Path | None:
    for file in WEIGHTS:
        found = hub.try_to_load_from_cache(name, file)
        if isinstance(found, str) and any(any(Path(found).parent.glob(v)) for v in VOCABULARIES):
            return Path(found).parent
    return None


def _download(name: str, report: Report, options: dict[str, Any]) -> Path:
    class Progress(tqdm):
        def __init__(self, *args: Any, **options: Any) -> None:
            sizes = {key: options.get(key) or 0 for key in ("total", "initial")}
            super().__init__(*args, **sizes, file=io.StringIO(), mininterval=1)

        def display(self, *_: Any, **__: Any) -> None:
            if self.total and self.total > 1e7:
                report(f"Downloading {name}: {self.n / 1e6:,.0f} of {self.total / 1e6:,.0f} MB")

    report(f"Downloading {name}")
    # The download's own first request has no time limit, and a firewall may never answer it.
    hub.HfApi(**options).model_info(name, revision="main", timeout=SILENCE_SECONDS)
    options["tqdm_class"] = Progress
    hub.snapshot_download(name, allow_patterns=[*SMALL_FILES, *VOCABULARIES], **options)
    # The weights come last, so that finding them means the download is whole.
    try:
        return Path(hub.hf_hub_download(name, WEIGHTS[0], **options)).parent
    except errors.RemoteEntryNotFoundError:
        return Path(hub.hf_hub_download(name, WEIGHTS[1], **options)).parent
