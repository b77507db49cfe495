"""A Hugging Face encoder. A word is the mean of its pieces in the middle and last layers."""

from collections.abc import Iterator, Sequence
from functools import lru_cache, partial
from itertools import takewhile
from pathlib import Path
from typing import Any, Self

import torch
from torch import Tensor, nn
from transformers import AutoModel, AutoTokenizer, logging

from models import devices
from models.encoders.base import Encoder, Passage, Words
from models.encoders.frozen import freeze_model

# The tail of a URL or a hash tells nothing and would take a window of its own.
MOST_PIECES = 16
LONGEST_WINDOW = 512

# Its report of the unused pretraining head alarms users; `load` checks what matters.
logging.set_verbosity_error()
logging.disable_progress_bar()


class TransformerEncoder(Encoder):
    pretrained = True

    def __init__(self, model: Any, tokenizer: Any) -> None:
        super().__init__()
        self.model = model
        self.tokenizer = tokenizer
        self.width = 2 * model.config.hidden_size
        probe = tokenizer("a", return_special_tokens_mask=True)
        ids, special = probe["input_ids"], probe["special_tokens_mask"]
        self._prefix = ids[: len(list(takewhile(bool, special)))]
        self._suffix = ids[len(ids) - len(list(takewhile(bool, reversed(special)))) :]
        # RoBERTa keeps two positions for itself.
        positions = getattr(model.config, "max_position_embeddings", LONGEST_WINDOW + 2) - 2
        self._window = min(positions, LONGEST_WINDOW) - len(self._prefix) - len(self._suffix)
        self._pieces = lru_cache(maxsize=200_000)(partial(_pieces, tokenizer))
        self._fixed: list[nn.Module] = []

    @classmethod
    def load(cls, folder: Path) -> Self:
        options: dict[str, Any] = {"trust_remote_code": False, "local_files_only": True}
        tokenizer = AutoTokenizer.from_pretrained(
            folder, add_prefix_space=True, split_special_tokens=True, **options
        )
        model, report = AutoModel.from_pretrained(
            folder, dtype=torch.float32, output_loading_info=True, **options
        )
        # transformers makes up whatever is missing, which would pass for a model that learns badly.
        if missing := sorted(key for key in report["missing_keys"] if "pooler" not in key):
            raise ValueError(f"the weights lack {missing[0]} and {len(missing) - 1} more")
        if len(tokenizer) <= len(tokenizer.all_special_ids):
            raise ValueError("the tokenizer's files are missing")
        if model.config.is_encoder_decoder:
            raise ValueError("it is an encoder-decoder model; an encoder such as BERT is needed")
        return cls(model, tokenizer)

    def save(self, folder: Path) -> None:
        self.model.save_pretrained(folder)
        self.tokenizer.save_pretrained(folder)

    def size(self, passage: Passage) -> int:
        pieces = sum(len(self._pieces(word)) for words in passage for word in words)
        return pieces + len(self._prefix) + len(passage) * len(self._suffix)

    def prepare(self, sentences: Sequence[Words], *, whole: bool = True) -> None:
        """The embeddings always stay fixed: they are a third of the weights and gain nothing."""
        depth = self.model.config.num_hidden_layers
        stacks = (m for m in self.model.modules() if isinstance(m, nn.ModuleList))
        layers = next((stack for stack in stacks if len(stack) == depth), nn.ModuleList())
        embeddings = getattr(self.model, "embeddings", self.model.get_input_embeddings())
        self._fixed = [embeddings, *layers[: 0 if whole else depth // 2]]
        for module in self._fixed:
            module.requires_grad_(False)

    def train(self, mode: bool = True) -> Self:
        super().train(mode)
        for module in self._fixed:
            module.eval()
        return self

    def freeze(self) -> None:
        super().freeze()
        freeze_model(self.model, self.device)

    def forward(self, passages: Sequence[Passage]) -> Tensor:
        rows: list[list[int]] = []
        owners: list[list[int]] = []  # the word of each position, or -1
        counts: list[int] = []
        for passage in passages:
            ids: list[int] = []
            words: list[int] = []
            for sentence in passage:
                if ids:
                    ids += self._suffix
                    words += [-1] * len(self._suffix)
                for pieces in map(self._pieces, sentence):
                    ids += pieces
                    words += [len(counts)] * len(pieces)
                    counts.append(len(pieces))
            for seen, kept in _windows(len(ids), self._window):
                rows.append([*self._prefix, *ids[seen], *self._suffix])
                owners.append([-1] * (len(self._prefix) + kept.start - seen.start) + words[kept])

        length = max(map(len, rows))
        # The spare last row collects special tokens and padding.
        sums = torch.zeros(len(counts) + 1, self.width, device=self.device)
        step = max(1, self.limit.positions // length)
        for first in range(0, len(rows), step):
            owner = self._padded(owners[first : first + step], length, -1).flatten()
            states = self._states(rows[first : first + step], length)
            sums.index_add_(0, owner % len(sums), states.flatten(0, 1).float())
        return sums[:-1] / torch.tensor(counts, device=self.device)[:, None]

    def _states(self, rows: list[list[int]], length: int) -> Tensor:
        ids = self._padded(rows, length, self.tokenizer.pad_token_id or 0)
        mask = self._padded([[1] * len(row) for row in rows], length, 0)
        with devices.autocast(self.device):
            output = self.model(input_ids=ids, attention_mask=mask, output_hidden_states=True)
        layers = output.hidden_states
        return torch.cat([layers[(len(layers) - 1) // 2], layers[-1]], dim=-1)

    def _padded(self, rows: list[list[int]], length: int, filler: int) -> Tensor:
        padded = [row + [filler] * (length - len(row)) for row in rows]
        return torch.tensor(padded, device=self.device)


def _pieces(tokenizer: Any, word: str) -> list[int]:
    def cut(text: str) -> list[int]:
        return tokenizer([text], is_split_into_words=True, add_special_tokens=False)["input_ids"]

    word = word[: MOST_PIECES * 8]
    pieces = cut(word)
    # bert-base-chinese knows Latin words in lower case only.
    if tokenizer.unk_token_id in pieces:
        pieces = cut(word.lower())
    # Zero-width characters give no piece, yet every word needs features.
    return pieces[:MOST_PIECES] or [tokenizer.unk_token_id or 0]


def _windows(length: int, window: int) -> Iterator[tuple[slice, slice]]:
    """What each window sees, and the part of it that is kept: away from any cut edge."""
    margin = window // 8
    done = 0
    while done < length:
        start = max(0, min(done - margin, length - window))
        end = min(start + window, length)
        kept = end if end == length else end - margin
        yield slice(start, end), slice(done, kept)
        done = kept
