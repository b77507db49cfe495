"""Simulated learning curves, as a table and as a picture."""

from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from annotator.errors import UserError

Curve = Sequence[Mapping[str, Any]]
SUFFIXES = (".png", ".svg", ".pdf")
COLOURS = ("#0072b2", "#d55e00", "#009e73", "#cc79a7", "#e69f00")


def table(curves: Mapping[str, Curve]) -> str:
    lines = [f"{'strategy':<17}{'tokens':>9}{'sentences':>11}{'corrections':>13}{'F1':>8}"]
    for name, curve in curves.items():
        lines += [
            f"{name:<17}{point['tokens']:>9,}{point['sentences']:>11,}{point['corrections']:>13,}"
            f"{100 * point['f1']:>8.2f}{'  retrained' if point['retrained'] else ''}"
            for point in curve
        ]
    return "\n".join(lines)


def check_target(path: Path) -> None:
    """Said before the simulation, which may take an hour."""
    if path.suffix.lower() not in SUFFIXES:
        raise UserError(f"{path.name}: end the picture's name in one of {', '.join(SUFFIXES)}.")
    if not path.parent.is_dir():
        raise UserError(f"{path}: there is no such folder.")


def values_at(tokens: Any, runs: Sequence[Curve], key: str = "f1") -> np.ndarray:
    """Each run's figure at these budgets, read off its curve. Shaped (runs, budgets)."""
    return np.array(
        [np.interp(tokens, [p["tokens"] for p in run], [p[key] for p in run]) for run in runs]
    )


def draw(corpora: Mapping[str, Mapping[str, Sequence[Curve]]], path: Path) -> None:
    """A row for each corpus, a line for each strategy: the mean of its runs, and their range."""
    from matplotlib.figure import Figure

    figure = Figure(figsize=(9, 3.2 * len(corpora)), dpi=110, layout="constrained")
    rows = figure.subplots(len(corpora), 2, squeeze=False, sharey="row")
    for (left, right), (title, strategies) in zip(rows, corpora.items(), strict=True):
        for (name, runs), colour in zip(strategies.items(), COLOURS, strict=False):
            tokens = [point["tokens"] for point in runs[0]]
            scores = 100 * values_at(tokens, runs)
            corrections = values_at(tokens, runs, "corrections").mean(axis=0)
            for axes, effort in ((left, tokens), (right, corrections)):
                axes.plot(effort, scores.mean(axis=0), ".-", color=colour, label=name)
                band = scores.min(axis=0), scores.max(axis=0)
                axes.fill_between(effort, *band, color=colour, alpha=0.15, linewidth=0)
        left.set_title(title, loc="left", parse_math=False)
        left.set(xlabel="Tokens read", ylabel="Test F1")
        right.set(xlabel="Corrections made")
        left.legend(frameon=False, loc="lower right")
        # The first few answers would squeeze everything after them into a line.
        top = max(100 * p["f1"] for runs in strategies.values() for run in runs for p in run)
        left.set_ylim(max(left.get_ylim()[0], top - max(12, 100 - top) * 1.2), min(100, top + 1.5))
        for axes in (left, right):
            axes.grid(alpha=0.25)
            axes.spines[["top", "right"]].set_visible(False)
    figure.savefig(path)
