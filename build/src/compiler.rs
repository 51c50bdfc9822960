//! The dependent's own rustc, made ready for the GPU's target.
//!
//! It builds `core` itself. Cargo's `-Zbuild-std` would fetch the standard library's dependencies,
//! and a build script cannot learn whether its user asked for `--offline` or for vendored sources.

use crate::{Error, Result, error::variable, files::make_once};
use std::{
    env,
    ffi::OsString,
    fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
    process::Command,
};

pub const TARGET: &str = "nvptx64-nvidia-cuda";

/// Names a folder for what has been compiled, so that several builds can share it.
const CACHE: &str = "SELVEDGE_PTX_CACHE";

/// Set to anything but `0`, it keeps each instruction's line of Rust, for NVIDIA's tools.
const LINE_INFO: &str = "SELVEDGE_LINE_INFO";

/// The second makes LLVM say, in a comment, through which calls each line was inlined.
const LINE_FLAGS: &[&str] = &["-Cdebuginfo=line-directives-only", "-Zverbose-asm"];

const CODEGEN_FLAGS: &[&str] = &[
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
/// that it needs. `selvedge-kernel` has a declaration for each.
const INTRINSIC_ABIS: &[(&str, &str)] = &[
    ("llvm-intrinsic", "link_llvm_intrinsics"),
    ("unadjusted", "link_llvm_intrinsics, abi_unadjusted"),
    ("C", "link_llvm_intrinsics"),
];

/// Every crate links this one. Kernels call no function, so it can be empty.
const BUILTINS: &str = "#![feature(compiler_builtins)] #![compiler_builtins] #![no_std]";

/// Where cargo looks for the source of `core`, if not in the toolchain.
const SOURCE_ROOT: &str = "__CARGO_TESTS_ONLY_SRC_ROOT";

/// The advice when our own code does not compile.
pub const UNTESTED: &str = "The build uses unstable features, and is tested with Rust 1.95 and 1.96. \
    Use one of those, or the packaged crates (`./dev package`), whose own kernels need only stable Rust.";

/// The cards that a build is for.
#[derive(Clone, Copy, Hash, PartialEq)]
pub enum Arch {
    Turing,
    /// And all since.
    Ampere,
}

impl Arch {
    /// As in `sm_75`.
    pub fn number(self) -> u64 {
        match self {
            Self::Turing => 75,
            Self::Ampere => 80,
        }
    }
}

pub fn wants_lines() -> bool {
    println!("cargo::rerun-if-env-changed={LINE_INFO}");
    env::var_os(LINE_INFO).is_some_and(|value| !value.is_empty() && value != "0")
}

pub struct Compiler {
    pub arch: Arch,
    /// Stands for its version and for our flags.
    pub fingerprint: u64,
    pub cache: PathBuf,
    sysroot: PathBuf,
    keeps_lines: bool,
    intrinsic_abi: &'static str,
}

impl Compiler {
    /// Builds `core` for the GPU, unless the cache holds it, and finds how to declare intrinsics.
    pub fn prepare(arch: Arch) -> Result<Self> {
        println!("cargo::rerun-if-env-changed={CACHE}");
        let shared = Path::new(&variable("DEP_SELVEDGE_KERNEL_CACHE")?).join("nvptx");
        let (cache, core) = (env::var_os(CACHE).map_or(shared, PathBuf::from), find_core()?);
        let mut hasher = DefaultHasher::new();
        (arch, CODEGEN_FLAGS, CONVERGENCE_FLAGS, ask_rustc("-vV")?).hash(&mut hasher);
        let sysroot = std::path::absolute(cache.join(format!("sysroot-{:016x}", hasher.finish())))?;
        make_once(&sysroot, |folder| build_sysroot(arch, &core, folder))?;
        let (intrinsic_abi, keeps_lines) = (probe_intrinsic_abi(arch, &sysroot)?, wants_lines());
        if keeps_lines {
            // The code then holds paths, which differ between the checkouts that share a cache.
            (LINE_FLAGS, variable("DEP_SELVEDGE_KERNEL_SOURCE")?).hash(&mut hasher);
        }
        Ok(Self { arch, fingerprint: hasher.finish(), cache, sysroot, keeps_lines, intrinsic_abi })
    }

    /// What every crate is compiled with.
    pub fn flags(&self) -> Vec<OsString> {
        let mut flags = flags(self.arch, &self.sysroot);
        flags.push(format!("--cfg=intrinsic_abi={:?}", self.intrinsic_abi).into());
        flags.extend(LINE_FLAGS.iter().filter(|_| self.keeps_lines).map(OsString::from));
        flags
    }

    /// The start of a command that compiles the crate whose root is `source`.
    pub fn rustc(&self, name: &str, source: &Path) -> Result<Command> {
        rustc(self.flags(), name, source)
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
    Err(Error(format!(
        "the source of `core` is not in {missing}. Run: rustup component add rust-src"
    )))
}

fn build_sysroot(arch: Arch, core: &Path, sysroot: &Path) -> Result {
    let libraries = sysroot.join("lib/rustlib").join(TARGET).join("lib");
    let builtins = sysroot.join("builtins.rs");
    fs::create_dir_all(&libraries)?;
    fs::write(&builtins, BUILTINS)?;
    for (name, source) in [("core", core), ("compiler_builtins", &builtins)] {
        let mut rustc = rustc(flags(arch, sysroot), name, source)?;
        rustc.args(["--crate-type=rlib", "-Clinker-plugin-lto", "-Zforce-unstable-if-unmarked"]);
        run(rustc.arg("--out-dir").arg(&libraries), &format!("`{name}` for the GPU"), UNTESTED)?;
    }
    Ok(())
}

/// Each probe calls its intrinsic, since a compiler may object only when it generates the call.
fn probe_intrinsic_abi(arch: Arch, sysroot: &Path) -> Result<&'static str> {
    let source = PathBuf::from(variable("OUT_DIR")?).join(format!("probe{}.rs", arch.number()));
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
        let mut rustc = rustc(flags(arch, sysroot), "probe", &source)?;
        rustc.args(["--crate-type=rlib", "--error-format=short", "--emit=asm", "-o"]);
        let output = rustc.arg(source.with_extension("ptx")).output()?;
        if output.status.success() {
            return Ok(abi);
        }
        refusals += &String::from_utf8_lossy(&output.stderr);
    }
    Err(unsuitable("a call of an LLVM intrinsic, in any spelling", &refusals, UNTESTED))
}

fn flags(arch: Arch, sysroot: &Path) -> Vec<OsString> {
    let card: &[&str] = match arch {
        Arch::Turing => &["-Ctarget-cpu=sm_75", "--cfg=for_turing"],
        Arch::Ampere => &["-Ctarget-cpu=sm_80"],
    };
    let fixed =
        [card, CODEGEN_FLAGS, CONVERGENCE_FLAGS, &["--cap-lints=warn", "--sysroot"]].concat();
    fixed.into_iter().map(OsString::from).chain([sysroot.into()]).collect()
}

/// Paths are whole arguments, never part of a list or a manifest, so they may hold any character.
fn rustc(flags: Vec<OsString>, name: &str, source: &Path) -> Result<Command> {
    let mut rustc = Command::new(variable("RUSTC")?);
    rustc
        .arg(source)
        .args(["--crate-name", name, "--edition=2024", "--target", TARGET])
        .args(flags);
    // The target's kernel ABI is unstable.
    rustc.env("RUSTC_BOOTSTRAP", "1");
    Ok(rustc)
}

/// Runs rustc or cargo.
pub fn run(command: &mut Command, what: &str, advice: &str) -> Result {
    let output = command.output()?;
    if output.status.success() {
        return Ok(());
    }
    Err(unsuitable(what, &String::from_utf8_lossy(&output.stderr), advice))
}

fn unsuitable(what: &str, complaints: &str, advice: &str) -> Error {
    let version = ask_rustc("-V").unwrap_or_else(|_| "rustc".into());
    Error(format!("{version} did not compile {what}:\n{complaints}\n{advice}"))
}

fn ask_rustc(argument: &str) -> Result<String> {
    let output = Command::new(variable("RUSTC")?).arg(argument).output()?;
    Ok(String::from_utf8_lossy(&output.stdout).trim().to_owned())
}
