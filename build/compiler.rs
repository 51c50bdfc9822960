//! The dependent's own rustc, made ready for the GPU's target.
//!
//! It is called directly. A nested cargo would fetch the standard library's dependencies, and a
//! build script cannot learn whether its user asked for `--offline` or for vendored sources.

use crate::Result;
use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::{self, Command},
};

const TARGET: &str = "nvptx64-nvidia-cuda";

const CODEGEN_FLAGS: &[&str] = &[
    "-Ctarget-cpu=sm_80",
    "-Ctarget-feature=+ptx78",
    "-Copt-level=3",
    "-Ccodegen-units=1",
    "-Cpanic=abort",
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

/// What compilers have called the ABI of LLVM's intrinsics, newest first, each with the features
/// that it needs. `device/src/arch/ptx/intrinsics.rs` has a declaration for each.
const INTRINSIC_ABIS: &[(&str, &str)] = &[
    ("llvm-intrinsic", "link_llvm_intrinsics"),
    ("unadjusted", "link_llvm_intrinsics, abi_unadjusted"),
    ("C", "link_llvm_intrinsics"),
];

/// Every crate links this one. Kernels call no function, so it can be empty.
const BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// Where cargo looks for the source of `core`, if not in the toolchain.
const SOURCE_ROOT: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

pub struct Compiler {
    /// Stands for its version and for our flags.
    pub fingerprint: u64,
    sysroot: PathBuf,
    intrinsic_abi: &'static str,
}

impl Compiler {
    /// Builds `core` for the GPU, unless `cache` holds it, and finds how to declare intrinsics.
    pub fn prepare(cache: &Path) -> Result<Self> {
        let core = find_core()?;
        let mut hasher = DefaultHasher::new();
        (CODEGEN_FLAGS, CONVERGENCE_FLAGS, ask_rustc("-vV")?).hash(&mut hasher);
        let fingerprint = hasher.finish();
        let sysroot = cache.join(format!("sysroot-{fingerprint:016x}"));
        make_once(&sysroot, |folder| build_sysroot(&core, folder))?;
        let intrinsic_abi = probe_intrinsic_abi(&sysroot)?;
        Ok(Self { fingerprint, sysroot, intrinsic_abi })
    }

    /// Compiles one family of the crate whose root is `source`.
    pub fn write_ptx(&self, source: &Path, family: &str, ptx: &Path) -> Result<()> {
        let mut rustc = rustc(&self.sysroot, "selvedge_device", source)?;
        // Without link-time optimisation the PTX has unresolved calls.
        rustc.args(["--crate-type=staticlib", "-Clto=fat", "--emit=asm", "-o"]).arg(ptx);
        rustc.arg(format!("--cfg=family={family:?}"));
        rustc.arg(format!("--cfg=intrinsic_abi={:?}", self.intrinsic_abi));
        run(&mut rustc, &format!("the `{family}` kernels"))
    }
}

/// Has `make` write a file or a folder, unless it is there. It appears whole or not at all, since
/// other builds may share the cache.
pub fn make_once(path: &Path, make: impl FnOnce(&Path) -> Result<()>) -> Result<()> {
    if path.exists() {
        return Ok(());
    }
    let unfinished = path.with_extension(format!("{}.tmp", process::id()));
    make(&unfinished)?;
    match fs::rename(&unfinished, path) {
        Err(_) if path.is_dir() => Ok(fs::remove_dir_all(unfinished)?),
        renamed => Ok(renamed?),
    }
}

fn find_core() -> Result<PathBuf> {
    let library = match env::var_os(SOURCE_ROOT) {
        Some(root) => PathBuf::from(root),
        None => Path::new(&ask_rustc("--print=sysroot")?).join("lib/rustlib/src/rust/library"),
    };
    let core = library.join("core/src/lib.rs");
    if core.exists() {
        return Ok(core);
    }
    let missing = library.display();
    Err(format!("the source of `core` is not in {missing}. Run: rustup component add rust-src")
        .into())
}

fn build_sysroot(core: &Path, sysroot: &Path) -> Result<()> {
    let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
    let builtins = sysroot.join("builtins.rs");
    fs::create_dir_all(&libraries)?;
    fs::write(&builtins, BUILTINS)?;
    for (name, source) in [("core", core), ("compiler_builtins", &builtins)] {
        let mut rustc = rustc(sysroot, name, source)?;
        rustc.args(["--crate-type=rlib", "-Clinker-plugin-lto", "-Zforce-unstable-if-unmarked"]);
        run(rustc.arg("--out-dir").arg(&libraries), &format!("`{name}` for the GPU"))?;
    }
    Ok(())
}

/// Each probe calls its intrinsic, since a compiler may object only when it generates the call.
fn probe_intrinsic_abi(sysroot: &Path) -> Result<&'static str> {
    let source = PathBuf::from(env::var("OUT_DIR")?).join("probe.rs");
    let mut refusals = String::new();
    for (abi, features) in INTRINSIC_ABIS {
        let probe = format!(
            r#"#![no_std]
            #![feature({features})]
            unsafe extern "{abi}" {{
                #[link_name = "llvm.nvvm.vote.ballot.sync"]
                safe fn ballot(mask: u32, condition: bool) -> u32;
            }}
            #[unsafe(no_mangle)]
            pub fn probe(condition: bool) -> u32 {{ ballot(!0, condition) }}"#
        );
        fs::write(&source, probe)?;
        let mut rustc = rustc(sysroot, "probe", &source)?;
        rustc.args(["--crate-type=rlib", "--error-format=short", "--emit=asm", "-o"]);
        let output = rustc.arg(source.with_extension("ptx")).output()?;
        if output.status.success() {
            return Ok(abi);
        }
        refusals += &String::from_utf8_lossy(&output.stderr);
    }
    Err(unsuitable("a call of an LLVM intrinsic, in any spelling", &refusals))
}

/// Paths are whole arguments, never part of a list or a manifest, so they may hold any character.
fn rustc(sysroot: &Path, name: &str, source: &Path) -> Result<Command> {
    let mut rustc = Command::new(env::var("RUSTC")?);
    rustc.arg(source).args(["--crate-name", name, "--edition=2024", "--cap-lints=allow"]);
    rustc.args(["--target", TARGET, "--sysroot"]).arg(sysroot);
    rustc.args(CODEGEN_FLAGS).args(CONVERGENCE_FLAGS);
    // The target's kernel ABI is unstable.
    rustc.env("RUSTC_BOOTSTRAP", "1");
    Ok(rustc)
}

fn run(rustc: &mut Command, what: &str) -> Result<()> {
    let output = rustc.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(unsuitable(what, &String::from_utf8_lossy(&output.stderr)))
}

fn unsuitable(what: &str, complaints: &str) -> Box<dyn std::error::Error> {
    let version = ask_rustc("-V").unwrap_or_else(|_| "rustc".into());
    format!(
        "{version} did not compile {what}:\n{complaints}\n\
         The kernels use unstable features, and are tested with Rust 1.95 to 1.100. Use one of \
         those, or the packaged crates (`./dev package`), which carry their PTX and need only \
         stable Rust."
    )
    .into()
}

fn ask_rustc(argument: &str) -> Result<String> {
    let output = Command::new(env::var("RUSTC")?).arg(argument).output()?;
    Ok(String::from_utf8(output.stdout)?.trim().to_owned())
}
