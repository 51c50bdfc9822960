//! Compiles the device crate to PTX, one kernel family at a time.

use crate::{
    Result,
    compiler::{Compiler, make_once},
};
use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

/// A folder for what has been compiled, so that several builds can share it.
const CACHE: &str = "SELVEDGE_PTX_CACHE";

/// The PTX of each family. One whose sources are unchanged is not compiled again.
pub fn compile(device: &Path, out: &Path) -> Result<Vec<String>> {
    println!("cargo::rerun-if-changed=device");
    println!("cargo::rerun-if-env-changed={CACHE}");
    let cache = env::var_os(CACHE).map_or_else(|| out.join("nvptx"), PathBuf::from);
    let compiler = Compiler::prepare(&cache)?;

    let sources = device.join("src");
    let mut families = entries(&sources)?;
    families.retain(|folder| folder.join("kernels.rs").exists());
    let mut compiled = Vec::new();
    for family in &families {
        let mut hasher = DefaultHasher::new();
        compiler.fingerprint.hash(&mut hasher);
        let others: Vec<_> = families.iter().filter(|other| *other != family).collect();
        hash_sources(&sources, &others, &mut hasher)?;
        let name = family.file_name().unwrap_or_default().to_string_lossy();
        let ptx = cache.join(format!("{name}-{:016x}.ptx", hasher.finish()));
        make_once(&ptx, |file| compiler.write_ptx(&sources.join("lib.rs"), &name, file))?;
        compiled.push(fs::read_to_string(ptx)?);
    }
    Ok(compiled)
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
