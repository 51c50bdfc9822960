//! Runs a fused filter on random images in random layouts, and holds it to the reference.

use super::reference::{self, Closures, Images, Taps};
use crate::{border::reference::random_border, tensor::layouts::Window};
use fastrand::Rng;
use ndarray::{ArrayD, ArrayViewMutD, Axis, s};
use selvedge::{Border, DynSpan, DynView, Element, FusedFilter, ImageLayout, Stream, Tensor};
use selvedge_kernel::{Number, math::cast};

/// Outputs hold this before a run.
const POISON: f64 = 77.0;

/// A closure's pixel: its channels if it is an array, and how to make a tensor of its type.
#[derive(Clone, Copy)]
pub struct Pixel(Option<usize>, MakeOperand);

type MakeOperand = fn(&Stream, Window, &mut dyn FnMut() -> f64) -> Box<dyn Operand>;

pub const fn number<T: Element + Number>() -> Pixel {
    Pixel(None, make::<T>)
}

pub const fn array<T: Element + Number>(channels: usize) -> Pixel {
    Pixel(Some(channels), make::<T>)
}

impl Pixel {
    fn channels(self) -> usize {
        self.0.unwrap_or(1)
    }
}

/// A window of a tensor of any type, and its parent's values on the host.
trait Operand {
    fn span(&mut self) -> DynSpan<'_>;
    fn values(&mut self) -> ArrayViewMutD<'_, f64>;
    /// That the parent holds those values, rounded.
    fn check(&self, stream: &Stream) -> Result<(), String>;
}

struct Typed<T: Element>(Window, Tensor<T>, ArrayD<f64>);

fn make<T: Element + Number>(
    stream: &Stream,
    window: Window,
    draw: &mut dyn FnMut() -> f64,
) -> Box<dyn Operand> {
    let (tensor, array) = window.parents::<T>(stream, || cast(draw()));
    Box::new(Typed(window, tensor, array.mapv(cast)))
}

impl<T: Element + Number> Operand for Typed<T> {
    fn span(&mut self) -> DynSpan<'_> {
        self.0.of_tensor(&mut self.1).into()
    }

    fn values(&mut self) -> ArrayViewMutD<'_, f64> {
        self.0.of_array(&mut self.2)
    }

    fn check(&self, stream: &Stream) -> Result<(), String> {
        for (got, (at, &expected)) in
            stream.download(&self.1).unwrap().into_iter().zip(self.2.indexed_iter())
        {
            let [got, expected]: [f64; 2] = [got, cast(expected)].map(cast);
            if got != expected && !(got.is_nan() && expected.is_nan()) {
                return Err(format!("{got} for {expected} at {at:?} of {:?}", self.0));
            }
        }
        Ok(())
    }
}

/// A fused filter's types, and its closures as the reference takes them.
pub struct Subject {
    pub inputs: &'static [Pixel],
    pub planes: usize,
    pub sets: usize,
    pub outputs: &'static [Pixel],
    pub closures: Closures,
    /// Gives an input's values.
    pub draw: fn(&mut Rng) -> f64,
}

#[derive(Debug)]
pub struct Case {
    pub sets: Vec<Taps>,
    /// Images, height and width.
    shape: [usize; 3],
    border: Border,
    constant: Vec<f64>,
    layouts: [ImageLayout; 2],
}

impl Case {
    pub fn random(rng: &mut Rng, subject: &Subject, sets: Vec<Taps>) -> Self {
        let width = match rng.u8(..6) {
            0 => rng.usize(1..10),
            1 => rng.usize(130..300),
            2 | 3 => 16 * rng.usize(1..5),
            _ => rng.usize(10..70),
        };
        let shape = [rng.usize(1..4), rng.usize(1..(1500 / width).clamp(8, 40)), width];
        // Only a single input can have a constant for each channel.
        let count = if let [only] = subject.inputs { only.channels() } else { 1 };
        let constant = Vec::from_iter((0..count).map(|_| rng.u8(..16).into()));
        let border = match random_border(rng, &constant) {
            Border::Constant(_) if count == 1 => Border::constant(constant[0]),
            border => border,
        };
        let layouts =
            [0; 2].map(|_| if rng.bool() { ImageLayout::Planar } else { ImageLayout::Interleaved });
        Self { sets, shape, border, constant, layouts }
    }

    fn operand(
        &self,
        stream: &Stream,
        rng: &mut Rng,
        pixel: Pixel,
        side: usize,
        draw: fn(&mut Rng) -> f64,
    ) -> Box<dyn Operand> {
        let mut shape = self.shape.to_vec();
        match (self.layouts[side], pixel.0) {
            (ImageLayout::Interleaved, _) => shape.push(pixel.channels()),
            (_, Some(channels)) => shape.insert(1, channels),
            _ => {}
        }
        let window =
            if rng.u8(..3) == 0 { Window::random(&shape, rng) } else { Window::dense(&shape) };
        pixel.1(stream, window, &mut || draw(rng))
    }

    /// With the axes of [`Images`].
    fn planes<'a>(
        &self,
        operand: &'a mut dyn Operand,
        side: usize,
    ) -> ndarray::ArrayViewMut4<'a, f64> {
        let values = operand.values();
        let values = match (self.layouts[side], values.ndim()) {
            (ImageLayout::Interleaved, _) => values.permuted_axes(&[0, 3, 1, 2][..]),
            (_, 3) => values.insert_axis(Axis(1)),
            _ => values,
        };
        values.into_dimensionality().unwrap()
    }

    /// Checks the outputs, what lies around them, and their sums.
    pub fn check<I, O>(
        &self,
        stream: &Stream,
        rng: &mut Rng,
        subject: &Subject,
        filter: FusedFilter<I, O>,
    ) {
        let filter = filter
            .border(self.border.clone())
            .layout(self.layouts[0])
            .output_layout(self.layouts[1]);
        let mut operands = |pixels: &[Pixel], side, draw| {
            Vec::from_iter(pixels.iter().map(|&pixel| self.operand(stream, rng, pixel, side, draw)))
        };
        let (mut inputs, mut outputs) =
            (operands(subject.inputs, 0, subject.draw), operands(subject.outputs, 1, |_| POISON));

        let pixels = Vec::from_iter(inputs.iter_mut().map(|input| self.planes(&mut **input, 0)));
        let pixels: Images = ndarray::concatenate(
            Axis(1),
            &Vec::from_iter(pixels.iter().map(|planes| planes.view())),
        )
        .unwrap();
        let constant = Vec::from_iter(self.constant.iter().copied().cycle().take(pixels.dim().1));
        let channels = subject.outputs.iter().map(|pixel| pixel.channels()).sum();
        let expected = reference::filter(
            &subject.closures,
            &self.sets,
            (&self.border, &constant),
            &pixels,
            channels,
        );
        let [rows, columns] =
            reference::valid_region(&self.sets, &self.border, [self.shape[1], self.shape[2]]);
        let expected = expected.slice(s![.., .., rows.clone(), columns.clone()]);

        let spans = Vec::from_iter(inputs.iter_mut().map(|input| input.span()));
        let views: Vec<DynView<'_>> = spans.iter().map(DynSpan::view).collect();
        filter
            .run_dyn(
                stream,
                &views,
                &mut Vec::from_iter(outputs.iter_mut().map(|output| output.span())),
            )
            .unwrap();
        let mut first = 0;
        for (output, pixel) in outputs.iter_mut().zip(subject.outputs) {
            let own = expected.slice(s![.., first..first + pixel.channels(), .., ..]);
            self.planes(&mut **output, 1)
                .slice_mut(s![.., .., rows.clone(), columns.clone()])
                .assign(&own);
            output
                .check(stream)
                .unwrap_or_else(|error| panic!("output channel {first}: {error}, in {self:?}"));
            first += pixel.channels();
        }

        let sums = stream.download(&filter.sum().apply_dyn(stream, &views).unwrap()).unwrap();
        let expected = expected.sum_axis(Axis(3)).sum_axis(Axis(2));
        assert_eq!(sums.len(), expected.len());
        for (got, expected) in sums.into_iter().zip(expected) {
            assert!(
                got == expected || got.is_nan() && expected.is_nan(),
                "a sum of {got} for {expected}, in {self:?}"
            );
        }
    }
}
