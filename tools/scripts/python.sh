# shellcheck shell=bash
# Part of ./dev: builds the Python wheel, and tests it as a user would have it.
: "${root:?is the checkout}" "${target:?is the build folder}" "${tools:?is where set-up installs}"

# build_wheel FOLDER [MATURIN_ARGUMENT]...: prints the wheel's path.
build_wheel() {
    local fresh=$target/maturin/new
    need_rust_src
    [[ -x $tools/maturin/bin/maturin ]] || pip_install maturin 'maturin>=1.14,<2'
    rm -rf "$fresh"
    (cd "$root/python" && "$tools/maturin/bin/maturin" build --locked --out "$fresh" "${@:2}" >&2)
    mkdir -p "$1"
    cp "$fresh"/*.whl "$1"
    echo "$1/$(basename "$fresh"/*.whl)"
}

# Sets $python to one that has the tests' references. SELVEDGE_PYTHON names your own, such as one with
# CuPy and CUDA's builds of PyTorch and JAX.
need_test_python() {
    local folder=$tools/python
    python=${SELVEDGE_PYTHON:-$folder/bin/python}
    [[ -n ${SELVEDGE_PYTHON:-} || $folder/ready -nt $root/python/tests/requirements.txt ]] && return
    rm -rf "$folder"
    # PyPI's PyTorch brings gigabytes of CUDA with it, and conda-forge's has a build without.
    conda_install python python=3.12 'pytorch=2.13=cpu_generic*' pip || pip_install python torch
    "$python" -m pip install -q --disable-pip-version-check --root-user-action ignore \
        -r "$root/python/tests/requirements.txt" >&2
    touch "$folder/ready"
}

test_wheel() {
    local wheel
    # Unoptimised, it shares the kernels' build with the other tests.
    wheel=$(build_wheel "$target/maturin" --profile dev)
    need_test_python
    outside=$(mktemp -d)
    trap 'rm -rf "$outside"' EXIT
    cd "$outside" || exit

    say "the README's example, in a new environment with only the wheel and NumPy"
    "$python" -m venv bare
    bare/bin/pip install -q --disable-pip-version-check "$wheel"
    echo 'import selvedge; selvedge.set_default_device("emulator")' >readme.py
    awk '/^```python/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" >>readme.py
    [[ $(bare/bin/python readme.py) == *uint8* ]] || die "the README's example printed no result"

    "$python" -m pip install -q --disable-pip-version-check --root-user-action ignore --no-deps \
        --target site "$wheel"
    export PYTHONPATH=$outside/site PYTHONDONTWRITEBYTECODE=1
    "$python" -m pytest -q "$root/python/tests" "$@"
}
