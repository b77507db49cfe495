"""The CRF with extreme scores, long sentences, other precisions and devices, and wrong input."""

import copy
import math
import os
import shutil
import subprocess
import sys
from collections.abc import Callable
from pathlib import Path

import pytest
import torch
import torchcrf
from torch import Tensor
from torch.testing import assert_close

import models.crf
from models.crf import CRF, Constraints

MASK = torch.arange(4) < torch.tensor([[2], [4], [1]])
TAGS = torch.tensor([[0, 2, 0, 0], [1, 1, 0, 2], [2, 0, 0, 0]])
ZEROS = torch.zeros(3, 4, 3)
FLAT = torch.zeros(5, 3)


@pytest.fixture(autouse=True)
def seed() -> None:
    torch.manual_seed(0)


def no_changes(num_tags: int) -> CRF:
    """A CRF with no scores of its own, whose only paths are those that repeat one tag."""
    anywhere = torch.ones(num_tags, dtype=torch.bool)
    crf = CRF(num_tags, constraints=Constraints(anywhere, anywhere.diag(), anywhere))
    for parameter in crf.parameters():
        torch.nn.init.zeros_(parameter)
    return crf


def everything(crf: CRF, emissions: Tensor) -> list[Tensor]:
    emissions = emissions.detach().requires_grad_()
    tags, mask = TAGS.to(emissions.device), MASK.to(emissions.device)
    loss = crf(emissions, tags, mask)
    partial = crf(emissions, mask=mask, allowed=emissions >= emissions[..., :1], reduction="none")
    return [
        loss,
        partial,
        crf.log_partition(emissions, mask),
        crf.viterbi(emissions, mask)[1],
        crf.marginals(emissions, mask),
        crf.entropy(emissions, mask),
        crf.span_probabilities(emissions, [(1, 1, [0, 2])], mask),
        *torch.autograd.grad(loss + partial.sum(), [*crf.parameters(), emissions]),
    ]


@pytest.mark.parametrize(("steps", "size"), [(40, 1), (5_000, 1), (5_000, 10_000)])
def test_agrees_with_pytorch_crf(steps: int, size: int) -> None:
    crf, rival = CRF(14).double(), torchcrf.CRF(14, batch_first=True).double()
    rival.load_state_dict(crf.state_dict())
    emissions = ((torch.rand(1, steps, 14).double() * 2 - 1) * size).requires_grad_()
    tags = torch.randint(14, (1, steps))
    mask = torch.ones_like(tags).bool()
    loss, expected = crf(emissions, tags), -rival(emissions, tags, mask)
    assert_close(loss, expected, rtol=1e-12, atol=0)
    assert_close(
        torch.autograd.grad(loss, [emissions, *crf.parameters()]),
        torch.autograd.grad(expected, [emissions, *map(rival.get_parameter, crf.state_dict())]),
        rtol=0,
        atol=1e-5,
    )
    assert crf.decode(emissions) == rival.decode(emissions, mask)


@pytest.mark.parametrize("size", [0.01, 0.25, 1, 10_000])
def test_a_path_that_falls_far_behind_and_recovers_keeps_its_share(size: float) -> None:
    crf, emissions = no_changes(2), torch.zeros(1, 5_000, 2)
    emissions[0, :2_500, 0] = emissions[0, 2_500:, 1] = size
    assert_close(crf.marginals(emissions), torch.full_like(emissions, 0.5))
    assert_close(crf.entropy(emissions), torch.tensor([math.log(2)]))
    assert_close(crf(emissions, torch.ones(1, 5_000, dtype=torch.long)), torch.tensor(math.log(2)))
    assert_close(crf.span_probabilities(emissions, [(0, 9, [1] * 4_000)]), torch.tensor([0.5]))


def test_a_forbidden_best_tag_takes_no_probability() -> None:
    anywhere = torch.ones(3, dtype=torch.bool)
    start = torch.tensor([False, True, True])
    crf = CRF(3, constraints=Constraints(start, anywhere.diag(), anywhere))
    emissions = torch.tensor([[[10_000.0, -10_000.0, -9_000.0]] * 2])
    assert crf.decode(emissions) == [[2, 2]]
    assert crf.marginals(emissions).tolist() == [[[0, 0, 1]] * 2]


@pytest.mark.parametrize("dtype", [torch.float16, torch.bfloat16])
@pytest.mark.parametrize("whole_layer", [False, True])
def test_half_precision_gives_float32(dtype: torch.dtype, whole_layer: bool) -> None:
    crf = CRF(3).to(dtype if whole_layer else torch.float32)
    emissions = torch.randn(3, 4, 3).to(dtype)
    results = everything(crf, emissions)
    expected = everything(copy.deepcopy(crf).double(), emissions.double())
    assert {result.dtype for result in results[:7]} == {torch.float32}
    assert_close(results[:7], expected[:7], check_dtype=False)
    assert_close(results[7:], expected[7:], check_dtype=False, rtol=0.02, atol=0.02)


def test_autocast_changes_nothing() -> None:
    crf, emissions = CRF(3), torch.randn(3, 4, 3).bfloat16()
    with torch.autocast("cpu", torch.bfloat16):
        results = everything(crf, emissions)
    assert_close(results, everything(crf, emissions), rtol=0, atol=0)


@pytest.mark.skipif(not torch.cuda.is_available(), reason="needs a CUDA device")
def test_cuda_agrees_with_the_cpu() -> None:
    permitted = torch.ones(3, dtype=torch.bool)
    crf = CRF(3, constraints=Constraints(permitted, permitted.expand(3, 3), permitted))
    emissions, moved = torch.randn(3, 4, 3), copy.deepcopy(crf).cuda()
    results = everything(moved, emissions.cuda())
    assert all(result.is_cuda for result in results)
    assert_close(results, everything(crf, emissions), check_device=False)
    assert moved.decode(emissions.cuda(), MASK.cuda()) == crf.decode(emissions, MASK)


def test_masks_may_be_bytes_or_absent() -> None:
    crf, emissions = CRF(3), torch.randn(3, 4, 3)
    assert crf(emissions, TAGS, MASK.byte()) == crf(emissions, TAGS, MASK)
    assert crf(emissions, TAGS) == crf(emissions, TAGS, torch.ones_like(MASK))


def test_a_sentence_gets_the_same_result_alone_as_in_a_batch() -> None:
    crf, lengths = CRF(5), [9, 30, 1, 4]
    emissions = torch.randn(44, 5)
    emissions[9:39] *= 10_000
    alone = [crf.marginals(sentence[None])[0] for sentence in emissions.split(lengths)]
    assert torch.equal(crf.marginals(emissions, lengths=lengths), torch.cat(alone))


def test_an_empty_batch_gives_empty_results() -> None:
    crf, emissions = CRF(3), torch.zeros(0, 3)
    assert crf(emissions, allowed=emissions.bool(), lengths=[]) == 0
    assert crf.decode(emissions, lengths=[]) == crf.best_paths(emissions, 2, lengths=[]) == []
    assert crf.span_probabilities(emissions, [], lengths=[]).shape == (0,)


def test_backward_can_be_repeated() -> None:
    emissions = torch.randn(3, 4, 3, requires_grad=True)
    loss = 3 * CRF(3)(emissions, TAGS, MASK)
    loss.backward(retain_graph=True)
    once = emissions.grad.clone()
    loss.backward()
    assert_close(emissions.grad, 2 * once)


def test_backward_uses_the_labels_that_forward_saw() -> None:
    crf, emissions = CRF(3), torch.randn(3, 4, 3, requires_grad=True)
    tags, allowed = TAGS.clone(), torch.nn.functional.one_hot(TAGS).bool()
    expected = torch.autograd.grad(crf(emissions, tags, reduction="sum"), emissions)
    losses = crf(emissions, tags, None, "none"), crf(emissions, allowed=allowed, reduction="none")
    tags.zero_()
    allowed.fill_(True)
    for loss in losses:
        assert_close(torch.autograd.grad(loss.sum(), emissions), expected)


def test_state_is_three_small_parameters_without_the_constraints() -> None:
    assert list(no_changes(3).state_dict()) == [
        "start_transitions",
        "transitions",
        "end_transitions",
    ]
    assert all(0.05 < scores.abs().max() <= 0.1 for scores in CRF(40).parameters())


def test_a_copy_works_under_another_name(tmp_path: Path) -> None:
    shutil.copytree(Path(models.crf.__file__).parent, tmp_path / "exported")
    script = "import torch; from exported import CRF; print(CRF(2).decode(9 * torch.eye(2)[None]))"
    environment = os.environ | {"PYTHONPATH": str(tmp_path)}
    command = [sys.executable, "-c", script]
    assert subprocess.check_output(command, cwd=tmp_path, env=environment).strip() == b"[[0, 1]]"


def with_value(tensor: Tensor, index: tuple[int, ...], value: float) -> Tensor:
    changed = tensor.clone()
    changed[index] = value
    return changed


MISTAKES: dict[str, Callable[[CRF], object]] = {
    "num_tags must be at least 1, got 0": lambda crf: CRF(0),
    r"constraints.start .* \(3,\), got .* \(4,\)": lambda crf: CRF(3, True, Constraints(*MASK)),
    r"size 3; got shape \(3, 4, 2\)": lambda crf: crf.decode(ZEROS[..., :2]),
    r"\(5, 3\) without lengths": lambda crf: crf.decode(FLAT),
    r"\(3, 4, 3\) with lengths": lambda crf: crf.decode(ZEROS, lengths=[4, 4, 4]),
    "floating point, got torch.int64": lambda crf: crf.decode(ZEROS.long()),
    "at least 1 step": lambda crf: crf.decode(ZEROS[:, :0]),
    r"mask must have shape \(3, 4\).* \(4, 3\)": lambda crf: crf.decode(ZEROS, MASK.T),
    "first step.* sentence 2": lambda crf: crf.decode(ZEROS, with_value(MASK, (2, 0), 0)),
    "holes.* sentence 0 .* on at 3": lambda crf: crf.decode(ZEROS, with_value(MASK, (0, 3), 1)),
    "mask or lengths": lambda crf: crf.decode(FLAT, MASK, lengths=[5]),
    "add up to the 5 tokens, got 4": lambda crf: crf.decode(FLAT, lengths=[2, 2]),
    "got 0 for sentence 1": lambda crf: crf.decode(FLAT, lengths=[5, 0]),
    "sequence of integers": lambda crf: crf.decode(FLAT, lengths=[2.5, 2.5]),
    r"tags must have shape \(3, 4\).* \(3, 2\)": lambda crf: crf(ZEROS, TAGS[:, :2]),
    "integers, got torch.float32": lambda crf: crf(ZEROS, TAGS.float()),
    "got 3 at position 2 of sentence 1": lambda crf: crf(ZEROS, with_value(TAGS, (1, 2), 3), MASK),
    "got -1 at position 0 of sentence 0": lambda crf: crf(ZEROS, TAGS - 1),
    "got neither": lambda crf: crf(ZEROS),
    "got both": lambda crf: crf(ZEROS, TAGS, allowed=ZEROS == 0),
    "got 'average'": lambda crf: crf(ZEROS, TAGS, reduction="average"),
    r"allowed must have shape \(3, 4, 3\)": lambda crf: crf(ZEROS, allowed=MASK),
    "boolean, got torch.float32": lambda crf: crf(ZEROS, allowed=ZEROS),
    "n must be at least 1, got 0": lambda crf: crf.best_paths(ZEROS, 0),
    "sentence 3 of a batch of 3": lambda crf: crf.span_probabilities(ZEROS, [(3, 0, [0])]),
    "2 tags from position 1": lambda crf: crf.span_probabilities(ZEROS, [(0, 1, [0, 0])], MASK),
    "0 tags from position 0": lambda crf: crf.span_probabilities(ZEROS, [(0, 0, [])]),
    r"0 to 2, got \[0, 3\]": lambda crf: crf.span_probabilities(ZEROS, [(0, 0, [0, 3])]),
    "sentence 0 has no permitted path": lambda crf: no_changes(3)(ZEROS, TAGS),
}


@pytest.mark.parametrize("message", MISTAKES)
def test_a_mistake_is_named(message: str) -> None:
    with pytest.raises(ValueError, match=message):
        MISTAKES[message](CRF(3))


@pytest.mark.parametrize(
    ("method", "arguments"),
    [
        ("forward", ()),
        ("log_partition", ()),
        ("decode", ()),
        ("best_paths", (2,)),
        ("marginals", ()),
        ("entropy", ()),
        ("span_probabilities", ([],)),
    ],
)
def test_a_sentence_without_an_answer_is_an_error(method: str, arguments: tuple) -> None:
    crf, anything = no_changes(3), ZEROS == 0

    def fails(message: str, emissions: Tensor, allowed: Tensor) -> None:
        with pytest.raises(ValueError, match=message):
            getattr(crf, method)(emissions, *arguments, allowed=allowed)

    changing = anything.clone()
    changing[1, :3] = torch.eye(3)
    fails("sentence 1 has no permitted path", ZEROS, changing)
    fails("sentence 1 has no permitted path", ZEROS, with_value(anything, (1, 2), False))
    fails("sentence 2 has no permitted path", with_value(ZEROS, (2, 3), -math.inf), anything)
    for value in (math.nan, math.inf):
        fails(
            "sentence 2 has emissions that are NaN", with_value(ZEROS, (2, 1, 1), value), anything
        )
    crf.transitions.data[0, 0] = math.nan
    fails("scores must not be nan", ZEROS, anything)
