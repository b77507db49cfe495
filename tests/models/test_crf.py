"""Every quantity of the CRF, and its gradients, against enumeration of all paths."""

from dataclasses import dataclass
from typing import Any

import pytest
import torch
from hypothesis import given, settings
from hypothesis import strategies as st
from torch import Tensor
from torch.nn.utils.rnn import pad_sequence

from models.crf import CRF, Constraints
from tests.models.crf_enumeration import Enumeration

examples = settings(max_examples=60, derandomize=True, deadline=None, database=None)


@dataclass
class Case:
    """Sentences whose gold paths are permitted, and the layout to present them in."""

    crf: CRF
    layout: str
    sentences: list[Tensor]
    gold: list[Tensor]
    allowed: list[Tensor]
    restricted: bool

    def join(self, rows: list[Tensor], padding: float) -> Tensor:
        if self.layout == "flat":
            return torch.cat(rows)
        return pad_sequence(rows, self.crf.batch_first, padding)

    def emissions(self) -> Tensor:
        return self.join(self.sentences, torch.nan)

    def options(self, restricted: bool) -> dict[str, Any]:
        options: dict[str, Any] = {"allowed": self.join(self.allowed, 0)} if restricted else {}
        if self.layout == "flat":
            return options | {"lengths": [len(tags) for tags in self.gold]}
        return options | {"mask": self.join([tags >= 0 for tags in self.gold], 0)}

    def enumerate(self, restricted: bool) -> list[Enumeration]:
        return [
            Enumeration(self.crf, emissions, allowed if restricted else None)
            for emissions, allowed in zip(self.sentences, self.allowed, strict=True)
        ]

    def ask(self, method: str, *arguments: Any) -> Any:
        options = self.options(self.restricted)
        return getattr(self.crf, method)(self.emissions(), *arguments, **options)

    def check_with_gradients(self, actual: Tensor, expected: Tensor) -> None:
        check(actual, expected)
        inputs = [*self.sentences, *self.crf.parameters()]
        upstream = torch.linspace(-2, 3, actual.numel(), dtype=actual.dtype).view(actual.shape)
        check(*(torch.autograd.grad(value, inputs, upstream) for value in (actual, expected)))


def check(actual: Any, expected: Any) -> None:
    torch.testing.assert_close(actual, expected, rtol=1e-9, atol=1e-9)


@st.composite
def cases(draw: st.DrawFn) -> Case:
    # 11 to 13 tags straddle the width of a SIMD vector. Scores of about 50 straddle the point
    # where sums move to log space.
    num_tags, longest = draw(st.sampled_from([(3, 6), (5, 4), (1, 3), (11, 3), (12, 3), (25, 2)]))
    lengths = draw(st.lists(st.integers(1, longest), min_size=1, max_size=3))
    sizes = st.sampled_from([1, 1, 1, 50, 10_000])
    layout = draw(st.sampled_from(["flat", "batch_first", "time_first"]))
    generator = torch.Generator().manual_seed(draw(st.integers(0, 2**31)))

    def coins(chance: float, *shape: int) -> Tensor:
        return torch.rand(shape, generator=generator) < chance

    def scores(*shape: int) -> Tensor:
        return torch.randn(shape, generator=generator, dtype=torch.float64) * draw(sizes)

    gold = [torch.randint(num_tags, (length,), generator=generator) for length in lengths]
    constraints = None
    if draw(st.booleans()):
        constraints = Constraints(
            coins(0.6, num_tags), coins(0.6, num_tags, num_tags), coins(0.6, num_tags)
        )
        for tags in gold:
            constraints.start[tags[0]] = constraints.end[tags[-1]] = True
            constraints.transitions[tags[:-1], tags[1:]] = True
    crf = CRF(num_tags, layout != "time_first", constraints).double()
    crf.load_state_dict({name: scores(*old.shape) for name, old in crf.state_dict().items()})

    sentences, allowed = [], []
    for tags in gold:
        is_gold = torch.nn.functional.one_hot(tags, num_tags).bool()
        impossible = ~is_gold & coins(draw(st.sampled_from([0, 0.3])), *is_gold.shape)
        emissions = scores(*is_gold.shape).masked_fill(impossible, -torch.inf)
        sentences.append(emissions.requires_grad_())
        allowed.append(is_gold | coins(draw(st.sampled_from([0.5, 0, 1])), *is_gold.shape))
    return Case(crf, layout, sentences, gold, allowed, draw(st.booleans()))


@pytest.mark.parametrize("reduction", ["none", "sum", "mean", "token_mean"])
@examples
@given(case=cases())
def test_loss(case: Case, reduction: str) -> None:
    everything = case.enumerate(restricted=False)
    if case.restricted:
        tags = None
        gold = [paths.log_partition for paths in case.enumerate(restricted=True)]
    else:
        tags = case.join(case.gold, -100)
        gold = [paths.score(own.tolist()) for paths, own in zip(everything, case.gold, strict=True)]
    losses = torch.stack([paths.log_partition for paths in everything]) - torch.stack(gold)
    expected = {
        "none": losses,
        "sum": losses.sum(),
        "mean": losses.mean(),
        "token_mean": losses.sum() / len(torch.cat(case.gold)),
    }
    loss = case.crf(case.emissions(), tags, reduction=reduction, **case.options(case.restricted))
    case.check_with_gradients(loss, expected[reduction])


@examples
@given(cases())
def test_log_partition(case: Case) -> None:
    expected = torch.stack([paths.log_partition for paths in case.enumerate(case.restricted)])
    case.check_with_gradients(case.ask("log_partition"), expected)


@examples
@given(cases())
def test_marginals(case: Case) -> None:
    expected = [paths.marginals() for paths in case.enumerate(case.restricted)]
    check(case.ask("marginals"), case.join(expected, 0))


@examples
@given(cases())
def test_entropy(case: Case) -> None:
    expected = [paths.entropy() for paths in case.enumerate(case.restricted)]
    check(case.ask("entropy"), torch.stack(expected))


@examples
@given(cases())
def test_span_probabilities(case: Case) -> None:
    everything = case.enumerate(case.restricted)
    spans = [
        (sentence, first, path[first:end].tolist())
        for sentence, (paths, gold) in enumerate(zip(everything, case.gold, strict=True))
        for path in (gold, gold.flip(0), paths.paths[paths.scores.argmax()])
        for end in range(1, len(path) + 1)
        for first in range(end)
    ]
    expected = [everything[index].span_probability(first, tags) for index, first, tags in spans]
    # Rare spans must be right too, so the tolerance is relative.
    actual = case.ask("span_probabilities", spans)
    torch.testing.assert_close(actual, torch.stack(expected), rtol=1e-8, atol=1e-290)


@examples
@given(cases())
def test_viterbi(case: Case) -> None:
    everything = case.enumerate(case.restricted)
    decoded, scores = case.ask("viterbi")
    assert decoded == case.ask("decode")
    check(scores, torch.stack([paths.scores.max() for paths in everything]))
    check(list(scores), [paths.score(own) for paths, own in zip(everything, decoded, strict=True)])


@examples
@given(cases(), st.sampled_from([1, 2, 7, 30]))
def test_best_paths(case: Case, n: int) -> None:
    for paths, found in zip(
        case.enumerate(case.restricted), case.ask("best_paths", n), strict=True
    ):
        scores = [score for _, score in found]
        check(scores, paths.scores.sort(descending=True).values[:n].tolist())
        check(scores, [paths.score(tags).item() for tags, _ in found])
        assert len({tuple(tags) for tags, _ in found}) == len(found)


@pytest.mark.parametrize("reduction", ["none", "mean"])
def test_gradcheck(reduction: str) -> None:
    torch.manual_seed(0)
    crf = CRF(3).double()
    names = list(crf.state_dict())
    allowed = torch.tensor([[1, 0, 1], [0, 1, 0], [1, 1, 1], [0, 0, 1], [1, 0, 0]]).bool()
    options = {"allowed": allowed, "lengths": [3, 2], "reduction": reduction}

    def loss(emissions: Tensor, *parameters: Tensor) -> Tensor:
        state = dict(zip(names, parameters, strict=True))
        return torch.func.functional_call(crf, state, emissions, options)

    emissions = torch.randn(5, 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(loss, (emissions, *crf.parameters()))
