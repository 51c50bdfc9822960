//! Tells `selvedge-build`, in the build script of each crate of kernels, whether PTX is wanted, where
//! this crate's source lies, and where they can share one build of `core` for the GPU.

use std::env;

fn main() -> Result<(), env::VarError> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=ptx={}", env::var_os("CARGO_FEATURE_PTX").is_some());
    println!("cargo::metadata=source={}", env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=cache={}", env::var("OUT_DIR")?);
    Ok(())
}
