//! Runs rustc's NVPTX back end on the device crate, one kernel family at a time.

use crate::Result;
use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

const CODEGEN_FLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_80",
    "-Ctarget-feature=+ptx78",
    // Two kernels with one body would become an alias, which PTX cannot launch.
    "-Zmerge-functions=disabled",
    // Short constant loops must unroll for their arrays to stay in registers. Others must not: the
    // driver compiles PTX slowly.
    "-Cllvm-args=-unroll-threshold=4000",
    "-Cllvm-args=-unroll-runtime=false",
];

/// Without these, barriers and warp-wide instructions get copied into divergent branches.
const CONVERGENCE_FLAGS: &[&str] = &[
    "-Zmir-enable-passes=-JumpThreading",
    "-Cllvm-args=-jump-threading-threshold=0",
    "-Cllvm-args=-simplifycfg-max-small-block-size=0",
];

/// Where cargo looks for the source of `core`, if not in the toolchain.
const SOURCE_ROOT: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";
/// A folder for the nested build, so that several outer builds can share one.
const CACHE: &str = "SELVEDGE_PTX_CACHE";

/// The PTX of each family. One whose sources are unchanged is not compiled again.
pub fn compile(device: &Path, out: &Path) -> Result<Vec<String>> {
    println!("cargo::rerun-if-changed={}", device.display());
    println!("cargo::rerun-if-env-changed={CACHE}");
    require_rust_src()?;
    let cache = env::var_os(CACHE).map_or_else(|| out.join("nvptx"), PathBuf::from);
    fs::create_dir_all(&cache)?;

    let mut families = entries(&device.join("src"))?;
    families.retain(|folder| folder.join("kernels.rs").exists());
    let mut compiled = Vec::new();
    for family in &families {
        let mut hasher = DefaultHasher::new();
        (CODEGEN_FLAGS, CONVERGENCE_FLAGS, rustc("-vV")?).hash(&mut hasher);
        let others: Vec<_> = families.iter().filter(|other| *other != family).collect();
        hash_sources(&device.join("src"), &others, &mut hasher)?;
        let name = family.file_name().unwrap_or_default().to_string_lossy();
        let ptx = cache.join(format!("{name}-{:016x}.ptx", hasher.finish()));
        if !ptx.exists() {
            compile_family(device, &name, &cache, &ptx)?;
        }
        compiled.push(fs::read_to_string(ptx)?);
    }
    Ok(compiled)
}

fn compile_family(device: &Path, family: &str, cache: &Path, ptx: &Path) -> Result<()> {
    // A name of its own makes cargo run rustc, and keeps a half-written file out of the cache.
    let unfinished = ptx.with_extension(format!("{}.tmp", std::process::id()));
    let status = Command::new(env::var("CARGO")?)
        .args(["rustc", "--release", "--crate-type", "staticlib", "--manifest-path"])
        .arg(stage_manifest(device, cache)?)
        .args(["--target", "nvptx64-nvidia-cuda", "-Zbuild-std=core", "--target-dir"])
        .arg(cache.join("target"))
        .args(["--", "--cap-lints=allow", "--cfg", &format!("family={family:?}")])
        .arg(format!("--emit=asm={}", unfinished.display()))
        .env("RUSTC_BOOTSTRAP", "1")
        .env("CARGO_ENCODED_RUSTFLAGS", [CODEGEN_FLAGS, CONVERGENCE_FLAGS].concat().join("\x1f"))
        // Without link-time optimisation the PTX has unresolved calls.
        .env("CARGO_PROFILE_RELEASE_LTO", "fat")
        .env("CARGO_PROFILE_RELEASE_CODEGEN_UNITS", "1")
        .env("CARGO_PROFILE_RELEASE_PANIC", "abort")
        .env("CARGO_PROFILE_RELEASE_OPT_LEVEL", "3")
        .env("CARGO_PROFILE_RELEASE_DEBUG", "false")
        .env("CARGO_PROFILE_RELEASE_DEBUG_ASSERTIONS", "false")
        .env("CARGO_PROFILE_RELEASE_OVERFLOW_CHECKS", "false")
        .env("CARGO_INCREMENTAL", "0")
        .env("CARGO_BUILD_BUILD_DIR", cache.join("target"))
        .env_remove("RUSTC_WORKSPACE_WRAPPER")
        .env_remove("RUSTC_WRAPPER")
        .status()?;
    if !status.success() {
        return Err(format!("the `{family}` kernels did not compile").into());
    }
    Ok(fs::rename(unfinished, ptx)?)
}

/// A manifest of its own keeps the nested build from resolving the workspace's dependencies, and
/// from writing a lock file into a checkout that may be read-only.
fn stage_manifest(device: &Path, cache: &Path) -> Result<PathBuf> {
    let manifest = cache.join("Cargo.toml");
    let package = "[package]\nname = \"selvedge-device\"\nedition = \"2024\"\n[workspace]";
    fs::write(&manifest, format!("{package}\n[lib]\npath = {:?}\n", device.join("src/lib.rs")))?;
    Ok(manifest)
}

fn require_rust_src() -> Result<()> {
    let library = match env::var_os(SOURCE_ROOT) {
        Some(root) => PathBuf::from(root),
        None => Path::new(&rustc("--print=sysroot")?).join("lib/rustlib/src/rust/library"),
    };
    if library.join("core").exists() {
        return Ok(());
    }
    let missing = library.display();
    Err(format!("the source of `core` is not in {missing}. Run: rustup component add rust-src")
        .into())
}

fn rustc(argument: &str) -> Result<String> {
    let output = Command::new(env::var("RUSTC")?).arg(argument).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}

fn hash_sources(folder: &Path, skipped: &[&PathBuf], hasher: &mut DefaultHasher) -> Result<()> {
    for path in entries(folder)? {
        if path.is_file() {
            (path.file_name(), fs::read(&path)?).hash(hasher);
        } else if !skipped.contains(&&path) && !path.ends_with("arch/emulated") {
            hash_sources(&path, skipped, hasher)?;
        }
    }
    Ok(())
}

pub fn entries(folder: &Path) -> Result<Vec<PathBuf>> {
    let mut paths =
        fs::read_dir(folder)?.map(|entry| Ok(entry?.path())).collect::<Result<Vec<_>>>()?;
    paths.sort();
    Ok(paths)
}
