"""Streams, allocators and the lifetimes of arrays on the GPU."""

import gc
import weakref

import numpy as np
import pytest
import torch
from support import needs_gpu

import selvedge as sv

pytestmark = needs_gpu
DOUBLE = sv.Filter([[2]])
SHAPE = (1024, 1024)


@pytest.fixture
def cupy():
    return pytest.importorskip("cupy")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture(autouse=True)
def kernels_are_loaded():
    """Loading one may wait for the GPU, which would hide a missing order."""
    DOUBLE(torch.ones(SHAPE, device="cuda").fill_(1))
    torch.cuda.synchronize()


def stall(handle=None):
    """Keeps a stream busy for about a tenth of a second."""
    with torch.cuda.stream(torch.cuda.ExternalStream(handle) if handle else None):
        torch.cuda._sleep(200_000_000)


def test_work_goes_on_pytorchs_current_stream_and_does_not_wait():
    image, stream = torch.zeros(SHAPE, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        DOUBLE(image)
        stall()
        result = DOUBLE(image.fill_(3))
        assert not stream.query()
        assert result.eq(6).all()


@pytest.mark.parametrize("name", ["non-blocking", "per-thread", "wrapped"])
def test_work_goes_on_cupys_current_stream(cupy, name):
    own = cupy.cuda.Stream(non_blocking=True)
    wrapped = cupy.cuda.Stream.from_external(own)
    image = cupy.zeros(SHAPE, "f4")
    image.fill(1)
    cupy.cuda.Device().synchronize()
    with {"non-blocking": own, "per-thread": cupy.cuda.Stream.ptds, "wrapped": wrapped}[
        name
    ] as stream:
        DOUBLE(image)
        stall(stream.ptr)
        image.fill(3)
        result = DOUBLE(image)
        assert stream.done == (name == "wrapped")
        assert (result == 6).all()


def test_streams_may_be_destroyed(cupy):
    image, streams = cupy.ones((8, 8), "f4"), []
    for _ in range(200):
        with cupy.cuda.Stream() as stream:
            assert sv.gather(DOUBLE(image), cupy.array([1]))[0, 0] == 2
        streams.append(weakref.ref(stream))
        owner = cupy.cuda.Stream()
        with torch.cuda.stream(torch.cuda.ExternalStream(owner.ptr)):
            assert sv.gather(torch.ones(2, device="cuda"), torch.tensor([1], device="cuda")) == 1
    assert sum(stream() is not None for stream in streams) <= 64


def test_arrays_of_two_libraries_are_ordered(cupy):
    data, out = cupy.zeros(1 << 20, "f4"), torch.empty(1, device="cuda")
    indices = torch.tensor([5], device="cuda")
    data.fill(1)
    sv.gather(data, indices, out=out)
    torch.cuda.synchronize()
    with cupy.cuda.Stream(non_blocking=True) as theirs, torch.cuda.stream(torch.cuda.Stream()):
        stall(theirs.ptr)
        data.fill(3)
        assert sv.gather(data, indices, out=out).item() == 3


def test_another_librarys_input_may_be_overwritten_after_the_call(cupy):
    indices, data = cupy.array([1]), torch.arange(2.0, device="cuda")
    indices.fill(1)
    sv.gather(data, indices)
    torch.cuda.synchronize()
    with torch.cuda.stream(torch.cuda.Stream()):
        stall()
        result = sv.gather(data, indices)
        indices.fill(0)
        assert result.item() == 1


def test_pytorch_does_not_reuse_an_input_of_another_stream():
    image, stream = torch.ones(SHAPE, device="cuda"), torch.cuda.Stream()
    torch.cuda.synchronize()
    with torch.cuda.stream(stream):
        DOUBLE(image)
        stall()
        result = DOUBLE(image)
    del image
    others = [torch.full(SHAPE, 9.0, device="cuda") for _ in range(8)]
    torch.cuda.synchronize()
    assert result.eq(2).all() and len(others) == 8


def test_cupy_does_not_reuse_an_input_until_it_has_been_read(cupy):
    pool, image = cupy.get_default_memory_pool(), cupy.ones(SHAPE, "f4")
    cupy.cuda.Device().synchronize()
    with cupy.cuda.Stream(non_blocking=True) as stream:
        DOUBLE(image)
        stall(stream.ptr)
        result = DOUBLE(image)
    del image
    others = [cupy.full(SHAPE, 9, "f4") for _ in range(8)]
    held = pool.used_bytes()
    sv.synchronize()
    assert pool.used_bytes() == held - others[0].nbytes
    assert (result == 2).all()


def test_a_chain_of_calls_holds_few_arrays(cupy):
    pool, image = cupy.get_default_memory_pool(), cupy.ones((4096, 4096), "f4")
    blur, before = sv.Filter.gaussian(61), pool.used_bytes()
    for _ in range(100):
        image = blur(image)
        assert pool.used_bytes() - before <= 10 * image.nbytes


def slow_identity(jax):
    """It reads its second argument only after many products."""

    def run(matrix, image):
        for _ in range(40):
            matrix = matrix @ matrix
        return image + matrix[: SHAPE[0], : SHAPE[1]]

    run, matrix = jax.jit(run), jax.numpy.zeros((8192, 8192), "f4")
    run(matrix, jax.numpy.ones(SHAPE, "f4")).block_until_ready()
    return lambda image: run(matrix, image)


def test_jax_is_ordered_both_ways(jax):
    slowly, heavy = slow_identity(jax), sv.Filter(np.full((128, 128), 2.0**-14), method="direct")
    result = heavy(DOUBLE(slowly(jax.numpy.full(SHAPE, 3, "f4"))))
    assert (result + 1 == 7).all()


def test_a_result_outlives_jaxs_use_of_it(jax):
    slowly, ones, nines = slow_identity(jax), *(jax.numpy.full(SHAPE, x, "f4") for x in (1, 9))
    for _ in range(3):
        result = slowly(DOUBLE(ones))
        gc.collect()
        others = [DOUBLE(nines) for _ in range(4)]
        assert (result == 2).all() and (others[-1] == 18).all()


def test_an_unknown_library_gets_an_array_that_others_take(cupy):
    class Unknown:
        def __init__(self, array):
            self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__

    image = cupy.ones(SHAPE, "f4")
    result = DOUBLE(DOUBLE(Unknown(image)))
    assert (type(result), result.shape, result.dtype) == (sv.Array, SHAPE, "float32")
    assert torch.from_dlpack(result).eq(4).all()
    with cupy.cuda.Stream(non_blocking=True):
        assert (cupy.from_dlpack(result) == 4).all()
    with pytest.raises(BufferError):
        result.__dlpack__(dl_device=(1, 0), copy=False)
    DOUBLE(result, out=Unknown(image))
    assert (image == 8).all()


def test_results_and_scratch_come_from_their_allocators(cupy):
    two_passes = sv.Filter.gaussian(301)
    image = torch.ones(SHAPE, device="cuda")
    before = torch.cuda.memory_allocated()
    torch.cuda.reset_peak_memory_stats()
    result = two_passes(image)
    assert torch.cuda.memory_allocated() - before == result.nbytes
    assert torch.cuda.max_memory_allocated() - before >= 2 * result.nbytes

    image, pool = cupy.ones(SHAPE, "f4"), cupy.cuda.MemoryPool()
    with cupy.cuda.using_allocator(pool.malloc):
        result = two_passes(image)
        assert pool.used_bytes() == result.nbytes and pool.total_bytes() >= 2 * result.nbytes
        pool.free_all_blocks()
        pool.set_limit(2 * result.nbytes)
        with pytest.raises(MemoryError, match="allocator"):
            two_passes(image)


def test_a_bad_index_is_raised_by_the_next_call_on_any_stream():
    data, out = torch.ones(2, device="cuda"), torch.zeros(2, 2, device="cuda")
    with torch.cuda.stream(torch.cuda.Stream()):
        sv.gather(data, torch.tensor([7], device="cuda"))
    torch.cuda.synchronize()
    with pytest.raises(IndexError, match="index 7 .* earlier call"):
        DOUBLE(out + 1, out=out)
    assert out.eq(0).all() and DOUBLE(out + 1).eq(2).all()


def test_arrays_in_different_places_are_refused(cupy):
    on_gpu = torch.ones(2, 2, device="cuda")
    with pytest.raises(
        ValueError, match="`indices` is on the host, but must be on the device cuda:0"
    ):
        sv.gather(on_gpu, np.array([0]))
    with pytest.raises(
        ValueError, match="`image` is on the device cuda:0, but must be on the host"
    ):
        DOUBLE(on_gpu, out=np.ones((2, 2), "f4"))
    for device in ["emulator", "cuda:1"]:
        with pytest.raises(ValueError, match="`device`"):
            DOUBLE(on_gpu, device=device)
    with pytest.raises(ValueError, match="the grouping"):
        sv.Grouping(np.array([0, 0]), 1, device="emulator").reduce(on_gpu)
    with pytest.raises(ValueError, match="misaligned"):
        DOUBLE(cupy.ndarray((2, 2), "f4", cupy.zeros(32, "u1").data + 1))
    assert DOUBLE(DOUBLE(on_gpu, device=on_gpu.device), device="cuda").eq(4).all()
    assert DOUBLE(torch.ones(2, 2).pin_memory()).eq(2).all()


def test_cupy_captures_a_call(cupy):
    image, stream = cupy.ones(SHAPE, "f4"), cupy.cuda.Stream(non_blocking=True)
    out = cupy.zeros_like(image)
    cupy.cuda.Device().synchronize()
    with stream:
        stream.begin_capture()
        DOUBLE(image, out=out)
        graph = stream.end_capture()
        image.fill(4)
        graph.launch()
        assert (out == 8).all()
