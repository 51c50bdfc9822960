//! Compiles `device/` to PTX, and writes the table of modules that the host crate includes.

#[path = "build/nvptx.rs"]
mod nvptx;
#[path = "build/split.rs"]
mod split;

use std::{env, error::Error, fmt::Write, fs, path::PathBuf, process::ExitCode};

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
    let device = PathBuf::from(env::var("CARGO_MANIFEST_DIR")?).join("device");
    let mut modules = Vec::new();
    for family in nvptx::compile(&device, &out)? {
        modules.extend(split::modules(&family)?);
    }
    modules.sort();

    let folder = out.join("ptx");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    let mut table = String::from("&[\n");
    for (name, ptx) in modules {
        let path = folder.join(format!("{name}.ptx"));
        fs::write(&path, ptx)?;
        writeln!(table, "    ({name:?}, include_str!({path:?})),")?;
    }
    Ok(fs::write(out.join("modules.rs"), table + "]\n")?)
}
