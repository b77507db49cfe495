"""Train an encoder and its head together. Every setting follows from the amount of data."""

import math
import random
from collections.abc import Generator, Iterator, Sequence
from dataclasses import dataclass, replace
from functools import partial
from typing import NamedTuple

import torch

from models import batching, devices, scheme
from models.encoders.base import Encoder
from models.head import Head
from models.swapping import Swapper
from models.targets import Example, Targets

# In words. Fixing the lower half saves a third of each step, which few labels cannot afford.
LARGE_CORPUS = 50_000
SWAP_RATE = 0.3
# A longer sentence is cut for training, so that a step's memory is bounded.
LONGEST_EXAMPLE = 400
SIZED_AT_ONCE = 2000  # sentences
# Lone sentences are among them because the editor's suggestions are made without context.
CONTEXT_LIMITS = (0, 60, 120, batching.PASSAGE_WORDS, batching.PASSAGE_WORDS)


class Step(NamedTuple):
    done: float  # share of the whole run
    loss: float  # for each token


Batch = list[list[Example]]


@dataclass(frozen=True, slots=True)
class Recipe:
    epochs: int
    batch_size: int  # in the encoder's positions
    encoder_rate: float
    head_rate: float
    whole: bool = True  # or only the encoder's upper half
    # Of the head's first fit. A head that fits too well leaves the encoder nothing to learn from.
    stiffness: float = 0.1
    swap_rate: float = 0.0  # the share of entities swapped for others in each pass
    # Whether the head is fitted anew at the end. On little data, that beats the one trained along.
    refit: bool = False


def recipe_for(encoder: Encoder, words: int) -> Recipe:
    """Little data gets small batches and many passes; much data, the reverse."""
    if encoder.pretrained:
        size = _clamp(words / 40, 200, 700)
        epochs = _clamp(600 / math.sqrt(words), 3, 8)
        recipe = Recipe(epochs, size, 4e-5 * math.sqrt(size / 200), 2e-3)
        if words > LARGE_CORPUS:
            return replace(recipe, whole=False, stiffness=1.0)
        return replace(recipe, refit=True)
    epochs = _clamp(2000 / math.sqrt(words), 18, 60)
    return Recipe(epochs, _clamp(words / 10, 300, 1500), 1e-2, 1e-2, swap_rate=SWAP_RATE)


def _clamp(value: float, least: int, most: int) -> int:
    return max(least, min(most, round(value)))


def train(
    encoder: Encoder,
    head: Head,
    documents: Sequence[Sequence[Example]],
    recipe: Recipe,
    *,
    seed: int = 0,
) -> Iterator[Step | None]:
    """Train in place, a step each time the caller asks, so that it can do other work between.

    It yields None while it prepares. A document is a run of neighbouring sentences.
    The encoder must have been prepared.
    """
    documents = [[part for example in run for part in _parts(example)] for run in documents]
    torch.manual_seed(seed)
    chance = random.Random(seed)
    swapper = Swapper((example for run in documents for example in run), recipe.swap_rate, chance)
    batches: list[Batch] = []
    for _ in range(recipe.epochs):
        varied = [list(map(swapper.vary, run)) for run in documents]
        batches += yield from _epoch(encoder, varied, recipe.batch_size, chance)

    learning = [parameter for parameter in encoder.parameters() if parameter.requires_grad]
    optimiser = torch.optim.AdamW(
        [
            {"params": learning, "lr": recipe.encoder_rate},
            {"params": list(head.parameters()), "lr": recipe.head_rate},
        ],
        fused=True,
    )
    warm = max(1, len(batches) // 12)
    schedule = torch.optim.lr_scheduler.LambdaLR(
        optimiser,
        lambda step: min((step + 1) / warm, (len(batches) - step) / (len(batches) - warm + 1)),
    )
    half = devices.precision(encoder.device) == torch.float16
    scaler = torch.amp.GradScaler(encoder.device.type, enabled=half)

    def gradient(batch: Batch, budget: int) -> float:
        # Freed, their memory goes back to the system and is faulted in again at every step.
        optimiser.zero_grad(set_to_none=False)
        total = 0.0
        sizes = [encoder.size([example.words for example in run]) for run in batch]
        for part in batching.by_length(sizes, budget):
            loss = _loss(encoder, head, [batch[index] for index in part])
            scaler.scale(loss / recipe.batch_size).backward()
            total += loss.item()
        return total

    for number, batch in enumerate(batches, 1):
        encoder.train()
        loss = encoder.limit.run(partial(gradient, batch))
        scaler.unscale_(optimiser)
        torch.nn.utils.clip_grad_norm_([*learning, *head.parameters()], 1.0)
        scaler.step(optimiser)
        scaler.update()
        schedule.step()
        yield Step(number / len(batches), loss / sum(len(e.words) for run in batch for e in run))
    optimiser.zero_grad()
    encoder.eval()


def _loss(encoder: Encoder, head: Head, batch: Batch) -> torch.Tensor:
    examples = [example for run in batch for example in run]
    emissions = head(encoder([[example.words for example in run] for run in batch]))
    return Targets(examples, len(head.bias)).loss(head.crf, emissions)


def _epoch(
    encoder: Encoder, documents: Sequence[Sequence[Example]], size: int, chance: random.Random
) -> Generator[None, None, list[Batch]]:
    runs: Batch = []
    for document in documents:
        limit = chance.choice(CONTEXT_LIMITS) if encoder.pretrained else 0
        runs += batching.passages(document, lambda example: len(example.words), limit)
    chance.shuffle(runs)
    sizes: list[int] = []
    for some in batching.passages(runs, len, SIZED_AT_ONCE):
        sizes += [encoder.size([example.words for example in run]) for run in some]
        yield None
    batches = [[runs[index] for index in batch] for batch in batching.by_length(sizes, size)]
    chance.shuffle(batches)
    return batches


def _parts(example: Example) -> Iterator[Example]:
    """The example in pieces of bounded length, each ending on a token that may be outside."""
    words, allowed = example
    start = 0
    for index in range(LONGEST_EXAMPLE, len(words) - 1):
        if index - start >= LONGEST_EXAMPLE and allowed[index, scheme.OUTSIDE]:
            yield Example(words[start : index + 1], allowed[start : index + 1])
            start = index + 1
    yield Example(words[start:], allowed[start:])
