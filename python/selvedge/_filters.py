"""The filters."""

from typing import Any, Self, Unpack, final

from ._native import Depthwise
from ._operation import Operation, Stencil
from ._types import (
    ArrayT,
    ConvolutionOptions,
    Counts,
    Device,
    DType,
    FilterOptions,
    ImageOptions,
    Matrix,
    Numbers,
    SupportsDLPack,
    Taps,
    VolumeOptions,
    dtype_name,
)


@final
class Filter(Stencil):
    """Float taps, on images of uint8, uint16, int16, float16, bfloat16, float32 or float64.

    It computes `gain * sum(taps * window) + delta`, with the taps in float32, and rounds once, half to
    even. Integers saturate. Pairs go vertical first, and one number serves for both.

    Options:
        border: "reflect101" (the default; `c b | a b c`), "reflect" (`b a | a b c`), "replicate",
            "wrap", "constant", or "undefined", which leaves pixels near the edge unwritten.
        value: That of a constant border, 0 unless set: a number, or one for each interleaved channel.
        layout: "planar", for `[..., height, width]`, or "interleaved", for
            `[..., height, width, channels]`. An array of rank 3 or more needs it.
        output_layout: That of the result, if it is to differ.
        anchor: The tap that lies on the output pixel. The default is `size // 2`.
        flipped: Turns the taps by 180 degrees, for a true convolution. The default is a correlation.
        stride: Keeps only every so many rows and columns of the result.
        gain, delta: 1 and 0 unless set. A number, or one for each channel.
        axis: In place of a layout, applies one row of taps along this axis of any array. A single
            size, sigma, anchor or stride is then that row's.
        method: "auto", "direct", "separable" or "fourier".
        allow_fourier: Lets "auto" take Fourier transforms, which are faster for large taps and
            less exact.
    """

    def __init__(self, taps: Matrix | Taps, **options: Unpack[FilterOptions]) -> None:
        """From a matrix of up to 255x255 taps."""
        self._build("taps", options, taps=taps)

    @classmethod
    def separable(cls, vertical: Taps, horizontal: Taps, **options: Unpack[FilterOptions]) -> Self:
        """From two factors of up to 4095 taps each."""
        return cls._new("separable", options, vertical=vertical, horizontal=horizontal)

    @classmethod
    def gaussian(
        cls, size: Counts = 0, sigma: Numbers = 0, **options: Unpack[FilterOptions]
    ) -> Self:
        """OpenCV's GaussianBlur. A size is odd, or 0 to reach four sigmas to each side.

        As in OpenCV, a vertical sigma of 0 copies the horizontal one, and a sigma that is still 0
        follows from the size. To leave an axis as it is, give it a size of 1.
        """
        return cls._new("gaussian", options, size=size, sigma=sigma)

    @classmethod
    def box_blur(cls, size: Counts, **options: Unpack[FilterOptions]) -> Self:
        """The mean of each window."""
        return cls._new("box_blur", options, size=size)

    @classmethod
    def sobel(cls, order: Counts, size: int = 3, **options: Unpack[FilterOptions]) -> Self:
        """OpenCV's Sobel. An `order` of `(0, 1)` is the first derivative along the rows."""
        return cls._new("sobel", options, order=order, size=size)

    @classmethod
    def scharr(cls, order: Counts, **options: Unpack[FilterOptions]) -> Self:
        """OpenCV's Scharr. The `order` is `(0, 1)` or `(1, 0)`."""
        return cls._new("scharr", options, order=order)

    @classmethod
    def laplacian(cls, size: int = 1, **options: Unpack[FilterOptions]) -> Self:
        """OpenCV's Laplacian."""
        return cls._new("laplacian", options, size=size)


@final
class Convolution(Stencil):
    """Integer taps on uint8 images, into uint8 or int16. The sum is exact, on every card.

    Options:
        scale: What the sum is divided by. The default is the size of the taps' sum, or 1 if that is 0.
        rounding: "toward_zero" (the default), "half_even" or "half_up".
        border, value, layout, output_layout, anchor, flipped, stride, method: As for `Filter`.
    """

    def __init__(self, taps: Matrix, **options: Unpack[ConvolutionOptions]) -> None:
        """From a matrix of up to 255x255 taps, each from -32768 to 32767."""
        self._build("taps", options, taps=taps)

    @classmethod
    def separable(
        cls, vertical: Taps, horizontal: Taps, **options: Unpack[ConvolutionOptions]
    ) -> Self:
        """From two factors of up to 4095 taps each."""
        return cls._new("separable", options, vertical=vertical, horizontal=horizontal)

    @classmethod
    def opencv_gaussian(
        cls, size: Counts = 0, sigma: Numbers = 0, **options: Unpack[ConvolutionOptions]
    ) -> Self:
        """OpenCV's GaussianBlur of uint8, bit for bit."""
        return cls._new("opencv_gaussian", options, size=size, sigma=sigma)


@final
class VolumeFilter(Stencil):
    """A separable `Filter` of three axes. Triples are `(depth, height, width)`.

    Options:
        border, value, layout, anchor, flipped, gain, delta: As for `Filter`. An array of rank 4 or
            more needs a layout.
    """

    _axes = 3

    def __init__(
        self, depth: Taps, vertical: Taps, horizontal: Taps, **options: Unpack[VolumeOptions]
    ) -> None:
        """From three factors of up to 4095 taps each."""
        self._build("taps", options, depth=depth, vertical=vertical, horizontal=horizontal)

    @classmethod
    def gaussian(
        cls, size: Counts = 0, sigma: Numbers = 0, **options: Unpack[VolumeOptions]
    ) -> Self:
        """As `Filter.gaussian`. An axis whose size and sigma are both 0 is left as it is."""
        return cls._new("gaussian", options, size=size, sigma=sigma)


@final
class DepthwiseFilter(Operation):
    """A `Filter` whose taps are arrays, so that each channel or image can have its own.

    Options:
        border, value, layout, output_layout, anchor, flipped, stride: As for `Filter`.
    """

    _native: Depthwise

    def __init__(self, size: Counts, **options: Unpack[ImageOptions]) -> None:
        """For taps of this height and width."""
        self._build("taps", options, size=size)

    def _build_native(self, parameters: dict[str, Any]) -> Any:
        return Depthwise(parameters)

    def __call__(
        self,
        image: ArrayT,
        taps: SupportsDLPack | tuple[SupportsDLPack, SupportsDLPack],
        *,
        out: ArrayT | None = None,
        dtype: DType = None,
        device: Device = None,
    ) -> ArrayT:
        """Filters an image, or a batch of them, into the same kind of array.

        Args:
            image, out, dtype, device: As for a call of a `Filter`.
            taps: Floats of shape `[..., height, width]`, or a tuple of a vertical `[..., height]` and a
                horizontal `[..., width]`. The leading axes broadcast to the batch and then the
                channels: `[C]` for each channel, `[N, 1]` for each image.
        """
        first, horizontal = taps if isinstance(taps, tuple) else (taps, None)
        return self._native.run(image, first, horizontal, out, dtype_name(dtype), device)
