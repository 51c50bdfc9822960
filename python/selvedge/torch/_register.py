"""Registers an operator so that a call passes through PyTorch's dispatcher once.

`torch.library.register_autograd` passes through it twice, which takes longer than many of our kernels.
"""

import functools
from collections.abc import Callable, Sequence
from typing import Any

import torch
from torch import Tensor
from torch.autograd import forward_ad

_LIBRARY = torch.library.Library("selvedge", "DEF")
_KEY = torch._C.DispatchKey

# From the arguments and the result, gives the tensors that the gradient needs.
Save = Callable[[Sequence[Any], Any], Sequence[Tensor | None]]
# From autograd's context and the result's gradient, gives those of the leading arguments.
Backward = Callable[[Any, Tensor], Sequence[Tensor | None]]


def operator(
    schema: str,
    run: Callable[..., Any],
    fake: Callable[..., Any],
    backward: Backward | None = None,
    save: Save | None = None,
) -> Any:
    """Defines `torch.ops.selvedge.NAME`, whose first argument is a tensor.

    `backward` finds that tensor's shape and type in `ctx.shape` and `ctx.dtype`, and the arguments from
    the first that is no `Tensor` or `Tensor?` in `ctx.options`.
    """
    name, tensors = schema.partition("(")[0], schema.partition(")")[0].count("Tensor")
    _LIBRARY.define(schema, tags=[torch.Tag.pt2_compliant_tag])
    for device in ("CPU", "CUDA"):
        _LIBRARY.impl(name, run, device)
    torch.library.register_fake(f"selvedge::{name}", fake, lib=_LIBRARY)
    overload = getattr(torch.ops.selvedge, name).default

    def below_autograd(keys: Any, arguments: Sequence[Any]) -> Any:
        if _is_plain(keys.raw_repr()):
            return run(*arguments)
        with torch._C._AutoDispatchBelowAutograd():
            return overload.redispatch(keys & torch._C._after_autograd_keyset, *arguments)

    def forward(ctx: Any, *arguments: Any) -> Any:
        *arguments, keys = arguments  # type: ignore[assignment]
        result = below_autograd(keys, arguments)
        ctx.shape, ctx.dtype, ctx.options = (
            arguments[0].shape,
            arguments[0].dtype,
            arguments[tensors:],
        )
        if save is not None:
            ctx.save_for_backward(*save(arguments, result))
        return result

    def padded_backward(ctx: Any, gradient: Tensor, *_: Tensor) -> tuple[Tensor | None, ...]:
        if backward is None:
            raise NotImplementedError(f"selvedge::{name} has no gradient, so no second derivative")
        gradients = backward(ctx, gradient)
        return (*gradients, *[None] * (len(ctx.needs_input_grad) - len(gradients)))

    methods = {"forward": staticmethod(forward), "backward": staticmethod(padded_backward)}
    function: Any = type(f"selvedge_{name}", (torch.autograd.Function,), methods)

    def with_autograd(keys: Any, *arguments: Any) -> Any:
        is_tracked = torch.is_grad_enabled() and torch._C._any_requires_grad(*arguments[:tensors])
        # In forward mode the function refuses a tangent, which would otherwise be dropped.
        if is_tracked or forward_ad._current_level >= 0:
            return function.apply(*arguments, keys)
        return below_autograd(keys, arguments)

    _LIBRARY.impl(name, with_autograd, "Autograd", with_keyset=True)
    return overload


@functools.cache
def _is_plain(raw_keys: int) -> bool:
    """Whether nothing lies between autograd and the kernel: no mode, subclass or transform."""
    keys = torch._C.DispatchKeySet.from_raw_repr(raw_keys) & torch._C._after_autograd_keyset
    keys = keys.remove(_KEY.ADInplaceOrView).remove(_KEY.BackendSelect)
    return keys.highestPriorityTypeId() in (_KEY.CPU, _KEY.CUDA)
