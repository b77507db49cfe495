"""A BiLSTM over embeddings learnt from the labelled sentences alone. It needs no download."""

import json
from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from pathlib import Path
from typing import Self

import torch
from safetensors.torch import load_file, save_file
from torch import Tensor, nn
from torch.nn.utils.rnn import pack_sequence

from models.encoders.base import Encoder, Passage, Words

MODEL_TYPE = "spanloop-bilstm"
# Each view of a word has its own unknown token, in the first rows of the table.
VIEWS = ("word", "before", "after", "suffix", "shape")
EMBEDDING = 48
HIDDEN = 128


class BiLSTMEncoder(Encoder):
    pretrained = False
    width = 2 * HIDDEN
    unknown_rate: Tensor

    def __init__(self, vocabulary: Sequence[str] = VIEWS) -> None:
        super().__init__()
        self.vocabulary = {entry: row for row, entry in enumerate(vocabulary)}
        self.embeddings = nn.Parameter(_new_rows(len(vocabulary)))
        self.lstm = nn.LSTM(len(VIEWS) * EMBEDDING, HIDDEN, bidirectional=True)
        self.dropout = nn.Dropout(0.5)
        self.register_buffer("unknown_rate", torch.zeros(len(vocabulary)), persistent=False)

    @classmethod
    def load(cls, folder: Path) -> Self:
        encoder = cls(json.loads((folder / "vocabulary.json").read_bytes()))
        encoder.load_state_dict(load_file(folder / "model.safetensors"))
        return encoder

    def save(self, folder: Path) -> None:
        folder.mkdir(parents=True, exist_ok=True)
        (folder / "config.json").write_text(json.dumps({"model_type": MODEL_TYPE}), "utf-8")
        (folder / "vocabulary.json").write_text(json.dumps(list(self.vocabulary)), "utf-8")
        # On CUDA the LSTM's weights are views of one block, which safetensors refuses.
        weights = {name: value.cpu().clone() for name, value in self.state_dict().items()}
        save_file(weights, folder / "model.safetensors")

    def size(self, passage: Passage) -> int:
        return sum(map(len, passage))

    def prepare(self, sentences: Sequence[Words], *, whole: bool = True) -> None:
        """Add what is new to the vocabulary, keeping the rows already learnt."""
        counts = Counter(entry for words in sentences for views in _views(words) for entry in views)
        for entry in counts:
            self.vocabulary.setdefault(entry, len(self.vocabulary))
        added = _new_rows(len(self.vocabulary) - len(self.embeddings)).to(self.device)
        self.embeddings = nn.Parameter(torch.cat([self.embeddings.detach(), added]))
        # Rare entries often stand in as unknown, or the unknown tokens would never be trained.
        rates = [0.05 + 1 / (1 + max(1, counts[entry])) for entry in self.vocabulary]
        self.unknown_rate = torch.tensor(rates, device=self.device)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        sentences = [words for passage in passages for words in passage]
        known = [
            [self.vocabulary.get(entry, view) for view, entry in enumerate(views)]
            for words in sentences
            for views in _views(words)
        ]
        rows = torch.tensor(known, device=self.device)
        if self.training:
            hidden = torch.rand(rows.shape, device=self.device) < self.unknown_rate[rows]
            rows = torch.where(hidden, torch.arange(len(VIEWS), device=self.device), rows)
        # Packing the words' numbers gives the order once, for the way in and the way out.
        numbers = torch.arange(len(rows), device=self.device).split([len(s) for s in sentences])
        order = pack_sequence(list(numbers), enforce_sorted=False)
        embedded = nn.functional.embedding(rows[order.data], self.embeddings).flatten(1)
        states, _ = self.lstm(order._replace(data=self.dropout(embedded)))
        return self.dropout(states.data)[order.data.argsort()]


def _new_rows(count: int) -> Tensor:
    return 0.1 * torch.randn(count, EMBEDDING)


def _views(words: Words) -> list[tuple[str, ...]]:
    """Pairs stand in for the word boundaries that Chinese does not write."""
    lower = ["", *(word.lower() for word in words), ""]
    return [
        (f"w {this}", f"b {before} {this}", f"a {this} {after}", f"x {this[-3:]}", _shape(word))
        for word, before, this, after in zip(words, lower, lower[1:], lower[2:], strict=False)
    ]


def _shape(word: str) -> str:
    def kind(char: str) -> str:
        if char.isalpha():
            return "A" if char.isupper() else "a" if char.islower() else "字"
        return "0" if char.isdigit() else char

    return "s " + "".join(key for key, _ in groupby(word[:20], kind))
