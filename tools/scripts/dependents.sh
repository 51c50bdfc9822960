# shellcheck shell=bash
# Part of ./dev: builds the README's first example outside the checkout, as each kind of user would.
: "${root:?is the checkout}" "${target:?is the build folder}"

# The newest that every source of toolchains has. SELVEDGE_NEWER_RUST tries another.
NEWER_RUST=${SELVEDGE_NEWER_RUST:-1.96.0}

# dependent NAME SOURCE [MORE_MANIFEST]: makes a crate whose `cuda` feature turns on selvedge's.
dependent() {
    say "a dependent from $1"
    mkdir -p "$outside/$1/src"
    cd "$outside/$1" || exit
    awk '/^```rust/ { inside = 1; next } inside && /^```/ { exit } inside' "$root/README.md" >src/main.rs
    cat >Cargo.toml <<EOF
[package]
name = "from-$1"
edition = "2024"
[features]
cuda = ["selvedge/default"]
[dependencies]
selvedge = { $2, default-features = false }
[profile.dev]
debug = false
${3:-}
EOF
    cp "$root/rust-toolchain.toml" "$root/Cargo.lock" .
}

# The outer build's shared cache would hide a build of the kernels that is broken.
user_cargo() { env -u SELVEDGE_PTX_CACHE CARGO_TARGET_DIR="$outside/target" cargo "$@"; }

without_rust_src() { __CARGO_TESTS_ONLY_SRC_ROOT=$outside/absent "$@"; }

runs_on_the_emulator() {
    local printed
    printed=$(CUDA_LIBRARY_PATH='' without_rust_src user_cargo run -q)
    echo "$printed"
    [[ $printed == *emulator* ]] || die "the example did not say that it ran on the emulator"
}

from_package() {
    local crate version patch
    dev_package --no-verify --quiet
    for crate in "$target"/package/*.crate; do tar -x -f "$crate" -C "$outside"; done
    crate=$(echo "$outside"/selvedge-[0-9]*)
    version=${crate##*/selvedge-}
    patch="[patch.crates-io]
selvedge = { path = '$crate' }
selvedge-device = { path = '$outside/selvedge-device-$version' }"
    dependent package "version = '$version'" "$patch"
    runs_on_the_emulator
    without_rust_src user_cargo build -q --features cuda
    # With --gpu, this tries the packaged PTX on a machine that has one.
    cp "$outside/target/debug/from-package" "$target/package/"
    grep -q '\.visible \.entry' "$target/package/from-package" || die "the program holds no PTX"
    [[ -z $(find "$outside/target" -name nvptx) ]] || die "the package compiled the kernels"

    say "its documentation, as docs.rs builds it"
    CUDA_LIBRARY_PATH='' DOCS_RS=1 without_rust_src user_cargo doc -q --no-deps --features "${conversions:?}" \
        --manifest-path "$crate/Cargo.toml" \
        --config "patch.crates-io.selvedge-device.path = '$outside/selvedge-device-$version'"
}

from_git() {
    local message
    dependent git "git = 'file://$outside/checkout'"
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
    dependent path "path = '$checkout'"
    rm -r "$outside/target"
    # With vendored crates and an empty cargo home, nothing can be fetched.
    mkdir .cargo
    user_cargo vendor -q --respect-source-config >/dev/null
    printf '[source.crates-io]\nreplace-with = "vendored"\n[source.vendored]\ndirectory = "vendor"\n' \
        >.cargo/config.toml
    ptx=$(
        unset __CARGO_TESTS_ONLY_SRC_ROOT
        PATH=${toolchain:?}/bin:$PATH
        [[ $(rustc --version) == *" $NEWER_RUST "* ]] || die "this is not Rust $NEWER_RUST"
        CARGO_HOME=$outside/home user_cargo build -q --offline --features cuda \
            --target-dir "$checkout-target" --message-format json-render-diagnostics | ptx_folder
    )
    [[ ! -e $outside/home/registry/cache ]] || die "the build fetched crates"
    # Root may write whatever the permissions say.
    [[ -z $(git -C "$checkout" status --short --ignored) ]] || die "the build wrote to its source"
    for kernel in "$ptx"/selftest_divergent_*.ptx; do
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
    from_package
    from_git
    from_read_only_path_on_newer_rust
    say "every dependent builds"
}
