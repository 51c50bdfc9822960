"""What DLPack leaves out: each library's stream, allocator and traps.

The native module calls these. None imports a library before it has met one of its arrays.
"""

import functools
import sys
from typing import Any, Literal

import numpy as np

from ._native import Array, Methods

Shape = tuple[int, ...]
Lifetime = Literal["process", "object", "call"]


class Framework:
    """Any library that speaks DLPack. Its work goes on our stream, and its results in our memory."""

    is_immutable = False

    def accept(self, array: Any, is_output: bool) -> Any:
        """The object to import, or an exception that says why there is none."""
        if not hasattr(array, "__dlpack_device__"):
            kind = type(array).__name__
            raise TypeError(f"it is a {kind}, and not an array that supports DLPack")
        return array

    def stream(self, ordinal: int) -> int | None:
        """The library's current stream on that GPU. If it has one, it also has the next four."""
        return None

    def stream_object(self, ordinal: int) -> tuple[object, Lifetime]:
        """The library's object for that stream, and for how long the stream is known to live."""
        raise NotImplementedError

    def keep(self, array: Any, stream: Any) -> bool:
        """Has the library keep the array's memory for the stream's work, if it can."""
        return False

    def allocate(self, size: int, ordinal: int, stream: int) -> int | None:
        """The address of scratch for the stream, or None if there is no room."""
        raise NotImplementedError

    def free(self, address: int) -> None:
        raise NotImplementedError

    def new_array(
        self, shape: Shape, strides: Shape, dtype: str, ordinal: int | None, zeros: bool
    ) -> Any:
        """A contiguous output on that GPU, or with no ordinal on the host."""
        if dtype == "bfloat16":
            raise TypeError("on the host, only PyTorch can take a result of type bfloat16")
        return (np.zeros if zeros else np.empty)(shape, dtype)

    def finish(self, result: Any, like: Any) -> Any:
        """Makes an array of the library's from a new output."""
        namespace = getattr(like, "__array_namespace__", None)
        return result if namespace is None else namespace().from_dlpack(result)

    def note_write(self, array: Any) -> None:
        """Tells the library that we have written to one of its arrays."""


class Native(Framework):
    """A library whose `new_array` makes its own."""

    finish: Any = None


class NumPy(Native):
    def accept(self, array: Any, is_output: bool) -> Any:
        if array.dtype.kind not in "biufc":
            raise TypeError(f"its type, {array.dtype}, is not one of NumPy's own numbers")
        if not array.dtype.isnative:
            raise TypeError(
                f"it is big-endian. Convert it with .astype('{array.dtype.name}'), which copies"
            )
        if any(stride % array.itemsize for stride in array.strides) and not array.flags.aligned:
            raise ValueError(f"it is misaligned: its strides, {array.strides}, split its elements")
        if hasattr(array, "mask"):
            raise TypeError("it is a masked array, whose mask would be ignored")
        return array


class Jax(Framework):
    is_immutable = True

    def accept(self, array: Any, is_output: bool) -> Any:
        if is_output:
            raise ValueError("it is a JAX array, and those are read-only")
        if isinstance(array, sys.modules["jax"].core.Tracer):
            raise TypeError("JAX is tracing it. Call selvedge outside jit, grad and vmap")
        return array

    def finish(self, result: Any, like: Any) -> Any:
        if isinstance(result, Array):
            result = result._for_lasting_consumer()
        own = like.__array_namespace__().from_dlpack(result)
        if own.dtype.name != str(result.dtype):
            raise TypeError(f"the result is of type {result.dtype}, which needs jax_enable_x64")
        return own


class Torch(Native):
    """It calls the private functions that Triton and Inductor call.

    Their public twins would together take longer than a launch.
    """

    def __init__(self) -> None:
        self.torch: Any = sys.modules["torch"]
        self.core, self.forward_ad = self.torch._C, self.torch.autograd.forward_ad
        # TorchScript is on its way out.
        self.is_tracing = getattr(self.core, "_is_tracing", bool)
        self.has_exchange = hasattr(self.torch.Tensor, "__dlpack_c_exchange_api__")
        guards = getattr(self.core._dynamo, "guards", None)
        self.quick_empty = getattr(guards, "_empty_strided_cuda", None)
        self.dtypes = {k: it for k, it in vars(self.torch).items() if type(it) is self.torch.dtype}

    def accept(self, array: Any, is_output: bool) -> Any:
        if array.is_neg():
            if is_output:
                raise ValueError("it is a lazily negated view")
            array = array.resolve_neg()
        if array.requires_grad:
            if self.torch.is_grad_enabled():
                raise ValueError(
                    "it requires a gradient, which only the operators of selvedge.torch give. "
                    "Call those, or pass tensor.detach()"
                )
            array = array if self.has_exchange else array.detach()
        if (
            self.core._len_torch_dispatch_stack()
            or self.is_tracing()
            or self.forward_ad._current_level >= 0
        ):
            self.refuse_if_traced(array)
        # DLPack holds only the tensor, whose storage `set_` or `.data =` may replace during a long call.
        return array.detach() if array.is_cpu else array

    def refuse_if_traced(self, array: Any) -> None:
        """A tracer would record the allocation of the result, and not the work that fills it."""
        proxy = self.core._get_dispatch_mode(self.core._TorchDispatchModeKey.PROXY)
        if proxy is not None or self.is_tracing():
            raise TypeError("PyTorch is tracing it, and sees only the operators of selvedge.torch")
        if self.forward_ad.unpack_dual(array).tangent is not None:
            raise TypeError("it has a forward-mode gradient, which would be dropped")

    def note_write(self, array: Any) -> None:
        # So that autograd refuses a saved tensor that we have overwritten.
        if not array.is_inference():
            self.torch.autograd.graph.increment_version(array)

    def stream(self, ordinal: int) -> Any:
        return self.core._cuda_getCurrentRawStream(ordinal)

    def stream_object(self, ordinal: int) -> tuple[object, Lifetime]:
        stream = self.torch.cuda.current_stream(ordinal)
        # The id of a stream that PyTorch only wraps is its handle.
        is_wrapped = stream.stream_id == stream.cuda_stream != 0
        return stream, "call" if is_wrapped else "process"

    def keep(self, array: Any, stream: Any) -> Any:
        array.record_stream(stream)
        # Storage that cannot be resized is another library's.
        return array.untyped_storage().resizable()

    def allocate(self, size: int, ordinal: int, stream: int) -> Any:
        try:
            if self.core._cuda_getDevice() == ordinal:
                return self.core._cuda_cudaCachingAllocator_raw_alloc(size, stream)
            return self.torch.cuda.caching_allocator_alloc(size, ordinal, stream)
        except self.torch.cuda.OutOfMemoryError:
            return None

    def free(self, address: int) -> None:
        self.core._cuda_cudaCachingAllocator_raw_delete(address)

    def new_array(
        self, shape: Shape, strides: Shape, dtype: str, ordinal: int | None, zeros: bool
    ) -> Any:
        if ordinal is not None and self.quick_empty and self.core._cuda_getDevice() == ordinal:
            array = self.quick_empty(shape, strides, self.dtypes[dtype])
        else:
            device = "cpu" if ordinal is None else f"cuda:{ordinal}"
            array = self.torch.empty(shape, dtype=self.dtypes[dtype], device=device)
        return array.zero_() if zeros else array


class CuPy(Native):
    PER_THREAD_STREAM = 2

    def __init__(self) -> None:
        self.cupy: Any = sys.modules["cupy"]
        self.blocks: dict[int, object] = {}

    def stream(self, ordinal: int) -> int:
        handle = int(self.cupy.cuda.get_current_stream(ordinal).ptr)
        # The per-thread stream is another on each thread, but always in order with the legacy one.
        return 0 if handle <= self.PER_THREAD_STREAM else handle

    def stream_object(self, ordinal: int) -> tuple[object, Lifetime]:
        cuda = self.cupy.cuda
        stream = cuda.get_current_stream(ordinal)
        if stream.ptr <= self.PER_THREAD_STREAM:
            return stream, "process"
        is_wrapped = type(stream) is not cuda.Stream or getattr(stream, "_foreign_stream_ref", None)
        return stream, "call" if is_wrapped else "object"

    def allocate(self, size: int, ordinal: int, stream: int) -> int | None:
        try:
            with self.cupy.cuda.Device(ordinal):
                block = self.cupy.cuda.alloc(size)
        except MemoryError:
            return None
        self.blocks[block.ptr] = block
        return int(block.ptr)

    def free(self, address: int) -> None:
        del self.blocks[address]

    def new_array(
        self, shape: Shape, strides: Shape, dtype: str, ordinal: int | None, zeros: bool
    ) -> Any:
        with self.cupy.cuda.Device(ordinal):
            return (self.cupy.zeros if zeros else self.cupy.empty)(shape, dtype)


@functools.cache
def _the_one(framework: Any) -> Methods:
    return Methods(framework())


@functools.cache
def methods_for(kind: type) -> Methods:
    """Those of the framework of arrays of this class."""
    known: list[tuple[str, str, Any]] = [
        ("numpy", "ndarray", NumPy),
        ("torch", "Tensor", Torch),
        ("cupy", "ndarray", CuPy),
        ("jax", "Array", Jax),
        ("jax.core", "Tracer", Jax),
    ]
    for module, name, framework in known:
        if issubclass(kind, getattr(sys.modules.get(module), name, ())):
            return _the_one(framework)
    return _the_one(Framework)
