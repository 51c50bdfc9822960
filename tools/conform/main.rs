//! Runs a folder of conformance vectors through the public API: on GPU 0 in a build with the `cuda`
//! feature, else on the emulator.

#[macro_use]
mod array;
mod case;

mod border;
mod conv_int;
mod filter;
mod gemm;
mod reshape;
mod rows;
mod scatter;
mod stencil;

use case::{Case, Description, Outcome};
use safetensors::SafeTensors;
use selvedge::{Device, Stream};
use serde::Deserialize;
use std::{
    env, fs,
    io::{Write, stdout},
    panic,
    path::Path,
    process::ExitCode,
};

const USAGE: &str = "usage: conform DIR [FAMILY or start of a case's name]...";

fn run_family(case: &Case) -> Outcome {
    match case.family() {
        "border" => border::run(case),
        "conv_int" => conv_int::run(case),
        "filter" => filter::run(case),
        "gemm" | "matmul" => gemm::run(case),
        "reshape" => reshape::run(case),
        "rows" => rows::run(case),
        "scatter_elements" | "scatter_nd" | "gather_elements" => scatter::run(case),
        "stencil" => stencil::run(case),
        _ => Err(case.unsupported()),
    }
}

fn main() -> ExitCode {
    let arguments: Vec<String> = env::args().skip(1).collect();
    let outcome = match arguments.split_first() {
        Some((folder, prefixes)) if !folder.starts_with('-') => run(Path::new(folder), prefixes),
        _ => Err(USAGE.into()),
    };
    match outcome {
        Ok(0) => ExitCode::SUCCESS,
        Ok(_) => ExitCode::FAILURE,
        Err(error) => {
            eprintln!("conform: {error}");
            ExitCode::from(2)
        }
    }
}

/// Returns how many cases failed.
fn run(folder: &Path, prefixes: &[String]) -> Outcome<usize> {
    let cases = chosen_cases(folder, prefixes)?;
    let device = if cfg!(feature = "gpu") { Device::cuda(0)? } else { Device::emulated() };
    writeln!(stdout(), "running {} cases on {}", cases.len(), device.info())?;

    let mut failed = 0;
    for family in cases.chunk_by(|a, b| a.family == b.family) {
        let name = &family[0].family;
        let bytes = read(&folder.join(format!("{name}.safetensors")))?;
        let tensors = SafeTensors::deserialize(&bytes)?;
        let (mut passed, mut runs) = (0, 0);
        for description in family {
            // A stream of its own keeps one case's pending error from the next case.
            match run_case(description, &tensors, &device.stream()?) {
                Ok(checks) => (passed, runs) = (passed + 1, runs + checks),
                Err(error) => writeln!(stdout(), "FAILED {}: {error}", description.name)?,
            }
        }
        writeln!(
            stdout(),
            "{name}: {passed} of {} cases pass, in {runs} checked runs",
            family.len()
        )?;
        failed += family.len() - passed;
    }
    writeln!(stdout(), "{} passed, {failed} failed", cases.len() - failed)?;
    Ok(failed)
}

/// Returns how many runs were checked.
fn run_case(description: &Description, tensors: &SafeTensors, stream: &Stream) -> Outcome<usize> {
    let case = Case::new(description, tensors, stream);
    panic::catch_unwind(panic::AssertUnwindSafe(|| run_family(&case)))
        .map_err(|_| "panicked")??;
    match case.checks() {
        0 => Err("nothing was checked".into()),
        checks => Ok(checks),
    }
}

fn chosen_cases(folder: &Path, prefixes: &[String]) -> Outcome<Vec<Description>> {
    #[derive(Deserialize)]
    struct Index {
        cases: Vec<Description>,
    }

    let path = folder.join("cases.json");
    let Index { mut cases } = serde_json::from_slice(&read(&path)?)
        .map_err(|error| format!("{}: {error}", path.display()))?;
    let picks = |prefix: &String, case: &Description| {
        case.family == *prefix || case.name.starts_with(prefix)
    };
    if let Some(idle) = prefixes.iter().find(|&p| !cases.iter().any(|case| picks(p, case))) {
        return Err(format!("{} has no family or case `{idle}`", path.display()).into());
    }
    cases.retain(|case| prefixes.is_empty() || prefixes.iter().any(|prefix| picks(prefix, case)));
    if cases.is_empty() {
        return Err(format!("{} lists no case", path.display()).into());
    }
    cases.sort_by(|a, b| a.family.cmp(&b.family));
    Ok(cases)
}

fn read(path: &Path) -> Outcome<Vec<u8>> {
    Ok(fs::read(path).map_err(|error| format!("cannot read {}: {error}", path.display()))?)
}
