"""Times the wheel from PyTorch: on the GPU beside the Rust benchmark's figures, and on the host.

With no argument it prints the cases to give `./dev bench`. Give it that run's `--json` file.
"""

import functools
import json
import statistics
import sys
import time
from collections.abc import Callable
from pathlib import Path
from typing import Any

import torch

import selvedge as sv
import selvedge.torch as st

Work = Callable[[], object]


def gaussian(dtype: torch.dtype) -> Work:
    image = torch.randint(256, (16384, 16384), dtype=torch.uint8, device="cuda").to(dtype)
    blur = sv.Filter.gaussian(15, 15 / 6.3, border="replicate")
    return lambda: st.filter(image, blur)


def scatter(data: tuple[int, ...], updates: tuple[int, ...], axis: int) -> Work:
    own, many = torch.randn(data, device="cuda"), torch.randn(updates, device="cuda")
    indices = torch.randint(data[axis], updates, device="cuda")
    return lambda: st.scatter(own, indices, many, axis, "add")


def rows_in_place() -> Work:
    data, rows = torch.randn(200_000, 128, device="cuda"), torch.randn(1 << 21, 128, device="cuda")
    indices = torch.randint(len(data), [len(rows)], device="cuda")
    return lambda: sv.scatter(data, indices, rows, reduce="add", out=data)


CASES: dict[str, Callable[[], Work]] = {
    "gaussian_u8_15": lambda: gaussian(torch.uint8),
    "gaussian_f32_15": lambda: gaussian(torch.float32),
    "scatter_rows_add": lambda: scatter((8192, 8192), (8192, 8192), 1),
    "scatter_flat_add": lambda: scatter((1 << 24,), (1 << 26,), 0),
    "rows_f32_128": rows_in_place,
}


def device_us(work: Work) -> float:
    """The benchmark's method: the median of 21, each after reads that empty the L2 cache."""
    bystander, times = torch.zeros(64 << 20, device="cuda"), []
    work()
    for _ in range(21):
        start, end = torch.cuda.Event(enable_timing=True), torch.cuda.Event(enable_timing=True)
        for _ in range(4):
            bystander.sum()
        start.record()
        work()
        end.record()
        end.synchronize()
        times.append(1e3 * start.elapsed_time(end))
    return float(statistics.median(times))


def host_us(work: Work) -> float:
    """The median of 15 runs of 500 calls, whose kernels are too small to hold the host up."""
    times = []
    for _ in range(15):
        torch.cuda.synchronize()
        start = time.perf_counter()
        for _ in range(500):
            work()
        times.append((time.perf_counter() - start) / 500 * 1e6)
    return statistics.median(times)


def small_calls() -> dict[str, Callable[[Any], object]]:
    blur, depthwise = sv.Filter.gaussian(5), sv.DepthwiseFilter(3)
    taps, indices = torch.ones(3, 3, device="cuda"), torch.randperm(64, device="cuda")
    groups = st.presort(indices, 64)
    return {
        "Filter, called directly": lambda x: blur(x.detach() if x.requires_grad else x),
        "filter": lambda x: st.filter(x, blur),
        "filter with taps": lambda x: st.filter(x, depthwise, taps),
        "pad": lambda x: st.pad(x, 1, 1),
        "gather": lambda x: st.gather(x, indices),
        "scatter": lambda x: st.scatter(x, indices, x, reduce="add"),
        "group_softmax": lambda x: st.group_softmax(x, groups, 64),
        "group_reduce": lambda x: st.group_reduce(x, groups, 64, sources=indices),
        "PyTorch's own index_add": lambda x: x.index_add(0, indices, x),
    }


def main() -> None:
    if len(sys.argv) < 2:
        return print(*CASES)
    rust = {row["case"]: row["us"] for row in json.loads(Path(sys.argv[1]).read_text())["rows"]}
    print(f"{torch.cuda.get_device_name()}, PyTorch {torch.__version__}")
    print(f"{'µs on the GPU':28}{'Rust':>9}{'PyTorch':>9}")
    for name, prepare in CASES.items():
        ours = device_us(prepare())
        print(f"{name:28}{rust[name]:9.1f}{ours:9.1f}{ours / rust[name] - 1:+8.1%}")
    print(f"{'µs on the host':28}{'plain':>9}{'with a gradient':>17}")
    inputs = [torch.ones(64, 64, device="cuda", requires_grad=grad) for grad in (False, True)]
    for name, call in small_calls().items():
        plain, tracked = (host_us(functools.partial(call, x)) for x in inputs)
        print(f"{name:28}{plain:9.1f}{tracked:17.1f}")


if __name__ == "__main__":
    main()
