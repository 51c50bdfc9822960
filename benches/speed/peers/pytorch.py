"""Times PyTorch for the benchmark: one line of JSON in, one out. The method is that of gpu.rs."""

import json
import statistics
import sys
from collections.abc import Callable, Iterator
from functools import partial
from typing import TypedDict

import torch
import torch.utils.deterministic

Call = tuple[str, Callable[[], object]]

EVICTION_BYTES = 256 << 20
EVICTION_PASSES = 4
REPETITIONS = 21
ENOUGH_US = 60_000
TYPES = {
    "u8": torch.uint8,
    "u16": torch.uint16,
    "i16": torch.int16,
    "f16": torch.float16,
    "f32": torch.float32,
}


class Images(TypedDict):
    element: str
    shape: list[int]
    interleaved: bool


def random_pixels(images: Images) -> torch.Tensor:
    pixels = torch.randint(0, 256, images["shape"], device="cuda", dtype=torch.uint8)
    layout = torch.channels_last if images["interleaved"] else torch.contiguous_format
    return pixels.to(TYPES[images["element"]], memory_format=layout)


def conv2d(images: Images, output: str, sizes: list[list[int]]) -> Iterator[Call]:
    """A depthwise convolution for each size, with zeros for a border. Integers go through f32."""
    pixels, planes = random_pixels(images), images["shape"][1]
    dtype = torch.float16 if output == "f16" else torch.float32
    passes = [torch.rand(planes, 1, h, w, device="cuda", dtype=dtype) / (h * w) for h, w in sizes]

    def run(x: torch.Tensor) -> torch.Tensor:
        x = x.to(dtype)
        for taps in passes:
            padding = [side // 2 for side in taps.shape[2:]]
            x = torch.nn.functional.conv2d(x, taps, padding=padding, groups=planes)
        return x.to(TYPES[output])

    name = "conv2d" if len(sizes) == 1 else "conv2d, twice"
    yield name, partial(run, pixels)
    if planes > 4:
        yield f"{name}, NHWC", partial(run, pixels.contiguous(memory_format=torch.channels_last))


def fft(images: Images, output: str, sizes: list[list[int]]) -> Iterator[Call]:
    """With zeros for a border, and the spectrum of the taps made beforehand."""

    def quick_length(least: int) -> int:
        lengths = (odd << power for odd in (1, 3, 5, 7, 9, 15) for power in range(32))
        return min(length for length in lengths if length >= least)

    pixels, (height, width) = random_pixels(images), images["shape"][2:]
    axes = [axis for axis in (-2, -1) if sizes[0][axis] > 1]
    size = [quick_length(images["shape"][axis] + sizes[0][axis] - 1) for axis in axes]
    spectrum = torch.fft.rfftn(torch.rand(sizes[0], device="cuda"), size, axes)

    def run() -> torch.Tensor:
        product = torch.fft.rfftn(pixels.float(), size, axes) * spectrum
        result: torch.Tensor = torch.fft.irfftn(product, size, axes)
        return result[..., :height, :width].to(TYPES[output])

    yield "FFT", run


def pad(images: Images, widths: list[int]) -> Iterator[Call]:
    pixels, (top, left) = random_pixels(images), widths
    yield "pad", lambda: torch.nn.functional.pad(pixels, (left, left, top, top), "replicate")


def transpose(side: int) -> Iterator[Call]:
    matrix = torch.rand(side, side, device="cuda")
    yield "t().contiguous()", lambda: matrix.t().contiguous()


def scatter(
    shapes: list[list[int]], axis: int, reduction: str, deterministic: bool
) -> Iterator[Call]:
    data, updates = torch.rand(shapes[0], device="cuda"), torch.rand(shapes[2], device="cuda")
    indices = torch.randint(0, shapes[0][axis], shapes[1], device="cuda").expand(shapes[2])
    out = torch.empty_like(data)
    # The public switch does the same, but takes seconds to import the compiler.
    torch._C._set_deterministic_algorithms(deterministic)
    operands = (data, axis, indices, updates)
    if reduction == "None":
        yield "scatter", lambda: torch.scatter(*operands, out=out)
    elif reduction == "Add":
        name = "scatter_add, deterministic" if deterministic else "scatter_add"
        yield name, lambda: torch.scatter_add(*operands, out=out)
    else:
        yield "scatter_reduce", lambda: torch.scatter_reduce(*operands, "amax", out=out)


def gemm(element: str, batch: int, side: int) -> Iterator[Call]:
    dtype = TYPES[element]
    a, b = (torch.rand(batch, side, side, device="cuda", dtype=dtype) * 2 - 1 for _ in range(2))
    out = torch.empty_like(a)
    yield "bmm", lambda: torch.bmm(a, b, out=out)


def closure(function: str, shape: list[int], axes: list[int]) -> Iterator[Call]:
    means = torch.rand(3, device="cuda")
    forms: dict[str, tuple[list[torch.dtype], Callable[..., object]]] = {
        "Magnitude": ([torch.int16] * 2, lambda x, y: (x.float() ** 2 + y.float() ** 2).sqrt()),
        "Blend": ([torch.uint8] * 2, lambda a, b: ((a.short() * 3 + b) >> 2).byte()),
        "Normalise": ([torch.uint8], lambda pixels: ((pixels - means) / 64).half()),
        "SumOfSquares": ([torch.float32], lambda x: (x * x).sum(axes)),
        "SumOfBytes": ([torch.uint8], lambda x: x.sum(axes, dtype=torch.int32)),
    }
    dtypes, eager = forms[function]
    inputs = [torch.randint(0, 256, shape, device="cuda", dtype=dtype) for dtype in dtypes]
    compiled = torch.compile(eager, dynamic=False)
    yield "eager", lambda: eager(*inputs)
    yield "torch.compile", lambda: compiled(*inputs)


def median_us(run: Callable[[], object]) -> float:
    bystander = torch.zeros(EVICTION_BYTES // 4, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    run()
    while len(times) < 5 or (len(times) < REPETITIONS and sum(times) < ENOUGH_US):
        for _ in range(EVICTION_PASSES):
            bystander.max()
        start.record()
        run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3)
    return statistics.median_high(times)


def main() -> None:
    operations: dict[str, Callable[..., Iterator[Call]]] = {
        "conv2d": conv2d,
        "FFT": fft,
        "pad": pad,
        "transpose": transpose,
        "scatter": scatter,
        "gemm": gemm,
        "closure": closure,
    }
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.utils.deterministic.fill_uninitialized_memory = False
    for line in sys.stdin:
        operation, arguments = json.loads(line)
        reply: dict[str, object]
        try:
            torch._C._set_deterministic_algorithms(False)
            calls = operations[operation](**arguments)
            reply = {"Ok": [[f"PyTorch {name}", median_us(run)] for name, run in calls]}
        except (RuntimeError, AssertionError) as error:
            reply = {"Err": f"PyTorch failed: {error}"}
        print(json.dumps(reply), flush=True)


main()
