//! Compiles selvedge's own kernels, which depend on nothing but `selvedge-kernel`.
//!
//! It calls rustc itself, so it works wherever the crate came from and whatever its user asked of
//! cargo, and it compiles again only a family whose sources have changed.

use crate::{
    Result,
    compiler::{Compiler, UNTESTED, run},
    error::variable,
    files::{files_below, make_once},
    split::{self, Module},
};
use std::{
    env, fs,
    hash::{DefaultHasher, Hash, Hasher},
    path::{Path, PathBuf},
};

/// Names the only families to build, between commas, for a quick turn of tuning.
const FAMILIES: &str = "SELVEDGE_FAMILIES";

pub fn families(compiler: &Compiler) -> Result<Vec<Module>> {
    println!("cargo::rerun-if-changed=src");
    println!("cargo::rerun-if-env-changed={FAMILIES}");
    let (source, wanted) = (Path::new("src"), env::var(FAMILIES).ok());
    let files = files_below(source)?;
    let lists = files.iter().filter(|file| file.ends_with("kernels.rs"));
    let folders: Vec<_> = lists.filter_map(|list| list.parent()).collect();
    let mut modules = Vec::new();
    for folder in &folders {
        let family = folder.file_name().unwrap_or_default().to_string_lossy();
        if wanted.as_ref().is_some_and(|wanted| !wanted.split(',').any(|name| name == family)) {
            continue;
        }
        let is_foreign =
            |file: &Path| folders.iter().any(|other| other != folder && file.starts_with(other));
        let inputs: Vec<_> = files.iter().filter(|file| !is_foreign(file)).cloned().collect();
        let option = format!("--cfg=family={family:?}");
        modules.extend(compile(compiler, &family, &source.join("lib.rs"), &inputs, &option)?);
    }
    Ok(modules)
}

pub fn file(compiler: &Compiler, path: &str) -> Result<Vec<Module>> {
    println!("cargo::rerun-if-changed={path}");
    let mut modules =
        compile(compiler, "file", path.as_ref(), &[path.into()], "-Zcrate-attr=no_std")?;
    // The host has the file as a module, under a path that this build cannot know.
    modules.iter_mut().for_each(|module| module.declaration.module = None);
    Ok(modules)
}

fn compile(
    compiler: &Compiler,
    name: &str,
    root: &Path,
    inputs: &[PathBuf],
    option: &str,
) -> Result<Vec<Module>> {
    let library = kernel_library(compiler)?;
    let hash = hash_of(library.file_name(), inputs)?;
    let ptx = compiler.cache.join(format!("{name}-{hash:016x}.ptx"));
    make_once(&ptx, |ptx| {
        let mut rustc = compiler.rustc(&variable("CARGO_PKG_NAME")?.replace('-', "_"), root)?;
        rustc.args([option, "--extern=selvedge_kernel", "-L"]).arg(&library);
        // Without link-time optimisation the PTX has unresolved calls.
        rustc.args(["--crate-type=staticlib", "-Clto=fat", "--emit=asm", "-o"]).arg(ptx);
        run(&mut rustc, &format!("the `{name}` kernels"), UNTESTED)
    })?;
    split::modules(&fs::read_to_string(ptx)?, compiler.arch, Path::new("."))
}

/// The folder that holds `selvedge-kernel`, built for the GPU.
fn kernel_library(compiler: &Compiler) -> Result<PathBuf> {
    let source = Path::new(&variable("DEP_SELVEDGE_KERNEL_SOURCE")?).join("src");
    println!("cargo::rerun-if-changed={}", source.display());
    let mut files = files_below(&source)?;
    let is_for_host =
        |file: &Path| ["emulated", "engine"].iter().any(|part| file.starts_with(source.join(part)));
    files.retain(|file| !is_for_host(file));
    let folder =
        compiler.cache.join(format!("kernel-{:016x}", hash_of(compiler.fingerprint, &files)?));
    make_once(&folder, |folder| {
        let mut rustc = compiler.rustc("selvedge_kernel", &source.join("lib.rs"))?;
        rustc.args(["--crate-type=rlib", "-Clinker-plugin-lto", "--out-dir"]).arg(folder);
        run(&mut rustc, "selvedge-kernel", UNTESTED)
    })?;
    Ok(folder)
}

fn hash_of(seed: impl Hash, files: &[PathBuf]) -> Result<u64> {
    let mut hasher = DefaultHasher::new();
    seed.hash(&mut hasher);
    for file in files {
        (file.file_name(), fs::read(file)?).hash(&mut hasher);
    }
    Ok(hasher.finish())
}
