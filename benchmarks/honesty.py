"""How often the Training tab's interval and its advice hold, on the runs of benchmarks.learning.

python -m benchmarks.honesty STORE

At each point of a run, control sets of the size that the app would have are drawn from the test
split. The truth is the score on the whole split, then and after twice as many sentences.
"""

import argparse
from pathlib import Path

import numpy as np

from annotator.learning.curves import Curve
from benchmarks.learning import stored
from models import bootstrap, outlook

DRAWS = 10
MOST_CONTROL = 300


def check(curve: Curve, chance: np.random.Generator) -> tuple[list[bool], list[tuple[bool, float]]]:
    """Whether each interval held; whether each advice did, and its miss."""
    sizes, scores = ([point[key] for point in curve] for key in ("sentences", "f1"))
    counts = [np.array(point["counts"]) for point in curve]
    intervals, advice = [], []
    for now, size in enumerate(sizes):
        for _ in range(DRAWS if size >= 45 else 0):
            control = chance.integers(len(counts[now]), size=min(size // 9, MOST_CONTROL))
            history = [found[control] for found in counts[: now + 1]]
            [(low, high)] = bootstrap.intervals(history[-1:])
            intervals.append(low <= scores[now] <= high)
            gain = 2 * size <= sizes[-1] and outlook.doubling_gain(sizes[: now + 1], history)
            if gain:
                true = float(np.interp(2 * size, sizes, scores)) - scores[now]
                advice.append((gain.low <= true <= gain.high, gain.likely - true))
    return intervals, advice


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    store, chance = parser.parse_args().store, np.random.default_rng(0)
    for kind in ("quick", "full"):
        for name, strategies in stored(store, kind).items():
            found = [check(curve, chance) for curve in strategies["default"]]
            intervals, advice = ([row for run in found for row in run[part]] for part in (0, 1))
            line = (
                f"{name}, {kind}: the interval holds {np.mean(intervals):.0%} of {len(intervals)}"
            )
            if advice:
                held, misses = zip(*advice, strict=True)
                line += (
                    f"; the advice {np.mean(held):.0%} of {len(held)}, off by "
                    f"{100 * np.abs(misses).mean():.1f} points (bias {100 * np.mean(misses):+.1f})"
                )
            print(line, flush=True)


if __name__ == "__main__":
    main()
