//! Compiles a crate of `selvedge-kernel` kernels to PTX. This is all of that crate's `build.rs`:
//!
//! ```no_run
//! fn main() -> selvedge_build::Result {
//!     selvedge_build::kernels()
//! }
//! ```

mod audit;
mod cargo;
mod compiler;
mod direct;
mod error;
mod files;
mod lines;
mod output;
mod split;

pub use error::{Error, Result};

use compiler::{Arch, Compiler};
use error::variable;
use split::Module;
use std::{panic, path::Path, thread};

/// Compiles the calling package's library for the GPU, with its features and dependencies, so that
/// each of its kernels carries its PTX. The library and its dependencies are `no_std`.
///
/// It does nothing unless the program turns on `selvedge`'s `ptx` or `cuda` feature. With one of
/// them it needs the `rust-src` component, and nothing of NVIDIA's. Each kernel's module is also
/// left in `$OUT_DIR/ptx`. With the `turing` feature the library is compiled for sm_75 too, into
/// `$OUT_DIR/ptx/sm_75`. With `SELVEDGE_LINE_INFO=1` in the environment, each module names its
/// lines of Rust, for NVIDIA's profiler and sanitizer.
///
/// # Errors
/// If `rust-src` is missing, or the library does not compile for the GPU. If a kernel could panic,
/// recurse, make an indirect call, touch a mutable static or call a function that the GPU lacks,
/// or has over 64 KiB of local variables. If a closure of `map!` or `fused!` uses an atomic, or its integer
/// arithmetic could overflow. The message names each such kernel.
pub fn kernels() -> Result {
    if cargo::is_nested() {
        return cargo::answer_outer_build();
    }
    if !wants_ptx()? {
        return Ok(());
    }
    build(audited_modules)
}

fn audited_modules(compiler: &Compiler) -> Result<Vec<Module>> {
    let package = cargo::Package::new(compiler)?;
    let modules = package.modules(cargo::Profile::Wrapping)?;
    let mut refusals = audit::check_modules(&modules);
    refusals.extend(audit::check_statics(&modules, &package.unoptimised_ir()?));
    if modules.iter().any(Module::is_closure) {
        // The emulator panics on overflow or wraps, as its profile says. Only code that cannot
        // overflow is sure to agree with the GPU under both.
        let mut checked = package.modules(cargo::Profile::Checked)?;
        checked.retain(Module::is_closure);
        refusals.extend(audit::check_modules(&checked));
    }
    audit::refuse_any(refusals)?;
    Ok(modules)
}

/// For `selvedge-device`: compiles each folder of `src` that has a `kernels.rs`, on its own.
#[doc(hidden)]
pub fn families() -> Result {
    own_kernels(direct::families)
}

/// For `selvedge`: compiles one file, which uses nothing but `selvedge_kernel`.
#[doc(hidden)]
pub fn file(path: &str) -> Result {
    own_kernels(|compiler| direct::file(compiler, path))
}

/// A packaged crate of ours carries its PTX, so that it builds on stable Rust alone. That names no lines.
fn own_kernels(compile: impl Fn(&Compiler) -> Result<Vec<Module>> + Sync) -> Result {
    if cargo::is_nested() || !wants_ptx()? {
        return Ok(());
    }
    let shipped = Path::new(&variable("CARGO_MANIFEST_DIR")?).join("ptx");
    if shipped.exists() && !compiler::wants_lines() {
        return output::write_index(&shipped, wants_turing()?);
    }
    build(|compiler| {
        let modules = compile(compiler)?;
        audit::refuse_any(audit::check_modules(&modules))?;
        Ok(modules)
    })
}

/// Compiles for each architecture that is wanted, side by side, and leaves the modules for the host.
fn build(compile: impl Fn(&Compiler) -> Result<Vec<Module>> + Sync) -> Result {
    let modules_for = |arch| compile(&Compiler::prepare(arch)?);
    let wants_turing = wants_turing()?;
    let (modules, turing) = thread::scope(|scope| {
        let turing =
            scope.spawn(|| if wants_turing { modules_for(Arch::Turing) } else { Ok(Vec::new()) });
        (modules_for(Arch::Ampere), turing.join().unwrap_or_else(|why| panic::resume_unwind(why)))
    });
    output::write_index(&output::write_modules(&modules?, &turing?)?, wants_turing)
}

fn wants_turing() -> Result<bool> {
    Ok(variable("DEP_SELVEDGE_KERNEL_TURING")? == "true")
}

fn wants_ptx() -> Result<bool> {
    println!("cargo::rerun-if-changed=build.rs");
    Ok(variable("DEP_SELVEDGE_KERNEL_PTX")? == "true")
}
