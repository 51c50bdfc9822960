# shellcheck shell=bash
# Part of ./dev: builds the README's first example and examples/own_kernel outside the checkout, as
# each kind of user would.
: "${root:?is the checkout}" "${target:?is the build folder}"

# The newest that every source of toolchains has. SELVEDGE_NEWER_RUST tries another.
NEWER_RUST=${SELVEDGE_NEWER_RUST:-1.96.0}
# For the README's example. A program links only the kernels that it can launch.
MAX_PROGRAM_BYTES=4000000

# dependent NAME SOURCE [MORE_MANIFEST]: makes a crate whose features turn on selvedge's.
dependent() {
    say "a dependent from $1"
    mkdir -p "$outside/$1"/{src,examples}
    cd "$outside/$1" || exit
    awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" >src/main.rs
    echo 'fn main() { println!("{}", selvedge::Device::list().unwrap().len()) }' >examples/count.rs
    cat >Cargo.toml <<EOF
[package]
name = "from-$1"
edition = "2024"
[features]
cuda = ["selvedge/default"]
cuda-dynamic = ["selvedge/cuda-dynamic"]
turing = ["selvedge/turing"]
[dependencies]
selvedge = { $2, default-features = false }
${3:-}
EOF
    cp "$root/rust-toolchain.toml" "$root/Cargo.lock" .
}

# copy_own_kernel NAME SOURCE [MORE_MANIFEST]: copies the example, and has it take our crates from
# SOURCE, in which \2 stands for a crate's folder in the checkout.
copy_own_kernel() {
    say "own_kernel from $1"
    cp -r "$outside/own_kernel" "$outside/own-$1"
    cd "$outside/own-$1" || exit
    find . -name Cargo.toml -exec sed -Ei "/^selvedge/s|path = \"(\.\./)*\.\.([^\"]*)\"|$2|" {} +
    echo "${3:-}" >>Cargo.toml
    cp "$root/rust-toolchain.toml" "$root/Cargo.lock" .
}

# The outer build's shared cache would hide a build of the kernels that is broken.
user_cargo() {
    env -u SELVEDGE_PTX_CACHE CARGO_TARGET_DIR="$outside/target" CARGO_PROFILE_DEV_DEBUG=false cargo "$@"
}

without_rust_src() { __CARGO_TESTS_ONLY_SRC_ROOT=$outside/absent "$@"; }

runs_on_the_emulator() {
    local printed
    printed=$(CUDA_LIBRARY_PATH='' without_rust_src user_cargo run -q)
    echo "$printed"
    [[ $printed == *emulator* ]] || die "the example did not say that it ran on the emulator"
}

# starts_with_no_driver NAME FEATURES: builds the README's example, and starts it with no variable set.
# With --gpu, the copy that it leaves in target/package/NAME tries a machine that has one.
starts_with_no_driver() {
    local program=$target/package/$1 built printed count
    say "with $2"
    built=$(user_cargo build -q --features "$2" --bins --examples --message-format json-render-diagnostics | programs)
    cp "$(sed -n 's/^from-[a-z]* //p' <<<"$built")" "$program"
    printed=$(readelf -d "$program")
    [[ $printed != *libcuda* ]] || die "the program is linked with the driver"
    [[ $(env -i "$program") == *emulator* ]] || die "the example did not run on the emulator"
    count=$(env -i "$(sed -n 's/^count //p' <<<"$built")")
    need_gpu_finder
    if [[ $(env -i "${tools:?}/find-gpu" || true) == *"no NVIDIA driver"* ]]; then
        ((count == 0)) || die "it lists $count GPUs with no driver"
        printed=$(env -i "$program" --gpu 2>&1) && die "it opened a GPU with no driver"
        [[ $printed == *"Install NVIDIA's driver"* ]] || die "no remedy was named in: $printed"
    else
        say "skipped: the error for a missing driver, since this machine has one"
    fi
}

# Runs a command as on a machine that has nothing of NVIDIA's to link with.
without_cuda() (
    unset CUDA_LIBRARY_PATH
    "$@"
    crates=$(user_cargo tree -q --features cuda-dynamic)
    [[ $crates != *cust* ]] || die "cuda-dynamic depends on cust"
)

compiled_no_ptx() { [[ -z $(find "$outside/target" -name nvptx) ]] || die "$1 compiled kernels to PTX"; }

own_kernel_passes_its_tests() {
    CUDA_LIBRARY_PATH='' without_rust_src user_cargo test -q --no-default-features
}

# Builds with the default features. The README's example shows that our own families build.
own_kernel_holds_its_ptx() {
    local program
    program=$(SELVEDGE_FAMILIES=none user_cargo build -q --message-format json-render-diagnostics "$@" | programs)
    grep -qF '.visible .entry histogram(' "${program#* }" || die "own_kernel holds no PTX of its own"
}

from_package() {
    local crate version patch='[patch.crates-io]' program=$target/package/from-package bytes
    dev_package --no-verify --quiet
    for crate in "$target"/package/*.crate; do tar -x -f "$crate" -C "$outside"; done
    for crate in "$outside"/selvedge-*; do
        [[ -f $crate/LICENSE-MIT && -f $crate/LICENSE-APACHE ]] || die "${crate##*/} lacks a licence"
        crate=${crate##*/}
        version=${crate##*-}
        patch+=$'\n'"${crate%-*} = { path = '$outside/$crate' }"
    done
    dependent package "version = '$version'" "$patch"
    runs_on_the_emulator
    without_rust_src user_cargo build -q --release --features cuda --config profile.release.strip=true
    # With --gpu, this tries the packaged PTX on a machine that has one.
    cp "$outside/target/release/from-package" "$program"
    grep -q '\.visible \.entry' "$program" || die "the program holds no PTX"
    bytes=$(stat -c %s "$program")
    say "stripped, in release, it takes $bytes bytes"
    ((bytes <= MAX_PROGRAM_BYTES)) || die "that is more than $MAX_PROGRAM_BYTES"
    ! grep -q '\.target sm_75' "$program" || die "the program holds Turing's PTX unasked"
    without_cuda without_rust_src starts_with_no_driver from-package-dynamic cuda-dynamic,turing
    grep -q '\.target sm_75' "$program-dynamic" || die "the program holds no PTX for Turing"
    compiled_no_ptx "the package"

    say "their documentation, as docs.rs builds it"
    grep -v '^selvedge = ' <<<"$patch" >"$outside/patch.toml"
    # In a folder of its own: `cust_raw` would remember DOCS_RS, and never link the driver again.
    CUDA_LIBRARY_PATH='' DOCS_RS=1 without_rust_src user_cargo doc -q --no-deps --features "${conversions:?}" \
        --target-dir "$outside/docs" \
        --manifest-path "$outside/selvedge-$version/Cargo.toml" --config "$outside/patch.toml"
    for crate in kernel build; do
        DOCS_RS=1 without_rust_src user_cargo doc -q --no-deps \
            --manifest-path "$outside/selvedge-$crate-$version/Cargo.toml"
    done

    copy_own_kernel package "version = '$version'" "$patch"
    own_kernel_passes_its_tests
    compiled_no_ptx "own_kernel, without its default features,"
    own_kernel_holds_its_ptx
}

from_git() {
    local message source="git = 'file://$outside/checkout'"
    find "$outside/target" -name nvptx -prune -exec rm -r {} +
    copy_own_kernel git "$source"
    own_kernel_passes_its_tests
    compiled_no_ptx "own_kernel, without its default features,"
    own_kernel_holds_its_ptx

    dependent git "$source"
    runs_on_the_emulator
    if message=$(without_rust_src user_cargo build -q --features cuda 2>&1); then
        die "it built without rust-src"
    fi
    grep -F 'rustup component add rust-src' <<<"$message" || die "no remedy was named in: $message"
    if message=$(RUSTC=$(rustc_without_intrinsics) user_cargo build -q --features cuda 2>&1); then
        die "it built with a compiler that has no intrinsics"
    fi
    grep -F 'or the packaged crates' <<<"$message" || die "no remedy was named in: $message"
    user_cargo build -q --features cuda
    without_cuda starts_with_no_driver from-git-dynamic cuda-dynamic
    starts_with_no_driver from-git-both cuda,cuda-dynamic
}

# Prints the path of a compiler that takes no spelling of LLVM's intrinsics.
rustc_without_intrinsics() {
    cat >"$outside/rustc" <<'EOF'
#!/bin/sh
case "$*" in *"--crate-name probe "*nvptx64*) exit 1 ;; esac
exec rustc "$@"
EOF
    chmod +x "$outside/rustc"
    echo "$outside/rustc"
}

from_read_only_path_on_newer_rust() {
    # The name holds a comma, a space and a combining accent.
    local checkout=$outside/$'cafe\xcc\x81, read-only' ptx kernel
    need_toolchain "$NEWER_RUST"
    mv "$outside/checkout" "$checkout"
    chmod -R a-w "$checkout"
    copy_own_kernel path "path = '$checkout\\2'"
    dependent path "path = '$checkout'" "selvedge-test-kernels = { path = '$checkout/tools/kernels' }"
    rm -r "$outside/target"
    # With vendored crates and an empty cargo home, nothing can be fetched.
    mkdir "$outside/.cargo"
    user_cargo vendor -q --respect-source-config --sync "$outside/own-path/Cargo.toml" "$outside/vendor" >/dev/null
    printf '[source.crates-io]\nreplace-with = "vendored"\n[source.vendored]\ndirectory = "vendor"\n' \
        >"$outside/.cargo/config.toml"
    ptx=$(
        unset __CARGO_TESTS_ONLY_SRC_ROOT
        export PATH=${toolchain:?}/bin:$PATH CARGO_HOME=$outside/home
        [[ $(rustc --version) == *" $NEWER_RUST "* ]] || die "this is not Rust $NEWER_RUST"
        user_cargo build -q --offline --features cuda --target-dir "$checkout-target" \
            --message-format json-render-diagnostics | ptx_folders "$(id_of selvedge-test-kernels)"
        cd "$outside/own-path" || exit
        own_kernel_holds_its_ptx --offline --target-dir "$checkout-target"
    )
    [[ ! -e $outside/home/registry/cache ]] || die "the build fetched crates"
    # Root may write whatever the permissions say.
    [[ -z $(git -C "$checkout" status --short --ignored) ]] || die "the build wrote to its source"
    for kernel in "$ptx"/selftest_divergent_{barrier,shuffle,mma}.ptx; do
        [[ $(grep -Ec '^\s*(bar|shfl|mma)\.' "$kernel") == 1 ]] ||
            die "Rust $NEWER_RUST copied a convergent instruction in ${kernel##*/}"
    done
}

check_dependents() {
    need_cuda_build
    outside=$(mktemp -d)
    trap 'chmod -R u+w "$outside"; rm -rf "$outside"' EXIT
    # A repository of the working tree, so that uncommitted changes are checked too.
    copy_tree "$outside/checkout"
    git -C "$outside/checkout" init -q
    git -C "$outside/checkout" add -A
    git -C "$outside/checkout" -c user.name=dev -c user.email=dev@localhost -c commit.gpgsign=false \
        commit -q -m snapshot
    cp -r "$outside/checkout/examples/own_kernel" "$outside"
    from_package
    from_git
    from_read_only_path_on_newer_rust
    say "every dependent builds"
}
