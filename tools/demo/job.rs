//! Runs a filter on a picture's samples, and times it.

use crate::Outcome;
use selvedge::{Element, Stream, Tensor};
use std::time::{Duration, Instant};

pub struct Job<'a> {
    pub stream: &'a Stream,
    /// Height, width and channels.
    pub shape: [usize; 3],
    /// The channels past these keep their values.
    pub filtered: usize,
}

impl Job<'_> {
    /// Replaces the samples with the result, and returns the time of one run.
    pub fn run<T: Element>(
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
        let each = if cfg!(feature = "gpu") { time(20)? } else { first };

        let kept = self.filtered..;
        stream.copy(input.view().narrow(2, kept.clone())?, output.span().narrow(2, kept)?)?;
        stream.download_into(&output, samples)?;
        Ok(each)
    }
}
