"""Checks a call's arguments and lays them out for the kernels, whatever form they came in."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np
import torch
from numpy import ndarray
from torch import Tensor

from .lattice import kernel

Span = tuple[int, int, Sequence[int]]
"""A sentence's index, the position of the span's first token, and the span's tags."""


@dataclass(slots=True)
class Batch:
    """Sentences as runs of rows in host memory. Padding lies between runs and is never read."""

    source: Tensor
    time_first: bool
    emissions: ndarray
    starts: ndarray
    lengths: ndarray

    @classmethod
    def read(
        cls,
        emissions: Tensor,
        mask: Tensor | None,
        lengths: Sequence[int] | None,
        *,
        num_tags: int,
        batch_first: bool,
    ) -> "Batch":
        shape = tuple(emissions.shape)
        if len(shape) != (3 if lengths is None else 2) or shape[-1] != num_tags:
            raise ValueError(
                f"emissions must have 3 dimensions, or 2 with lengths, the last of size "
                f"{num_tags}; got shape {shape} {'without' if lengths is None else 'with'} lengths"
            )
        if not emissions.is_floating_point():
            raise ValueError(f"emissions must be floating point, got {emissions.dtype}")
        time_first = lengths is None and not batch_first
        if lengths is None:
            starts, sizes = _padded_runs(shape[:2], mask, time_first)
        elif mask is None:
            starts, sizes = _flat_runs(shape[0], lengths)
        else:
            raise ValueError("give a mask or lengths, not both")
        dtype = torch.float64 if emissions.dtype == torch.float64 else torch.float32
        rows = _host(emissions, dtype, time_first).reshape(-1, num_tags)
        return cls(emissions, time_first, rows, starts, sizes)

    def allowed(self, allowed: Tensor | None) -> ndarray:
        """The allowed tags of each row; no rows at all if every tag is allowed."""
        num_tags = self.emissions.shape[1]
        if allowed is None:
            return np.empty((0, num_tags), np.bool_)
        _check_shape("allowed", allowed, self.source.shape)
        if allowed.dtype not in (torch.bool, torch.uint8):
            raise ValueError(f"allowed must be boolean, got {allowed.dtype}")
        # A copy, as for tags: `backward` may read it after the caller has changed the tensor.
        return _host(allowed, torch.bool, self.time_first).reshape(-1, num_tags).copy()

    def tags(self, tags: Tensor) -> ndarray:
        """The tag of each row, in range wherever the row is part of a sentence."""
        _check_shape("tags", tags, self.source.shape[:-1])
        if tags.is_floating_point():
            raise ValueError(f"tags must be integers, got {tags.dtype}")
        rows = _host(tags, torch.int64, self.time_first).flatten()
        num_tags = self.emissions.shape[1]
        sentence, position = _first_wrong_tag(rows, self.starts, self.lengths, num_tags)
        if sentence >= 0:
            raise ValueError(
                f"tags must be from 0 to {num_tags - 1}, got "
                f"{rows[self.starts[sentence] + position]} at position {position} "
                f"of sentence {sentence}"
            )
        return rows

    def spans(self, spans: Sequence[Span]) -> tuple[ndarray, ndarray, ndarray]:
        """Each span's first row and length, and the tags of all spans end to end."""
        lengths, num_tags = self.lengths.tolist(), self.emissions.shape[1]
        for sentence, first, tags in spans:
            if not 0 <= sentence < len(lengths):
                raise ValueError(f"a span is in sentence {sentence} of a batch of {len(lengths)}")
            if not 0 <= first < first + len(tags) <= lengths[sentence]:
                raise ValueError(
                    f"a span must cover some of the {lengths[sentence]} tokens of sentence "
                    f"{sentence}, got {len(tags)} tags from position {first}"
                )
            if min(tags) < 0 or max(tags) >= num_tags:
                raise ValueError(f"tags must be from 0 to {num_tags - 1}, got {list(tags)}")
        return (
            np.array([self.starts[sentence] + first for sentence, first, _ in spans], np.int64),
            np.array([len(tags) for _, _, tags in spans], np.int64),
            np.array([tag for _, _, tags in spans for tag in tags], np.int64),
        )

    def split(self, rows: ndarray) -> list[list[int]]:
        """A tag for each row, as a list for each sentence."""
        runs = zip(self.starts.tolist(), self.lengths.tolist(), strict=True)
        return [rows[start : start + length].tolist() for start, length in runs]

    def result(self, values: ndarray) -> Tensor:
        return to_device_of(values, self.source)

    def like_emissions(self, rows: ndarray) -> Tensor:
        """Values for each row and tag, in the caller's layout."""
        shape = self.source.shape
        if self.time_first:
            return self.result(rows.reshape(shape[1], shape[0], shape[2]).swapaxes(0, 1))
        return self.result(rows.reshape(shape))


def to_device_of(values: ndarray, tensor: Tensor) -> Tensor:
    """Float32 unless `tensor` is float64; narrowed before the move, since MPS has no float64."""
    dtype = np.float64 if tensor.dtype == torch.float64 else np.float32
    result = torch.from_numpy(np.asarray(values, dtype, order="C"))
    return result if tensor.is_cpu else result.to(tensor.device)


def check_totals(totals: ndarray) -> None:
    """Turn the kernels' two signals, NaN and -inf, into errors."""
    if np.isfinite(totals).all():
        return
    sentence = np.flatnonzero(~np.isfinite(totals))[0]
    if totals[sentence] == -np.inf:
        raise ValueError(
            f"sentence {sentence} has no permitted path: the constraints, its tags or "
            "allowed tags, and scores of -inf rule out every one"
        )
    raise ValueError(f"sentence {sentence} has emissions that are NaN or +inf")


def _host(tensor: Tensor, dtype: torch.dtype, time_first: bool) -> ndarray:
    if tensor.dtype != dtype:
        tensor = tensor.detach().to(dtype)
    array = tensor.numpy(force=True)
    return np.ascontiguousarray(array.swapaxes(0, 1) if time_first else array)


def _check_shape(name: str, tensor: Tensor, expected: Sequence[int]) -> None:
    if tensor.shape != expected:
        raise ValueError(
            f"{name} must have shape {tuple(expected)} to match the emissions, "
            f"got {tuple(tensor.shape)}"
        )


def _flat_runs(tokens: int, lengths: Sequence[int]) -> tuple[ndarray, ndarray]:
    sizes = np.asarray(lengths.tolist() if isinstance(lengths, Tensor) else lengths)
    if sizes.ndim != 1 or (len(sizes) and sizes.dtype.kind not in "iu"):
        raise ValueError(f"lengths must be a sequence of integers, got {sizes}")
    sizes = sizes.astype(np.int64)
    if (sizes < 1).any():
        raise ValueError(
            f"lengths must be at least 1, got {sizes.min()} for sentence {sizes.argmin()}"
        )
    if sizes.sum() != tokens:
        raise ValueError(f"lengths must add up to the {tokens} tokens, got {sizes.sum()}")
    return sizes.cumsum() - sizes, sizes


def _padded_runs(
    shape: tuple[int, ...], mask: Tensor | None, time_first: bool
) -> tuple[ndarray, ndarray]:
    count, steps = reversed(shape) if time_first else shape
    if not steps:
        raise ValueError(f"emissions must have at least 1 step, got 0 in a batch of {count}")
    starts = np.arange(0, count * steps, steps, dtype=np.int64)
    if mask is None:
        return starts, np.full(count, steps, np.int64)
    _check_shape("mask", mask, shape)
    sizes = np.empty(count, np.int64)
    sentence, position = _measure(_host(mask, torch.bool, time_first), sizes)
    if position == 0:
        raise ValueError(f"mask must be on at the first step, but is off for sentence {sentence}")
    if position > 0:
        raise ValueError(
            f"mask must have no holes, but sentence {sentence} is off at position {position - 1} "
            f"and on at {position}"
        )
    return starts, sizes


@kernel
def _measure(mask: ndarray, lengths: ndarray) -> tuple[int, int]:
    """Set the lengths. Returns the sentence and position of the mask's first fault, or -1s."""
    for sentence in range(len(mask)):
        if not mask[sentence, 0]:
            return sentence, 0
        length = 0
        for position in range(mask.shape[1]):
            if mask[sentence, position]:
                if length < position:
                    return sentence, position
                length += 1
        lengths[sentence] = length
    return -1, -1


@kernel
def _first_wrong_tag(
    tags: ndarray, starts: ndarray, lengths: ndarray, num_tags: int
) -> tuple[int, int]:
    """Its sentence and position, or -1s."""
    for sentence in range(len(starts)):
        for position in range(lengths[sentence]):
            if not 0 <= tags[starts[sentence] + position] < num_tags:
                return sentence, position
    return -1, -1
