"""The types of arguments."""

import sys
from collections.abc import Callable, Sequence
from typing import Any, Literal, Protocol, TypeAlias, TypedDict, TypeVar

import numpy as np


class SupportsDLPack(Protocol):
    """An array of any library that speaks DLPack."""

    def __dlpack_device__(self) -> Any: ...


ArrayT = TypeVar("ArrayT", bound=SupportsDLPack)

# "cuda", "cuda:1", 1, a `torch.device`, or "emulator".
Device: TypeAlias = object
# Anything that NumPy takes as a type, a `torch.dtype`, or "bfloat16".
DType: TypeAlias = object
# One for each axis, vertical first, or one for all.
Counts: TypeAlias = int | Sequence[int]
# One for each axis or channel, or one for all.
Numbers: TypeAlias = float | Sequence[float]
Taps: TypeAlias = Sequence[float] | SupportsDLPack
Matrix: TypeAlias = Sequence[Sequence[float]] | SupportsDLPack
Progress: TypeAlias = Callable[[int, int], object]

Border: TypeAlias = Literal["constant", "replicate", "reflect", "reflect101", "wrap", "undefined"]
Layout: TypeAlias = Literal["planar", "interleaved"]
Reduce: TypeAlias = Literal[
    "none", "add", "sum", "mul", "prod", "mean", "max", "amax", "min", "amin"
]


class WindowOptions(TypedDict, total=False):
    border: Border
    value: Numbers | None
    layout: Layout | None
    anchor: Counts | None
    flipped: bool


class ImageOptions(WindowOptions, total=False):
    stride: Counts
    output_layout: Layout | None


class FilterOptions(ImageOptions, total=False):
    gain: Numbers
    delta: Numbers
    axis: int | None
    method: Literal["auto", "direct", "separable", "fourier"]
    allow_fourier: bool


class ConvolutionOptions(ImageOptions, total=False):
    scale: int | None
    rounding: Literal["toward_zero", "half_even", "half_up"]
    method: Literal["auto", "direct", "separable"]


class VolumeOptions(WindowOptions, total=False):
    gain: float
    delta: float


def dtype_name(dtype: Any) -> str | None:
    """NumPy's name for a `DType`."""
    if dtype is None or (isinstance(dtype, str) and dtype == "bfloat16"):
        return dtype
    torch = sys.modules.get("torch")
    if torch is not None and isinstance(dtype, torch.dtype):
        return str(dtype).removeprefix("torch.")
    return str(np.dtype(dtype).name)
