//! Filters a photograph, and says on what device and how fast: on GPU 0 in a build with the `cuda`
//! feature, else on the emulator.

mod operation;
mod options;
mod picture;
#[cfg(test)]
mod tests;

use operation::{Kind, Operation};
use options::Options;
use picture::{Picture, Samples};
use selvedge::{Device, Element, Stream, Tensor};
use std::{
    env,
    io::{self, Write},
    process::ExitCode,
    time::{Duration, Instant},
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
    let format = picture.format_for(&options.output)?;
    let operation = Operation::new(options, picture.is_8_bit())?;
    let device = if cfg!(feature = "cuda") { Device::cuda(0)? } else { Device::emulated() };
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
        (Samples::Words(_), Kind::Exact(_)) => unreachable!("only 8-bit images get this"),
    }?;
    picture.write(&options.output, format)?;

    let rate = (shape[0] * shape[1]) as f64 / time.as_secs_f64() / 1e6;
    let caveat =
        if cfg!(feature = "cuda") { "" } else { " (the GPU's kernels, run slowly on the CPU)" };
    let alpha = if keeps_alpha { "; alpha is left as it was" } else { "" };
    Ok(format!(
        "image:  {picture}\n\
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

struct Job<'a> {
    stream: &'a Stream,
    /// Height, width and channels.
    shape: [usize; 3],
    /// The channels past these keep their values.
    filtered: usize,
}

impl Job<'_> {
    /// Replaces the samples with the result, and returns the time of one run.
    fn run<T: Element>(
        &self,
        samples: &mut [T],
        filter: impl Fn(&Tensor<T>, &mut Tensor<T>) -> selvedge::Result<()>,
    ) -> Outcome<Duration> {
        let stream = self.stream;
        let input = stream.upload(samples, self.shape)?;
        let mut output = stream.zeros(self.shape)?;
        let mut time = |runs: u32| -> Outcome<Duration> {
            let start = Instant::now();
            (0..runs).try_for_each(|_| filter(&input, &mut output))?;
            stream.synchronize()?;
            Ok(start.elapsed() / runs)
        };
        // On a GPU, the first run also loads the kernel.
        let first = time(1)?;
        let each = if cfg!(feature = "cuda") { time(20)? } else { first };

        let kept = self.filtered..;
        stream.copy(input.view().narrow(2, kept.clone())?, output.span().narrow(2, kept)?)?;
        stream.download_into(&output, samples)?;
        Ok(each)
    }
}
