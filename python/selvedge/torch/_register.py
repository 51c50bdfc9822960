"""Registers an operator, and calls it by the shortest way that PyTorch cannot tell from the usual.

`torch.library.register_autograd` passes through the dispatcher twice, which takes longer than many of
our kernels. Here `torch.ops` passes once, and a plain eager call not at all.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import torch
from torch import Tensor
from torch.autograd import forward_ad, profiler
from torch.compiler import is_compiling

from .._native import as_operator

_LIBRARY = torch.library.Library("selvedge", "DEF")
_CORE: Any = torch._C
# TorchScript is on its way out.
_is_tracing: Callable[[], bool] = getattr(_CORE, "_is_tracing", bool)
_PLAIN_TYPES = (Tensor, torch.nn.Parameter)

Result = TypeVar("Result")
# From the arguments and the result, gives the tensors that the gradient needs.
Save = Callable[[Sequence[Any], Any], Sequence[Tensor | None]]
# From autograd's context and the result's gradient, gives those of the leading arguments.
Backward = Callable[[Any, Tensor], Sequence[Tensor | None]]


def operator(
    schema: str,
    run: Callable[..., Any],
    fake: Callable[..., Result],
    backward: Backward | None = None,
    save: Save | None = None,
) -> Callable[..., Result]:
    """Defines `torch.ops.selvedge.NAME`, whose tensors come before its other arguments.

    `backward` finds the first tensor's shape and type in `ctx.shape` and `ctx.dtype`, and those other
    arguments in `ctx.options`.
    """
    name, tensors = schema.partition("(")[0], schema.partition(")")[0].count("Tensor")
    run = functools.partial(as_operator, run)
    _LIBRARY.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    for device in ("CPU", "CUDA"):
        _LIBRARY.impl(name, run, device)
    torch.library.register_fake(f"selvedge::{name}", fake, lib=_LIBRARY)
    overload = getattr(torch.ops.selvedge, name).default
    function = _autograd_function(name, tensors, backward, save)
    # `Function.apply` adds only what functorch needs.
    quick_apply = super(torch.autograd.Function, function).apply

    def redispatch(keys: Any, *arguments: Any) -> Any:
        with _CORE._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & _CORE._after_autograd_keyset, *arguments)

    def with_autograd(keys: Any, *arguments: Any) -> Any:
        below = run if _is_plain(keys) else functools.partial(redispatch, keys)
        given = [tensor for tensor in arguments[:tensors] if tensor is not None]
        is_tracked = torch.is_grad_enabled() and any(tensor.requires_grad for tensor in given)
        # In forward mode the function refuses a tangent, which would otherwise be dropped.
        if is_tracked or forward_ad._current_level >= 0:
            return function.apply(*arguments, below)
        return below(*arguments)

    def call(*arguments: Any) -> Any:
        if is_compiling() or _is_watched():
            return overload(*arguments)
        is_tracked = False
        for tensor in arguments[:tensors]:
            if type(tensor) in _PLAIN_TYPES and not (tensor.is_meta or tensor.is_neg()):
                is_tracked |= tensor.requires_grad
            elif tensor is not None:
                return overload(*arguments)
        if is_tracked and torch.is_grad_enabled():
            return quick_apply(*arguments, run)
        return run(*arguments)

    _LIBRARY.impl(name, with_autograd, "Autograd", with_keyset=True)
    return call


def _autograd_function(
    name: str, tensors: int, backward: Backward | None, save: Save | None
) -> Any:
    """Its last argument is the function that computes the result from the others."""

    def forward(ctx: Any, *arguments: Any) -> Any:
        result, first = arguments[-1](*arguments[:-1]), arguments[0]
        ctx.shape, ctx.dtype, ctx.options = first.shape, first.dtype, arguments[tensors:-1]
        if save is not None:
            ctx.save_for_backward(*save(arguments, result))
        return result

    def padded_backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        if backward is None:
            raise NotImplementedError(f"selvedge::{name} has no gradient, so no second derivative")
        gradients = backward(ctx, gradient)
        return (*gradients, *[None] * (len(ctx.needs_input_grad) - len(gradients)))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(padded_backward)}
    return type(f"selvedge_{name}", (torch.autograd.Function,), methods)


def _is_watched() -> bool:
    """Whether any mode, transform, tracer or profiler expects to see this thread's operators."""
    return bool(
        _CORE._len_torch_dispatch_stack()
        or _CORE._len_torch_function_stack()
        or _CORE._are_functorch_transforms_active()
        or _is_tracing()
        or profiler._is_profiler_enabled
        or forward_ad._current_level >= 0
    )


_plain_keys: dict[int, bool] = {}


def _is_plain(keys: Any) -> bool:
    """Whether nothing lies between autograd and the kernel: no mode, subclass or transform."""
    raw = keys.raw_repr()
    if raw not in _plain_keys:
        key = _CORE.DispatchKey
        keys = (keys & _CORE._after_autograd_keyset).remove(key.ADInplaceOrView)
        top = keys.remove(key.BackendSelect).highestPriorityTypeId()
        _plain_keys[raw] = top in (key.CPU, key.CUDA)
    return _plain_keys[raw]
