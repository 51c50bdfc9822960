//! Runs `ptxas`, and keeps what it makes. The inspector and the tests of the PTX share this.

use std::{
    env, fs,
    hash::{BuildHasher, BuildHasherDefault, DefaultHasher},
    path::{Path, PathBuf},
    process::{self, Command},
    sync::{LazyLock, Mutex},
    thread,
};

/// One kernel, for one architecture.
pub struct Assembled {
    /// The file of its machine code.
    pub cubin: PathBuf,
    report: String,
}

impl Assembled {
    /// The number that `ptxas -v` prints before `label`, or 0 if it prints no such thing.
    pub fn figure(&self, label: &str) -> usize {
        let figure_at =
            |(end, _)| self.report[..end].split_whitespace().last()?.parse::<usize>().ok();
        self.report.match_indices(label).filter_map(figure_at).sum()
    }

    /// The first thing that `ptxas` warned of.
    pub fn warning(&self) -> Option<&str> {
        self.report.lines().find(|line| line.contains("warning"))
    }

    /// What each thread stores for want of registers.
    pub fn spilled_bytes(&self) -> usize {
        self.figure("bytes spill stores")
    }

    /// Each thread's local memory.
    pub fn stack_bytes(&self) -> usize {
        self.figure("bytes stack frame")
    }
}

/// The names of a module's kernels.
pub fn entries(ptx: &str) -> impl Iterator<Item = &str> {
    ptx.lines().filter_map(|line| {
        let (_, rest) = line.split("//").next()?.split_once(".entry")?;
        rest.split(|c: char| c == '(' || c.is_whitespace()).find(|name| !name.is_empty())
    })
}

/// The oldest architecture that runs a module: 90 for `.target sm_90`.
pub fn target(ptx: &str) -> Option<u32> {
    let targets = ptx.lines().find_map(|line| line.trim_start().strip_prefix(".target"))?;
    targets.split_once("sm_")?.1.split(|c: char| !c.is_ascii_digit()).next()?.parse().ok()
}

/// Whether a module can be assembled for `sm_{arch}`. Without a target, `ptxas` is left to say so.
pub fn suits(ptx: &str, arch: u32) -> bool {
    target(ptx).is_none_or(|target| target <= arch)
}

/// Assembles the kernel `name` of a module for `sm_{arch}`.
pub fn assemble(name: &str, ptx: &str, arch: u32) -> Result<Assembled, String> {
    static VERSION: LazyLock<Result<String, String>> =
        LazyLock::new(|| output_of(Command::new("ptxas").arg("--version")));

    let key =
        BuildHasherDefault::<DefaultHasher>::new().hash_one((VERSION.clone()?, name, ptx, arch));
    let default = || Path::new(env!("CARGO_MANIFEST_DIR")).join("../../target");
    let folder = env::var_os("CARGO_TARGET_DIR").map_or_else(default, PathBuf::from).join("ptxas");
    let cubin = folder.join(format!("{key:016x}.cubin"));
    let report = cached(&cubin.with_extension("txt"), || {
        let source = cubin.with_extension("ptx");
        fs::create_dir_all(&folder).and_then(|()| fs::write(&source, ptx)).map_err(text)?;
        let mut ptxas = Command::new("ptxas");
        ptxas.args(["--entry", name]);
        output_of(ptxas.args(["-v", &format!("-arch=sm_{arch}"), "-o"]).args([&cubin, &source]))
    })?;
    Ok(Assembled { cubin, report })
}

/// The file's text, which `make` gives if there is no such file yet.
pub fn cached(
    path: &Path,
    make: impl FnOnce() -> Result<String, String>,
) -> Result<String, String> {
    fs::read_to_string(path).or_else(|_| {
        let (made, unfinished) = (make()?, path.with_extension(process::id().to_string()));
        fs::write(&unfinished, &made).and_then(|()| fs::rename(unfinished, path)).map_err(text)?;
        Ok(made)
    })
}

/// Both of its output streams.
pub fn output_of(command: &mut Command) -> Result<String, String> {
    let program = command.get_program().display().to_string();
    let output = command.output().map_err(|error| format!("{program} did not start: {error}"))?;
    let printed = String::from_utf8_lossy(&[output.stdout, output.stderr].concat()).into_owned();
    if output.status.success() { Ok(printed) } else { Err(format!("{program} failed: {printed}")) }
}

/// Maps on every core, and keeps the order.
pub fn map_in_parallel<T: Sync, U: Send>(items: &[T], map: impl Fn(&T) -> U + Sync) -> Vec<U> {
    let mut results: Vec<Option<U>> = items.iter().map(|_| None).collect();
    let queue = Mutex::new(items.iter().zip(&mut results));
    let next = || queue.lock().unwrap().next();
    thread::scope(|scope| {
        for _ in 0..thread::available_parallelism().map_or(1, usize::from) {
            scope.spawn(|| {
                while let Some((item, result)) = next() {
                    *result = Some(map(item));
                }
            });
        }
    });
    results.into_iter().flatten().collect()
}

fn text(error: std::io::Error) -> String {
    error.to_string()
}

#[cfg(test)]
mod tests {
    use super::*;

    const MODULE: &str = "// .entry remark(\n.version 8.0\n.target sm_90a, debug\n\
        .visible .entry first(\n) {}\n.entry second ()\n";

    #[test]
    fn a_module_names_its_kernels_and_its_target() {
        assert_eq!(Vec::from_iter(entries(MODULE)), ["first", "second"]);
        assert_eq!([89, 90, 120].map(|arch| suits(MODULE, arch)), [false, true, true]);
    }
}
