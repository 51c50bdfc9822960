import copy
import pickle

import cv2
import numpy as np
import pytest
from scipy import ndimage
from support import BORDERS, assert_within_bound, correlate

import selvedge as sv


@pytest.mark.parametrize("border", BORDERS)
def test_a_matrix_is_scipys(kind, rng, border):
    image, taps = rng.normal(size=(19, 23)).astype("f4"), rng.normal(size=(4, 5))
    value = {"value": 2.5} if border == "constant" else {}
    result = kind.read(sv.Filter(taps, border=border, anchor=(1, 4), **value)(kind(image)))
    assert result.dtype == np.float32
    assert_within_bound(result, image, taps, border, anchor=(1, 4), **value)


def test_the_named_filters_are_opencvs(kind, rng):
    image = rng.uniform(size=(20, 24, 3)).astype("f4")
    layout = {"layout": "interleaved"}
    for operation, expected in [
        (
            sv.Filter.gaussian(size=(9, 5), sigma=(1.5, 1.1), border="reflect", **layout),
            cv2.GaussianBlur(image, (5, 9), 1.1, sigmaY=1.5, borderType=cv2.BORDER_REFLECT),
        ),
        (sv.Filter.gaussian(sigma=1.2, **layout), cv2.GaussianBlur(image, (0, 0), 1.2)),
        (sv.Filter.box_blur((3, 5), **layout), cv2.blur(image, (5, 3))),
        (sv.Filter.sobel((0, 1), **layout), cv2.Sobel(image, -1, 1, 0)),
        (
            sv.Filter.scharr((1, 0), gain=2, delta=1, **layout),
            cv2.Scharr(image, -1, 0, 1, None, 2, 1),
        ),
        (sv.Filter.laplacian(3, **layout), cv2.Laplacian(image, -1, ksize=3)),
    ]:
        np.testing.assert_allclose(kind.read(operation(kind(image))), expected, atol=2e-5)


def test_integer_convolution_is_exact(kind, rng):
    image, taps = rng.integers(0, 256, (21, 30), np.uint8), rng.integers(-9, 30, (5, 3))
    sums = correlate(image, taps, "wrap")
    result = sv.Convolution(taps, border="wrap", scale=7)(kind(image), dtype="int16")
    np.testing.assert_array_equal(kind.read(result), np.trunc(sums / 7).astype("i2"), strict=True)
    result = sv.Convolution(taps, border="wrap", scale=256, rounding="half_even")(kind(image))
    np.testing.assert_array_equal(kind.read(result), np.rint(sums / 256).clip(0, 255))

    result = sv.Convolution.separable([1, 2, 1], [-1, 0, 1], flipped=True)(
        kind(image), dtype=np.int16
    )
    np.testing.assert_array_equal(kind.read(result), -cv2.Sobel(image, cv2.CV_16S, 1, 0))
    result = sv.Convolution.opencv_gaussian(7, 1.3)(kind(image))
    np.testing.assert_array_equal(kind.read(result), cv2.GaussianBlur(image, (7, 7), 1.3))


def test_strides_layouts_and_gains_for_each_channel(kind, rng):
    images = rng.integers(0, 256, (2, 9, 11, 3), np.uint8)
    options = {"stride": (2, 3), "layout": "interleaved", "output_layout": "planar"}
    operation = sv.Filter.separable([1, 2, 1], [1, 1], gain=[1, 2, 4], delta=(0, 1, 2), **options)
    sums = correlate(images, np.outer([1, 2, 1], [1, 1])[None, :, :, None], "reflect101")
    expected = (sums * [1, 2, 4] + [0, 1, 2])[:, ::2, ::3].transpose(0, 3, 1, 2)
    np.testing.assert_array_equal(kind.read(operation(kind(images), dtype="float32")), expected)
    assert operation.output_shape(images.shape) == expected.shape


def test_signals_volumes_and_the_fourier_method(kind, rng):
    volume = rng.uniform(size=(6, 9, 10)).astype("f4")
    result = sv.Filter([1, 2, 4], axis=0, border="replicate")(kind(volume))
    expected = ndimage.correlate1d(volume, [1, 2, 4], 0, mode="nearest")
    np.testing.assert_allclose(kind.read(result), expected, atol=1e-5)

    along = sv.Filter.gaussian(sigma=1, axis=1, stride=2, border="reflect")
    expected = ndimage.gaussian_filter1d(volume, 1, 1)[:, ::2]
    np.testing.assert_allclose(kind.read(along(kind(volume))), expected, atol=1e-5)
    assert along.halo_for(volume.shape) == (0, 4, 0)

    result = sv.VolumeFilter.gaussian(sigma=(0.5, 1, 1), border="reflect")(kind(volume))
    np.testing.assert_allclose(
        kind.read(result), ndimage.gaussian_filter(volume, (0.5, 1, 1)), atol=1e-5
    )
    result = sv.VolumeFilter([1, 2], [1], [3, 0, 1], border="wrap", gain=2)(kind(volume))
    taps = 2 * np.einsum("i,j,k->ijk", [1, 2], [1], [3, 0, 1])
    np.testing.assert_allclose(kind.read(result), correlate(volume, taps, "wrap"), atol=1e-5)

    taps = rng.uniform(size=(5, 5))
    result = sv.Filter(taps, method="fourier")(kind(volume[0]))
    np.testing.assert_allclose(
        kind.read(result), correlate(volume[0], taps, "reflect101"), atol=1e-4
    )


def test_taps_for_each_channel(kind, rng):
    image, taps = rng.normal(size=(2, 8, 9)).astype("f4"), rng.normal(size=(2, 3, 3)).astype("f4")
    operation = sv.DepthwiseFilter(3, layout="planar", border="constant")
    matrices = kind.read(operation(kind(image), kind(taps)))
    factors = kind.read(operation(kind(image), (kind(taps[:, 0]), kind(taps[:, 1]))))
    for channel, own in enumerate(taps):
        assert_within_bound(matrices[channel], image[channel], own, "constant")
        expected = correlate(image[channel], np.outer(own[0], own[1]), "constant")
        np.testing.assert_allclose(factors[channel], expected, atol=1e-5)


@pytest.mark.parametrize(
    ("border", "mode"),
    [("replicate", "edge"), ("reflect", "symmetric"), ("reflect101", "reflect"), ("wrap", "wrap")],
)
def test_pad_is_numpys(kind, rng, border, mode):
    image = rng.integers(0, 99, (3, 4), np.int32)
    result = sv.pad(kind(image), (1, 5), 2, border=border)
    np.testing.assert_array_equal(kind.read(result), np.pad(image, ((1, 5), (2, 2)), mode))


def test_constants_and_filling_in_place(writable_kind):
    kind, image = writable_kind, np.ones((2, 2, 3), np.uint8)
    result = sv.pad(kind(image), 1, 0, border="constant", value=(7, 8, 9), layout="interleaved")
    expected = cv2.copyMakeBorder(image, 1, 1, 0, 0, cv2.BORDER_CONSTANT, value=(7, 8, 9))
    np.testing.assert_array_equal(kind.read(result), expected)
    result = sv.pad(kind(np.zeros((1, 1), np.int64)), 0, (1, 0), border="constant", value=2**60 + 1)
    assert kind.read(result).tolist() == [[2**60 + 1, 0]]

    image = kind(np.array([[9, 9, 9, 9], [9, 5, 6, 9]], np.int16))
    assert sv.fill_border(image, ((1, 2), (1, 3)), (1, 0), (1, 0), border="replicate") is image
    assert kind.read(image).tolist() == [[5, 5, 6, 9], [5, 5, 6, 9]]


def test_an_operation_is_its_parameters():
    blur = sv.Filter.gaussian((5, 9), np.float32(1.5), anchor=(0, 4), layout="planar", gain=[1, 2])
    assert (blur.size, blur.halo) == ((5, 9), (4, 4))
    assert sv.VolumeFilter.gaussian((3, 5, 7)).halo == (1, 2, 3)
    others = [
        sv.Convolution(np.ones((2, 3))),
        sv.VolumeFilter([1], [2], [3]),
        sv.DepthwiseFilter(3),
    ]
    for operation in [blur, *others]:
        twins = [pickle.loads(pickle.dumps(operation)), copy.deepcopy(operation)]
        for twin in [*twins, eval(repr(operation), vars(sv).copy())]:
            assert (
                type(twin) is type(operation)
                and twin == operation
                and hash(twin) == hash(operation)
            )
    assert blur.replace(border="wrap") != blur
    assert blur.halo_for((7, 2, 30, 30)) == (0, None, 4, 4)
    assert sv.Filter.gaussian(3, 1.0, stride=1, border="reflect101") == sv.Filter.gaussian(
        (3, 3), 1
    )
    assert sv.Filter.box_blur(3, gain=2.0).parameters == {"gain": 2, "size": [3, 3]}
    with pytest.raises(TypeError, match="subclassed"):
        type("Mine", (sv.Filter,), {"__module__": __name__})
    assert blur.replace(border="wrap").replace(border=None) == blur


def test_a_stored_pickle_goes_on_loading():
    stored = (
        b'cselvedge._operation\nload\n(V["Convolution", "separable", {"border": "wrap", '
        b'"horizontal": [1, 3], "scale": 2, "vertical": [1]}]\ntR.'
    )
    assert pickle.loads(stored)(np.array([[10, 20, 40]], np.uint8)).tolist() == [[35, 35, 70]]
