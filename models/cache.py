"""Encoder features of recently used sentences, in memory."""

import math
import time
from collections import OrderedDict
from collections.abc import Iterable

from torch import Tensor

from models.encoders.base import Encoder, Words

# About 3 KB each with BERT-base.
MOST_TOKENS = 200_000


class FeatureCache:
    def __init__(self, encoder: Encoder, most_tokens: int = MOST_TOKENS) -> None:
        self.encoder = encoder
        self.most_tokens = most_tokens
        self.tokens = 0
        self._features: OrderedDict[tuple[str, ...], Tensor] = OrderedDict()

    def fetch(self, sentences: Iterable[Words], seconds: float = math.inf) -> list[Tensor | None]:
        """Features of each sentence, or None for those that there was no time to encode.

        Missing sentences are encoded in order, and at least one batch of them always is.
        """
        keys = [tuple(words) for words in sentences]
        missing = [key for key in dict.fromkeys(keys) if key not in self._features]
        deadline = time.monotonic() + seconds
        # With no deadline, one big call pads least.
        size = self.encoder.limit.positions // 2 if seconds < math.inf else math.inf
        done = 0
        while done < len(missing) and (not done or time.monotonic() < deadline):
            first, tokens = done, 0
            while done < len(missing) and tokens < size:
                tokens += len(missing[done])
                done += 1
            batch = missing[first:done]
            encoded = self.encoder.features([[key] for key in batch])
            self._features |= {key: rows.half() for key, rows in zip(batch, encoded, strict=True)}
            self.tokens += tokens

        found = [self._features.get(key) for key in keys]
        for key in filter(self._features.__contains__, keys):
            self._features.move_to_end(key)
        while self.tokens > self.most_tokens:
            self.tokens -= len(self._features.popitem(last=False)[0])
        return found

    def clear(self) -> None:
        self._features.clear()
        self.tokens = 0
