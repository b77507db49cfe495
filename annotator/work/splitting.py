"""Deals records out to train, dev and test, with no text in two of them."""

import hashlib
import re
import unicodedata
from collections import Counter
from collections.abc import Iterable, Sequence

from annotator.errors import UserError
from annotator.text.values import Document

PARTS = ("train", "dev", "test")


def parse_shares(given: str) -> dict[str, float]:
    """From "80/10/10", or "80/20" for train and test."""
    numbers = re.split(r"\s*[/,:，]\s*|\s+", given.replace("%", "").strip())
    valid = len(numbers) in (2, 3) and all(re.fullmatch(r"\d{1,6}|\d?\.\d+", n) for n in numbers)
    if not valid or not float(numbers[0]):
        raise UserError("Give the split as shares of train, dev and test, such as 80/10/10.")
    names = PARTS if len(numbers) == 3 else ("train", "test")
    total = sum(map(float, numbers))
    return {name: float(n) / total for name, n in zip(names, numbers, strict=True) if float(n)}


def deal(records: Iterable[Document], shares: dict[str, float], seed: int) -> Sequence[str]:
    """Each record's part. Records that share a sentence go together, whatever its case or spacing.

    Only what people have finished can judge a model, so the rest goes to train.
    """
    leaders: dict[bytes, bytes] = {}

    def leader(key: bytes) -> bytes:
        while (above := leaders.setdefault(key, key)) != key:
            leaders[key] = leaders[above]
            key = leaders[key]
        return key

    found: list[tuple[bytes, int]] = []
    unfinished: list[bytes] = []
    for record in records:
        groups = {leader(_key(sentence.text, seed)) for sentence in record.sentences}
        first = min(groups)
        leaders.update(dict.fromkeys(groups, first))
        is_finished = all(sentence.status == "finished" for sentence in record.sentences)
        found.append((first, len(record.sentences) if is_finished else 0))
        unfinished += [first] * (not is_finished)
    sizes: Counter[bytes] = Counter()
    for key, size in found:
        sizes[leader(key)] += size

    parts = dict.fromkeys(map(leader, unfinished), "train")
    free = sorted(sizes.keys() - parts.keys())
    for name in reversed(PARTS[1:]):
        room = round(shares.get(name, 0) * sizes.total())
        for group in free:
            if group not in parts and sizes[group] <= room:
                parts[group] = name
                room -= sizes[group]
    return [parts.get(leader(key), "train") for key, _ in found]


def _key(text: str, seed: int) -> bytes:
    letters = "".join(unicodedata.normalize("NFKC", text).casefold().split())
    return hashlib.blake2b(f"{seed} {letters}".encode(), digest_size=8).digest()
