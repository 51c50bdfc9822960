//! The fused filters of the manual's recipes, on a picture of any channels.

use crate::{Outcome, job::Job, options::Options};
use selvedge::{
    Filter, FusedFilter,
    ImageLayout::{Interleaved, Planar},
    Stream,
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
        let (stream, [height, width, channels]): (&Stream, _) = (job.stream, job.shape);
        // The place in the picture of each sample that the filter takes. Grey stands for all three colours.
        let colours = if channels < 3 { 1 } else { 3 };
        let (shape, place): (_, &dyn Fn(usize) -> Option<usize>) = match *self {
            Self::Colours(_, count) => ([height, width, count], &move |at| {
                let channel = if at % count < 3 { at % count % colours } else { colours };
                (channel < channels).then_some(at / count * channels + channel)
            }),
            _ => ([colours, height, width], &|at| {
                Some(at % (height * width) * channels + at / (height * width))
            }),
        };
        let taken =
            (0..shape.iter().product()).map(|at| place(at).map_or(u8::MAX, |at| samples[at]));
        let (mut taken, own) = (Vec::from_iter(taken), Job { stream, shape, filtered: shape[2] });
        let time = match self {
            Self::Colours(filter, _) | Self::Slope(filter) => {
                own.run(&mut taken, |input, output| filter.run(stream, input, output))
            }
            Self::Difference(filter) => own.run(&mut taken, |input, output| {
                stream.cast_into(&filter.apply(stream, input)?, output)
            }),
        }?;
        for (at, sample) in taken.into_iter().enumerate() {
            if let Some(at) = place(at).filter(|at| at % channels < job.filtered) {
                samples[at] = sample;
            }
        }
        Ok(time)
    }
}
