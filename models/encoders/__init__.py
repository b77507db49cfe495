"""Encoders turn words into features. Both kinds save to a folder with a config.json."""

import json
from pathlib import Path

from models.encoders.base import Encoder
from models.encoders.bilstm import MODEL_TYPE, BiLSTMEncoder


def load_encoder(folder: Path) -> Encoder:
    if json.loads((folder / "config.json").read_bytes()).get("model_type") == MODEL_TYPE:
        return BiLSTMEncoder.load(folder)
    # Importing transformers takes seconds that a BiLSTM need not wait.
    from models.encoders.transformer import TransformerEncoder

    return TransformerEncoder.load(folder)
