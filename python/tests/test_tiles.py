import numpy as np
import pytest
import torch
from support import BORDERS, assert_within_bound, correlate, needs_gpu

import selvedge as sv


@pytest.mark.parametrize("border", BORDERS)
def test_a_mapped_file_is_filtered_into_another(tmp_path, rng, border):
    image, taps = rng.integers(0, 256, (90, 130), np.uint8), rng.integers(-5, 9, (5, 4))
    np.save(tmp_path / "image.npy", image)
    mapped = np.load(tmp_path / "image.npy", mmap_mode="r")
    out = np.lib.format.open_memmap(tmp_path / "out.npy", "w+", np.int16, image.shape)
    calls, operation = [], sv.Convolution(taps, scale=1, border=border)
    operation(mapped, out=out, memory_limit=20_000, progress=lambda *counts: calls.append(counts))
    np.testing.assert_array_equal(np.load(tmp_path / "out.npy"), correlate(image, taps, border))
    assert len(calls) > 4 and calls == [(done + 1, len(calls)) for done in range(len(calls))]


def test_strided_floats_and_cpu_tensors_go_in_tiles(rng):
    image, taps = rng.normal(size=(70, 120)).astype("f4"), rng.normal(size=(7, 7))
    view = image[::-1, ::2].T
    assert_within_bound(sv.Filter(taps)(view, memory_limit=40_000), view, taps, "reflect101")
    result = sv.Filter(taps, border="undefined")(torch.tensor(image), memory_limit=80_000)
    assert_within_bound(result.numpy(), image, taps, "undefined")


def test_two_maps_of_one_file_must_lie_apart(tmp_path):
    np.ones(200, np.uint8).tofile(tmp_path / "file")
    image, out = (np.memmap(tmp_path / "file", np.uint8, "r+", at, (10, 15)) for at in (0, 50))
    with pytest.raises(ValueError, match="same part of a file"):
        sv.Filter([[2]])(image[:5], out=out[:5])
    assert (sv.Filter([[2]])(image[:5], out=out[5:]) == 2).all()


def test_a_tensors_storage_may_be_replaced_during_a_call():
    image = torch.ones(700, 700)
    assert (
        sv.Filter([[2]])(image, memory_limit=200_000, progress=lambda *_: image.set_()).eq(2).all()
    )


def test_an_exception_from_progress_stops_the_work():
    def stop(done, count):
        raise KeyboardInterrupt

    image, out = np.ones((600, 50), np.uint8), np.zeros((600, 50), np.uint8)
    with pytest.raises(KeyboardInterrupt):
        sv.Filter.box_blur(3)(image, out=out, memory_limit=6000, progress=stop)
    assert 0 < out.sum() < image.sum()


def test_what_cannot_go_in_tiles_is_refused(kind):
    blur, image = sv.Filter.box_blur(9), kind(np.ones((30, 30), "f4"))
    with pytest.raises(
        ValueError, match="on the host" if kind.is_on_gpu else "`memory_limit` is 99"
    ):
        blur(image, memory_limit=99)
    with pytest.raises(ValueError, match="`memory_limit` is -1"):
        blur(image, memory_limit=-1)
    with pytest.raises(ValueError, match="callable"):
        blur(image, progress=True)
    if kind.module == "numpy":
        with pytest.raises(ValueError, match="overlapping the input"):
            blur(image, out=image, memory_limit=1 << 20)


@needs_gpu
def test_a_large_image_goes_in_tiles_by_itself(rng):
    image = rng.integers(0, 256, (20_000, 16_001), np.uint8)
    operation = sv.Convolution(rng.integers(0, 9, (9, 9)), border="wrap")
    assert np.array_equal(operation(image), operation(torch.tensor(image).cuda()).cpu())
