"""The CRF, tagging and retraining against the usual alternatives, side by side.

python -m benchmarks.speed [--device cuda] [--encoder FOLDER] [--corpus COLUMN_FILE] [--only PART]

It needs models/, transformers and pytorch-crf, and no download: by default the encoder is a
randomly initialised BERT-base, and the sentences are generated with lengths like news text.
"""

import argparse
import copy
import random
import tempfile
import time
from collections.abc import Callable
from dataclasses import replace
from itertools import product
from pathlib import Path
from typing import Any

import numpy as np
import torch
import torchcrf
import transformers
from transformers import AutoModelForTokenClassification, AutoTokenizer, BertConfig, BertTokenizer

from benchmarks import crf
from models import devices, scheme
from models.encoders.transformer import TransformerEncoder
from models.head import Head
from models.tagger import Habits, Tagger
from models.targets import Example
from models.training import recipe_for, train

LABELS = ["PER", "ORG", "LOC", "MISC"]
TAGS = scheme.tag_count(len(LABELS))
SYLLABLES = ["".join(pair) for pair in product("bdfgklmnprstvz", "aeiou")]
# The settings of a retrain follow from the corpus's size; these are a large one's.
CORPUS_WORDS = 200_000
Sentences = list[list[str]]


def random_bert(folder: Path) -> Path:
    pieces = ["[PAD]", "[UNK]", "[CLS]", "[SEP]", "[MASK]", *SYLLABLES]
    pieces += [f"##{syllable}" for syllable in SYLLABLES]
    BertTokenizer(vocab={piece: id for id, piece in enumerate(pieces)}).save_pretrained(folder)
    transformers.BertModel(BertConfig()).save_pretrained(folder)
    return folder


def sample(corpus: Path | None, count: int) -> Sentences:
    chance = random.Random(0)
    if corpus:
        blocks = corpus.read_text("utf-8").split("\n\n")
        words = [[line.split()[0] for line in b.splitlines() if line.strip()] for b in blocks]
        sentences = [sentence for sentence in words if sentence not in ([], ["-DOCSTART-"])]
        return chance.sample(sentences, min(count, len(sentences)))

    def word() -> str:
        return "".join(chance.choices(SYLLABLES, k=chance.choice([1, 1, 1, 1, 2, 3])))

    return [[word() for _ in range(1 + int(chance.gammavariate(1.5, 9.5)))] for _ in range(count)]


def timed(work: Callable[[], Any], device: torch.device) -> float:
    began = time.perf_counter()
    work()
    if device.type == "cuda":
        torch.cuda.synchronize()
    return time.perf_counter() - began


def matmul_peak(device: torch.device) -> float:
    """The best rate of a large product, in operations a second, at the tagger's precision."""
    size = 8192 if device.type == "cuda" else 2048
    matrix = torch.randn(size, size, device=device, dtype=devices.precision(device))
    return 2 * size**3 / min(timed(lambda: matrix @ matrix, device) for _ in range(10))


def tagging(folder: Path, sentences: Sentences, device: torch.device) -> None:
    encoder = TransformerEncoder.load(folder).to(device)
    weights = sum(m.weight.numel() for m in encoder.modules() if isinstance(m, torch.nn.Linear))
    encoder.freeze()
    head = Head(encoder.width, len(LABELS)).to(device)
    torch.nn.init.normal_(head.weight, std=0.02)
    tagger = Tagger(encoder, head, LABELS, Habits())
    model = AutoModelForTokenClassification.from_pretrained(folder, num_labels=TAGS)
    # Untrained, it would call most tokens entities and pay for listing them all.
    model.config.id2label = dict(enumerate(scheme.tag_names(LABELS)))
    model.classifier.bias.data[scheme.OUTSIDE] = 10
    tokenizer = AutoTokenizer.from_pretrained(folder)
    pipeline = transformers.pipeline(
        "token-classification", model=model, tokenizer=tokenizer, device=device
    )

    def ours(part: Sentences) -> float:
        return timed(lambda: tagger.predict([[words] for words in part]), device)

    def theirs(part: Sentences, size: int) -> float:
        return timed(lambda: pipeline([" ".join(words) for words in part], batch_size=size), device)

    trial = sentences[: len(sentences) // 12]
    ours(trial), theirs(trial[:8], 8)
    sizes = (8, 32, 64, 128, 256) if device.type == "cuda" else (1, 2, 4, 8, 32)
    best = min(sizes, key=lambda size: theirs(trial, size))
    rounds = [(ours(sentences), theirs(sentences, best)) for _ in range(2)]
    mine, rival = (len(sentences) / min(times) for times in zip(*rounds, strict=True))
    pieces = sum(encoder.size([words]) for words in sentences) / len(sentences)
    peak = matmul_peak(device)
    print(
        f"Tagging, sentences a second ({pieces:.1f} pieces each): {mine:.1f} with marginals; "
        f"the pipeline {rival:.1f} at its best batch size, {best}: {mine / rival:.2f}x. That is "
        f"{2 * weights * pieces * mine / peak:.0%} of the {peak / 1e9:,.0f} GFLOP/s measured peak."
    )


def retraining(folder: Path, sentences: Sentences, device: torch.device) -> None:
    """One pass each over the same sentences. Ours includes planning its batches."""
    encoder = TransformerEncoder.load(folder).to(device)
    model, tokenizer = copy.deepcopy(encoder.model).train(), encoder.tokenizer
    head = Head(encoder.width, len(LABELS)).to(device)
    torch.nn.init.normal_(head.weight, std=0.02)
    outside = np.arange(TAGS) == scheme.OUTSIDE
    recipe = replace(recipe_for(encoder, CORPUS_WORDS), epochs=1)
    encoder.prepare(sentences, whole=recipe.whole)

    def ours(part: Sentences) -> None:
        documents = [[Example(words, np.tile(outside, (len(words), 1)))] for words in part]
        for _ in train(encoder, head, documents, recipe=recipe):
            pass

    linear = torch.nn.Linear(model.config.hidden_size, TAGS).to(device)
    rival = torchcrf.CRF(TAGS, batch_first=True).to(device)
    parameters = [*model.parameters(), *linear.parameters(), *rival.parameters()]
    optimiser = torch.optim.AdamW(parameters, lr=3e-5)

    def theirs(part: Sentences) -> None:
        for first in range(0, len(part), 16):
            words = part[first : first + 16]
            batch = tokenizer(words, is_split_into_words=True, padding=True, return_tensors="pt")
            batch = batch.to(device)
            emissions = linear(model(**batch).last_hidden_state)
            tags, mask = torch.zeros_like(batch.input_ids), batch.attention_mask.bool()
            optimiser.zero_grad()
            (-rival(emissions, tags, mask, reduction="mean")).backward()
            optimiser.step()

    ours(sentences[:16]), theirs(sentences[:16])
    mine = len(sentences) / timed(lambda: ours(sentences), device)
    plain = len(sentences) / timed(lambda: theirs(sentences), device)
    print(
        f"Retraining, sentences a second: {mine:.1f}; a plain float32 loop with pytorch-crf "
        f"{plain:.1f}: {mine / plain:.2f}x."
    )


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", type=torch.device, default=devices.best_device())
    parser.add_argument("--encoder", type=Path)
    parser.add_argument("--corpus", type=Path, help="a column file, whose words are sampled")
    parser.add_argument("--only", choices=["crf", "tagging", "retraining"])
    options = parser.parse_args()
    device, scale = options.device, 10 if options.device.type == "cuda" else 1
    print(devices.describe(device))
    if options.only in (None, "crf"):
        crf.run(str(device))
    with tempfile.TemporaryDirectory() as scratch:
        folder = options.encoder or random_bert(Path(scratch))
        if options.only in (None, "tagging"):
            tagging(folder, sample(options.corpus, 1000 * scale), device)
        if options.only in (None, "retraining"):
            retraining(folder, sample(options.corpus, 256 * scale), device)


if __name__ == "__main__":
    main()
