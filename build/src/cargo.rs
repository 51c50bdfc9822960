//! Compiles a user's crate with a nested cargo, which knows its features and dependencies.
//!
//! That runs in the workspace of the outer build, so both have the same lock file, patches and
//! sources. It is given `core` ready built, so it fetches nothing that the outer build did not.

use crate::{
    Error, Result,
    compiler::{Compiler, TARGET, run},
    error::variable,
    files::files_below,
    split::{self, Module},
};
use std::{
    env, fs,
    path::{Path, PathBuf},
    process::Command,
    time::SystemTime,
};

/// Set for a nested build: its package, that package's features, and a time that makes it stale.
const REQUEST: &str = "SELVEDGE_NESTED_BUILD";

const NO_STD: &str = "On the GPU a crate is `#![no_std]`, and so is all that it depends on. \
    `selvedge_kernel::math` stands in for the float methods of `std`.";

/// How the crate and its dependencies are compiled.
#[derive(Clone, Copy, PartialEq)]
pub enum Profile {
    /// As they will run: integer overflow wraps.
    Wrapping,
    /// Integer overflow panics.
    Checked,
    /// With nothing but dead code removed.
    Unoptimised,
}

impl Profile {
    fn name(self) -> &'static str {
        match self {
            Self::Wrapping => "nvptx",
            Self::Checked => "nvptx-checked",
            Self::Unoptimised => "nvptx-unoptimised",
        }
    }
}

pub struct Package<'a> {
    compiler: &'a Compiler,
    /// Its name and version.
    id: String,
    workspace: PathBuf,
    is_member: bool,
    target: PathBuf,
}

/// Whether this build script is itself part of a build for the GPU.
pub fn is_nested() -> bool {
    env::var("TARGET").is_ok_and(|target| target == TARGET)
}

/// Makes the nested cargo compile the package each time, and refuses if it has other features.
pub fn answer_outer_build() -> Result {
    println!("cargo::rerun-if-env-changed={REQUEST}");
    let (request, id, features) = (env::var(REQUEST).unwrap_or_default(), id()?, features()?);
    match request.split(' ').collect::<Vec<_>>()[..] {
        [package, wanted, _] if package == id && wanted != features => Err(Error(format!(
            "{id} has the features [{wanted}] on the host, but [{features}] when its workspace is \
             built with default features. Make it a member of the workspace"
        ))),
        _ => Ok(()),
    }
}

fn id() -> Result<String> {
    Ok(format!("{}@{}", variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?))
}

fn features() -> Result<String> {
    variable("CARGO_CFG_FEATURE")
}

impl<'a> Package<'a> {
    pub fn new(compiler: &'a Compiler) -> Result<Self> {
        let workspace = find_workspace()?;
        println!("cargo::rerun-if-changed=Cargo.toml");
        println!("cargo::rerun-if-changed={}", workspace.join("Cargo.lock").display());
        let mut locate = Command::new(variable("CARGO")?);
        let own =
            locate.args(["locate-project", "--workspace", "--message-format=plain"]).output()?;
        let own = fs::canonicalize(String::from_utf8_lossy(&own.stdout).trim_end());
        let real_workspace = fs::canonicalize(&workspace)?;
        let is_member = own.is_ok_and(|own| own.parent() == Some(&real_workspace));
        let target =
            Path::new(&variable("OUT_DIR")?).join(format!("sm_{}", compiler.arch.number()));
        fs::create_dir_all(&target)?;
        Ok(Self { compiler, id: id()?, workspace, is_member, target })
    }

    /// The package's own kernels, and not those of its dependencies.
    pub fn modules(&self, profile: Profile) -> Result<Vec<Module>> {
        let file = self.emit(profile, "--emit=asm", "s")?;
        let name = file.file_stem().unwrap_or_default().to_string_lossy();
        let mut modules =
            split::modules(&fs::read_to_string(&file)?, self.compiler.arch, &self.workspace)?;
        modules.retain(|module| module.declaration.crate_name() == name.split('-').next());
        Ok(modules)
    }

    /// LLVM's code for all that the kernels name. Optimised, a static that they only read would
    /// have become a constant, though the host may change it under the emulator.
    pub fn unoptimised_ir(&self) -> Result<String> {
        Ok(fs::read_to_string(self.emit(Profile::Unoptimised, "--emit=llvm-ir", "ll")?)?)
    }

    /// Compiles the library with this option, and finds the file that it asks for.
    fn emit(&self, profile: Profile, option: &str, extension: &str) -> Result<PathBuf> {
        let outputs = || -> Result<Vec<PathBuf>> {
            let mut files = files_below(&self.target)?;
            files.retain(|file| {
                file.extension().is_some_and(|own| own == extension)
                    && file.with_extension("d").exists()
            });
            Ok(files)
        };
        outputs()?.iter().try_for_each(fs::remove_file)?;
        run(self.cargo(profile)?.args(["--", option]), &self.id, NO_STD)?;
        watch_sources(&self.target.join(TARGET).join(profile.name()))?;
        outputs()?.pop().ok_or_else(|| Error(format!("cargo left no .{extension} file")))
    }

    fn cargo(&self, profile: Profile) -> Result<Command> {
        let mut cargo = Command::new(variable("CARGO")?);
        cargo.current_dir(&self.workspace);
        cargo.args(["rustc", "--quiet", "--locked", "--lib", "--crate-type=staticlib"]);
        cargo.args(["--package", &self.id, "--target", TARGET, "--profile", profile.name()]);
        if self.is_member {
            cargo.args(["--no-default-features", "--features", &features()?]);
        }
        let checks = format!("overflow-checks={}", profile == Profile::Checked);
        for setting in [
            "inherits='release'",
            // Without link-time optimisation the PTX has unresolved calls.
            "lto='fat'",
            "debug=false",
            "debug-assertions=false",
            "incremental=false",
            &checks,
            // The release profile's overrides for packages are inherited too.
            &format!("package.'*'.{checks}"),
            &format!("package.{}.{checks}", variable("CARGO_PKG_NAME")?),
            "package.selvedge-kernel.overflow-checks=false",
        ] {
            cargo.arg("--config").arg(format!("profile.{}.{setting}", profile.name()));
        }

        // What cargo told this script about the host's build would mislead the nested scripts.
        let outer = ["CARGO_FEATURE_", "CARGO_CFG_", "DEP_", "RUSTC_WORKSPACE_WRAPPER"];
        for (name, _) in env::vars_os() {
            if outer.iter().any(|start| name.to_string_lossy().starts_with(start)) {
                cargo.env_remove(name);
            }
        }
        let now = SystemTime::UNIX_EPOCH.elapsed().unwrap_or_default().as_nanos();
        cargo.env(REQUEST, format!("{} {} {now}", self.id, features()?));
        let mut flags = self.compiler.flags();
        if profile != Profile::Wrapping {
            flags.push("--cfg=only_audited".into());
        }
        if profile == Profile::Unoptimised {
            flags.extend(
                ["-Cno-prepopulate-passes", "-Cpasses=name-anon-globals globaldce"].map(Into::into),
            );
        }
        cargo.env("CARGO_ENCODED_RUSTFLAGS", flags.join("\x1f".as_ref()));
        cargo.env("CARGO_TARGET_DIR", &self.target).env("CARGO_BUILD_BUILD_DIR", &self.target);
        cargo.env("RUSTC_BOOTSTRAP", "1");
        Ok(cargo)
    }
}

/// Cargo does not tell a build script which workspace it serves. It is the nearest whose lock file
/// lists this package: above the build's output, above where cargo was started, or above the package.
fn find_workspace() -> Result<PathBuf> {
    let (name, version) = (variable("CARGO_PKG_NAME")?, variable("CARGO_PKG_VERSION")?);
    let entry = [format!("name = {name:?}"), format!("version = {version:?}")];
    let lists_package = |folder: &&Path| {
        let lock = fs::read_to_string(folder.join("Cargo.lock")).unwrap_or_default();
        lock.lines().zip(lock.lines().skip(1)).any(|(a, b)| a == entry[0] && b == entry[1])
    };
    let starts = ["OUT_DIR", "PWD", "CARGO_MANIFEST_DIR"].map(env::var_os);
    let mut folders = starts.iter().flatten().flat_map(|start| Path::new(start).ancestors());
    // The shells of Windows do not set `PWD`.
    let remedy = "Run cargo in its workspace, with the variable PWD set to that folder";
    let missing = || Error(format!("found no Cargo.lock that lists {name}. {remedy}"));
    // Not canonical: on Windows that starts with `\\?\`, which tools refuse as a working directory.
    Ok(std::path::absolute(folders.find(lists_package).ok_or_else(missing)?)?)
}

/// Has the outer cargo watch every source that the nested one lists, dependencies' included.
fn watch_sources(profile_folder: &Path) -> Result {
    for entry in fs::read_dir(profile_folder)? {
        let path = entry?.path();
        if path.extension().is_some_and(|extension| extension == "d") {
            // A rule of make: the output, then its inputs, with a space in a path escaped. Any
            // other backslash stands for itself.
            let rule = fs::read_to_string(path)?.replace("\\ ", "\0");
            for source in rule.split_ascii_whitespace().skip(1) {
                println!("cargo::rerun-if-changed={}", source.replace('\0', " "));
            }
        }
    }
    Ok(())
}
