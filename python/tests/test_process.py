"""What happens as a process starts, forks and ends."""

import subprocess
import sys

import pytest
from support import DEVICE, HAS_GPU, needs_gpu, run_python


def test_importing_and_unpickling_load_no_driver_and_no_framework():
    printed = run_python("""
        import pickle, sys, selvedge as sv
        pickle.loads(pickle.dumps(sv.Filter.gaussian(9))).halo
        print("libcuda" in open("/proc/self/maps").read())
        print(sorted({"torch", "cupy", "jax", "dask"} & set(sys.modules)))
    """)
    assert printed.split() == ["False", "[]"]


def test_the_stub_matches_the_native_module(tmp_path):
    pytest.importorskip("mypy")
    (tmp_path / "mypy.ini").write_text(f"[mypy]\ncache_dir = {tmp_path}\nfollow_imports = silent\n")
    arguments = ["selvedge._native", "--mypy-config-file", str(tmp_path / "mypy.ini")]
    done = subprocess.run(
        [sys.executable, "-m", "mypy.stubtest", *arguments], capture_output=True, text=True
    )
    assert done.returncode == 0, done.stdout


def test_with_no_gpu_there_is_no_silent_fallback():
    program = """
        import numpy as np, selvedge as sv
        try:
            sv.Filter.box_blur(3)(np.ones((3, 3)))
        except RuntimeError as error:
            print(sv.gpus(), error)
    """
    printed = run_python(program, CUDA_VISIBLE_DEVICES="")
    assert printed.startswith("[] CUDA device 0 cannot be used") and 'device="emulator"' in printed


def test_a_forked_child_has_the_emulator_and_is_told_about_the_gpu():
    printed = run_python(f"""
        import os, numpy as np, selvedge as sv
        image = np.ones((3, 3))
        sv.Filter.box_blur(3)(image, device="{DEVICE}")
        if os.fork() == 0:
            print(sv.Filter([[2]])(image, device="emulator").sum(), flush=True)
            try:
                sv.Filter([[2]])(image, device="cuda")
            except RuntimeError as error:
                print(error, flush=True)
            os._exit(0)
        assert os.wait()[1] == 0
    """)
    assert printed.startswith("18.0") and ("was forked" in printed) == HAS_GPU


def test_a_process_may_end_while_a_daemon_thread_reports_progress():
    run_python("""
        import threading, time, numpy as np, selvedge as sv
        started = threading.Event()
        def report(done, count):
            started.set()
            while True:
                time.sleep(0.001)
        options = {"memory_limit": 6000, "progress": report, "device": "emulator"}
        arguments = [np.ones((600, 50), "u1")]
        threading.Thread(target=sv.Filter.box_blur(3), args=arguments, kwargs=options, daemon=True).start()
        started.wait()
    """)


@needs_gpu
def test_a_process_ends_cleanly_with_work_and_arrays_outstanding():
    run_python("""
        import cupy, jax.numpy as jnp, torch, selvedge as sv
        blur = sv.Filter.gaussian(101)
        kept = [blur(ones((4096, 4096))) for ones in (cupy.ones, jnp.ones)]
        grouping = sv.Grouping(torch.tensor([0, 7], device="cuda"), 2)
    """)


@needs_gpu
def test_cublas_is_found_in_nvidias_wheels():
    printed = run_python("""
        import importlib.util, numpy as np, selvedge as sv
        square = np.ones((256, 256), "f4")
        assert sv.matmul(square, square)[0, 0] == 256
        files = {line.split()[-1] for line in open("/proc/self/maps") if "libcublas" in line}
        print(importlib.util.find_spec("nvidia") is None or all("/nvidia/" in it for it in files))
    """)
    assert printed.strip() == "True"
