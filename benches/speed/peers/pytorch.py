"""Times PyTorch and CuPy: one line of JSON in, one out. The method is that of gpu.rs."""

import importlib
import json
import statistics
import sys
import warnings
from collections.abc import Callable, Iterator
from functools import partial, reduce
from itertools import cycle
from typing import NotRequired, TypedDict

import torch
import torch.utils.deterministic

Step = Callable[[], object]
# A name, what is timed, and perhaps what comes before each repetition.
Call = tuple[str, Step] | tuple[str, Step, Step]

EVICTION_BYTES = 256 << 20
EVICTION_PASSES = 4
REPETITIONS = 21
ENOUGH_US = 60_000
VERY_SLOW_US = 100_000
TYPES = {
    "u8": torch.uint8,
    "i8": torch.int8,
    "u16": torch.uint16,
    "i16": torch.int16,
    "u32": torch.uint32,
    "i32": torch.int32,
    "i64": torch.int64,
    "f16": torch.float16,
    "bf16": torch.bfloat16,
    "f32": torch.float32,
    "f64": torch.float64,
}
REDUCTIONS = {"add": "sum", "mul": "prod", "max": "amax", "min": "amin", "mean": "mean"}


class Images(TypedDict):
    element: str
    shape: list[int]
    interleaved: bool


class Filter(TypedDict):
    images: Images
    output: str
    changes_layout: bool
    size: list[int]
    # Each count of passes to try: 1 for a matrix, and 2 for factors.
    passes: list[int]
    stride: list[int]
    # The images and the channels that have taps of their own, or 1.
    sets: list[int]
    has_gains: bool
    compiled: bool
    # "Input" or "Taps", to time that gradient in place of the output.
    gradient: str | None


class Spread(TypedDict):
    kind: str
    amount: NotRequired[int]


class Indexed(TypedDict):
    operation: str
    element: str
    many: list[int]
    few: list[int]
    axis: int
    spread: Spread
    reduction: str
    in_place: bool
    deterministic: bool


def random_pixels(images: Images) -> torch.Tensor:
    pixels = torch.randint(0, 256, images["shape"], device="cuda", dtype=torch.uint8)
    layout = torch.channels_last if images["interleaved"] else torch.contiguous_format
    return pixels.to(TYPES[images["element"]], memory_format=layout)


def sum_type(work: Filter) -> torch.dtype:
    """Integers go through f32."""
    if "f64" in (work["images"]["element"], work["output"]):
        return torch.float64
    return TYPES[work["output"]] if "f16" in work["output"] else torch.float32


def finish(work: Filter, sums: torch.Tensor) -> torch.Tensor:
    """In the output's type and layout."""
    if not work["changes_layout"]:
        return sums.to(TYPES[work["output"]])
    layout = torch.contiguous_format if work["images"]["interleaved"] else torch.channels_last
    return sums.to(TYPES[work["output"]], memory_format=layout).contiguous(memory_format=layout)


def margins(taps: torch.Tensor) -> list[int]:
    rows, columns = taps.shape[2:]
    return [columns // 2, (columns - 1) // 2, rows // 2, (rows - 1) // 2]


def shifted(
    x: torch.Tensor, taps: torch.Tensor, stride: list[int], is_padded: bool = True
) -> torch.Tensor:
    """The compiler can fuse these sums with what surrounds them, and cannot fuse conv2d."""
    (rows, columns), (down, across) = taps.shape[2:], stride
    x = torch.nn.functional.pad(x, margins(taps)) if is_padded else x
    windows = x.unfold(2, rows, down).unfold(3, columns, across)
    places = [(y, x) for y in range(rows) for x in range(columns)]
    terms = [windows[..., y, x] * taps[:, :, None, y, x] for y, x in places]
    return sum(terms[1:], terms[0])


def conv2d(work: Filter) -> Iterator[Call]:
    """Depthwise, with zeros for a border. Gains are part of the taps, and deltas are a bias."""
    pixels, dtype = random_pixels(work["images"]), sum_type(work)
    (height, width), (down, across) = work["size"], work["stride"]
    # Images with taps of their own are the channels of a single one.
    shape = [1, -1, *pixels.shape[2:]] if work["sets"][0] > 1 else pixels.shape
    groups = pixels.shape[1] * work["sets"][0]
    deltas = torch.rand(groups, device="cuda", dtype=dtype) if work["has_gains"] else None

    def taps(rows: int, columns: int) -> torch.Tensor:
        return torch.rand(groups, 1, rows, columns, device="cuda", dtype=dtype) / (rows * columns)

    matrix, row, column = taps(height, width), taps(1, width), taps(height, 1)

    def convolve(
        x: torch.Tensor, taps: torch.Tensor, stride: list[int], bias: torch.Tensor | None = None
    ) -> torch.Tensor:
        padding = [side // 2 for side in taps.shape[2:]]
        return torch.nn.functional.conv2d(x, taps, bias, stride, padding, groups=groups)

    def run(passes: int, x: torch.Tensor) -> torch.Tensor:
        x = x.reshape(shape).to(dtype)
        if passes == 1:
            x = convolve(x, matrix, [down, across], deltas)
        else:
            x = convolve(convolve(x, row, [1, across]), column, [down, 1], deltas)
        return finish(work, x.reshape(*pixels.shape[:2], *x.shape[2:]))

    def run_shifted(x: torch.Tensor) -> torch.Tensor:
        x = x.reshape(shape)
        if 2 in work["passes"]:
            x = shifted(shifted(x, row, [1, across]), column, [down, 1])
        else:
            x = shifted(x, matrix, [down, across])
        x = x if deltas is None else x + deltas[:, None, None]
        return finish(work, x.reshape(*pixels.shape[:2], *x.shape[2:]))

    def backward(passes: int, x: torch.Tensor) -> Step:
        """Only the backward pass is timed. It has what the forward pass saved."""
        x, weights = x.detach(), [matrix] if passes == 1 else [row, column]
        leaves = weights if work["gradient"] == "Taps" else [x]
        leaves = [leaf.requires_grad_() for leaf in leaves]
        output = run(passes, x)
        gradient = torch.rand_like(output)
        return partial(torch.autograd.grad, output, leaves, gradient, retain_graph=True)

    layouts = {"": pixels}
    if pixels.shape[1] > 4 and not work["changes_layout"]:
        layouts = {
            "": pixels.contiguous(),
            ", NHWC": pixels.contiguous(memory_format=torch.channels_last),
        }
    for passes in work["passes"]:
        name = "conv2d" if passes == 1 else "conv2d, twice"
        for layout, x in layouts.items():
            if work["gradient"]:
                yield f"{name}{layout}, backward", backward(passes, x)
            else:
                yield name + layout, partial(run, passes, x)
    if work["compiled"] and not work["gradient"]:
        forms = {"conv2d": partial(run, work["passes"][0]), "shifted sums": run_shifted}
        for name, form in forms.items():
            yield f"torch.compile of {name}", partial(torch.compile(form, dynamic=False), pixels)


def fused(recipe: str, images: Images, side: int) -> Iterator[Call]:
    """The recipes, with zeros for a border. SSIM has none."""
    first, second = random_pixels(images), random_pixels(images)
    sides = {"Sobel": [side, side], "Difference": [side // 2 | 1, side]}.get(recipe, [side])
    planes, is_padded = 4 if recipe == "Ssim" else first.shape[1], recipe != "Ssim"
    lines = [torch.rand(planes, 1, 1, n, device="cuda") / n for n in sides]
    factors = [[line, line.mT.contiguous()] for line in lines]
    matrices = [[line * line.mT] for line in lines]

    def convolved(x: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
        padding = [n // 2 * is_padded for n in taps.shape[2:]]
        return torch.nn.functional.conv2d(x.float(), taps, padding=padding, groups=planes)

    def summed(x: torch.Tensor, taps: torch.Tensor) -> torch.Tensor:
        return shifted(x, taps, [1, 1], is_padded)

    def to_bytes(x: torch.Tensor) -> torch.Tensor:
        return x.round().clamp(0, 255).byte()

    def run(
        apply: Callable[[torch.Tensor, torch.Tensor], torch.Tensor],
        sets: list[list[torch.Tensor]],
        x: torch.Tensor,
        y: torch.Tensor,
    ) -> torch.Tensor:
        if recipe == "Ssim":
            x = torch.cat([x, y, x * x + y * y, x * y], 1)
        elif recipe == "Alpha":
            x = torch.cat([x[:, :3] * x[:, 3:].float(), x[:, 3:]], 1)
        sums = [reduce(apply, passes, x) for passes in sets]
        if recipe == "Unsharp":
            detail = x - sums[0]
            return to_bytes(torch.where(detail.abs() < 4, x, x + 0.75 * detail))
        if recipe == "Sobel":
            return to_bytes((sums[0] * sums[0] + sums[1] * sums[1]).sqrt())
        if recipe == "Difference":
            return sums[0] - sums[1]
        if recipe == "Alpha":
            return to_bytes(torch.cat([sums[0][:, :3] / sums[0][:, 3:], sums[0][:, 3:]], 1))
        a, b, squares, product = sums[0].unbind(1)
        power, joint = a * a + b * b, a * b
        above = (2 * joint + 1e-4) * (2 * (product - joint) + 9e-4)
        return (above / ((power + 1e-4) * (squares - power + 9e-4))).mean([1, 2])

    ways = {"conv2d": (convolved, factors), "shifted sums": (summed, factors)}
    if side <= 5:
        ways |= {"2-D conv2d": (convolved, matrices), "2-D shifted sums": (summed, matrices)}
    for name, way in ways.items():
        if way[0] is convolved:
            yield f"eager {name}", partial(run, *way, first, second)
        torch.compiler.reset()
        compiled = torch.compile(partial(run, *way), dynamic=False)
        yield f"torch.compile of {name}", partial(compiled, first, second)


def fft(work: Filter) -> Iterator[Call]:
    """With zeros for a border, and the spectrum of the taps made beforehand, gains included."""

    def quick_length(least: int) -> int:
        lengths = (odd << power for odd in (1, 3, 5, 7, 9, 15) for power in range(32))
        return min(length for length in lengths if length >= least)

    pixels, shape, taps = random_pixels(work["images"]), work["images"]["shape"], work["size"]
    dtype = torch.promote_types(sum_type(work), torch.float32)
    axes = [axis for axis in (-2, -1) if taps[axis] > 1]
    size = [quick_length(shape[axis] + taps[axis] - 1) for axis in axes]
    sets = [1, shape[1]] if work["has_gains"] else work["sets"]
    spectrum = torch.fft.rfftn(torch.rand(sets + taps, device="cuda", dtype=dtype), size, axes)
    deltas, (down, across) = torch.rand(shape[1], 1, 1, device="cuda"), work["stride"]

    def run() -> torch.Tensor:
        product = torch.fft.rfftn(pixels.to(dtype), size, axes) * spectrum
        sums = torch.fft.irfftn(product, size, axes)[..., : shape[2] : down, : shape[3] : across]
        return finish(work, sums + deltas if work["has_gains"] else sums)

    yield "FFT", run


def ndimage(
    types: list[str], shape: list[int], sizes: list[list[int]], is_gaussian: bool
) -> Iterator[Call]:
    """CuPy, on the stream that PyTorch times. `sizes` has each axis, with its count of taps."""
    # Only here: they are slow to import, and may be missing.
    cupy, filters = map(importlib.import_module, ("cupy", "cupyx.scipy.ndimage"))
    pixels = torch.randint(0, 256, shape, device="cuda", dtype=torch.uint8).to(TYPES[types[0]])
    source, out = map(cupy.from_dlpack, (pixels, torch.empty_like(pixels, dtype=TYPES[types[1]])))
    axes, lens = zip(*sizes, strict=True)

    def correlate(factors: list[object], between: object) -> None:
        x = source
        for axis, taps, to in zip(axes, factors, cycle([out, between]), strict=False):
            x = filters.correlate1d(x, taps, axis, to)

    if is_gaussian:
        sigmas, radii = [n / 6.3 for n in lens], [n // 2 for n in lens]
        blur = partial(filters.gaussian_filter, output=out, radius=radii, axes=axes)
        yield "gaussian_filter", partial(blur, source, sigmas)
    else:
        factors = [cupy.from_dlpack(torch.rand(n, device="cuda") / n) for n in lens]
        yield "correlate1d", partial(correlate, factors, cupy.empty_like(out))
    cupy.get_default_memory_pool().free_all_blocks()


def pad(images: Images, widths: list[int]) -> Iterator[Call]:
    pixels, (top, left) = random_pixels(images), widths
    yield "pad", lambda: torch.nn.functional.pad(pixels, (left, left, top, top), "replicate")


def transpose(side: int) -> Iterator[Call]:
    matrix = torch.rand(side, side, device="cuda")
    yield "t().contiguous()", lambda: matrix.t().contiguous()


def cast(types: list[str], shape: list[int], axes: list[int]) -> Iterator[Call]:
    source = torch.randint(0, 128, shape, device="cuda", dtype=torch.uint8).to(TYPES[types[0]])
    permuted = source.permute(axes)
    out = torch.empty(permuted.shape, device="cuda", dtype=TYPES[types[1]])
    yield "copy_", lambda: out.copy_(permuted)


def random_indices(work: Indexed) -> torch.Tensor:
    """As spread.rs has them: one a row, or one an element where the operation takes that."""
    axis, kind, amount = work["axis"], work["spread"]["kind"], work["spread"].get("amount", 0)
    shape = work["many"] if work["operation"] in ("Columns", "Last") else work["many"][:1]
    count, targets = shape[axis], work["few"][axis]
    if kind == "Skewed":
        return (torch.rand(shape, device="cuda", dtype=torch.float64) ** 6 * targets).long()
    indices = torch.randint(0, targets, shape, device="cuda")
    if kind == "Sorted":
        return indices.sort(axis).values
    if kind == "Hot":
        return indices * (torch.rand(shape, device="cuda") >= amount / 100)
    if kind == "Runs":
        return indices.index_select(axis, torch.arange(count, device="cuda") // amount)
    if kind == "Pair":
        indices.movedim(axis, -1).copy_(torch.arange(count, device="cuda") % 2 * (targets // 2))
    return indices


def random_values(work: Indexed, shape: list[int]) -> torch.Tensor:
    """Products stay away from 0 and infinity, where a compare-and-swap would never be retried."""
    dtype, is_factor = TYPES[work["element"]], work["reduction"] == "mul"
    if not dtype.is_floating_point:
        return (torch.randint(0, 128, shape, device="cuda") | int(is_factor)).to(dtype)
    centred = torch.rand(shape, device="cuda") * 2 - 1
    return (1 + centred / 256 if is_factor else centred).to(dtype)


def offsets_of(indices: torch.Tensor, targets: int) -> torch.Tensor:
    return torch.searchsorted(indices.sort().values, torch.arange(targets + 1, device="cuda"))


def per_element(indices: torch.Tensor, shape: list[int]) -> torch.Tensor:
    return indices[:, None].expand(shape) if indices.dim() < len(shape) else indices


def scatter(work: Indexed, indices: torch.Tensor) -> Iterator[Call]:
    data, updates = random_values(work, work["few"]), random_values(work, work["many"])
    out, how = torch.empty_like(data), REDUCTIONS.get(work["reduction"])
    # Sums, and plain replacement, have calls of their own.
    names = {None: ("scatter", "index_copy"), "sum": ("scatter_add", "index_add")}
    by_element, by_row = names.get(how, ("scatter_reduce", "index_reduce"))
    ways = {by_element: per_element(indices, work["many"])}
    is_whole = work["operation"] in ("Rows", "Nd", "Group")
    if indices.dim() == 1 and (work["in_place"] or is_whole):
        ways[by_row] = indices
    for name, index in ways.items():
        operands = [work["axis"], index, updates, *([] if how in names else [how])]
        mode = ", deterministic" if work["deterministic"] else ""
        if work["in_place"]:
            run = partial(getattr(out, f"{name}_"), *operands)
            yield f"{name}_{mode}", run, partial(out.copy_, data)
        else:
            yield f"{name}{mode}", partial(getattr(torch, name), data, *operands, out=out)

    if not (is_whole and how and updates.is_floating_point()):
        return
    targets = len(data)
    if how == "sum" and updates[0].numel() >= 16:
        backward = torch.ops.aten.embedding_dense_backward
        yield "embedding backward", partial(backward, updates, indices, targets, -1, False)
    # For a grouping, the rows count as sorted beforehand.
    if work["spread"]["kind"] == "Sorted" or work["operation"] == "Group":
        segments = partial(torch.segment_reduce, offsets=offsets_of(indices, targets), unsafe=True)
        yield "segment_reduce", partial(segments, updates, how.removeprefix("a"))


def gather(work: Indexed, indices: torch.Tensor) -> Iterator[Call]:
    table = random_values(work, work["few"])
    out, index = table.new_empty(work["many"]), per_element(indices, work["many"])
    yield "index_select", lambda: torch.index_select(table, 0, indices, out=out)
    yield "gather", lambda: torch.gather(table, 0, index, out=out)


def spmm(work: Indexed, indices: torch.Tensor) -> Iterator[Call]:
    nodes, edges = work["few"][0], len(indices)
    table = random_values(work, work["few"]).reshape(nodes, -1)
    sources = torch.randint(0, nodes, [edges], device="cuda")
    columns = (indices * nodes + sources).sort().values % nodes
    parts = (offsets_of(indices, nodes).int(), columns.int(), random_values(work, [edges]))
    # An edge may repeat, which the product allows and the check does not.
    matrix = torch.sparse_csr_tensor(*parts, size=(nodes, nodes), check_invariants=False)
    yield "CSR @ dense (cuSPARSE)", lambda: matrix @ table


def softmax(work: Indexed, indices: torch.Tensor) -> Iterator[Call]:
    # Only here: it is slow to import, and may be missing.
    run = importlib.import_module("torch_geometric.utils").softmax
    scores, groups = random_values(work, work["many"]), work["few"][0]
    yield "Geometric softmax", partial(run, scores, indices, num_nodes=groups)
    if work["spread"]["kind"] == "Sorted":
        yield "Geometric softmax, by offsets", partial(run, scores, ptr=offsets_of(indices, groups))


def indexed(work: Indexed, peer: str) -> Iterator[Call]:
    way = {"Gather": gather, "Spmm": spmm, "Softmax": softmax}.get(work["operation"], scatter)
    indices = random_indices(work)
    # The public switch does the same, but takes seconds to import the compiler.
    torch._C._set_deterministic_algorithms(work["deterministic"])
    return (call for call in way(work, indices) if f"PyTorch {call[0]}".startswith(peer))


def gemm(
    element: str,
    shapes: list[list[int]],
    transposed: list[bool],
    gap: int,
    has_vector: bool,
    has_bias: bool,
    activation: str,
) -> Iterator[Call]:
    def operand(side: int) -> torch.Tensor:
        matrices, lines, length = shapes[side]
        parent = torch.rand(matrices, lines, length + gap, device="cuda", dtype=TYPES[element])
        view = (parent * 2 - 1)[:, :, :length]
        return (view.mT if transposed[side] else view).squeeze(0)

    a, b = operand(0), operand(1)
    bias = torch.rand(b.shape[-1], device="cuda", dtype=b.dtype)
    b = b[:, 0] if has_vector else b
    out = torch.matmul(a, b)
    finish: Callable[[torch.Tensor], object] = {
        "None": lambda sums: sums,
        "Relu": torch.relu_,
        "Gelu": lambda sums: torch.nn.functional.gelu(sums, approximate="tanh"),
    }[activation]
    if not has_bias:
        name = "bmm" if a.dim() == b.dim() == 3 else "matmul"
        yield name, lambda: finish(torch.matmul(a, b, out=out))
    elif a.dim() == b.dim() == 3:
        yield "baddbmm", lambda: finish(torch.baddbmm(bias, a, b, out=out))
    elif b.dim() != 2 or not (a.dim() == 2 or a.is_contiguous()):
        yield "matmul and add", lambda: finish(torch.matmul(a, b, out=out).add_(bias))
    else:
        rows, results = a.flatten(0, -2), out.flatten(0, -2)
        if activation == "None":
            yield "addmm", lambda: torch.addmm(bias, rows, b, out=results)
        else:
            # What the compiler calls: one launch, with cuBLASLt's epilogue.
            fused, gelu = torch._addmm_activation, activation == "Gelu"
            yield "_addmm_activation", lambda: fused(bias, rows, b, use_gelu=gelu, out=results)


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


def median_us(run: Step, prepare: Step = lambda: None) -> float:
    bystander = torch.zeros(EVICTION_BYTES // 4, device="cuda")
    start, end = (torch.cuda.Event(enable_timing=True) for _ in range(2))
    times: list[float] = []
    least = 5
    prepare()
    run()
    while len(times) < least or (len(times) < REPETITIONS and sum(times) < ENOUGH_US):
        prepare()
        for _ in range(EVICTION_PASSES):
            bystander.max()
        start.record()
        run()
        end.record()
        end.synchronize()
        times.append(start.elapsed_time(end) * 1e3)
        if times[0] > VERY_SLOW_US:
            least = 1
    return statistics.median_high(times)


def main() -> None:
    operations: dict[str, Callable[..., Iterator[Call]]] = {
        "conv2d": conv2d,
        "fused": fused,
        "FFT": fft,
        "ndimage": ndimage,
        "pad": pad,
        "transpose": transpose,
        "cast": cast,
        "indexed": indexed,
        "gemm": gemm,
        "closure": closure,
    }
    warnings.filterwarnings("ignore", ".* in beta")
    torch.backends.cudnn.benchmark = True
    torch.backends.cudnn.allow_tf32 = False
    torch.backends.cuda.matmul.allow_tf32 = False
    torch.utils.deterministic.fill_uninitialized_memory = False
    for line in sys.stdin:
        operation, arguments = json.loads(line)
        library = "CuPy" if operation == "ndimage" else "PyTorch"
        reply: dict[str, object]
        try:
            torch._C._set_deterministic_algorithms(False)
            calls = operations[operation](**arguments)
            reply = {"Ok": [[f"{library} {call[0]}", median_us(*call[1:])] for call in calls]}
        except (RuntimeError, AssertionError, ImportError) as error:
            reply = {"Err": f"{library} failed: {error}"}
        print(json.dumps(reply), flush=True)


main()
