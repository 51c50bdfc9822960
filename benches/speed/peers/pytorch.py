"""Times PyTorch for the benchmark: one line of JSON in, one out. The method is that of gpu.rs."""

import json
import statistics
import sys
from collections.abc import Callable

import torch
import torch.utils.deterministic

Call = tuple[str, Callable[[], object]]

EVICTION_BYTES = 256 << 20
EVICTION_PASSES = 4
REPETITIONS = 21
ENOUGH_US = 60_000


def transpose(side: int) -> Call:
    matrix = torch.rand(side, side, device="cuda")
    return "t().contiguous()", lambda: matrix.t().contiguous()


def scatter(shapes: list[list[int]], axis: int, reduction: str, deterministic: bool) -> Call:
    data, updates = torch.rand(shapes[0], device="cuda"), torch.rand(shapes[2], device="cuda")
    indices = torch.randint(0, shapes[0][axis], shapes[1], device="cuda").expand(shapes[2])
    out = torch.empty_like(data)
    # The public switch does the same, but takes seconds to import the compiler.
    torch._C._set_deterministic_algorithms(deterministic)
    if reduction == "None":
        return "scatter", lambda: torch.scatter(data, axis, indices, updates, out=out)
    if reduction == "Add":
        name = "scatter_add, deterministic" if deterministic else "scatter_add"
        return name, lambda: torch.scatter_add(data, axis, indices, updates, out=out)
    return "scatter_reduce", lambda: torch.scatter_reduce(
        data, axis, indices, updates, "amax", out=out
    )


def gemm(element: str, batch: int, side: int) -> Call:
    dtype = {"f16": torch.float16, "f32": torch.float32}[element]
    a, b = (torch.rand(batch, side, side, device="cuda", dtype=dtype) * 2 - 1 for _ in range(2))
    out = torch.empty_like(a)
    return "bmm", lambda: torch.bmm(a, b, out=out)


def closure(function: str, shape: list[int], axes: list[int]) -> Call:
    """The faster of the eager and the compiled form."""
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
    calls = [("eager", lambda: eager(*inputs)), ("torch.compile", lambda: compiled(*inputs))]
    return min(calls, key=lambda call: median_us(call[1]))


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
    operations: dict[str, Callable[..., Call]] = {
        "transpose": transpose,
        "scatter": scatter,
        "gemm": gemm,
        "closure": closure,
    }
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.utils.deterministic.fill_uninitialized_memory = False
    for line in sys.stdin:
        operation, arguments = json.loads(line)
        reply: dict[str, object]
        try:
            torch._C._set_deterministic_algorithms(False)
            name, run = operations[operation](**arguments)
            reply = {"Ok": [f"PyTorch {name}", median_us(run)]}
        except (RuntimeError, AssertionError) as error:
            reply = {"Err": f"PyTorch failed: {error}"}
        print(json.dumps(reply), flush=True)


main()
