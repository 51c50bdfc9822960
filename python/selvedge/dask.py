"""Filters dask arrays of any size, on any of dask's schedulers."""

import functools
import math
from collections.abc import Sequence
from typing import Any

import dask.array
import numpy as np

from ._filters import Convolution, Filter, VolumeFilter
from ._native import device_name
from ._operation import Stencil
from ._types import Device, DType

__all__ = ["apply"]


def apply(
    operation: Filter | Convolution | VolumeFilter,
    array: dask.array.Array,
    device: Device = None,
    *,
    dtype: DType = None,
) -> dask.array.Array:
    """A lazy array of what the operation gives for the whole of `array`, with its true border.

    Each chunk is filtered with a halo from its neighbours, through `map_overlap`. Chunks that are
    smaller than the halo are merged first, as are those that part a pixel's channels.

    Args:
        array: Its chunks are NumPy's or CuPy's.
        device: Where each worker filters chunks on the host: the first GPU that it sees, unless this
            or `set_default_device` names another. No GPU is opened until a chunk is computed.
        dtype: The type of the result. The default is that of the array.
    """
    if not isinstance(operation, Stencil):
        kind = type(operation).__name__
        raise TypeError(
            f"`operation` is a {kind}, but must be a Filter, Convolution or VolumeFilter"
        )
    if not isinstance(array, dask.array.Array):
        raise TypeError(f"`array` is a {type(array).__name__}, but must be a dask array")
    if any(math.isnan(length) for length in array.shape):
        raise ValueError("`array` has chunks of unknown size. Call its compute_chunk_sizes() first")
    halo = operation.halo_for(array.shape)
    # A chunk that is on a GPU already stays on it, unless a device has been chosen.
    is_chosen = device is not None or device_name(None) != "cuda:0"
    device = device_name(device) if is_chosen else None
    dtype = _checked_dtype(operation, array, halo, dtype)

    # Along an axis in one chunk, the filter meets both edges by itself.
    is_whole = [depth is None or n <= depth for n, depth in zip(array.shape, halo, strict=True)]
    array = array.rechunk({axis: -1 for axis, whole in enumerate(is_whole) if whole})
    depths = {axis: depth if array.numblocks[axis] > 1 else 0 for axis, depth in enumerate(halo)}
    # `map_overlap` trims as much as it adds, so strides and the output's layout come afterwards.
    plain = operation.replace(stride=None, output_layout=None)
    result = dask.array.map_overlap(
        functools.partial(plain, dtype=dtype, device=device),
        array,
        depth=depths,
        boundary="periodic" if operation._parameters.get("border") == "wrap" else "none",
        meta=array._meta.astype(dtype),
        token="selvedge",
    )
    axes = operation._output_axes(array.ndim)
    result = result.transpose([axis for axis, _ in axes])
    strided: dask.array.Array = result[tuple(slice(None, None, stride) for _, stride in axes)]
    return strided


def _checked_dtype(operation: Stencil, array: Any, halo: Sequence[int | None], dtype: DType) -> Any:
    """Runs on no pixels, so that a bad argument is refused now, and not by every worker."""
    shape = [n if depth is None else 0 for n, depth in zip(array.shape, halo, strict=True)]
    return operation(np.empty(shape, array.dtype), dtype=dtype, device="emulator").dtype
