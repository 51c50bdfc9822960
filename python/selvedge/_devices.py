"""Choosing a device, and waiting for it."""

import os

from . import _native
from ._types import Device

if hasattr(os, "register_at_fork"):
    os.register_at_fork(after_in_child=_native.forget_devices)


def gpus() -> list[str]:
    """The name of each NVIDIA GPU, in the order of their numbers. With no driver there are none."""
    return _native.gpus()


def set_default_device(device: Device) -> None:
    """Says where arrays on the host go, in calls that name no `device`. It is "cuda:0" at first.

    It holds for the whole process. Pass "emulator" to test code on a machine with no GPU.
    """
    _native.set_default_device(device)


def default_device() -> str:
    """What `set_default_device` has set: "cuda:N" or "emulator"."""
    return _native.device_name(None)


def synchronize() -> None:
    """Waits for every stream that selvedge has used, and lets go of the arrays that it held for them.

    Raises:
        IndexError: If any call since the last such error met an index out of range.
    """
    _native.synchronize()
