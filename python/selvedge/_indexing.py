"""Scatter and gather."""

import operator

from . import _native
from ._types import ArrayT, Device, Reduce, SupportsDLPack


def scatter(
    data: ArrayT,
    indices: SupportsDLPack,
    updates: SupportsDLPack,
    axis: int = 0,
    reduce: Reduce | None = "none",
    *,
    include_self: bool = True,
    alpha: float | None = None,
    ignore_index: int | None = None,
    deterministic: bool = False,
    check: bool = False,
    out: ArrayT | None = None,
    device: Device = None,
) -> ArrayT:
    """A copy of `data`, with `updates` written or reduced into it at `indices` along an axis.

    Args:
        data: Of any of selvedge's types. It is left as it is, unless it is also `out`.
        indices: Of uint8, uint16, uint32, int32 or int64. Negative ones count from the end. With the
            rank of the data, each places one element, as in PyTorch's `scatter_reduce`. With rank 1,
            each places a whole row, as in `index_add`.
        updates: Of the data's type, and the shape of the indices or of their rows.
        reduce: "none", "add", "mul", "mean", "max" or "min". PyTorch's names also serve.
        include_self: Whether an element that gets updates counts what it held.
        alpha: Multiplies each update, for "add" and "mean".
        ignore_index: An index whose updates are skipped.
        deterministic: The last duplicate wins, and float sums give the same bits on every run.
        check: Waits for the GPU, so that this call raises for a bad index.
        out: An array to write the result to, and return. Pass `data` to update it in place.
        device: Where arrays on the host are worked on: "cuda:0" unless set, or "emulator".

    Raises:
        IndexError: For an index out of range. With arrays on a GPU and no `check`, a later call or
            `synchronize` raises it.
    """
    options = (reduce or "none", include_self, alpha, ignore_index, deterministic)
    return _native.scatter(
        data, indices, updates, operator.index(axis), *options, check, out, device
    )


def scatter_nd(
    data: ArrayT,
    indices: SupportsDLPack,
    updates: SupportsDLPack,
    reduce: Reduce | None = "none",
    *,
    include_self: bool = True,
    alpha: float | None = None,
    ignore_index: int | None = None,
    deterministic: bool = False,
    check: bool = False,
    out: ArrayT | None = None,
    device: Device = None,
) -> ArrayT:
    """ONNX's ScatterND: a `scatter` whose indices `[..., k]` are positions on the first `k` axes."""
    options = (reduce or "none", include_self, alpha, ignore_index, deterministic)
    return _native.scatter(data, indices, updates, None, *options, check, out, device)


def gather(
    data: ArrayT,
    indices: SupportsDLPack,
    axis: int = 0,
    *,
    ignore_index: int | None = None,
    check: bool = False,
    out: ArrayT | None = None,
    device: Device = None,
) -> ArrayT:
    """The elements of `data` at `indices` along an axis, or with indices of rank 1 its rows.

    Those are PyTorch's `gather` and `index_select`. An ignored index gives zeros. The other arguments,
    and a bad index, are as for `scatter`.
    """
    return _native.gather(data, indices, axis, ignore_index, check, out, device)
