"""One spelling for each set of a filter's parameters, in lists and numbers."""

from collections.abc import Mapping
from typing import Any

import numpy as np

_DEFAULTS = {
    "allow_fourier": False,
    "border": "reflect101",
    "delta": 0,
    "flipped": False,
    "gain": 1,
    "method": "auto",
    "rounding": "toward_zero",
    "stride": [1, 1],
}
# Those that have a number for each axis. With `axis`, one number is the second, and this is the first.
_ACROSS = {"anchor": 0, "sigma": 0, "size": 1, "stride": 1}


def spelt_out(constructor: str, axes: int, given: Mapping[str, Any]) -> dict[str, Any]:
    """With no None, and with each axis's own number where one was given for all."""
    parameters = {name: _plain(it) for name, it in given.items() if it is not None}
    is_along = "axis" in parameters
    for name, across in _ACROSS.items():
        # A derivative has one size.
        is_single = name == "size" and constructor in ("sobel", "laplacian")
        if isinstance(it := parameters.get(name), int | float) and not is_single:
            parameters[name] = [across, it] if is_along else [it] * axes
    taps = parameters.get("taps")
    if is_along and isinstance(taps, list) and not any(isinstance(tap, list) for tap in taps):
        parameters["taps"] = [taps]
    return parameters


def canonical(parameters: Mapping[str, Any]) -> dict[str, Any]:
    """Of valid parameters that are spelt out: with no defaults, and with 2 for 2.0."""
    return {
        name: _whole(it) for name, it in sorted(parameters.items()) if it != _DEFAULTS.get(name)
    }


def _plain(value: Any) -> Any:
    if getattr(value, "requires_grad", False):
        raise ValueError(
            "a parameter requires a gradient. For taps that learn, give a DepthwiseFilter to "
            "selvedge.torch.filter"
        )
    if hasattr(value, "tolist"):
        return value.tolist()
    if hasattr(value, "__array__"):
        return np.asarray(value).tolist()
    if isinstance(value, list | tuple | range):
        return [_plain(item) for item in value]
    return value


def _whole(value: Any) -> Any:
    if isinstance(value, list):
        return [_whole(item) for item in value]
    # A float holds these exactly, but only a float holds the sign of a zero.
    is_whole = isinstance(value, float) and value.is_integer() and abs(value) < 2**53
    return int(value) if is_whole and str(value) != "-0.0" else value
