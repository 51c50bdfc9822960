"""Arrays on the host go to GPU 0 if there is one, and otherwise to the emulator."""

import os

# Before JAX starts: it would take most of the card, and narrow 64-bit arrays.
os.environ.setdefault("XLA_PYTHON_CLIENT_PREALLOCATE", "false")
os.environ.setdefault("JAX_ENABLE_X64", "1")

import numpy as np
import pytest
from support import DEVICE, HAS_GPU, KINDS

import selvedge as sv

sv.set_default_device(DEVICE)


def pytest_report_header():
    return f"selvedge {sv.__version__} from {os.path.dirname(sv.__file__)}, on {DEVICE}"


@pytest.fixture(params=KINDS, ids=lambda kind: kind.name)
def kind(request):
    if request.param.is_on_gpu and not HAS_GPU:
        pytest.skip("needs a GPU")
    pytest.importorskip(request.param.module)
    return request.param


@pytest.fixture
def writable_kind(kind):
    if kind.module == "jax":
        pytest.skip("JAX's arrays are immutable")
    return kind


@pytest.fixture
def rng():
    return np.random.default_rng(1)


@pytest.fixture(autouse=True)
def no_bad_index_is_left():
    yield
    sv.synchronize()
