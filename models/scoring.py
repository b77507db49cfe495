"""Strict entity scores, by seqeval."""

from collections.abc import Sequence
from itertools import pairwise
from typing import Any

import numpy as np
from seqeval.metrics import classification_report
from seqeval.scheme import IOB2

from models.bootstrap import Spans, counts, intervals


def score(pairs: Sequence[tuple[Spans, Spans]]) -> dict[str, Any]:
    """From each sentence's right spans and a model's: scores from 0 to 1, and F1's 95% interval."""
    names = sorted({span[2] for right, found in pairs for span in (*right, *found)})
    # seqeval reads meaning into hyphens and some names, so it only ever sees codes.
    codes = {name: f"L{number}" for number, name in enumerate(names)}
    truth, guesses = [], []
    for right, found in pairs:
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
        "interval": list(intervals([counts(pairs)])[0]),
        "sentences": len(pairs),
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


def calibration_error(bets: Sequence[tuple[float, bool]]) -> float:
    """The expected gap between entities' confidence and their accuracy, over ten equal bins."""
    confidence, right = np.array(bets, float).reshape(-1, 2).T
    bins = (10 * confidence).astype(int).clip(max=9)
    return float(np.abs(np.bincount(bins, confidence - right)).sum() / max(len(bets), 1))
