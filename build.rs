//! Compiles `device/` to PTX, and writes the table of modules that the host crate includes.
//!
//! A published crate has no `device/`. It carries the PTX instead, and compiles no kernel.

#[path = "build/compiler.rs"]
mod compiler;
#[path = "build/nvptx.rs"]
mod nvptx;
#[path = "build/split.rs"]
mod split;

use std::{
    env,
    error::Error,
    fmt::Write,
    fs,
    path::{Path, PathBuf},
    process::ExitCode,
};

type Result<T> = std::result::Result<T, Box<dyn Error>>;

fn main() -> ExitCode {
    println!("cargo::rerun-if-changed=build.rs");
    if env::var_os("CARGO_FEATURE_PTX").is_none() {
        return ExitCode::SUCCESS;
    }
    match write_table() {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            eprintln!("selvedge could not build its kernels: {error}");
            ExitCode::FAILURE
        }
    }
}

fn write_table() -> Result<()> {
    let out = PathBuf::from(env::var("OUT_DIR")?);
    let root = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?);
    let (device, shipped) = (root.join("device"), root.join("ptx"));
    let folder = if device.exists() {
        build_modules(&device, &out)?
    } else if shipped.exists() {
        shipped
    } else {
        return Err("this copy has neither their source (device/) nor their PTX (ptx/), as after \
                    `cargo vendor` of a git dependency. Use the crates that `./dev package` makes"
            .into());
    };

    let mut table = String::from("&[\n");
    let mut files = nvptx::entries(&folder)?;
    files.sort_by(|a, b| a.file_stem().cmp(&b.file_stem()));
    for path in files {
        let name = path.file_stem().unwrap_or_default();
        writeln!(table, "    ({name:?}, include_str!({path:?})),")?;
    }
    Ok(fs::write(out.join("modules.rs"), table + "]\n")?)
}

/// Writes a file for each kernel, and returns their folder.
fn build_modules(device: &Path, out: &Path) -> Result<PathBuf> {
    let folder = out.join("ptx");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    for family in nvptx::compile(device, out)? {
        for (name, ptx) in split::modules(&family)? {
            fs::write(folder.join(format!("{name}.ptx")), ptx)?;
        }
    }
    Ok(folder)
}
