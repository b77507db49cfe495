"""Ranks labelled sentences by how likely their labels are wrong, and proposes a fix for each.

Out-of-fold CRF marginals alone are overconfident, and blind to the rest of the corpus. So a small
second model weighs them against the readings of the same word in its document and the labels that
it has in other documents. A sentence is as doubtful as its most doubtful token.
"""

from collections import Counter, defaultdict
from collections.abc import Generator, Iterator, Sequence
from itertools import chain
from typing import NamedTuple, TypeVar

import numpy as np
import torch
from torch import Tensor

from models import batching, out_of_fold, scheme
from models.head import Head
from models.out_of_fold import Encode, Group
from models.targets import Example

CHUNK_TOKENS = 5000
WEIGHING_CELLS = 150_000  # tokens × classes that the second model is fitted on
# A model that leans to the common classes accuses the rare ones too readily.
BALANCE = 0.3
# Where one entity ends and the next begins is what the model knows least well.
BOUNDARY_WEIGHT = 0.9
# A fix changes a second place only if the log-odds for that exceed this.
STICKINESS = 4.0
SMALL = 1e-4
Tags = TypeVar("Tags", int, Tensor)


class Verdict(NamedTuple):
    doubt: float  # from 0 to 1
    entities: list[tuple[int, int, int]]  # the fix: first token, past-last token and label
    marginals: Tensor | None  # out of fold, (tokens, tags)


def find(
    documents: Sequence[Sequence[Example]], labels: int, encode: Encode, *, marginals: bool = False
) -> Generator[float, None, list[Verdict]]:
    """Yields the share done after each short step. Returns a verdict a sentence, in order."""
    groups = yield from out_of_fold.score(documents, labels, encode)
    lexicon: defaultdict[str, Counter[int]] = defaultdict(Counter)
    for group in groups:
        for example in group.examples:
            for word, tag in zip(example.words, _given(example).tolist(), strict=True):
                if tag >= 0:
                    lexicon[word.lower()][_class_of(tag)] += 1
        yield 1.0
    counts = Counter[int]()
    for classes in lexicon.values():
        counts.update(classes)
    prior = torch.tensor([counts[index] + 20.0 for index in range(labels + 1)])

    sample, cells = [], 0
    for run in _runs(groups):
        evidence = _Evidence(run, lexicon)
        telling = (evidence.given >= 0) & ((evidence.given > 0) | (evidence.classes[:, 0] < 0.999))
        sample.append((evidence.clues[telling], _class_of(evidence.given[telling])))
        cells += int(telling.sum()) * (labels + 1)
        yield 1.0
        if cells > WEIGHING_CELLS:
            break
    weights, bias = _weigh(*map(torch.cat, zip(*sample, strict=True)))
    bias = bias - BALANCE * prior.log()

    verdicts: dict[int, Verdict] = {}
    for run in _runs(groups):
        evidence = _Evidence(run, lexicon)
        scores = (evidence.clues @ weights + bias).masked_fill(evidence.classes == 0, -torch.inf)
        places = (group.first + index for group in run for index in range(len(group.examples)))
        verdicts |= zip(places, evidence.verdicts(scores.softmax(1), marginals), strict=True)
        yield 1.0
    return [verdicts[place] for place in range(len(verdicts))]


class _Evidence:
    """On the tokens of a few groups of one fold. A class is a label, or 0 for none."""

    @torch.no_grad()
    def __init__(self, groups: Sequence[Group], lexicon: dict[str, Counter[int]]) -> None:
        examples = [example for group in groups for example in group.examples]
        assert groups[0].head is not None
        self.head: Head = groups[0].head
        self.lengths = [len(example.words) for example in examples]
        self.given = torch.cat(list(map(_given, examples)))
        tags = torch.arange(len(self.head.bias))
        # A label that came after an answer is not missing from it.
        known = np.repeat([example.allowed.shape[1] for example in examples], self.lengths)
        self.known = tags < torch.from_numpy(known)[:, None]
        emissions = torch.cat([g.emissions for g in groups if g.emissions is not None]).float()
        emissions = emissions.masked_fill(~self.known, -torch.inf)
        self.marginals = self.head.crf.marginals(emissions, lengths=self.lengths)
        to_classes = torch.eye(self.head.labels + 1)[_class_of(tags)]
        self.classes = (self.marginals + 1e-12 * self.known) @ to_classes

        ids: dict[tuple[int, str], int] = {}
        words = ((g.first, w.lower()) for g in groups for e in g.examples for w in e.words)
        keys = torch.tensor([ids.setdefault(word, len(ids)) for word in words])
        everywhere = np.zeros((len(ids), self.head.labels + 1), dtype=np.float32)
        for row, (_, word) in enumerate(ids):
            for column, count in lexicon[word].items():
                everywhere[row, column] = count

        def in_document(values: Tensor) -> Tensor:
            return torch.zeros(everywhere.shape).index_add_(0, keys, values)[keys]

        nearby = in_document(self.classes)
        nearby /= nearby.sum(1, keepdim=True)
        own = to_classes[self.given] * (self.given >= 0)[:, None]
        elsewhere = torch.from_numpy(everywhere)[keys] - in_document(own)
        elsewhere /= elsewhere.sum(1, keepdim=True) + 1
        alone = emissions.softmax(1) @ to_classes
        logs = [(p + SMALL).log() for p in (self.classes, nearby, alone)]
        clues = torch.stack([*logs, self.classes, nearby, elsewhere], 2)
        # Each clue has a second weight for "no entity", which behaves unlike the labels.
        self.clues = torch.cat([clues, clues * (torch.arange(clues.shape[1]) == 0)[:, None]], 2)

    @torch.no_grad()
    def verdicts(self, classes: Tensor, keep_marginals: bool) -> Iterator[Verdict]:
        given, tags = self.given[:, None], torch.arange(len(self.head.bias))
        positions = (self.marginals + 1e-12) / (self.classes[:, _class_of(tags)] + 4e-12)
        same_class = _class_of(tags) == _class_of(given)
        doubt = 1 - classes.gather(1, _class_of(given))[:, 0]
        # Between two tokens of one label, the only question is whether an entity begins.
        opens = torch.from_numpy(scheme.permitted(self.head.labels)[0])
        same_start = opens == opens[given]
        inner = (self.given > 0) & (_class_of(self.given) == _class_of(self.given.roll(1)))
        inner[np.cumsum([0, *self.lengths[:-1]])] = False
        cut = BOUNDARY_WEIGHT * (positions * (same_class & ~same_start)).sum(1) * inner
        keeps = torch.where((cut > doubt)[:, None], same_class & same_start, same_class)
        doubt = torch.maximum(doubt, cut) * (self.given >= 0)

        # The fix is the likeliest reading that changes the worst token, and little else.
        scores = (classes[:, _class_of(tags)] * positions + 1e-12).log()
        scores += STICKINESS * (tags == given)
        worst = [int(part.argmax()) for part in doubt.split(self.lengths)]
        rows = torch.from_numpy(np.cumsum([0, *self.lengths[:-1]]) + worst)
        scores[rows] -= 50.0 * keeps[rows]
        plain = Head(1, self.head.labels).crf
        paths = plain.decode(scores.masked_fill(~self.known, -torch.inf), lengths=self.lengths)
        tables = self.marginals.split(self.lengths)
        for worst_doubt, path, table in zip(doubt[rows].tolist(), paths, tables, strict=True):
            yield Verdict(worst_doubt, scheme.entities(path), table if keep_marginals else None)


def _weigh(clues: Tensor, classes: Tensor) -> tuple[Tensor, Tensor]:
    """A logistic regression whose weights all classes share, held near trusting the CRF alone."""
    centre = torch.eye(clues.shape[2])[0]
    weights = centre.clone().requires_grad_()
    bias = torch.zeros(clues.shape[1], requires_grad=True)
    optimiser = torch.optim.LBFGS([weights, bias], max_iter=60, line_search_fn="strong_wolfe")

    def objective() -> Tensor:
        optimiser.zero_grad()
        loss = torch.nn.functional.cross_entropy(clues @ weights + bias, classes, reduction="sum")
        loss = loss + ((weights - centre).square().sum() + bias.square().sum()) / 2
        loss.backward()
        return loss

    optimiser.step(objective)
    return weights.detach(), bias.detach()


def _runs(groups: Sequence[Group]) -> Iterator[list[Group]]:
    folds = (groups[fold :: out_of_fold.FOLDS] for fold in range(out_of_fold.FOLDS))
    return chain(*(batching.passages(fold, lambda g: g.tokens, CHUNK_TOKENS) for fold in folds))


def _given(example: Example) -> Tensor:
    """Each token's tag, or -1 where the answer leaves it open."""
    allowed = example.allowed
    return torch.from_numpy(np.where(allowed.sum(1) == 1, allowed.argmax(1), -1))


def _class_of(tag: Tags) -> Tags:
    return (tag + 3) // 4
