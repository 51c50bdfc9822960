from collections.abc import Callable, Sequence
from typing import Any, Self, TypeAlias, final

from ._types import ArrayT, Device, Progress, SupportsDLPack

__all__ = [
    "VERSION",
    "Array",
    "Depthwise",
    "Grouping",
    "Methods",
    "Pad",
    "Stencil",
    "as_operator",
    "device_name",
    "fill_border",
    "forget_devices",
    "gather",
    "gpus",
    "matmul",
    "scatter",
    "set_default_device",
    "synchronize",
]

_Array: TypeAlias = SupportsDLPack
_Parameters: TypeAlias = dict[str, Any]
_Rows: TypeAlias = tuple[ArrayT, _Array | None, _Array | None]

VERSION: str

def as_operator(function: Callable[..., Any], *arguments: Any) -> Any: ...
def device_name(device: Device) -> str: ...
def gpus() -> list[str]: ...
def set_default_device(device: Device) -> None: ...
def synchronize() -> None: ...
def forget_devices() -> None: ...
def fill_border(image: ArrayT, parameters: _Parameters, device: Device) -> ArrayT: ...
def scatter(
    data: ArrayT,
    indices: _Array,
    updates: _Array,
    axis: int | None,
    reduce: str,
    include_self: bool,
    alpha: float | None,
    ignore_index: int | None,
    deterministic: bool,
    check: bool,
    out: ArrayT | None,
    device: Device,
) -> ArrayT: ...
def gather(
    data: ArrayT,
    indices: _Array,
    axis: int,
    ignore_index: int | None,
    check: bool,
    out: ArrayT | None,
    device: Device,
) -> ArrayT: ...
def matmul(
    a: ArrayT,
    b: _Array,
    bias: _Array | None,
    options: _Parameters,
    out: ArrayT | None,
    dtype: str | None,
    device: Device,
) -> ArrayT: ...
@final
class Array:
    @property
    def shape(self) -> tuple[int, ...]: ...
    @property
    def dtype(self) -> str: ...
    def _for_lasting_consumer(self) -> Array: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...
    def __dlpack__(
        self,
        *,
        stream: object = None,
        max_version: tuple[int, int] | None = None,
        dl_device: tuple[int, int] | None = None,
        copy: bool | None = None,
    ) -> Any: ...

@final
class Methods:
    def __new__(cls, framework: object) -> Self: ...

@final
class Stencil:
    def __new__(cls, kind: str, constructor: str, parameters: _Parameters) -> Self: ...
    def size(self) -> list[int]: ...
    def output_shape(self, shape: Sequence[int]) -> list[int]: ...
    def halo(self, shape: Sequence[int]) -> list[int | None]: ...
    def run(
        self,
        image: ArrayT,
        out: ArrayT | None,
        dtype: str | None,
        device: Device,
        memory_limit: int | None,
        progress: Progress | None,
    ) -> ArrayT: ...
    def backward(self, gradient: ArrayT, shape: Sequence[int], dtype: str | None) -> ArrayT: ...

@final
class Depthwise:
    def __new__(cls, parameters: _Parameters) -> Self: ...
    def size(self) -> list[int]: ...
    def output_shape(self, shape: Sequence[int]) -> list[int]: ...
    def run(
        self,
        image: ArrayT,
        taps: _Array,
        horizontal: _Array | None,
        out: ArrayT | None,
        dtype: str | None,
        device: Device,
    ) -> ArrayT: ...
    def backward(
        self,
        gradient: ArrayT,
        taps: _Array,
        horizontal: _Array | None,
        shape: Sequence[int],
        dtype: str | None,
    ) -> ArrayT: ...
    def backward_taps(
        self, gradient: ArrayT, image: _Array, taps: _Array, horizontal: _Array | None
    ) -> list[ArrayT]: ...

@final
class Pad:
    def __new__(cls, parameters: _Parameters) -> Self: ...
    def run(self, image: ArrayT, out: ArrayT | None, device: Device) -> ArrayT: ...
    def backward(self, gradient: ArrayT, shape: Sequence[int]) -> ArrayT: ...

@final
class Grouping:
    @staticmethod
    def from_indices(
        indices: _Array, groups: int, ignore_index: int | None, check: bool, device: Device
    ) -> Grouping: ...
    @staticmethod
    def from_offsets(offsets: _Array, rows: int, check: bool, device: Device) -> Grouping: ...
    def groups(self) -> int: ...
    def rows(self) -> int: ...
    def reduce(
        self, rows: _Rows[ArrayT], reduce: str, check: bool, out: ArrayT | None
    ) -> ArrayT: ...
    def reduce_with_winners(
        self, rows: _Rows[ArrayT], reduce: str, check: bool
    ) -> tuple[ArrayT, ArrayT]: ...
    def reduce_backward(
        self,
        gradient: ArrayT,
        rows: _Rows[ArrayT],
        reduce: str,
        winners: _Array | None,
        by_source: Grouping | None,
        of_weights: bool,
    ) -> ArrayT: ...
    def softmax(self, scores: ArrayT, out: ArrayT | None) -> ArrayT: ...
    def softmax_backward(self, gradient: ArrayT, output: _Array) -> ArrayT: ...
