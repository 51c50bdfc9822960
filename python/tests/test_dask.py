"""On a cluster of two worker processes, and on dask's local schedulers."""

import os
import signal

import numpy as np
import pytest
from support import BORDERS, DEVICE, assert_within_bound, correlate

import selvedge as sv

da = pytest.importorskip("dask.array")
distributed = pytest.importorskip("distributed")
from selvedge.dask import apply  # noqa: E402

# Uneven, and some narrower than the halo.
CHUNKS = ((1, 17, 2, 20, 3), (25, 1, 1, 9, 14))


@pytest.fixture(scope="module")
def client():
    options = {"host": "127.0.0.1", "dashboard_address": None, "threads_per_worker": 1}
    with (
        distributed.LocalCluster(n_workers=2, processes=True, **options) as cluster,
        distributed.Client(cluster, set_as_default=False) as client,
    ):
        yield client


@pytest.fixture
def image(rng):
    return rng.integers(0, 256, (43, 50), np.uint8)


@pytest.mark.parametrize("border", BORDERS)
def test_every_border_on_the_cluster(client, rng, image, border):
    taps, value = rng.integers(-5, 9, (9, 6)), {"value": 7} if border == "constant" else {}
    options = {"anchor": (2, 5), **value}
    integer = sv.Convolution(taps, scale=1, border=border, **options)
    result = apply(integer, da.from_array(image, CHUNKS), DEVICE, dtype="int16")
    assert result.npartitions > 4
    expected = correlate(image, taps, border, **options).clip(-32768, 32767).astype("i2")
    np.testing.assert_array_equal(client.compute(result).result(), expected, strict=True)

    floats, taps = rng.normal(size=image.shape).astype("f4"), rng.normal(size=(9, 6))
    result = apply(sv.Filter(taps, border=border, **options), da.from_array(floats, CHUNKS))
    assert_within_bound(client.compute(result).result(), floats, taps, border, **options)


def test_a_worker_is_killed_part_way(client, tmp_path, rng, image):
    taps, mark = rng.integers(0, 9, (5, 5)), str(tmp_path / "killed")

    def die_once(chunk, block_id=None):
        if block_id == (2, 2) and not os.path.exists(mark):
            with open(mark, "w") as file:
                file.write(str(os.getpid()))
            os.kill(os.getpid(), signal.SIGKILL)
        return chunk

    # Between two filters, so that the worker has opened its device and holds results.
    operation = sv.Convolution(taps, border="wrap")
    once = apply(operation, da.from_array(image, 10), DEVICE).map_blocks(die_once, meta=image[:0])
    before = set(client.run(os.getpid).values())
    result = client.compute(apply(operation, once, DEVICE)).result(timeout=120)
    assert int(open(mark).read()) in before and os.getpid() not in before
    for _ in range(2):
        image = correlate(image, taps, "wrap") // taps.sum()
    np.testing.assert_array_equal(result, image)


@pytest.mark.parametrize("border", ["reflect101", "wrap"])
@pytest.mark.parametrize("scheduler", ["synchronous", "threads"])
def test_options_and_odd_shapes(rng, border, scheduler):
    options = {
        "border": border,
        "stride": (2, 3),
        "layout": "interleaved",
        "output_layout": "planar",
    }
    for operation, shape, chunks in [
        (
            sv.Filter(rng.integers(0, 5, (3, 4)), gain=[1, 2, 4], **options),
            (2, 13, 14, 3),
            (1, 5, 4, 2),
        ),
        (sv.Filter([[1, 2, 4]], axis=0, stride=(1, 2), border=border), (15, 4), 3),
        (sv.VolumeFilter([1, 2, 1], [1, 1], [3, 0, 1], border=border), (7, 6, 8), 3),
        # The halo is longer than the array.
        (sv.Filter(rng.integers(0, 5, (15, 3)), border=border), (4, 9), 2),
        (sv.Filter([[1, 2, 4]], border=border), (0, 9), 3),
        (sv.Filter([[1, 2, 4]], border=border), (4, 9), ((2, 0, 2), (4, 0, 5))),
    ]:
        image = rng.integers(0, 99, shape).astype("f4")
        result, whole = apply(operation, da.from_array(image, chunks)), operation(image)
        assert (result.shape, result.dtype) == (whole.shape, whole.dtype)
        np.testing.assert_array_equal(result.compute(scheduler=scheduler), whole)


def test_it_is_lazy_and_its_name_follows_its_parameters():
    huge = da.ones((2_000_000, 2_000_000), dtype="u1", chunks=100_000)
    names = [apply(sv.Filter.box_blur(size), huge, "cuda:99").name for size in (3, 3, 5)]
    assert names[0] == names[1] != names[2]


def test_bad_arguments_are_refused_at_once(image):
    array, blur = da.from_array(image, 10), sv.Filter.box_blur(3)
    with pytest.raises(TypeError, match="i32"):
        apply(blur, array.astype("i4"))
    with pytest.raises(ValueError, match="layout"):
        apply(blur, array[None])
    with pytest.raises(ValueError, match="unknown size"):
        apply(blur, array[array[:, 0] > 9])
    with pytest.raises(ValueError, match="`device`"):
        apply(blur, array, "tpu")
    with pytest.raises(TypeError, match="dask array"):
        apply(blur, image)
    with pytest.raises(TypeError, match="DepthwiseFilter"):
        apply(sv.DepthwiseFilter(3), array)
