//! The gradients of filters of images, checked by plain sums in `f64`.

use super::{
    problem::{Filter, Gradient},
    reference::Reference,
};
use crate::{
    Outcome,
    bench::{Bench, Timing},
    images::{Edge, Input, Run, with_pixel},
    taps::Values,
};
use selvedge::{DynSpan, DynView, ElementType::F64, Stream, Tensor};

/// From the input and the output's gradient, into the gradients of a matrix or of two factors.
pub type OfTaps =
    Box<dyn Fn(&Stream, [DynView<'_>; 2], &mut [Tensor<f32>]) -> selvedge::Result<()>>;

/// A filter's input, and the gradient of its output.
pub struct Backward<'a> {
    work: &'a Filter,
    reference: &'a Reference<'a>,
    input: &'a Input,
    gradient: Input,
}

impl<'a> Backward<'a> {
    pub fn new(
        bench: &Bench,
        work: &'a Filter,
        reference: &'a Reference<'a>,
        input: &'a Input,
    ) -> Outcome<Self> {
        if work.images.offset > 0 || work.gradient == Some(Gradient::Taps) && work.output == F64 {
            return Err("a gradient takes no offset, and that of taps no f64".into());
        }
        Ok(Self {
            work,
            reference,
            input,
            gradient: Input::new(bench, work.output_images(), Edge::Zero)?,
        })
    }

    pub fn measure_input(
        &self,
        bench: &Bench,
        run: impl Fn(&Stream, DynView<'_>, DynSpan<'_>) -> selvedge::Result<()>,
    ) -> Outcome<Timing> {
        let (images, [from, to]) = (self.work.images, [1, 0].map(|side| self.work.shape(side).0));
        let gradient = self.gradient.tensor.view().reshape(from)?;
        with_pixel!(images.element, T => {
            // Edges are rounded twice, and sum more terms than the filter does.
            let forward = self.reference.tolerance::<T>()?;
            let tolerance = |wanted: f64| 4.0 * forward(wanted.abs() + 1.0) + 1e-5 * wanted.abs();
            bench.measure(
                &mut bench.poisoned(images.shape())?,
                |result: &mut Tensor<T>| run(&bench.stream, gradient, DynSpan::from(result).reshape(&to)?),
                |result| bench.check_images(result, images, 1, |run| self.of_pixels(run), tolerance),
            )
        })
    }

    /// Only the first tap of the last set is checked, since each takes a pass over its planes.
    pub fn measure_taps(&self, bench: &Bench, run: OfTaps) -> Outcome<Timing> {
        let Self { work, input, gradient, .. } = self;
        let views = [
            input.tensor.view().reshape(work.shape(0).0)?,
            gradient.tensor.view().reshape(work.shape(1).0)?,
        ];
        let sizes = work.kernel.chunks(if work.taps.is_matrix() { 2 } else { 1 });
        let results = sizes.map(|size| bench.poisoned([&work.sets(), size].concat()));
        let mut results = results.collect::<Result<Vec<Tensor<f32>>, _>>()?;
        let check = |results: &Vec<Tensor<f32>>| {
            results.iter().enumerate().try_for_each(|(part, result)| {
                let [images, channels] = work.sets();
                let last = result.view().select(0, images - 1)?.select(0, channels - 1)?;
                let (got, (wanted, size)) =
                    (bench.stream.download(last)?[0], self.of_first_tap(part));
                let is_near = (f64::from(got) - wanted).abs() <= 1e-5 * size;
                if is_near {
                    Ok(())
                } else {
                    Err(format!("{got} for {wanted} in part {part}").into())
                }
            })
        };
        bench.measure(&mut results, |results| run(&bench.stream, views, results), check)
    }

    fn gradient_run(&self, plane: usize, y: usize, x: usize, len: usize) -> Vec<f64> {
        let channels = self.work.output_images().channels;
        self.gradient.read(Run {
            image: plane / channels,
            channel: plane % channels,
            y: y as isize,
            x: x as isize,
            len,
        })
    }

    /// The gradient of a run of the input.
    fn of_pixels(&self, run: Run) -> Vec<f64> {
        let Self { work, reference, .. } = self;
        let (plane, [_, channels]) =
            (run.image * work.images.channels + run.channel, work.planes());
        let (taps, [gain, _]) =
            (reference.taps[work.set_of(plane)].matrix(), reference.scalings[plane % channels]);
        // Each output along an axis, with each tap of it that lies on a copy of `pixel`.
        let terms = |axis: usize, pixel: isize| {
            let (len, size, stride) =
                (work.images.size[axis], work.kernel[axis], work.stride[axis]);
            let holds_it = |at: &usize| {
                self.input.resolve(*at as isize - size as isize / 2, len) == Some(pixel as usize)
            };
            let reached = (0..len + size)
                .filter(holds_it)
                .flat_map(|at| (0..size.min(at + 1)).map(move |tap| (at - tap, tap)));
            Vec::from_iter(
                reached
                    .filter(|(at, _)| at % stride == 0 && *at < len)
                    .map(|(at, tap)| (at / stride, tap)),
            )
        };
        let width = work.output_images().size[1];
        let rows = Vec::from_iter(
            terms(0, run.y).into_iter().map(|(y, j)| (self.gradient_run(plane, y, 0, width), j)),
        );
        let pixel = |x: isize| {
            let columns = terms(1, x);
            let row = |(values, j): &(Vec<f64>, usize)| {
                columns.iter().map(|(x, i)| values[*x] * taps[j * work.kernel[1] + i]).sum::<f64>()
            };
            f64::from(gain) * rows.iter().map(row).sum::<f64>()
        };
        (run.x..).take(run.len).map(pixel).collect()
    }

    /// The gradient of the first tap of a part of the last set, and the sum of its terms' sizes.
    fn of_first_tap(&self, part: usize) -> (f64, f64) {
        let Self { work, reference, .. } = self;
        let (set, [height, width]) = (reference.taps.len() - 1, work.output_images().size);
        let [column, row] = match &reference.taps[set] {
            Values::Factors([_, row]) if part == 0 => [&[1.0][..], row],
            Values::Factors([column, _]) => [column, &[1.0][..]],
            Values::Matrix(_) => [&[1.0][..]; 2],
        };
        let ([down, across], channels) = (work.stride, work.images.channels);
        let (mut sum, mut size) = (0.0, 0.0);
        for plane in (0..work.planes().iter().product()).filter(|&plane| work.set_of(plane) == set)
        {
            let [top, x] = work.kernel.map(|len| -(len as isize / 2));
            let first = Run {
                image: plane / channels,
                channel: plane % channels,
                y: 0,
                x,
                len: width * across + row.len(),
            };
            let ys = (top..).take(height * down + column.len());
            let pixels = Vec::from_iter(ys.map(|y| self.input.read(Run { y, ..first })));
            for y in 0..height {
                for (x, gradient) in self.gradient_run(plane, y, 0, width).into_iter().enumerate() {
                    for (weight, pixels) in column.iter().zip(&pixels[y * down..]) {
                        for (other, pixel) in row.iter().zip(&pixels[x * across..]) {
                            let term = gradient * weight * other * pixel;
                            (sum, size) = (sum + term, size + term.abs());
                        }
                    }
                }
            }
        }
        (sum, size)
    }
}
