"""Scores each labelled sentence with a CRF head that has seen neither it nor its document."""

import random
from collections.abc import Callable, Generator, Sequence
from dataclasses import dataclass
from itertools import chain

import torch
from sklearn.feature_extraction import FeatureHasher
from torch import Tensor

from models import batching
from models.encoders.base import Passage
from models.head import Head
from models.targets import Example, Targets

FOLDS = 5
# A longer document is cut up, so that the folds come out even.
GROUP_WORDS = 1000
# The heads learn from this many tokens, whose features stay in memory: 3 KB each.
FIT_TOKENS = 250_000
EPOCHS = 6
FEWEST_STEPS = 100
BATCH_SENTENCES = 32
RATE = 0.1
DECAY = 0.02
DROPOUT = 0.2
SPELLING_WIDTH = 2048
Encode = Callable[[Sequence[Passage]], list[Tensor]]


@dataclass
class Group:
    """Neighbouring sentences, which stay in one fold: a slip is often repeated next door."""

    first: int  # its first sentence's place among all
    passages: list[list[Example]]
    head: Head | None = None
    emissions: Tensor | None = None  # (tokens, tags)

    @property
    def examples(self) -> list[Example]:
        return list(chain(*self.passages))

    @property
    def tokens(self) -> int:
        return sum(map(_length, self.examples))


def score(
    documents: Sequence[Sequence[Example]], labels: int, encode: Encode
) -> Generator[float, None, list[Group]]:
    """Yields the share done after each short step. Returns the groups, each with its emissions."""
    groups = _groups(documents)
    random.Random(0).shuffle(groups)
    total = sum(group.tokens for group in groups)
    fitted = min(total, FIT_TOKENS)
    work = total + fitted / 5

    kept: list[list[Tensor]] = []
    done = 0
    while done < fitted:
        batch = _next_batch(groups, len(kept))
        kept += _features(batch, encode)
        done += sum(group.tokens for group in batch)
        yield done / work

    blank = Head.standardised(torch.cat([rows[0] for rows in kept[:1000]]), labels)
    heads = []
    for fold in range(FOLDS):
        others = [index for index in range(len(kept)) if index % FOLDS != fold]
        pairs = [p for i in others for p in zip(kept[i], groups[i].examples, strict=True)]
        heads.append(blank.with_labels(labels))
        for share in _fit(heads[-1], pairs):
            yield (done + (fold + share) / FOLDS * fitted / 5) / work

    for index, group in enumerate(groups):
        if index == len(kept):
            batch = _next_batch(groups, index)
            kept += _features(batch, encode)
            done += sum(group.tokens for group in batch)
        group.head = heads[index % FOLDS]
        with torch.no_grad():
            group.emissions = group.head(torch.cat(kept[index])).half()
        kept[index] = []
        yield min(1.0, (done + fitted / 5) / work)
    return groups


def spelling(passages: Sequence[Passage]) -> list[Tensor]:
    """Features for a project with no pretrained encoder: hashed words, endings and shapes."""
    hasher = FeatureHasher(SPELLING_WIDTH, input_type="string", dtype="float32")
    features = []
    for words in chain(*passages):
        padded = ["", *words, ""]
        views = (
            [
                f"w {this.lower()}",
                f"b {before}",
                f"a {after}",
                f"x {this[-3:]}",
                f"p {before} {this}",
            ]
            + [
                f"s {place} {w.istitle()} {w.isalpha()}"
                for place, w in enumerate((before, this, after))
            ]
            for before, this, after in zip(padded, words, padded[2:], strict=False)
        )
        features.append(torch.from_numpy(hasher.transform(views).toarray()))
    return features


def _length(example: Example) -> int:
    return len(example.words)


def _groups(documents: Sequence[Sequence[Example]]) -> list[Group]:
    limit = min(GROUP_WORDS, sum(map(_length, chain(*documents))) // (8 * FOLDS))
    groups, first = [], 0
    for document in documents:
        runs = list(batching.passages(document, _length, min(limit, batching.PASSAGE_WORDS)))
        for passages in batching.passages(runs, lambda run: sum(map(_length, run)), limit):
            groups.append(Group(first, passages))
            first += sum(map(len, passages))
    return groups


def _next_batch(groups: Sequence[Group], first: int) -> list[Group]:
    return next(batching.passages(groups[first : first + 200], lambda g: g.tokens, GROUP_WORDS))


def _features(groups: Sequence[Group], encode: Encode) -> list[list[Tensor]]:
    passages = [[example.words for example in run] for group in groups for run in group.passages]
    rows = iter(encode(passages))
    return [[next(rows).half().cpu() for _ in group.examples] for group in groups]


def _fit(head: Head, pairs: list[tuple[Tensor, Example]]) -> Generator[float, None, None]:
    """Adam reaches what a quick fit does, and unlike it can stop after any few milliseconds."""
    chance, noise = random.Random(0), torch.Generator().manual_seed(0)
    per_epoch = -(-len(pairs) // BATCH_SENTENCES)
    steps = max(FEWEST_STEPS, EPOCHS * per_epoch)
    optimiser = torch.optim.AdamW([head.weight], RATE, weight_decay=DECAY)
    optimiser.add_param_group({"params": [head.bias, *head.crf.parameters()], "weight_decay": 0.0})
    schedule = torch.optim.lr_scheduler.LinearLR(optimiser, 1, 0, steps)
    for step in range(steps if pairs else 0):
        first = step % per_epoch * BATCH_SENTENCES
        if first == 0:
            chance.shuffle(pairs)
        features, examples = zip(*pairs[first : first + BATCH_SENTENCES], strict=True)
        kept = (torch.rand(len(head.mean), generator=noise) > DROPOUT) / (1 - DROPOUT)
        inputs = head.normalise(torch.cat(features).float())
        emissions = torch.nn.functional.linear(inputs, head.weight * kept, head.bias)
        optimiser.zero_grad()
        Targets(examples, len(head.bias)).loss(head.crf, emissions).backward()
        optimiser.step()
        schedule.step()
        yield step / steps
