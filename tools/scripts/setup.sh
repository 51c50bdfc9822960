# shellcheck shell=bash
# Finds what ./dev needs, and installs what is missing under .tools/. Nothing here needs root.
: "${root:?is the checkout}"
tools=$root/.tools

say() { echo "dev: $*" >&2; }
die() { say "$*"; exit 1; }
have() { command -v "$1" >/dev/null; }

# conda_install FOLDER PACKAGE...
conda_install() {
    local folder=$tools/$1 client
    shift
    for client in micromamba mamba conda; do
        have "$client" || continue
        say "installing $* from conda-forge into $folder"
        "$client" create -q -y -p "$folder" --override-channels -c conda-forge "$@" >&2 && return
    done
    return 1
}

# pip_install FOLDER PACKAGE...
pip_install() {
    local folder=$tools/$1
    shift
    say "installing $* with pip into $folder"
    python3 -m venv "$folder" && "$folder/bin/pip" install -q --disable-pip-version-check "$@" >&2
}

# Builds the program that asks the driver about the GPU.
need_gpu_finder() {
    [[ $tools/find-gpu -nt $root/tools/scripts/find-gpu.rs ]] && return
    mkdir -p "$tools"
    (cd "$root" && rustc --edition 2024 -C strip=symbols tools/scripts/find-gpu.rs -o "$tools/find-gpu") ||
        die "tools/scripts/find-gpu.rs did not compile"
}

# A GPU that can run the kernels. Without one, it sets $no_gpu to the reason.
# shellcheck disable=SC2034  # ./dev reads it.
has_gpu() {
    no_gpu="SELVEDGE_EMULATE is set"
    [[ -z ${SELVEDGE_EMULATE:-} ]] && need_gpu_finder && no_gpu=$("$tools/find-gpu")
}

# The source of `core`, which the PTX build compiles for the GPU.
need_rust_src() {
    local library=lib/rustlib/src/rust/library version
    [[ -d $(cd "$root" && rustc --print sysroot)/$library/core ]] && return
    if [[ ! -d $tools/rust-src/$library/core ]]; then
        (cd "$root" && rustup component add rust-src) && return
        version=$(cd "$root" && rustc --version | cut -d ' ' -f 2)
        conda_install rust-src --no-deps "rust-src=$version" ||
            die "the source of core is missing. Run: rustup component add rust-src"
    fi
    export __CARGO_TESTS_ONLY_SRC_ROOT=$tools/rust-src/$library
}

# A libcuda.so for `cust` to link with: the toolkit's, the driver's, or NVIDIA's stub.
need_libcuda() {
    local library link=$tools/stub/lib64/libcuda.so
    [[ -n ${CUDA_LIBRARY_PATH:-} ]] && return
    if [[ ! -e $link ]]; then
        library=$(PATH=$PATH:/sbin ldconfig -p | sed -n 's/.*libcuda\.so\.1 (.*64.*=> //p' | head -n 1)
        for library in "$library" {/usr/local,/opt}/cuda/lib64/stubs/libcuda.so ""; do
            [[ -e $library ]] && break
        done
        if [[ -z $library ]]; then
            conda_install cuda-stub --no-deps cuda-driver-dev_linux-64=13.0 ||
                die "linking needs libcuda.so: install the NVIDIA driver, the CUDA toolkit or micromamba"
            library=$(find "$tools/cuda-stub/" -name libcuda.so | head -n 1)
        fi
        mkdir -p "${link%/*}"
        ln -sf "$library" "$link"
    fi
    export CUDA_LIBRARY_PATH=$tools/stub
}

# ptxas and nvdisasm, new enough for sm_120. They need no GPU. Fails if there is no way to get them.
find_cuda_tools() {
    use_cuda_tools && return
    conda_install cuda --no-deps cuda-{nvcc-tools,cuobjdump,nvdisasm}=13.0 ||
        pip_install cuda-wheels --no-deps 'nvidia-cuda-nvcc==13.0.*' 'nvidia-cuda-nvdisasm==13.*' || return
    use_cuda_tools
}

use_cuda_tools() {
    local folder
    for folder in "$(dirname "$(command -v ptxas)")" {/usr/local,/opt,"$tools"}/cuda/bin \
        "$tools"/cuda-wheels/lib/*/site-packages/nvidia/cu13/bin; do
        if [[ -x $folder/nvdisasm && $("$folder/ptxas" --help 2>&1) == *sm_120* ]]; then
            PATH=$folder:$PATH
            return
        fi
    done
    return 1
}

# Pinned, so that a new release brings no new findings.
need_linters() {
    [[ -x $tools/linters/bin/mypy ]] || pip_install linters mypy==1.18.2 ruff==0.14.0
    PATH=$tools/linters/bin:$PATH:$tools/shellcheck/bin
    have shellcheck || conda_install shellcheck shellcheck || die "install shellcheck or micromamba"
}

# Sets $toolchain to a folder that holds this version of Rust, with rust-src.
need_toolchain() {
    local home=$tools/rustup
    toolchain=$tools/rust-$1
    [[ -x $toolchain/bin/cargo ]] && return
    if RUSTUP_HOME=$home rustup toolchain install --no-self-update --profile minimal -c rust-src "$1"; then
        ln -sfn "$(RUSTUP_HOME=$home rustc "+$1" --print sysroot)" "$toolchain"
    else
        conda_install "rust-$1" --no-deps {rust,rust-std-x86_64-unknown-linux-gnu,rust-src}"=$1" ||
            die "found no way to install Rust $1"
    fi
}

# need_target TARGET: sets $sysroot to a folder that holds Rust's standard library for it. Fails if
# there is no way to get one.
need_target() {
    local version
    sysroot=$(cd "$root" && rustc --print sysroot)
    [[ -d $sysroot/lib/rustlib/$1 ]] && return
    version=$(cd "$root" && rustc --version | cut -d ' ' -f 2)
    if [[ ! -d $tools/std-$version-$1/lib/rustlib/$1 ]]; then
        (cd "$root" && rustup target add "$1") && return
        conda_install "std-$version-$1" --no-deps "rust-std-$1=$version" || return
    fi
    sysroot=$tools/std-$version-$1
}
