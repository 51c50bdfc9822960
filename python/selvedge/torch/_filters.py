"""Filters and padding."""

import functools
from collections.abc import Callable
from typing import Any

import torch
from torch import Tensor

from .. import _native
from .._filters import Convolution, DepthwiseFilter, Filter, VolumeFilter
from .._operation import Stencil, load
from .._types import Border, Counts, Layout, Numbers, dtype_name
from ._register import operator


def filter(
    image: Tensor,
    operation: Filter | Convolution | VolumeFilter | DepthwiseFilter,
    taps: Tensor | tuple[Tensor, Tensor] | None = None,
    *,
    dtype: torch.dtype | None = None,
) -> Tensor:
    """`operation(image)`, with a gradient for the image.

    A `DepthwiseFilter` also takes `taps`, and gives them a gradient too. Under `torch.compile`, make
    the operation outside the compiled function.
    """
    if isinstance(operation, DepthwiseFilter) and taps is not None:
        first, horizontal = taps if isinstance(taps, tuple) else (taps, None)
        return _depthwise(image, first, horizontal, operation._text, dtype)
    if isinstance(operation, Stencil) and taps is None:
        return _filter(image, operation._text, dtype)
    raise TypeError("`operation` must be a filter, with `taps` only if it is a DepthwiseFilter")


def pad(
    image: Tensor,
    rows: Counts,
    columns: Counts,
    *,
    border: Border = "reflect101",
    value: Numbers | None = None,
    layout: Layout | None = None,
) -> Tensor:
    """`selvedge.pad`, with a gradient."""
    values = [] if value is None else list(value) if isinstance(value, (tuple, list)) else [value]
    return _pad(image, _pair(rows), _pair(columns), border, values, layout)


def _pair(counts: Counts) -> list[Any]:
    return list(counts) if isinstance(counts, (tuple, list)) else [counts, counts]


def _filtered_like(image: Tensor, text: str, dtype: torch.dtype | None) -> Tensor:
    axes = load(text)._output_axes(image.dim())
    shape = [(image.shape[axis] + stride - 1) // stride for axis, stride in axes]
    return image.new_empty(shape, dtype=dtype)


def _linear_part(text: str) -> str:
    return load(text).replace(value=None, delta=None)._text


_filter = operator(
    "filter(Tensor image, str operation, ScalarType? dtype) -> Tensor",
    lambda image, text, dtype: load(text)._native.run(
        image, None, dtype and dtype_name(dtype), None, None, None
    ),
    _filtered_like,
    lambda ctx, gradient: [_filter_backward(gradient, ctx.options[0], ctx.shape, ctx.dtype)],
)

_filter_backward: Callable[..., Tensor] = operator(
    "filter_backward(Tensor gradient, str operation, SymInt[] shape, ScalarType dtype) -> Tensor",
    lambda gradient, text, shape, dtype: load(text)._native.backward(
        gradient, shape, dtype_name(dtype)
    ),
    lambda gradient, _, shape, dtype: gradient.new_empty(shape, dtype=dtype),
    lambda ctx, gradient: [_filter(gradient, _linear_part(ctx.options[0]), ctx.dtype)],
)


def _depthwise_gradients(ctx: Any, gradient: Tensor) -> list[Tensor | None]:
    (image, taps, horizontal), text = ctx.saved_tensors, ctx.options[0]
    gradients: list[Tensor | None] = [None]
    if ctx.needs_input_grad[0]:
        gradients[0] = _depthwise_backward(gradient, taps, horizontal, text, ctx.shape, ctx.dtype)
    if any(ctx.needs_input_grad[1:]) and horizontal is None:
        gradients.append(_matrix_backward(gradient, image, taps, text))
    elif any(ctx.needs_input_grad[1:]):
        gradients += _factors_backward(gradient, image, taps, horizontal, text)
    return gradients


_depthwise = operator(
    "depthwise(Tensor image, Tensor taps, Tensor? horizontal, str operation, ScalarType? dtype)"
    " -> Tensor",
    lambda image, taps, horizontal, text, dtype: load(text)._native.run(
        image, taps, horizontal, None, dtype and dtype_name(dtype), None
    ),
    lambda image, _taps, _horizontal, text, dtype: _filtered_like(image, text, dtype),
    _depthwise_gradients,
    save=lambda arguments, _: arguments[:3],
)

_depthwise_backward = operator(
    "depthwise_backward(Tensor gradient, Tensor taps, Tensor? horizontal, str operation,"
    " SymInt[] shape, ScalarType dtype) -> Tensor",
    lambda gradient, taps, horizontal, text, shape, dtype: load(text)._native.backward(
        gradient, taps, horizontal, shape, dtype_name(dtype)
    ),
    lambda gradient, _taps, _horizontal, _text, shape, dtype: gradient.new_empty(
        shape, dtype=dtype
    ),
)

_matrix_backward = operator(
    "matrix_backward(Tensor gradient, Tensor image, Tensor taps, str operation) -> Tensor",
    lambda gradient, image, taps, text: load(text)._native.backward_taps(
        gradient, image, taps, None
    )[0],
    lambda _gradient, _image, taps, _text: taps.new_empty(taps.shape),
)

_factors_backward = operator(
    "factors_backward(Tensor gradient, Tensor image, Tensor vertical, Tensor horizontal,"
    " str operation) -> (Tensor, Tensor)",
    lambda *arguments: tuple(load(arguments[4])._native.backward_taps(*arguments[:4])),
    lambda *arguments: tuple(factor.new_empty(factor.shape) for factor in arguments[2:4]),
)


def _padding(
    rows: list[int], columns: list[int], border: str, values: list[float], layout: str | None
) -> _native.Pad:
    return _cached_padding(tuple(rows), tuple(columns), border, layout, *values)


@functools.lru_cache(maxsize=256, typed=True)
def _cached_padding(
    rows: Counts, columns: Counts, border: str, layout: str | None, *values: float
) -> _native.Pad:
    value = values[0] if len(values) == 1 else values or None
    options = {"rows": rows, "columns": columns, "border": border, "value": value, "layout": layout}
    return _native.Pad(options)


def _padded_like(image: Tensor, rows: list[int], columns: list[int], *options: Any) -> Tensor:
    shape, last = list(image.shape), -2 if options[-1] == "interleaved" else -1
    shape[last - 1] += sum(rows)
    shape[last] += sum(columns)
    return image.new_empty(shape)


_PADDING = "SymInt[] rows, SymInt[] columns, str border, Scalar[] values, str? layout"

_pad = operator(
    f"pad(Tensor image, {_PADDING}) -> Tensor",
    lambda image, *options: _padding(*options).run(image, None, None),
    _padded_like,
    lambda ctx, gradient: [_pad_backward(gradient, ctx.shape, *ctx.options)],
)

_pad_backward: Callable[..., Tensor] = operator(
    f"pad_backward(Tensor gradient, SymInt[] shape, {_PADDING}) -> Tensor",
    lambda gradient, shape, *options: _padding(*options).backward(gradient, shape),
    lambda gradient, shape, *_: gradient.new_empty(shape),
    lambda ctx, gradient: [_pad(gradient, *ctx.options[1:4], [], ctx.options[5])],
)
