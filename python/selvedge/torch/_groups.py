"""Operations over groups of rows."""

import weakref
from collections.abc import Callable, Sequence
from typing import Any, NamedTuple

import torch
from torch import Tensor

from .. import _native
from .._types import Reduce
from ._register import operator
from ._scatter_gradient import canonical


class _Sorted(NamedTuple):
    indices: weakref.ref[Tensor]
    version: int
    grouping: _native.Grouping


# By the address of the indices. The operators take only tensors, so that they can be traced and exported.
_sorted: dict[int, _Sorted] = {}


def presort(indices: Tensor, groups: int) -> Tensor:
    """A copy of `indices` that the grouped operators need not sort again, for as long as it lives.

    Use it for a graph's targets and its sources. The copy is a constant: do not write to it.
    """
    with torch.inference_mode(False):
        copy = indices.clone(memory_format=torch.contiguous_format)
    if copy.numel() > 0:
        grouping, address = _sort(copy, groups), copy.data_ptr()
        _sorted[address] = _Sorted(weakref.ref(copy), copy._version, grouping)
        weakref.finalize(copy, _sorted.pop, address, None)
    return copy


def group_reduce(
    rows: Tensor,
    indices: Tensor,
    groups: int,
    reduce: Reduce = "add",
    *,
    sources: Tensor | None = None,
    weights: Tensor | None = None,
) -> Tensor:
    """`Grouping(indices, groups).reduce(rows, ...)`, with gradients for `rows` and `weights`.

    With `sources` it gathers, weighs and reduces in one pass, as a graph network's layer does. For
    "max" and "min", the first row that gives the result takes its gradient.
    """
    if weights is not None and torch.is_autocast_enabled(rows.device.type):
        weights = weights.to(rows.dtype)
    if canonical(reduce) in ("max", "min"):
        return _group_winners(rows, weights, sources, indices, groups, reduce)[0]
    return _group_reduce(rows, weights, sources, indices, groups, reduce)


def group_softmax(scores: Tensor, indices: Tensor, groups: int) -> Tensor:
    """`Grouping(indices, groups).softmax(scores)`, with a gradient."""
    return _group_softmax(scores, indices, groups)


def _sort(indices: Tensor, groups: int) -> _native.Grouping:
    return _native.Grouping.from_indices(indices, groups, None, False, None)


def _grouping(indices: Tensor, groups: int) -> _native.Grouping:
    known = _sorted.get(indices.data_ptr())
    if known is not None and known.grouping.groups() == groups:
        copy = known.indices()
        is_same = copy is indices or (
            copy is not None and copy.dtype == indices.dtype and copy.is_set_to(indices)
        )
        if is_same and copy is not None and copy._version == known.version:
            return known.grouping
    return _sort(indices, groups)


def _reduced_like(rows: Tensor, *arguments: Any, dtype: torch.dtype | None = None) -> Tensor:
    return rows.new_empty([arguments[3], *rows.shape[1:]], dtype=dtype)


def _save_reduce(arguments: Sequence[Any], result: Any) -> Sequence[Tensor | None]:
    rows, weights, sources, indices = arguments[:4]
    # Only the weights' gradient reads the rows, which may be far the largest tensor.
    needs_rows = weights is not None and weights.requires_grad
    winners = result[1] if isinstance(result, tuple) else None
    return [rows if needs_rows else None, weights, sources, indices, winners]


def _reduce_gradients(ctx: Any, gradient: Tensor) -> list[Tensor | None]:
    rows, *others = ctx.saved_tensors
    rows = gradient.new_empty(()).expand(ctx.shape) if rows is None else rows
    return [
        _group_reduce_backward(gradient, rows, *others, *ctx.options, of_weights)
        if needed
        else None
        for needed, of_weights in zip(ctx.needs_input_grad, [False, True], strict=False)
    ]


def _run_reduce_backward(
    gradient: Tensor,
    rows: Tensor,
    weights: Tensor | None,
    sources: Tensor | None,
    indices: Tensor,
    winners: Tensor | None,
    groups: int,
    reduce: str,
    of_weights: bool,
) -> Tensor:
    by_source = None if sources is None or of_weights else _grouping(sources, rows.shape[0])
    backward = _grouping(indices, groups).reduce_backward
    return backward(gradient, (rows, sources, weights), reduce, winners, by_source, of_weights)


def _reduce_gradient_like(_: Tensor, rows: Tensor, weights: Tensor, *others: Any) -> Tensor:
    return rows.new_empty(weights.shape if others[-1] else rows.shape)


def _run_reduce(
    rows: Tensor,
    weights: Tensor | None,
    sources: Tensor | None,
    indices: Tensor,
    groups: int,
    reduce: str,
) -> Tensor:
    if canonical(reduce) in ("max", "min"):
        raise ValueError(
            "selvedge::group_winners takes 'max' and 'min', since it keeps the winners"
        )
    return _grouping(indices, groups).reduce((rows, sources, weights), reduce, False, None)


_ROWS = "Tensor rows, Tensor? weights, Tensor? sources, Tensor indices"

_group_reduce = operator(
    f"group_reduce({_ROWS}, SymInt groups, str reduce) -> Tensor",
    _run_reduce,
    _reduced_like,
    _reduce_gradients,
    _save_reduce,
)

_group_winners = operator(
    f"group_winners({_ROWS}, SymInt groups, str reduce) -> (Tensor, Tensor)",
    lambda rows, weights, sources, indices, groups, reduce: _grouping(
        indices, groups
    ).reduce_with_winners((rows, sources, weights), reduce, False),
    lambda *arguments: (_reduced_like(*arguments), _reduced_like(*arguments, dtype=torch.int64)),
    _reduce_gradients,
    _save_reduce,
)

_group_reduce_backward = operator(
    f"group_reduce_backward(Tensor gradient, {_ROWS}, Tensor? winners, SymInt groups, str reduce,"
    " bool of_weights) -> Tensor",
    _run_reduce_backward,
    _reduce_gradient_like,
)

_group_softmax: Callable[..., Tensor] = operator(
    "group_softmax(Tensor scores, Tensor indices, SymInt groups) -> Tensor",
    lambda scores, indices, groups: _grouping(indices, groups).softmax(scores, None),
    lambda scores, *_: scores.new_empty(scores.shape),
    lambda ctx, gradient: [_group_softmax_backward(gradient, *ctx.saved_tensors, *ctx.options)],
    lambda arguments, result: [result, arguments[1]],
)

_group_softmax_backward: Callable[..., Tensor] = operator(
    "group_softmax_backward(Tensor gradient, Tensor output, Tensor indices, SymInt groups) -> Tensor",
    lambda gradient, output, indices, groups: _grouping(indices, groups).softmax_backward(
        gradient, output
    ),
    lambda gradient, *_: gradient.new_empty(gradient.shape),
)
