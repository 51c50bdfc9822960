"""Scatter and gather."""

from collections.abc import Callable, Sequence
from operator import index
from typing import Any

import torch
from torch import Tensor

from .. import _native
from .._types import Reduce
from ._register import operator

_ALIASES = {"sum": "add", "prod": "mul", "amax": "max", "amin": "min"}


def scatter(
    data: Tensor,
    indices: Tensor,
    updates: Tensor,
    axis: int = 0,
    reduce: Reduce | None = "none",
    *,
    include_self: bool = True,
    ignore_index: int | None = None,
    deterministic: bool = False,
) -> Tensor:
    """`selvedge.scatter`, with gradients for `data` and `updates`.

    For "max", "min" and "none", the values that equal the result share its gradient evenly.
    """
    options = (axis, reduce or "none", include_self, ignore_index, deterministic)
    return _scatter(data, indices, updates, *options)


def gather(
    data: Tensor, indices: Tensor, axis: int = 0, *, ignore_index: int | None = None
) -> Tensor:
    """`selvedge.gather`, with a gradient."""
    return _gather(data, indices, axis, ignore_index)


def canonical(reduce: str) -> str:
    """Our own name for a reduction."""
    return _ALIASES.get(reduce.lower(), reduce.lower())


def _run_scatter(
    data: Tensor,
    indices: Tensor,
    updates: Tensor,
    axis: int,
    reduce: str,
    include_self: bool,
    ignore_index: int | None,
    deterministic: bool,
) -> Tensor:
    deterministic = deterministic or torch.are_deterministic_algorithms_enabled()
    options = (reduce, include_self, None, ignore_index, deterministic)
    return _native.scatter(data, indices, updates, index(axis), *options, False, None, None)


def _gathered_shape(data: Sequence[int], indices: Tensor, axis: int) -> list[int]:
    if indices.dim() > 1:
        return list(indices.shape)
    shape = list(data)
    shape[axis] = indices.shape[0]
    return shape


def _save_scatter(arguments: Sequence[Any], result: Tensor) -> Sequence[Tensor | None]:
    data, indices, updates, _, reduce = arguments[:5]
    return [indices] if canonical(reduce) in ("add", "mean") else [indices, data, updates, result]


def _scatter_gradients(ctx: Any, gradient: Tensor) -> list[Tensor | None]:
    (indices, *values), (axis, reduce, include_self, ignored, repeats) = (
        ctx.saved_tensors,
        ctx.options,
    )
    reduce, shape = canonical(reduce), _gathered_shape(ctx.shape, indices, axis)
    # 16 bits would not hold a count.
    wide = torch.promote_types(gradient.dtype, torch.float32)

    def put(data: Tensor, updates: Tensor | int, how: str = "add") -> Tensor:
        if isinstance(updates, int):
            updates = data.new_full((), updates).expand(shape)
        return _scatter(data, indices, updates, axis, how, True, ignored, repeats)

    def take(data: Tensor) -> Tensor:
        return _gather(data, indices, axis, ignored)

    def where_counted(data: Tensor, otherwise: int = 0) -> Tensor:
        """Replaces the elements whose own value the forward pass left out."""
        return data if include_self and reduce != "none" else put(data, otherwise, "none")

    def shared(counts: Tensor) -> Tensor:
        return (gradient / counts.clamp(min=1)).to(gradient.dtype)

    if reduce in ("add", "mean"):
        if reduce == "mean":
            gradient = shared(put(torch.full_like(gradient, int(include_self), dtype=wide), 1))
        of_data = where_counted(gradient) if ctx.needs_input_grad[0] else None
        return [of_data, None, take(gradient) if ctx.needs_input_grad[2] else None]

    data, updates, result = values
    if reduce == "mul":
        # The product of the other factors. Dividing the result would fail at a zero.
        data = where_counted(data, 1)
        zeros = put((data == 0).to(wide), (updates == 0).to(wide))
        product = gradient * put(_nonzero(data), _nonzero(updates), "mul")
        of_data = product / _nonzero(data) * (zeros == (data == 0))
        of_updates = take(product) / _nonzero(updates) * (take(zeros) == (updates == 0))
        return [where_counted(of_data), None, of_updates]

    data_wins, update_wins = (
        where_counted(_same(data, result).to(wide)),
        _same(updates, take(result)),
    )
    gradient = shared(put(data_wins, update_wins.to(wide)))
    return [gradient * (data_wins > 0), None, take(gradient) * update_wins]


def _nonzero(values: Tensor) -> Tensor:
    return values.masked_fill(values == 0, 1)


def _same(first: Tensor, second: Tensor) -> Tensor:
    return (first == second) | (first.isnan() & second.isnan())


def _gather_gradient(ctx: Any, gradient: Tensor) -> list[Tensor]:
    (indices,), (axis, ignored) = ctx.saved_tensors, ctx.options
    zeros = gradient.new_zeros(()).expand(ctx.shape)
    return [_scatter(zeros, indices, gradient, axis, "add", True, ignored, False)]


_scatter: Callable[..., Tensor] = operator(
    "scatter(Tensor data, Tensor indices, Tensor updates, int axis, str reduce, bool include_self,"
    " int? ignore_index, bool deterministic) -> Tensor",
    _run_scatter,
    lambda data, *_: data.new_empty(data.shape),
    _scatter_gradients,
    _save_scatter,
)

_gather: Callable[..., Tensor] = operator(
    "gather(Tensor data, Tensor indices, int axis, int? ignore_index) -> Tensor",
    lambda data, indices, axis, ignored: _native.gather(
        data, indices, axis, ignored, False, None, None
    ),
    lambda data, indices, axis, _: data.new_empty(_gathered_shape(data.shape, indices, axis)),
    _gather_gradient,
    lambda arguments, _: [arguments[1]],
)
