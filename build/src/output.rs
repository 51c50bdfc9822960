//! What the build leaves for the host's compiler: a file for each kernel, and an index of them.

use crate::{
    Error, Result,
    compiler::Arch,
    error::variable,
    split::{Declaration, Module},
};
use std::{
    fs,
    path::{Path, PathBuf},
};

/// Beside the modules: a [`Declaration`] on each line.
const LIST: &str = "kernels.txt";

/// Below those for Ampere: the folder of the modules for Turing.
const TURING: &str = "sm_75";

/// Gives the folder.
pub fn write_modules(modules: &[Module], turing: &[Module]) -> Result<PathBuf> {
    let folder = Path::new(&variable("OUT_DIR")?).join("ptx");
    if folder.exists() {
        fs::remove_dir_all(&folder)?;
    }
    fs::create_dir(&folder)?;
    let mut list = String::new();
    for module in modules {
        fs::write(folder.join(module.declaration.name() + ".ptx"), module.ptx(Arch::Ampere))?;
        list += &format!("{}\n", module.declaration);
    }
    for module in turing {
        // The host checks its parameters against the list alone.
        let name = module.declaration.name();
        if !modules.iter().any(|other| other.declaration.agrees_with(&module.declaration)) {
            return Err(Error(format!("`{name}` is declared otherwise for sm_75 than for sm_80")));
        }
        fs::create_dir_all(folder.join(TURING))?;
        fs::write(folder.join(TURING).join(name + ".ptx"), module.ptx(Arch::Turing))?;
    }
    fs::write(folder.join(LIST), list)?;
    Ok(folder)
}

/// Writes the macro through which each kernel finds its file, and `entries.rs`, which lists the
/// kernels for a crate that offers to load them all.
pub fn write_index(folder: &Path, wants_turing: bool) -> Result {
    let (mut arms, mut entries) = (String::new(), String::new());
    for line in fs::read_to_string(folder.join(LIST))?.lines() {
        let declaration = Declaration::parse(line)?;
        let (name, Declaration { interface, module, parts }) = (declaration.name(), &declaration);
        let (parts, file) = (parts.join(" "), folder.join(format!("{name}.ptx")));
        let turing = folder.join(TURING).join(format!("{name}.ptx"));
        let turing = match wants_turing && turing.exists() {
            true => format!("Some(include_str!({turing:?}))"),
            false => "None".into(),
        };
        arms += &format!(
            "    ({parts}) => {{ Some(__Compiled {{ module: {module:?}, interface: {interface:?}, \
             ptx: include_str!({file:?}), turing_ptx: {turing} }}) }};\n"
        );
        if let Some((_, path)) = module.as_ref().and_then(|module| module.split_once("::")) {
            entries += &format!("    &crate::{path}::{name}.entry,\n");
        }
    }
    let out = PathBuf::from(variable("OUT_DIR")?);
    let index = format!(
        "macro_rules! compiled {{\n{arms}    ($($other:tt)*) => {{ None }};\n}}\npub(super) use compiled;\n"
    );
    fs::write(out.join("index.rs"), index)?;
    fs::write(out.join("entries.rs"), format!("&[\n{entries}]\n"))?;
    println!("cargo::rustc-env=SELVEDGE_KERNEL_INDEX={}", out.join("index.rs").display());
    Ok(())
}
