//! What a filter's output should hold, from plain sums in `f64`.

use super::problem::{Filter, Form};
use crate::{
    Outcome,
    images::{Input, Pixel, Run, with_pixel},
    taps::{Taps, Values},
};
use selvedge::ElementType;

pub struct Reference<'a> {
    work: &'a Filter,
    input: &'a Input,
    /// Each set, as the operation has it.
    pub taps: Vec<Values>,
    /// Along a volume's depth. Images have a single 1.
    pub depth_taps: Vec<f64>,
    /// The gain and the delta of each channel.
    pub scalings: Vec<[f32; 2]>,
}

impl<'a> Reference<'a> {
    pub fn new(work: &'a Filter, input: &'a Input) -> Outcome<Self> {
        let mut taps = Vec::from_iter((0..work.sets().iter().product()).map(|at| work.values(at)));
        if let Form::Depthwise(_) = work.form {
            let values = taps.iter_mut().flat_map(Values::iter_mut);
            with_pixel!(work.tap_type(), T => values.for_each(|tap| *tap = Into::<f64>::into(T::near(*tap))));
        }
        let depth_taps = match work.form {
            Form::Volume(len) => work.depth_values(len),
            _ => vec![1.0],
        };
        let scalings = (0..work.planes()[1]).map(|channel| work.scaling(channel));
        Ok(Self { work, input, taps, depth_taps, scalings: scalings.collect::<Outcome<_>>()? })
    }

    /// The results in a run of the output, before a float filter rounds them.
    pub fn expected(&self, run: Run) -> Vec<f64> {
        let Self { work, input, .. } = *self;
        let plane = run.image * work.output_images().channels + run.channel;
        let (channel, taps) = (plane % work.planes()[1], &self.taps[work.set_of(plane)]);

        let ([down, across], interleaved) = (work.stride, work.images.channels);
        let source = Run {
            image: plane / interleaved,
            channel: plane % interleaved,
            y: run.y * down as isize,
            x: run.x * across as isize,
            len: (run.len - 1) * across + 1,
        };
        let mut totals = vec![0.0; run.len];
        for (step, weight) in (-(self.depth_taps.len() as isize / 2)..).zip(&self.depth_taps) {
            let Some(image) = input.neighbour(source.image, step) else { continue };
            let sums = sums(input, taps, work.kernel, Run { image, ..source });
            let kept = sums.into_iter().step_by(across);
            totals.iter_mut().zip(kept).for_each(|(total, sum)| *total += weight * sum);
        }

        // Integers' sums are far below 2^53, so they and their quotients are exact.
        let scale = taps.sum(|tap| tap).abs().max(1.0);
        let [gain, delta] = self.scalings[channel].map(f64::from);
        let finish = |sum: f64| match work.taps {
            Taps::OpencvGaussian | Taps::PyrDown => (sum / scale + 0.5).floor(),
            taps if taps.are_integers() => (sum / scale).trunc(),
            _ => sum * gain + delta,
        };
        totals.into_iter().map(finish).collect()
    }

    /// The most that a result of type `U` may differ by, for each value that is expected.
    pub fn tolerance<U: Pixel>(&self) -> Outcome<impl Fn(f64) -> f64 + use<U>> {
        let Filter { kernel: [height, width], images, taps, .. } = *self.work;
        let largest = |values: &mut dyn Iterator<Item = f64>| values.fold(0.0, f64::max);
        let weight = largest(&mut self.taps.iter().map(|taps| taps.sum(f64::abs)))
            * self.depth_taps.iter().map(|tap| tap.abs()).sum::<f64>();
        let [gain, delta] = [0, 1]
            .map(|part| largest(&mut self.scalings.iter().map(|pair| pair[part].abs().into())));
        // Sums in floats stray with the root of their length.
        let terms = (height * width * self.depth_taps.len()).min(1 << 16) as f64;
        let precision = if U::TYPE == ElementType::F64 { 1e-15 } else { 1e-7 };
        let stray = precision * (20.0 + terms.sqrt()) * (weight * images.peak()? * gain + delta);
        Ok(move |wanted| if taps.are_integers() { 0.0 } else { stray + U::rounding(wanted) })
    }
}

/// The sum under the taps at each pixel of `run`.
fn sums(input: &Input, taps: &Values, size: [usize; 2], run: Run) -> Vec<f64> {
    let [height, width] = size;
    let (top, x) = (run.y - height as isize / 2, run.x - width as isize / 2);
    let rows = (top..).map(|y| input.read(Run { y, x, len: run.len + width - 1, ..run }));
    let mut sums = vec![0.0; run.len];
    let mut add_row = |taps: &[f64], pixels: &[f64]| {
        for (sum, window) in sums.iter_mut().zip(pixels.windows(width)) {
            *sum += taps.iter().zip(window).map(|(tap, pixel)| tap * pixel).sum::<f64>();
        }
    };
    match taps {
        Values::Matrix(taps) => {
            taps.chunks(width).zip(rows).for_each(|(taps, pixels)| add_row(taps, &pixels));
        }
        Values::Factors([column, row]) => {
            let mut columns = vec![0.0; run.len + width - 1];
            for (tap, pixels) in column.iter().zip(rows) {
                columns.iter_mut().zip(pixels).for_each(|(sum, pixel)| *sum += tap * pixel);
            }
            add_row(row, &columns);
        }
    }
    sums
}
