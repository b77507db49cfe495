"""Learning curves from the simulator, over several seeds and strategies.

python -m benchmarks.learning STORE NAME TRAIN TEST --budget TOKENS [--quick] [--strategies ...]
python -m benchmarks.learning STORE [--plot FILE]

Each run is kept in the folder STORE and is not made again. The report covers all that are there.
"""

import argparse
import json
from collections import defaultdict
from itertools import pairwise
from pathlib import Path
from statistics import geometric_mean
from typing import Any

import numpy as np

from annotator import formats
from annotator.learning import curves

# By corpus, then by strategy: one curve for each seed.
Runs = dict[str, dict[str, list[curves.Curve]]]
CALIBRATED_FROM = 2000


def run(options: argparse.Namespace, cache: Any = None) -> None:
    from annotator.learning.simulation import Simulation, default_encoder

    train, test = (list(formats.read(path)) for path in (options.train, options.test))
    kind = "quick" if options.quick else "full"
    for strategy in options.strategies:
        for seed in options.seeds:
            path = options.store / f"{kind} {options.name} {strategy} {seed}.json"
            if path.exists():
                continue
            simulation = Simulation(
                train, test, default_encoder(train), strategy=strategy, seed=seed, cache=cache
            )
            cache, curve = simulation.learner.cache, []
            for point in simulation.run(options.budget, quick=options.quick):
                curve.append(point.figures() | {"counts": point.counts.tolist()})
                print(path.stem, f"{point.tokens:,} tokens: F1 {100 * point.f1:.2f}", flush=True)
            path.write_text(json.dumps(curve), "utf-8")


def stored(store: Path, kind: str) -> Runs:
    runs: Runs = defaultdict(lambda: defaultdict(list))
    for path in sorted(store.glob(f"{kind} *.json")):
        _, name, strategy, _ = path.stem.split()
        runs[name][strategy].append(json.loads(path.read_bytes()))
    return runs


def tokens_to_match(runs: list[curves.Curve], rivals: list[curves.Curve]) -> tuple[int, int]:
    """The rivals' budget, and where the runs' mean first reaches the rivals' final mean."""
    budget = max(run[-1]["tokens"] for run in rivals)
    grid = np.arange(250, budget + 1, 10)
    reached = curves.values_at(grid, runs).mean(axis=0) >= np.mean([r[-1]["f1"] for r in rivals])
    return budget, int(grid[reached.argmax()]) if reached.any() else budget


def report(runs: Runs) -> None:
    savings = []
    for name, strategies in runs.items():
        for strategy, seeds in strategies.items():
            last = [curve[-1] for curve in seeds]
            budget = max(point["tokens"] for point in last)
            marks = [budget // 8, budget // 4, budget // 2]
            earlier = 100 * curves.values_at(marks, seeds).mean(axis=0)
            each = ", ".join(f"{100 * point['f1']:.2f}" for point in last)
            errors = [
                point["calibration_error"]
                for curve in seeds
                for point in curve
                if point["tokens"] >= CALIBRATED_FROM
            ]
            print(
                f"{name}, {strategy}: F1 {100 * np.mean([p['f1'] for p in last]):.2f} at "
                f"{budget:,} tokens (seeds {each}); "
                f"at 1/8, 1/4 and 1/2 of that {', '.join(f'{f:.1f}' for f in earlier)}; "
                f"{np.mean([p['sentences'] for p in last]):,.0f} sentences, "
                f"{np.mean([p['corrections'] for p in last]):,.0f} corrections; calibration error "
                f"mean {np.mean(errors or [np.nan]):.3f}, worst {max(errors or [np.nan]):.3f}"
            )
            kept = [
                after["f1"] - point["f1"]
                for curve in seeds
                for point, after in pairwise(curve)
                if point["retrained"] and not after["retrained"]
            ]
            if kept:
                print(
                    f"  from a retrain to the next point of quick fits, {len(kept)} times: "
                    f"mean {100 * np.mean(kept):+.1f}, worst {100 * min(kept):+.1f}"
                )
        if {"default", "random"} <= strategies.keys():
            budget, needed = tokens_to_match(strategies["default"], strategies["random"])
            savings.append(budget / needed)
            print(f"{name}: the default matches random from {needed:,} tokens, {savings[-1]:.2f}x")
    if savings:
        print(f"Geometric mean of the savings: {geometric_mean(savings):.2f}x")


def arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("store", type=Path)
    for name, kind in (("name", str), ("train", Path), ("test", Path)):
        parser.add_argument(name, type=kind, nargs="?")
    parser.add_argument("--budget", type=int, default=16_000)
    parser.add_argument("--quick", action="store_true")
    parser.add_argument("--strategies", nargs="+", default=["default", "random"])
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2])
    parser.add_argument("--plot", type=Path, help="draw the runs that have retrains")
    return parser.parse_args()


def main() -> None:
    options = arguments()
    options.store.mkdir(parents=True, exist_ok=True)
    if options.test:
        run(options)
    for kind in ("quick", "full"):
        print(f"{kind.title()} runs")
        report(stored(options.store, kind))
    if options.plot:
        curves.draw(stored(options.store, "full"), options.plot)


if __name__ == "__main__":
    main()
