"""The kinds of array, and SciPy as the reference for filters."""

import importlib
import os
import subprocess
import sys
import textwrap
from dataclasses import dataclass

import numpy as np
import pytest
from scipy import ndimage

import selvedge as sv

HAS_GPU = not os.environ.get("SELVEDGE_EMULATE") and bool(sv.gpus())
DEVICE = "cuda:0" if HAS_GPU else "emulator"
needs_gpu = pytest.mark.skipif(not HAS_GPU, reason="needs a GPU")

SCIPY_MODES = {
    "constant": "constant",
    "replicate": "nearest",
    "reflect": "reflect",
    "reflect101": "mirror",
    "wrap": "wrap",
}
BORDERS = [*SCIPY_MODES, "undefined"]


@dataclass(frozen=True)
class Kind:
    module: str
    is_on_gpu: bool = False

    @property
    def name(self):
        return f"{self.module}-{'gpu' if self.is_on_gpu else 'host'}"

    def __call__(self, array):
        """A copy of a NumPy array."""
        library, array = importlib.import_module(self.module), np.array(array)
        if self.module == "torch":
            return library.from_numpy(array).to("cuda" if self.is_on_gpu else "cpu")
        if self.module == "jax":
            return library.device_put(array, library.devices("gpu" if self.is_on_gpu else "cpu")[0])
        return library.asarray(array)

    def read(self, result):
        """Checks that it is of this kind, and gives it as NumPy's."""
        example = self(np.zeros(1))
        assert type(result) is type(example)
        assert result.__dlpack_device__() == example.__dlpack_device__()
        if self.module == "torch":
            return result.cpu().numpy()
        return result.get() if self.module == "cupy" else np.asarray(result)


KINDS = [Kind("numpy"), Kind("torch"), Kind("jax")]
KINDS += [Kind(module, is_on_gpu=True) for module in ("torch", "cupy", "jax")]


def correlate(image, taps, border, value=0, anchor=None):
    """In float64. `taps` has the image's rank. An undefined border gives zeros."""
    taps = np.asarray(taps, np.float64)
    anchor = [n // 2 for n in taps.shape] if anchor is None else anchor
    origin = [at - n // 2 for at, n in zip(anchor, taps.shape, strict=True)]
    image, mode = image.astype(np.float64), SCIPY_MODES.get(border, "constant")
    sums = ndimage.correlate(image, taps, mode=mode, cval=value, origin=origin)
    if border == "undefined":
        inside = np.ones(image.shape)
        sums *= (
            ndimage.correlate(inside, np.ones(taps.shape), mode=mode, origin=origin) == taps.size
        )
    return sums


def assert_within_bound(result, image, taps, border, **options):
    """The manual's bound for sums in float32, and one rounding."""
    taps = np.asarray(taps, np.float32)
    sizes = correlate(np.abs(image), np.abs(taps), border, **options)
    error = np.abs(result - correlate(image, taps, border, **options))
    assert np.all(error <= (3 + np.sqrt(taps.size)) * np.finfo(np.float32).eps * sizes)


def run_python(program, **variables):
    """Runs a program in a new interpreter, and gives what it printed."""
    command = [sys.executable, "-c", textwrap.dedent(program)]
    done = subprocess.run(
        command, env=os.environ | variables, capture_output=True, text=True, timeout=120
    )
    assert done.returncode == 0, done.stderr
    return done.stdout
