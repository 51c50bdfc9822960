"""Arrays with odd layouts, and those that must be refused."""

import gc
import threading
import weakref

import numpy as np
import pytest
import torch
from support import correlate, run_python

import selvedge as sv
import selvedge.torch

TAPS = [[1, 2, 0], [3, -1, 5]]
FILTER = sv.Filter(TAPS)


def expected(image):
    return correlate(image, TAPS, "reflect101")


@pytest.fixture
def image(rng):
    return rng.integers(0, 99, (12, 14)).astype("f4")


def test_views_are_read_and_written_as_they_lie(writable_kind, image):
    kind = writable_kind
    views = [lambda x: x[1:9:2, 3:], lambda x: x.T, lambda x: x[5:6], lambda x: x[:0]]
    if kind.module != "torch":
        views.append(lambda x: x[::-1, ::-3])
    for view in views:
        canvas, wanted = kind(np.full_like(image, -7)), np.full_like(image, -7)
        out = view(canvas)
        assert FILTER(view(kind(image)), out=out) is out
        view(wanted)[...] = expected(view(image))
        np.testing.assert_array_equal(kind.read(canvas), wanted)


def test_an_undefined_border_leaves_out_as_it_was(writable_kind, image):
    out = writable_kind(np.full_like(image, -7))
    FILTER.replace(border="undefined")(writable_kind(image), out=out)
    wanted = np.full_like(image, -7)
    wanted[1:, 1:-1] = expected(image)[1:, 1:-1]
    np.testing.assert_array_equal(writable_kind.read(out), wanted)


@pytest.mark.parametrize("border", ["undefined", "wrap"])
@pytest.mark.parametrize("shape", [(0, 5, 3), (4, 0, 3)])
def test_empty_images(kind, border, shape):
    operation = FILTER.replace(border=border, layout="interleaved")
    assert kind.read(operation(kind(np.zeros(shape, "f4")))).shape == shape


def test_a_plain_call_works_between_compiled_graphs(kind, image):
    if kind.module != "torch":
        pytest.skip("only PyTorch compiles around a call")
    compiled = torch.compile(lambda x: FILTER(x + 1) * 2, backend="eager")
    for _ in range(2):
        np.testing.assert_array_equal(kind.read(compiled(kind(image))), 2 * expected(image + 1))


def test_an_output_may_overlap_an_input(writable_kind, rng):
    image = rng.integers(0, 99, (90, 70)).astype("f4")
    own = writable_kind(image)
    FILTER(own[:-3], out=own[3:])
    np.testing.assert_array_equal(writable_kind.read(own)[3:], expected(image[:-3]))

    data = writable_kind(np.arange(6.0))
    sv.scatter(data, writable_kind([1, 2, 3]), data[:3], out=data)
    assert writable_kind.read(data).tolist() == [0, 0, 1, 2, 4, 5]


def test_a_self_overlapping_output_is_refused(writable_kind, image):
    row = writable_kind(image[0])
    if writable_kind.module == "torch":
        out = row.expand(12, 14)
    else:
        tricks = __import__(f"{writable_kind.module}.lib.stride_tricks", fromlist=["as_strided"])
        out = tricks.as_strided(row, (12, 14), (0, 4))
    with pytest.raises(ValueError, match="`out` .* overlap with itself"):
        FILTER(writable_kind(image), out=out)
    np.testing.assert_array_equal(
        writable_kind.read(FILTER(out)), expected(np.tile(image[0], (12, 1)))
    )


def test_a_wrong_out_is_refused_before_it_is_written(kind, image):
    if kind.module == "jax":
        with pytest.raises(ValueError, match="`out` .*read-only"):
            FILTER(kind(image), out=kind(image))
        return
    out = kind(image)
    with pytest.raises(
        ValueError, match=r"`out` is of shape \[12, 14\], but must be of shape \[2, 14\]"
    ):
        FILTER(kind(image[:2]), out=out)
    with pytest.raises(TypeError, match="`out` is of type float32, but must be of type uint8"):
        FILTER(kind(image), out=out, dtype="uint8")
    np.testing.assert_array_equal(kind.read(out), image)


@pytest.mark.parametrize(
    ("dtype", "words"), [(bool, "bool"), (np.complex64, "complex64"), (np.int32, "i32")]
)
def test_an_unsupported_type_is_named(kind, image, dtype, words):
    with pytest.raises(TypeError, match=words):
        FILTER(kind(image.astype(dtype)))


def test_read_only_arrays_are_inputs_only(image):
    image.flags.writeable = False
    np.testing.assert_array_equal(FILTER(image), expected(image))
    with pytest.raises(ValueError, match="`out` is read-only"):
        FILTER(image.copy(), out=image)


def test_misaligned_numpy_arrays(image):
    shifted = np.zeros(image.nbytes + 1, np.uint8)[1:].view("f4").reshape(image.shape)
    shifted[...] = image
    assert not shifted.flags.aligned
    FILTER(shifted, out=shifted)
    np.testing.assert_array_equal(shifted, expected(image))
    with pytest.raises(ValueError, match="misaligned"):
        FILTER(np.zeros((4, 4), "u1,f4")["f1"])


@pytest.mark.parametrize(
    ("make", "error", "words"),
    [
        (lambda x: x.astype(">f4"), TypeError, "big-endian"),
        (lambda x: x.astype(object), TypeError, "object"),
        (lambda x: x.astype(np.longdouble), BufferError, "`image`.*float"),
        (lambda x: x.tolist(), TypeError, "it is a list"),
        (lambda x: None, TypeError, "it is a NoneType"),
        (lambda x: np.ma.masked_less(x, 5), TypeError, "masked"),
        (lambda x: x[None], ValueError, "layout"),
        (lambda x: x[0, :1].reshape(()), ValueError, "rank 2 or more"),
        (lambda x: x.reshape((1,) * 7 + x.shape), ValueError, "layout"),
        (lambda x: np.broadcast_to(x[0, 0], (1 << 24, 1 << 24)), MemoryError, "allocate"),
        (lambda x: torch.tensor(x, requires_grad=True), ValueError, "gradient.*selvedge.torch"),
        (lambda x: torch.tensor(x).to_sparse(), (BufferError, RuntimeError), "`image`"),
        (lambda x: torch.tensor(x).to("meta"), (BufferError, RuntimeError, ValueError), "`image`"),
    ],
)
def test_bad_images_are_named(image, make, error, words):
    with pytest.raises(error, match=words):
        FILTER(make(image))


@pytest.mark.parametrize(
    ("call", "error", "words"),
    [
        (lambda: sv.Filter([1, 2, 3]), ValueError, "`taps` .* a matrix"),
        (lambda: sv.Filter([[1, 2], [3]]), ValueError, "all of one length"),
        (lambda: sv.Filter([[1e99]]), ValueError, "finite"),
        (lambda: sv.Filter(torch.ones(3, 3, requires_grad=True)), ValueError, "DepthwiseFilter"),
        (lambda: sv.Convolution([[0.5]]), ValueError, "whole numbers"),
        (lambda: sv.Convolution([[40000]]), ValueError, "32767"),
        (lambda: sv.Filter.gaussian(4), ValueError, "`size`"),
        (lambda: sv.Filter.box_blur(-3), ValueError, "`size` is .*-3"),
        (lambda: sv.Filter.box_blur(3, border="mirror"), ValueError, "'reflect101'"),
        (lambda: sv.Filter.box_blur(3, value=1), ValueError, "unless `border` is 'constant'"),
        (lambda: sv.Filter.box_blur(3, boder="wrap"), TypeError, "no option `boder`"),
        (lambda: sv.Convolution([[1]], gain=2), TypeError, "no option `gain`"),
        (lambda: FILTER(np.ones((2, 2)), device="tpu"), ValueError, "`device` is 'tpu'"),
        (lambda: FILTER(np.ones((2, 2)), device="cuda:99"), RuntimeError, "CUDA device 99"),
        (lambda: FILTER(np.ones((2, 2)), dtype=complex), TypeError, "`dtype` is complex128"),
        (lambda: sv.gather(np.ones(2), np.ones(2)), TypeError, "`indices` is of type f64"),
        (lambda: sv.gather(np.ones(2), np.ones(2, int), axis=3), ValueError, "axis 3"),
        (lambda: sv.gather(np.ones((1,) * 9), np.zeros(1, int)), ValueError, "rank 8"),
        (lambda: sv.scatter(*[np.zeros(2, int)] * 3, reduce="median"), ValueError, "median"),
        (lambda: sv.scatter(*[np.zeros(1, int)] * 3, axis=None), TypeError, "integer"),
        (lambda: sv.matmul(np.ones((2, 3)), np.ones((2, 3))), ValueError, "3 rows"),
        (lambda: sv.matmul(np.ones(2), np.ones(2), beta=1), ValueError, "`beta`"),
        (lambda: sv.Grouping(np.zeros(2, int), -1), ValueError, "`groups` is -1"),
        (lambda: sv.Grouping(np.zeros(2, int), 1).reduce(np.ones(())), ValueError, "rank 1"),
    ],
)
def test_bad_arguments_are_named(call, error, words):
    with pytest.raises(error, match=words):
        call()


def test_jax_tracers_are_refused(image):
    jax = pytest.importorskip("jax")
    with pytest.raises(TypeError, match="outside jit"):
        jax.jit(FILTER)(image)


@pytest.mark.filterwarnings("ignore::DeprecationWarning")
def test_pytorchs_tracers_are_refused(image):
    from torch.fx.experimental.proxy_tensor import make_fx

    tensor, forward_ad = torch.tensor(image), torch.autograd.forward_ad
    tracers = [lambda function, x: make_fx(function)(x), getattr(torch.jit, "trace", None)]
    for trace in filter(None, tracers):
        with pytest.raises(TypeError, match="tracing .*selvedge.torch"):
            trace(lambda x: FILTER(x), tensor)
        traced = trace(lambda x: selvedge.torch.filter(x, FILTER), tensor * 0)
        np.testing.assert_array_equal(traced(tensor), expected(image))
    with forward_ad.dual_level(), pytest.raises(TypeError, match="forward-mode"):
        FILTER(forward_ad.make_dual(tensor, tensor))


def test_jax_does_not_narrow_a_result_unnoticed(image):
    jax = pytest.importorskip("jax")
    with jax.enable_x64(False), pytest.raises(TypeError, match="jax_enable_x64"):
        FILTER(jax.numpy.asarray(image), dtype="float64")


def test_pytorchs_hidden_state_is_honoured(image):
    tensor = torch.tensor(image)
    negated = torch.complex(tensor, tensor).conj().imag
    assert negated.is_neg()
    np.testing.assert_array_equal(FILTER(negated), -expected(image))
    with torch.no_grad():
        np.testing.assert_array_equal(FILTER(torch.nn.Parameter(tensor)), expected(image))
    assert FILTER(tensor, dtype=torch.bfloat16).dtype == torch.bfloat16

    loss = (torch.ones_like(tensor, requires_grad=True) * tensor).sum()
    with pytest.raises(TypeError):
        FILTER(tensor.int(), out=tensor)
    loss.backward(retain_graph=True)
    FILTER(tensor.clone(), out=tensor)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        loss.backward()


def test_a_producer_from_before_dlpack_1(image):
    class Old:
        def __dlpack__(self, stream=None):
            return image.__dlpack__()

        def __dlpack_device__(self):
            return image.__dlpack_device__()

    np.testing.assert_array_equal(FILTER(Old()), expected(image))


def test_a_call_keeps_no_host_array(image):
    own = image.copy()
    alive = weakref.ref(own)
    FILTER(own)
    with pytest.raises(ValueError):
        FILTER(own, out=own[1:])
    del own
    gc.collect()
    assert alive() is None


def test_other_threads_run_during_a_call():
    # With no switch by time, the counter moves only while a call has released the GIL.
    printed = run_python("""
        import sys, threading, time, numpy as np, selvedge as sv
        blur, image, ticks = sv.Filter.box_blur(5), np.ones((600, 600), "f4"), [0]
        blur(image[:9, :9], device="emulator")
        def count():
            while True:
                ticks[0] += 1
                time.sleep(0.0005)
        sys.setswitchinterval(1000)
        threading.Thread(target=count, daemon=True).start()
        before = ticks[0]
        blur(image, device="emulator")
        print(ticks[0] - before)
    """)
    assert int(printed) >= 5


def test_threads_get_their_own_results_and_errors(image):
    failures = []

    def work(number):
        for _ in range(10):
            try:
                assert sv.gather(image, np.array([number * 9])).tolist() == [
                    image[number * 9].tolist()
                ]
            except IndexError as error:
                failures.append((number, f"index {number * 9} " in str(error)))

    threads = [threading.Thread(target=work, args=[number]) for number in range(4)]
    [thread.start() for thread in threads]
    [thread.join() for thread in threads]
    assert sorted(failures) == [(2, True)] * 10 + [(3, True)] * 10
