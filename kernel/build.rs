//! Tells `selvedge-build`, in the build script of each crate of kernels, which PTX is wanted, where
//! this crate's source lies, and where they can share one build of `core` for the GPU.

use std::{env, error::Error, fs, path::Path};

/// The kernels of this crate's own tests have no PTX.
const EMPTY_INDEX: &str =
    "macro_rules! compiled { ($($any:tt)*) => { None } } pub(super) use compiled;";

fn main() -> Result<(), Box<dyn Error>> {
    println!("cargo::rerun-if-changed=build.rs");
    println!("cargo::metadata=ptx={}", env::var_os("CARGO_FEATURE_PTX").is_some());
    println!("cargo::metadata=turing={}", env::var_os("CARGO_FEATURE_TURING").is_some());
    println!("cargo::metadata=source={}", env::var("CARGO_MANIFEST_DIR")?);
    println!("cargo::metadata=cache={}", env::var("OUT_DIR")?);

    let index = Path::new(&env::var("OUT_DIR")?).join("index.rs");
    fs::write(&index, EMPTY_INDEX)?;
    println!("cargo::rustc-env=SELVEDGE_KERNEL_INDEX={}", index.display());
    Ok(())
}
