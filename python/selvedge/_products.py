"""Matrix products."""

import contextlib
import ctypes
import functools
import importlib.util
import os
from pathlib import Path
from typing import Literal

from . import _native
from ._types import ArrayT, Device, DType, SupportsDLPack, dtype_name


def matmul(
    a: ArrayT,
    b: SupportsDLPack,
    *,
    bias: SupportsDLPack | None = None,
    alpha: float = 1.0,
    beta: float | None = None,
    transpose_a: bool = False,
    transpose_b: bool = False,
    activation: Literal["relu", "gelu"] | None = None,
    allow_tf32: bool = False,
    out: ArrayT | None = None,
    dtype: DType = None,
    device: Device = None,
) -> ArrayT:
    """`activation(alpha * a @ b + beta * bias)` of floats, with the shapes of NumPy's `matmul`.

    Small and thin products run on selvedge's own kernels, and others on cuBLAS.

    Args:
        bias: It broadcasts to the result.
        beta: 1 with a bias. Without one it scales what `out` held, and is 0 unless set.
        transpose_a, transpose_b: Swap that operand's last two axes.
        activation: "relu", or "gelu" in its tanh form.
        allow_tf32: Lets cuBLAS round float32 operands to 10 fraction bits.
        dtype: "float32" keeps the sums of 16-bit operands. The bias is then float32 too.
        out, device: As for a call of a `Filter`.
    """
    _load_cublas_from_wheels()
    options = {
        "alpha": alpha,
        "beta": beta,
        "transpose_a": transpose_a,
        "transpose_b": transpose_b,
        "activation": activation,
        "allow_tf32": allow_tf32,
    }
    return _native.matmul(a, b, bias, options, out, dtype_name(dtype), device)


@functools.cache
def _load_cublas_from_wheels() -> list[ctypes.CDLL | None]:
    """NVIDIA's wheels are not on the loader's path. Once it is loaded, a library is found by name."""
    nvidia = importlib.util.find_spec("nvidia")
    folders = nvidia and nvidia.submodule_search_locations
    # cuBLAS needs cuBLASLt. CUDA 12's are in cublas/lib, and 13's in cu13/lib.
    patterns = ["*/lib/libcublasLt.so.1[23]", "*/lib/libcublas.so.1[23]"]
    files = [file for it in patterns for folder in folders or [] for file in Path(folder).glob(it)]
    return [_load(file) for file in files]


def _load(file: Path) -> ctypes.CDLL | None:
    """None if it is broken. A product that needs cuBLAS then says what it has tried."""
    # A second copy of what the process has loaded would not work with the first.
    for name, mode in [(file.name, os.RTLD_NOLOAD), (str(file), os.RTLD_LOCAL)]:
        with contextlib.suppress(OSError):
            return ctypes.CDLL(name, mode)
    return None
