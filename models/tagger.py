"""An encoder and a head: the whole model, and its files."""

import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path

from safetensors.torch import load_file, save_file
from torch import Tensor

from models import batching
from models.encoders import load_encoder
from models.encoders.base import Encoder, Passage
from models.head import Head, Prediction

FORMAT = 1
SETTINGS_FILE = "tagger.json"
HEAD_FILE = "head.safetensors"


@dataclass(frozen=True, slots=True)
class Habits:
    """How the training text was shown to the model. New text is shown the same way."""

    context: bool = False  # with its neighbouring sentences
    characters: bool = False  # cut into characters, digits and Latin letters too


@dataclass(slots=True)
class Tagger:
    encoder: Encoder
    head: Head
    labels: list[str]
    habits: Habits

    def predict(self, documents: Sequence[Passage]) -> list[Prediction]:
        """One prediction a sentence, in order. A document is a list of lists of words."""
        return self.head.predict(encode(self.encoder, documents, context=self.habits.context))

    def save_head(self, folder: Path) -> None:
        """Everything but the encoder, which is large and shared between versions."""
        folder.mkdir(parents=True, exist_ok=True)
        save_file(self.head.state_dict(), folder / HEAD_FILE)
        settings = {"format": FORMAT, "labels": self.labels, "habits": asdict(self.habits)}
        (folder / SETTINGS_FILE).write_text(json.dumps(settings, ensure_ascii=False), "utf-8")


def encode(encoder: Encoder, documents: Sequence[Passage], *, context: bool) -> list[Tensor]:
    limit = batching.PASSAGE_WORDS if context else 0
    return encoder.features(
        [run for document in documents for run in batching.passages(document, len, limit)]
    )


def load_head(folder: Path) -> tuple[Head, list[str], Habits]:
    settings = json.loads((folder / SETTINGS_FILE).read_bytes())
    if settings["format"] > FORMAT:
        raise ValueError("the model was written by a newer version of Spanloop")
    weights = load_file(folder / HEAD_FILE)
    head = Head(len(weights["mean"]), len(settings["labels"]))
    head.load_state_dict(weights)
    return head, settings["labels"], Habits(**settings["habits"])


def load_tagger(folder: Path) -> Tagger:
    head, labels, habits = load_head(folder)
    return Tagger(load_encoder(folder).eval(), head, labels, habits)
