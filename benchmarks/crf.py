"""Time the CRF against other CRF layers: python -m benchmarks.crf [--device cuda]

Each library is called through its public interface, on the same float32 scores. Sentences are of
full length, so that skipping padding earns nothing. A time is the median of interleaved rounds.
"""

import argparse
import statistics
import time
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import torch
from torch import Tensor

from models.crf import CRF

SHAPES = [(32, 64, 9), (32, 64, 33), (1, 30, 17), (16, 128, 73)]
ROUNDS = 9
TURN_SECONDS = 0.05
# torch-struct's parallel scan holds batch x steps x tags^3 numbers, several times over.
SCAN_LIMIT = 10**8


class Problem(NamedTuple):
    crf: CRF
    emissions: Tensor
    tags: Tensor
    mask: Tensor


class Entrant(NamedTuple):
    loss: Callable[[], Tensor]
    """The negative log-likelihood, summed over the batch."""
    decode: Callable[[], Any]
    parameters: list[Tensor]
    """Start, transition and end scores."""


def spanloop(problem: Problem) -> Entrant:
    crf, emissions, tags, mask = problem
    return Entrant(
        lambda: crf(emissions, tags, mask, "sum"),
        lambda: crf.decode(emissions, mask),
        list(crf.parameters()),
    )


def pytorch_crf(problem: Problem) -> Entrant:
    import torchcrf

    crf, emissions, tags, mask = problem
    rival = torchcrf.CRF(crf.num_tags, batch_first=True).to(emissions.device)
    rival.load_state_dict(crf.state_dict())
    return Entrant(
        lambda: -rival(emissions, tags, mask),
        torch.no_grad()(lambda: rival.decode(emissions, mask)),
        [rival.start_transitions, rival.transitions, rival.end_transitions],
    )


def torch_struct(problem: Problem) -> Entrant:
    from torch_struct import LinearChainCRF

    crf, emissions, tags, _ = problem
    count, steps, num_tags = emissions.shape
    if emissions.numel() * num_tags**2 > SCAN_LIMIT:
        raise MemoryError("its scan needs too much memory")
    sentences = torch.arange(count, device=tags.device)[:, None]
    positions = torch.arange(steps - 1, device=tags.device)

    def edges() -> Tensor:
        scores = emissions[:, 1:, :, None] + crf.transitions.T
        scores[:, 0] += (emissions[:, 0] + crf.start_transitions)[:, None, :]
        scores[:, -1] += crf.end_transitions[:, None]
        return scores

    def loss() -> Tensor:
        scores = edges()
        gold = scores[sentences, positions, tags[:, 1:], tags[:, :-1]]
        return LinearChainCRF(scores).partition.sum() - gold.sum()

    def decode() -> Tensor:
        chosen = LinearChainCRF(edges()).argmax
        return torch.cat([chosen[:, :1].sum(2).argmax(2), chosen.sum(3).argmax(2)], dim=1)

    return Entrant(loss, decode, list(crf.parameters()))


def torchlatent(problem: Problem) -> Entrant:
    from torchlatent.crf import CrfDecoder
    from torchrua import C

    crf, emissions, tags, mask = problem
    rival = CrfDecoder(num_targets=crf.num_tags).to(emissions.device)
    names = ["head_transitions", "transitions", "last_transitions"]
    rival.load_state_dict(dict(zip(names, crf.parameters(), strict=True)))
    sizes = mask.sum(1)
    return Entrant(
        lambda: -rival(C(emissions.flatten(0, 1), sizes)).log_probs(C(tags.flatten(), sizes)).sum(),
        lambda: rival(C(emissions.flatten(0, 1), sizes)).argmax.data.view_as(tags),
        [getattr(rival, name) for name in names],
    )


RIVALS = {"pytorch-crf": pytorch_crf, "torch-struct": torch_struct, "torchlatent": torchlatent}


def _tasks(entrant: Entrant, emissions: Tensor) -> dict[str, Callable[[], Any]]:
    def loss_and_gradient() -> list[Tensor]:
        loss = entrant.loss()
        return [loss, *torch.autograd.grad(loss, [emissions, *entrant.parameters])]

    return {"loss and gradient": loss_and_gradient, "decode": entrant.decode}


def _check(results: dict[str, Any], task: str) -> None:
    """Stop unless all libraries computed the same thing, to the rounding of float32 sums."""
    for name, result in results.items():
        actual, expected = result, results["Spanloop"]
        if task == "decode":
            actual, expected = torch.as_tensor(actual).cpu(), torch.as_tensor(expected)
        torch.testing.assert_close(
            actual, expected, rtol=1e-3, atol=2e-3, msg=f"{name} disagrees on {task}"
        )


def _milliseconds(calls: dict[str, Callable[[], Any]], device: str) -> dict[str, float]:
    times: dict[str, list[float]] = {name: [] for name in calls}
    for _ in range(ROUNDS):
        for name, call in calls.items():
            if len(times[name]) >= 3 and sum(times[name]) > 2:
                continue
            repeats, elapsed, began = 0, 0.0, time.perf_counter()
            while elapsed < TURN_SECONDS:
                call()
                if device != "cpu":
                    torch.accelerator.synchronize()
                repeats, elapsed = repeats + 1, time.perf_counter() - began
            times[name].append(elapsed / repeats)
    return {name: 1000 * statistics.median(rounds) for name, rounds in times.items()}


def _compare(shape: tuple[int, int, int], device: str) -> tuple[list[list[str]], list[str]]:
    """Rows of the table, and a note for each rival left out."""
    torch.manual_seed(0)
    emissions = torch.randn(shape).to(device).requires_grad_()
    tags = torch.randint(shape[2], shape[:2]).to(device)
    problem = Problem(CRF(shape[2]).to(device), emissions, tags, torch.ones_like(tags).bool())
    label = " × ".join(map(str, shape))
    tasks, notes = {"Spanloop": _tasks(spanloop(problem), emissions)}, []
    for name, enter in RIVALS.items():
        try:
            tasks[name] = _tasks(enter(problem), emissions)
        except ImportError as error:
            notes.append(f"Skipped {name}: {error}; see benchmarks/requirements.txt")
        except MemoryError as error:
            notes.append(f"Skipped {name} at {label}: {error}")
    rows = []
    for task in tasks["Spanloop"]:
        calls = {name: own[task] for name, own in tasks.items()}
        _check({name: call() for name, call in calls.items()}, task)
        times = _milliseconds(calls, device)
        ours = times["Spanloop"]
        cells = [f"{times[n]:.2f} ({times[n] / ours:.1f}×)" if n in times else "-" for n in RIVALS]
        rows.append([label, task, f"{ours:.3f}", *cells])
    return rows, notes


def run(device: str) -> None:
    print(f"CRF on {device}, torch threads: {torch.get_num_threads()}. Milliseconds a batch.\n")
    header = ["Batch × steps × tags", "Task", "Spanloop", *RIVALS]
    print(f"| {' | '.join(header)} |\n{'|---' * len(header)}|")
    notes = []
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", message=".*arg_constraints")
        for shape in SHAPES:
            rows, skipped = _compare(shape, device)
            notes += skipped
            for row in rows:
                print(f"| {' | '.join(row)} |", flush=True)
    print("", *dict.fromkeys(notes), sep="\n")


if __name__ == "__main__":
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--device", default="cpu")
    run(parser.parse_args().device)
