"""Scatter and gather."""

from collections.abc import Callable
from operator import index
from typing import Any

import torch
from torch import Tensor

from .. import _native
from .._types import Reduce
from ._register import operator
from ._scatter_gradient import ScatterGradient, canonical, gathered_shape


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

    For "max" and "min", the values that equal the result share its gradient evenly. For "none", the
    last of duplicate updates wins and takes it.
    """
    reduce = reduce or "none"
    # The gradient has to know which duplicate won.
    deterministic = deterministic or (canonical(reduce) == "none" and updates.requires_grad)
    options = (axis, reduce, include_self, ignore_index, deterministic)
    return _scatter(data, indices, updates, *options)


def gather(
    data: Tensor, indices: Tensor, axis: int = 0, *, ignore_index: int | None = None
) -> Tensor:
    """`selvedge.gather`, with a gradient."""
    return _gather(data, indices, axis, ignore_index)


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


def _gather_gradient(ctx: Any, gradient: Tensor) -> list[Tensor]:
    (indices,), (axis, ignored) = ctx.saved_tensors, ctx.options
    zeros = gradient.new_zeros(()).expand(ctx.shape)
    return [_scatter(zeros, indices, gradient, axis, "add", True, ignored, False)]


_scatter: Callable[..., Tensor] = operator(
    "scatter(Tensor data, Tensor indices, Tensor updates, int axis, str reduce, bool include_self,"
    " int? ignore_index, bool deterministic) -> Tensor",
    _run_scatter,
    lambda data, *_: data.new_empty(data.shape),
    lambda ctx, gradient: ScatterGradient(ctx, _scatter, _gather).of_arguments(gradient),
    ScatterGradient.save,
)

_gather: Callable[..., Tensor] = operator(
    "gather(Tensor data, Tensor indices, int axis, int? ignore_index) -> Tensor",
    lambda data, indices, axis, ignored: _native.gather(
        data, indices, axis, ignored, False, None, None
    ),
    lambda data, indices, axis, _: data.new_empty(gathered_shape(data.shape, indices, axis)),
    _gather_gradient,
    lambda arguments, _: [arguments[1]],
)
