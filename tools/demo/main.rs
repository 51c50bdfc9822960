//! Filters a photograph, and says on what device and how fast: on GPU 0 in a build with the `cuda`
//! feature, else on the emulator.

mod job;
mod operation;
mod options;
mod picture;
mod recipe;
#[cfg(test)]
mod tests;

use job::Job;
use operation::{Kind, Operation};
use options::Options;
use picture::{Picture, Samples};
use selvedge::Device;
use std::{
    env,
    io::{self, Write},
    process::ExitCode,
};

type Outcome<T = ()> = Result<T, Box<dyn std::error::Error>>;

fn main() -> ExitCode {
    match Options::parse(env::args_os().skip(1)).and_then(|options| print(&run(&options)?)) {
        Ok(()) => ExitCode::SUCCESS,
        Err(error) => {
            let _ = writeln!(io::stderr(), "demo: {error}");
            ExitCode::FAILURE
        }
    }
}

/// A reader that has seen enough, as `head` may have, is no failure.
fn print(text: &str) -> Outcome {
    match writeln!(io::stdout(), "{text}") {
        Err(error) if error.kind() != io::ErrorKind::BrokenPipe => Err(error.into()),
        _ => Ok(()),
    }
}

/// Writes the output, and gives the report.
fn run(options: &Options) -> Outcome<String> {
    let mut picture = Picture::read(options.input.as_deref())?;
    let is_narrowed = options.is_fused() && !picture.is_8_bit();
    if is_narrowed {
        picture.narrow_to_8_bits();
    }
    let format = picture.format_for(&options.output)?;
    let operation = Operation::new(options, picture.is_8_bit())?;
    let device = if cfg!(feature = "gpu") { Device::cuda(0)? } else { Device::emulated() };
    let stream = device.stream()?;

    let shape = picture.shape();
    let keeps_alpha = picture.has_alpha()
        && (options.keeps_alpha || operation.spoils_alpha(options, picture.is_opaque()));
    let job = Job { stream: &stream, shape, filtered: shape[2] - usize::from(keeps_alpha) };
    let time = match (&mut picture.samples, &operation.kind) {
        (Samples::Bytes(samples), Kind::Exact(convolution)) => {
            job.run(samples, |input, output| convolution.run(&stream, input, output))
        }
        (Samples::Bytes(samples), Kind::Float(filter)) => {
            job.run(samples, |input, output| filter.run(&stream, input, output))
        }
        (Samples::Words(samples), Kind::Float(filter)) => {
            job.run(samples, |input, output| filter.run(&stream, input, output))
        }
        (Samples::Bytes(samples), Kind::Fused(recipe)) => recipe.run(&job, samples),
        (Samples::Words(_), Kind::Exact(_) | Kind::Fused(_)) => {
            unreachable!("only 8-bit images get this")
        }
    }?;
    picture.write(&options.output, format)?;

    let rate = (shape[0] * shape[1]) as f64 / time.as_secs_f64() / 1e6;
    let caveat =
        if cfg!(feature = "gpu") { "" } else { " (the GPU's kernels, run slowly on the CPU)" };
    let alpha = if keeps_alpha { "; alpha is left as it was" } else { "" };
    let depth = if is_narrowed { ", rounded from 16 bits for this filter" } else { "" };
    Ok(format!(
        "image:  {picture}{depth}\n\
         filter: {}{alpha}\n\
         device: {}{caveat}\n\
         time:   {time:.1?} a run, {rate:.1} megapixels a second, without transfers\n\
         wrote:  {}{}",
        operation.description,
        device.info(),
        options.output.display(),
        picture.profile_note(),
    ))
}
