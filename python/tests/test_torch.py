"""The registered operators. The references are PyTorch's own, on the CPU."""

import importlib.util
from pathlib import Path

import pytest
import torch
import torch.nn.functional as F
from support import BORDERS, HAS_GPU, needs_gpu
from torch.autograd import gradcheck, gradgradcheck
from torch.utils._python_dispatch import TorchDispatchMode

import selvedge as sv
import selvedge.torch as st

PLACE = "cuda" if HAS_GPU else "cpu"
BLUR = sv.Filter.gaussian(3, 1.0, layout="planar", stride=2, output_layout="interleaved", delta=1)
SIGNALS = sv.Filter([[1, 2, 4]], axis=0, stride=(1, 2))
VOLUME = sv.VolumeFilter([1, 2], [3, 1], [1, 0, 2], border="wrap")
DEPTHWISE = sv.DepthwiseFilter(
    (2, 3), layout="interleaved", output_layout="planar", border="reflect"
)
TARGETS = torch.tensor([2, 0, 2, 3, 0, 2], device=PLACE)
SOURCES = torch.tensor([1, 1, 0, 3, 2, 0], device=PLACE)
ELEMENTS = torch.tensor([[0, 2, 2], [1, 1, 3]], device=PLACE)

# Each is a function, and the shapes of its arguments.
CASES = {
    "filter": (lambda x: st.filter(x, BLUR), [(2, 5, 4)]),
    "signals": (lambda x: st.filter(x, SIGNALS), [(5, 2)]),
    "volume": (lambda x: st.filter(x, VOLUME), [(2, 3, 4)]),
    "matrices": (lambda x, taps: st.filter(x, DEPTHWISE, taps), [(4, 3, 2), (2, 2, 3)]),
    "factors": (lambda x, *taps: st.filter(x, DEPTHWISE, taps), [(4, 3, 2), (2,), (2, 3)]),
    "pad": (lambda x: st.pad(x, (1, 4), 2, border="reflect"), [(3, 2)]),
    "constant": (
        lambda x: st.pad(x, 1, 0, border="constant", value=(1, 2), layout="interleaved"),
        [(2, 3, 2)],
    ),
    "gather": (lambda x: st.gather(x, ELEMENTS, 1), [(2, 4)]),
    "gather rows": (lambda x: st.gather(x, SOURCES, ignore_index=1), [(4, 2)]),
    "scatter rows": (
        lambda x, y: st.scatter(x, TARGETS, y, reduce="sum", ignore_index=0),
        [(4, 2), (6, 2)],
    ),
    "scatter max": (lambda x, y: st.scatter(x, ELEMENTS, y, 1, "max"), [(2, 4), (2, 3)]),
    "scatter none": (lambda x, y: st.scatter(x, TARGETS, y, deterministic=True), [(4, 2), (6, 2)]),
    "scatter mul": (lambda x, y: st.scatter(x, ELEMENTS, y, 1, "mul"), [(2, 4), (2, 3)]),
    "softmax": (lambda x: st.group_softmax(x, TARGETS, 4), [(6, 2)]),
    "mean": (lambda x: st.group_reduce(x, TARGETS, 4, "mean"), [(6, 2)]),
    "gather and add": (
        lambda x, w: st.group_reduce(x, TARGETS, 4, sources=SOURCES, weights=w),
        [(5, 2), (6,)],
    ),
    "gather and max": (
        lambda x, w: st.group_reduce(x, TARGETS, 4, "max", sources=SOURCES, weights=w),
        [(5, 2), (6, 2)],
    ),
}
each_case = pytest.mark.parametrize(("function", "shapes"), CASES.values(), ids=CASES)


def leaves(*shapes, dtype=torch.float64, seed=0):
    generator = torch.Generator().manual_seed(seed)
    tensors = [torch.randn(shape, dtype=dtype, generator=generator) for shape in shapes]
    return [tensor.to(PLACE).requires_grad_() for tensor in tensors]


def with_gradients(function, arguments):
    result = function(*arguments)
    weights = torch.arange(result.numel(), device=result.device).view(result.shape) % 5 + 1
    return [result.detach(), *torch.autograd.grad((result * weights).sum(), arguments)]


def assert_same(ours, theirs, arguments):
    on_cpu = [tensor.detach().cpu().requires_grad_() for tensor in arguments]
    actual, expected = with_gradients(ours, arguments), with_gradients(theirs, on_cpu)
    torch.testing.assert_close(actual, expected, check_device=False)


@each_case
def test_gradcheck(function, shapes):
    assert gradcheck(function, leaves(*shapes), nondet_tol=1e-12)


@pytest.mark.parametrize(
    "name", ["filter", "constant", "gather", "scatter rows", "scatter max", "scatter none"]
)
def test_second_derivatives(name):
    function, shapes = CASES[name]
    assert gradgradcheck(function, leaves(*shapes), nondet_tol=1e-12, fast_mode=True)


def test_a_missing_derivative_is_refused():
    (scores,) = leaves(6)
    loss = st.group_softmax(scores, TARGETS, 4).square().sum()
    with pytest.raises(NotImplementedError, match="second derivative"):
        torch.autograd.grad(loss, scores, create_graph=True)[0].sum().backward()
    with pytest.raises(NotImplementedError, match="second derivative"):
        gradgradcheck(CASES["scatter mul"][0], leaves(*CASES["scatter mul"][1]))
    with pytest.raises(NotImplementedError, match="jvp"), torch.autograd.forward_ad.dual_level():
        st.gather(torch.autograd.forward_ad.make_dual(scores.detach(), scores.detach()), TARGETS)


@each_case
def test_opcheck(function, shapes):
    calls = {}

    class Record(TorchDispatchMode):
        def __torch_dispatch__(self, operator, types, arguments, keywords=None):
            if operator.namespace == "selvedge":
                calls.setdefault(operator, arguments)
            return operator(*arguments, **keywords or {})

    with Record():
        with_gradients(function, leaves(*shapes))
    assert len(calls) >= 2
    for number, (operator, arguments) in enumerate(calls.items()):
        # The first is the forward pass.
        arguments = [
            it.detach().requires_grad_(number == 0 and it.is_floating_point())
            if torch.is_tensor(it)
            else it
            for it in arguments
        ]
        torch.library.opcheck(operator, tuple(arguments))


@pytest.mark.parametrize("dynamic", [False, True])
def test_every_operator_compiles_into_one_graph(dynamic):
    def all_cases(*arguments):
        results, arguments = [], list(arguments)
        for function, shapes in CASES.values():
            results.append(function(*arguments[: len(shapes)]).flatten())
            arguments = arguments[len(shapes) :]
        return torch.cat(results)

    # On the CPU, Inductor would spend a minute in a C++ compiler.
    backend = "inductor" if HAS_GPU else "aot_eager"
    torch.compiler.reset()
    compiled = torch.compile(all_cases, fullgraph=True, dynamic=dynamic, backend=backend)
    arguments = leaves(*(shape for _, shapes in CASES.values() for shape in shapes))
    torch.testing.assert_close(
        with_gradients(compiled, arguments), with_gradients(all_cases, arguments)
    )


@pytest.mark.parametrize(
    ("border", "mode"),
    [("constant",) * 2, ("replicate",) * 2, ("reflect101", "reflect"), ("wrap", "circular")],
)
def test_filters_and_padding_are_pytorchs(border, mode):
    operation = sv.DepthwiseFilter((3, 5), layout="planar", border=border, stride=2)
    assert_same(
        lambda x, taps: st.filter(x, operation, taps),
        lambda x, taps: F.conv2d(F.pad(x, (2, 2, 1, 1), mode), taps[:, None], stride=2, groups=3),
        leaves((2, 3, 6, 7), (3, 3, 5), dtype=torch.float32),
    )
    assert_same(
        lambda x: st.pad(x, (1, 2), (0, 3), border=border, layout="planar"),
        lambda x: F.pad(x, (0, 3, 1, 2), mode),
        leaves((2, 4, 5)),
    )


@pytest.mark.parametrize("border", BORDERS)
def test_the_gradient_holds_for_every_border(border):
    operation = sv.Filter([[1, 2, 0, 4], [3, -1, 5, 1]], border=border)
    assert gradcheck(lambda x: st.filter(x, operation), leaves((3, 5)))


@pytest.mark.parametrize("reduce", ["sum", "prod", "mean", "amax", "amin"])
@pytest.mark.parametrize("include_self", [True, False])
def test_scatter_and_its_gradients_are_pytorchs(reduce, include_self):
    # Ties, and one and two zeros in a product. No left-out value equals a result, which PyTorch counts.
    data = [[0, 5, 7, 0], [6, 9, 4, 8]] if include_self else [[7, 5, 7, 0], [6, 9, 4, 8]]
    arguments = [
        torch.tensor(it, dtype=torch.float64, device=PLACE, requires_grad=True)
        for it in (data, [[0, 0, 3], [2, 2, 1]])
    ]
    assert_same(
        lambda x, y: st.scatter(x, ELEMENTS, y, 1, reduce, include_self=include_self),
        lambda x, y: x.scatter_reduce(1, ELEMENTS.cpu(), y, reduce, include_self=include_self),
        arguments,
    )


@pytest.mark.parametrize(("indices", "shape"), [(ELEMENTS, (2, 3)), (TARGETS, (2, 6))])
def test_only_the_update_that_was_kept_has_a_gradient(indices, shape):
    equal = torch.ones(shape, dtype=torch.float64, device=PLACE, requires_grad=True)
    function = lambda x, y: st.scatter(x, indices, y, -1, deterministic=True).mul_(2)  # noqa: E731
    assert gradcheck(function, [*leaves((2, 4)), equal])


@pytest.mark.parametrize("reduce", ["none", "min", "mul"])
def test_what_a_scatter_leaves_out_has_no_gradient_even_if_it_is_infinite(reduce):
    data, indices = (
        torch.ones(2, device=PLACE, requires_grad=True),
        torch.tensor([0, 9], device=PLACE),
    )
    updates = torch.tensor([0, torch.nan], device=PLACE, requires_grad=True)
    st.scatter(data, indices, updates, reduce=reduce, ignore_index=9).sqrt().sum().backward()
    assert (data.grad.tolist(), updates.grad.tolist()) == ([0, 0.5], [torch.inf, 0])


def test_the_widths_of_a_pad_may_be_symbols():
    torch.compiler.reset()
    options = {"dynamic": True, "fullgraph": True, "backend": "aot_eager"}
    compiled = torch.compile(lambda x: st.pad(x, (0, -x.shape[0] % 16), 0), **options)
    for height in range(3, 15):
        assert compiled(torch.ones(height, 2, device=PLACE)).shape == (16, 2)
    zero, large = torch.zeros(1, 1, dtype=torch.int64, device=PLACE), 2**53 + 1
    assert torch.ops.selvedge.pad(zero, [0, 0], [1, 0], "constant", [large], None)[0, 0] == large


def test_autocast_gives_the_weights_the_type_of_the_rows():
    rows, weights = torch.ones(6, device=PLACE, dtype=torch.bfloat16), torch.ones(6, device=PLACE)
    with torch.autocast(PLACE, torch.bfloat16):
        assert st.group_reduce(rows, TARGETS, 4, weights=weights).tolist() == [2, 0, 3, 1]


def test_grouped_operators_are_pytorchs():
    targets, sources = TARGETS.cpu(), SOURCES.cpu()

    def attention(table, scores):
        shares = scores.exp() / scores.new_zeros(4).index_add(0, targets, scores.exp())[targets]
        return table.new_zeros(4, 3).index_add(0, targets, table[sources] * shares[:, None])

    for to, of in [(TARGETS, SOURCES), (st.presort(TARGETS, 4), st.presort(SOURCES, 5))]:
        assert_same(
            lambda x, y, to=to, of=of: st.group_reduce(
                x, to, 4, sources=of, weights=st.group_softmax(y, to, 4)
            ),
            attention,
            leaves((5, 3), (6,)),
        )


def test_presorted_indices_are_sorted_once_and_never_stale(monkeypatch):
    from selvedge.torch import _groups

    indices, ones, sorts = st.presort(TARGETS, 4), torch.ones(6, device=PLACE), []
    monkeypatch.setattr(
        _groups, "_sort", lambda *it, sort=_groups._sort: sorts.append(1) or sort(*it)
    )
    assert st.group_reduce(ones, indices, 4).tolist() == [2, 0, 3, 1] and not sorts
    assert st.group_reduce(ones[:2], indices[:2], 4).tolist() == [1, 0, 1, 0]
    assert st.group_reduce(ones, indices, 5).tolist() == [2, 0, 3, 1, 0]
    assert st.group_reduce(ones, indices.fill_(1), 4).tolist() == [0, 6, 0, 0]
    address = indices.data_ptr()
    del indices
    assert address not in _groups._sorted


def test_a_lazily_negated_view_is_resolved():
    ones = torch.ones(2, 2, device=PLACE)
    negated = torch.complex(ones, ones).conj().imag
    assert negated.is_neg() and st.filter(negated, sv.Filter([[2]])).eq(-2).all()


def test_integers_and_other_result_types():
    image = torch.arange(12, dtype=torch.uint8, device=PLACE).view(3, 4)
    result = st.filter(
        image, sv.Convolution([[1, 1]], scale=1, border="constant"), dtype=torch.int16
    )
    assert result[1].tolist() == [4, 9, 11, 13] and result.dtype == torch.int16
    (halves,) = leaves((3, 4), dtype=torch.bfloat16)
    st.filter(halves, sv.Filter([[2]]), dtype=torch.float32).sum().backward()
    assert halves.grad.eq(2).all()
    with pytest.raises(TypeError, match="DepthwiseFilter"):
        st.filter(image, DEPTHWISE)


@pytest.fixture
def deterministic():
    torch.use_deterministic_algorithms(True)
    yield
    torch.use_deterministic_algorithms(False)


def test_deterministic_algorithms_are_followed(deterministic):
    count = 1 << 20 if HAS_GPU else 1 << 12
    (updates,) = leaves(count, dtype=torch.float32)
    indices, data = torch.arange(count, device=PLACE) % 3, updates.new_zeros(3, requires_grad=True)
    assert torch.equal(st.scatter(data, indices, updates)[indices[-3:]], updates[-3:])
    sums = sv.scatter(data.detach(), indices, updates.detach(), reduce="add", deterministic=True)
    for _ in range(3):
        assert torch.equal(st.scatter(data, indices, updates, reduce="add"), sums)
        assert torch.equal(torch.autograd.grad(st.gather(data, indices), data, updates)[0], sums)


@needs_gpu
@each_case
def test_a_cuda_graph_replays_both_passes(function, shapes):
    graph, arguments = torch.cuda.CUDAGraph(), leaves(*shapes)
    with torch.cuda.graph(graph):
        results = with_gradients(function, arguments)
    for seed in (1, 2):
        fresh = leaves(*shapes, seed=seed)
        with torch.no_grad():
            torch._foreach_copy_(arguments, fresh)
        graph.replay()
        torch.testing.assert_close(results, with_gradients(function, fresh))


@needs_gpu
def test_a_replay_reads_new_indices_and_reports_bad_ones():
    graph, indices, ones = torch.cuda.CUDAGraph(), TARGETS.clone(), torch.ones(6, device="cuda")
    with torch.cuda.graph(graph):
        counts = st.group_reduce(ones, indices, 4)
    indices.fill_(1)
    graph.replay()
    assert counts.tolist() == [0, 6, 0, 0]
    indices.fill_(9)
    graph.replay()
    torch.cuda.synchronize()
    with pytest.raises(IndexError, match="index 9"):
        sv.synchronize()


@needs_gpu
def test_inductors_own_graphs():
    targets = st.presort(TARGETS, 4)

    def layer(x, scores):
        weights = st.group_softmax(scores, targets, 4)
        return st.filter(st.group_reduce(x, targets, 4, sources=SOURCES, weights=weights), SIGNALS)

    compiled = torch.compile(layer, fullgraph=True, mode="reduce-overhead")
    for seed in range(4):
        arguments = leaves((5, 3), (6,), seed=seed)
        torch.testing.assert_close(
            with_gradients(compiled, arguments), with_gradients(layer, arguments)
        )


def test_the_example_trains_to_pytorch_geometrics_loss():
    pytest.importorskip("torch_geometric")
    path = Path(__file__).parents[1] / "examples" / "graph_network.py"
    spec = importlib.util.spec_from_file_location("example", path)
    example = importlib.util.module_from_spec(spec)
    spec.loader.exec_module(example)
    theirs, ours = example.compare(nodes=40, edges=200, steps=8, place=PLACE)
    assert ours.losses == pytest.approx(theirs.losses, rel=1e-4)
    assert ours.losses[-1] < 0.9 * ours.losses[0]
