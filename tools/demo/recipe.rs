//! The fused filters of the manual's recipes, on a picture of any channels.

use crate::{Outcome, job::Job, options::Options};
use selvedge::{
    Filter, FusedFilter,
    ImageLayout::{Interleaved, Planar},
};
use selvedge_recipes::{alpha_blur, difference_of_gaussians, sobel_magnitude, unsharp};
use std::time::Duration;

pub const NAMES: [&str; 4] = ["unsharp", "sobel-magnitude", "dog", "alpha-blur"];

pub enum Recipe {
    /// It takes pixels of so many channels.
    Colours(FusedFilter<u8, u8>, usize),
    /// These take each channel as an image.
    Slope(FusedFilter<u8, u8>),
    Difference(FusedFilter<u8, f32>),
}

impl Recipe {
    /// `name` is one of [`NAMES`].
    pub fn new(name: &str, options: &Options) -> Outcome<Self> {
        let blur = |times: f64| {
            let sigma = options.sigma.unwrap_or(if options.size.is_some() { 0.0 } else { 1.5 });
            let blur =
                Filter::gaussian_for::<u8>(options.size.unwrap_or([0; 2]), [times * sigma; 2])?;
            Outcome::Ok(blur.border(options.border.clone()))
        };
        Ok(match name {
            "unsharp" => {
                let scalars = (options.amount.unwrap_or(1.5), options.threshold.unwrap_or(0.0));
                Self::Colours(
                    FusedFilter::new(&unsharp, [blur(1.0)?])?.layout(Interleaved).with(scalars),
                    3,
                )
            }
            "alpha-blur" => {
                Self::Colours(FusedFilter::new(&alpha_blur, [blur(1.0)?])?.layout(Interleaved), 4)
            }
            "dog" => {
                let (gain, delta) = (options.amount.unwrap_or(4.0), options.delta.unwrap_or(128.0));
                let blurs = [blur(1.0)?.gain(gain).delta(delta), blur(1.6)?.gain(gain)];
                Self::Difference(FusedFilter::new(&difference_of_gaussians, blurs)?.layout(Planar))
            }
            _ => {
                let (side, gain) = (options.side()?, options.amount.unwrap_or(1.0));
                let derivatives = [
                    Filter::sobel([0, 1], side)?.gain(gain),
                    Filter::sobel([1, 0], side)?.gain(gain),
                ];
                Self::Slope(
                    FusedFilter::new(&sobel_magnitude, derivatives)?
                        .border(options.border.clone())
                        .layout(Planar),
                )
            }
        })
    }

    pub fn size(&self) -> [usize; 2] {
        match self {
            Self::Colours(filter, _) | Self::Slope(filter) => filter.size(),
            Self::Difference(filter) => filter.size(),
        }
    }

    pub fn filters_alpha(&self) -> bool {
        matches!(self, Self::Colours(_, 4))
    }

    /// As [`Job::run`].
    pub fn run(&self, job: &Job<'_>, samples: &mut [u8]) -> Outcome<Duration> {
        let (stream, (shape, sources)) = (job.stream, self.arrange(job.shape));
        let mut taken =
            Vec::from_iter(sources.iter().map(|source| source.map_or(u8::MAX, |at| samples[at])));
        let own = Job { stream, shape, filtered: shape[2] };
        let time = own.run(&mut taken, |input, output| match self {
            Self::Colours(filter, _) | Self::Slope(filter) => filter.run(stream, input, output),
            Self::Difference(filter) => stream.cast_into(&filter.apply(stream, input)?, output),
        })?;
        for (source, result) in sources.into_iter().zip(taken) {
            if let Some(at) = source.filter(|at| at % job.shape[2] < job.filtered) {
                samples[at] = result;
            }
        }
        Ok(time)
    }

    /// The shape that the filter takes, and where each of those samples lies in a picture. `None` is the alpha
    /// of a picture that has none.
    fn arrange(&self, [height, width, channels]: [usize; 3]) -> ([usize; 3], Vec<Option<usize>>) {
        let pixels = (0..height * width).map(|pixel| pixel * channels);
        let (colours, has_alpha) = (if channels < 3 { 1 } else { 3 }, channels.is_multiple_of(2));
        if let Self::Colours(_, count) = *self {
            // Grey stands for all three colours.
            let rgba =
                [Some(0), Some(1 % colours), Some(2 % colours), has_alpha.then_some(colours)];
            let sources = pixels
                .flat_map(|first| rgba[..count].iter().map(move |&channel| Some(first + channel?)));
            return ([height, width, count], sources.collect());
        }
        let planes =
            (0..colours).flat_map(|colour| pixels.clone().map(move |first| Some(first + colour)));
        ([colours, height, width], planes.collect())
    }
}
