"""Strict entity scores, by seqeval, with a bootstrap interval."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

# Start, end and label. Within one sentence's list they must not overlap.
Spans = Sequence[tuple[int, int, str]]
RESAMPLES = 1000


def score(gold: Sequence[Spans], predicted: Sequence[Spans]) -> dict[str, Any]:
    """Precision, recall and F1 from 0 to 1, overall and by label, with F1's 95% interval."""
    names = sorted({span[2] for spans in (*gold, *predicted) for span in spans})
    # seqeval reads meaning into hyphens and some names, so it only ever sees codes.
    codes = {name: f"L{number}" for number, name in enumerate(names)}
    truth, guesses = [], []
    for right, found in zip(gold, predicted, strict=True):
        # Cutting at every edge of both lets a span that splits a token be scored exactly.
        edges = sorted({edge for span in (*right, *found) for edge in span[:2]})
        truth.append(_tags(right, edges, codes))
        guesses.append(_tags(found, edges, codes))
    report = {"micro avg": {"precision": 0, "recall": 0, "f1-score": 0, "support": 0}}
    if names:
        report = classification_report(
            truth, guesses, mode="strict", scheme=IOB2, output_dict=True, zero_division=0
        )
    return {
        **_figures(report["micro avg"]),
        "interval": _interval(gold, predicted),
        "sentences": len(gold),
        "labels": {name: _figures(report[code]) for name, code in codes.items()},
    }


def _tags(spans: Spans, edges: list[int], codes: dict[str, str]) -> list[str]:
    tags = dict.fromkeys((left for left, _ in pairwise(edges)), "O")
    for start, end, label in spans:
        tags |= {edge: f"I-{codes[label]}" for edge in edges if start < edge < end}
        tags[start] = f"B-{codes[label]}"
    return [*tags.values(), "O"]


def _figures(row: dict[str, Any]) -> dict[str, float]:
    return {
        "f1": float(row["f1-score"]),
        "precision": float(row["precision"]),
        "recall": float(row["recall"]),
        "entities": int(row["support"]),
    }


def _interval(gold: Sequence[Spans], predicted: Sequence[Spans]) -> list[float]:
    """Sentences are resampled, since mistakes within one go together."""
    pairs = list(zip(gold, predicted, strict=True))
    counts = np.array([(2 * len({*a} & {*b}), len(a) + len(b)) for a, b in pairs]).reshape(-1, 2)
    # One imagined right and one wrong sentence keep a few perfect ones from claiming certainty.
    counts = np.vstack([counts, [(2, 2), (0, 2)]])
    chance = np.random.default_rng(0)
    share = np.full(len(counts), 1 / len(counts))
    sums = np.array([chance.multinomial(len(counts), share) @ counts for _ in range(RESAMPLES)])
    low, high = np.quantile(sums[:, 0] / np.maximum(sums[:, 1], 1), [0.025, 0.975])
    point = counts[:-2, 0].sum() / max(counts[:-2, 1].sum(), 1)
    return [float(min(low, point)), float(max(high, point))]
