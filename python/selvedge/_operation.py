"""What the filters share: each is no more than its parameters."""

import copy
import functools
import json
import os
from collections.abc import Mapping, Sequence
from typing import Any, ClassVar, Self

import numpy as np

from ._native import Stencil as NativeStencil
from ._parameters import canonical, spelt_out
from ._types import ArrayT, Device, DType, Progress, dtype_name


class Operation:
    """It is immutable, compares by its parameters, and pickles as them. Making one needs no GPU."""

    _classes: ClassVar[dict[str, type["Operation"]]] = {}
    _axes: ClassVar[int] = 2
    _native: Any
    _constructor: str
    _parameters: dict[str, Any]
    # The class, constructor and parameters as JSON. Pickles and exported PyTorch graphs store this, so
    # every text that has been written must go on loading.
    _text: str

    def __init_subclass__(cls) -> None:
        if not cls.__module__.startswith("selvedge."):
            raise TypeError(
                "selvedge's filters cannot be subclassed, since they pickle as parameters"
            )
        cls._classes[cls.__name__] = cls

    @classmethod
    def _new(cls, constructor: str, options: Mapping[str, Any], **arguments: Any) -> Self:
        operation = cls.__new__(cls)
        operation._build(constructor, options, **arguments)
        return operation

    def _build(self, constructor: str, options: Mapping[str, Any], **arguments: Any) -> None:
        self._constructor = constructor
        parameters = spelt_out(constructor, self._axes, {**arguments, **options})
        self._native = self._build_native(parameters)
        self._parameters = canonical(parameters)
        self._text = json.dumps([type(self).__name__, constructor, self._parameters])

    def _build_native(self, parameters: dict[str, Any]) -> Any:
        raise NotImplementedError

    def replace(self, **changes: Any) -> Self:
        """A copy with other options or arguments. None restores an option's default."""
        return self._new(self._constructor, {**self._parameters, **changes})

    @property
    def parameters(self) -> dict[str, Any]:
        """A copy of its constructor's arguments, and of the options that are not at their defaults."""
        return copy.deepcopy(self._parameters)

    @property
    def size(self) -> tuple[int, ...]:
        """The number of taps along each axis."""
        return tuple(self._native.size())

    def output_shape(self, shape: Sequence[int]) -> tuple[int, ...]:
        """The shape of the result, for an input of this shape."""
        return tuple(self._native.output_shape(shape))

    def _output_axes(self, rank: int) -> list[tuple[int, int]]:
        """For each axis of the output, that of the input and its stride.

        It serves those who cannot call `output_shape`, since their lengths are symbols or chunks.
        """
        stride, layout, axis = (self._parameters.get(name) for name in ("stride", "layout", "axis"))
        vertical, horizontal = stride or [1, 1]
        last = rank - 2 if layout == "interleaved" else rank - 1
        strides = (
            {last - 1: vertical, last: horizontal} if axis is None else {axis % rank: horizontal}
        )
        axes = [(number, strides.get(number, 1)) for number in range(rank)]
        if (
            layout is not None
            and rank > 2
            and self._parameters.get("output_layout", layout) != layout
        ):
            turn = -1 if layout == "interleaved" else -2
            axes[-3:] = axes[turn:] + axes[-3:turn]
        return axes

    def __eq__(self, other: object) -> bool:
        return isinstance(other, Operation) and self._text == other._text

    def __hash__(self) -> int:
        return hash(self._text)

    def __reduce__(self) -> tuple[Any, ...]:
        return load, (self._text,)

    def __dask_tokenize__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        name = type(self).__name__ + (
            "" if self._constructor == "taps" else f".{self._constructor}"
        )
        return f"{name}({', '.join(f'{key}={it!r}' for key, it in self._parameters.items())})"


@functools.lru_cache(maxsize=256)
def load(text: str) -> Operation:
    """The operation with this `_text`. Recent ones are shared, and with them their tables of taps."""
    kind, constructor, parameters = json.loads(text)
    return Operation._classes[kind]._new(constructor, parameters)


class Stencil(Operation):
    """A filter whose taps are given on the host."""

    _native: NativeStencil

    def _build_native(self, parameters: dict[str, Any]) -> Any:
        return NativeStencil(type(self).__name__, self._constructor, parameters)

    def __call__(
        self,
        image: ArrayT,
        *,
        out: ArrayT | None = None,
        dtype: DType = None,
        device: Device = None,
        memory_limit: int | None = None,
        progress: Progress | None = None,
    ) -> ArrayT:
        """Filters an image, or a batch of them, into the same kind of array.

        Args:
            image: Of rank 2, or more if the filter has a `layout`. It may have any strides.
            out: An array to write the result to, and return.
            dtype: The type of the result. The default is that of `out`, or else of the image.
            device: Where an image on the host is filtered: "cuda:0" unless set, or "emulator".
            memory_limit: Filters an image on the host in tiles, within so many bytes of the GPU's
                memory. One of over 256 MiB goes in tiles anyway, and may be a `numpy.memmap`.
            progress: Also asks for tiles. It is called after each, with how many are done and how
                many there are. An exception from it stops the work.
        """
        if isinstance(out, np.memmap) and isinstance(image, np.memmap):
            _check_files_apart(image, out)
        return self._native.run(image, out, dtype_name(dtype), device, memory_limit, progress)

    @property
    def halo(self) -> tuple[int, ...]:
        """How many neighbours a part of an image needs on either side, along each axis of `size`."""
        others = ("layout", "output_layout", "axis", "gain", "delta")
        bare = self.replace(**dict.fromkeys(others))
        return tuple(depth or 0 for depth in bare._native.halo([1] * len(self.size)))

    def halo_for(self, shape: Sequence[int]) -> tuple[int | None, ...]:
        """The same for each axis of an array of this shape. None marks channels that stay together."""
        return tuple(self._native.halo(shape))


def _check_files_apart(image: Any, out: Any) -> None:
    """Two maps of one file overlap at different addresses, where the native module cannot see it."""
    maps, extents = [], []
    for array in (image, out):
        whole = array
        while isinstance(whole.base, np.memmap):
            whole = whole.base
        # A copy has no file, and what is written to a private map stays out of its file.
        if whole.filename is None or not os.path.exists(whole.filename) or out.mode == "c":
            return
        shift = whole.offset - whole.ctypes.data
        maps.append(whole)
        extents.append([bound + shift for bound in np.lib.array_utils.byte_bounds(array)])
    overlap = max(start for start, _ in extents) < min(end for _, end in extents)
    if overlap and maps[0] is not maps[1] and os.path.samefile(image.filename, out.filename):
        raise ValueError(
            "`out` maps the same part of a file as `image`, but must lie apart from it"
        )
