//! Matrix products.

use crate::{
    Outcome,
    bench::{Bench, Timing},
    data,
};
use selvedge::{Activation, ElementType, Float, TensorView, bf16, f16};
use std::{f64::consts::FRAC_2_PI, fmt};

/// A batch of products, into a dense output.
#[derive(Clone, Copy, Debug)]
pub struct Gemm {
    pub element: ElementType,
    pub batch: usize,
    /// The rows, the columns and the depth.
    pub sizes: [usize; 3],
    /// Whether each operand lies transposed.
    pub transposed: [bool; 2],
    /// Whether each is the same for the whole batch.
    pub shared: [bool; 2],
    /// The elements between one line of an operand and the next.
    pub gap: usize,
    /// Whether the right operand is of rank 1.
    pub has_vector: bool,
    /// Whether one row is added to all.
    pub has_bias: bool,
    pub activation: Activation,
}

impl Gemm {
    pub fn new(element: ElementType, batch: usize, sizes: [usize; 3]) -> Self {
        let (transposed, shared, activation) = ([false; 2], [false; 2], Activation::None);
        let (has_vector, has_bias) = (false, false);
        Self { element, batch, sizes, transposed, shared, gap: 0, has_vector, has_bias, activation }
    }

    pub fn apply(&mut self, option: &str) -> Option<()> {
        match option {
            "transpose_a" => self.transposed[0] = true,
            "transpose_b" => self.transposed[1] = true,
            "shared_a" => self.shared[0] = true,
            "shared_b" => self.shared[1] = true,
            "vector" if self.sizes[1] == 1 => (self.has_vector, self.shared[1]) = (true, true),
            "bias" => self.has_bias = true,
            "relu" => self.activation = Activation::Relu,
            "gelu" => self.activation = Activation::Gelu,
            _ => self.gap = option.strip_prefix("gap=")?.parse::<u16>().ok()?.into(),
        }
        Some(())
    }

    /// The matrices of an operand, the lines of each, and the elements of those.
    pub fn stored_shape(&self, side: usize) -> [usize; 3] {
        let [m, n, k] = self.sizes;
        let [rows, columns] = [[m, k], [k, n]][side];
        let matrices = if self.shared[side] { 1 } else { self.batch };
        if self.transposed[side] { [matrices, columns, rows] } else { [matrices, rows, columns] }
    }

    /// Of both operands and the output.
    pub fn elements(&self) -> usize {
        let shapes = [self.stored_shape(0), self.stored_shape(1), self.output_shape()];
        shapes.iter().map(|shape| shape.iter().product::<usize>()).sum()
    }

    fn output_shape(&self) -> [usize; 3] {
        [if self.shared == [true; 2] { 1 } else { self.batch }, self.sizes[0], self.sizes[1]]
    }

    /// Small enough for the emulator. Sides above 64 stay so.
    pub fn shrunk(self) -> Self {
        let sizes = self.sizes.map(|len| len.min(65 + len % 8));
        let batch = self.batch.min(2 + 50_000 / sizes.iter().product::<usize>()).min(300);
        Self { batch, sizes, ..self }
    }
}

impl fmt::Display for Gemm {
    fn fmt(&self, f: &mut fmt::Formatter<'_>) -> fmt::Result {
        let Self { element, batch, sizes: [m, n, k], .. } = *self;
        match batch {
            1 => f.write_str("A product of ")?,
            _ => write!(f, "{batch} products of ")?,
        }
        match self.has_vector {
            true => write!(f, "{m}×{k} {element} by one vector")?,
            false if m == n && n == k => write!(f, "{m}×{m} {element} matrices")?,
            false => write!(f, "{m}×{k} by {k}×{n} {element}")?,
        }
        let notes = [
            (self.transposed[0], "a transposed"),
            (self.transposed[1], "b transposed"),
            (self.shared[0], "one a"),
            (self.shared[1] && !self.has_vector, "one b"),
            (self.gap > 0, "padded lines"),
            (self.has_bias, "with a bias"),
            (self.activation == Activation::Relu, "ReLU"),
            (self.activation == Activation::Gelu, "GELU"),
        ];
        notes.iter().filter(|(holds, _)| *holds).try_for_each(|(_, note)| write!(f, ", {note}"))
    }
}

pub fn measure(bench: &Bench, work: &Gemm) -> Outcome<Timing> {
    match work.element {
        ElementType::F16 => measure_as(bench, work, f16::from_f32, f16::EPSILON.into()),
        ElementType::BF16 => measure_as(bench, work, bf16::from_f32, bf16::EPSILON.into()),
        ElementType::F32 => measure_as(bench, work, |value| value, f32::EPSILON.into()),
        ElementType::F64 => measure_as(bench, work, f64::from, f64::EPSILON),
        other => Err(format!("no benchmark of products of {other}").into()),
    }
}

fn measure_as<T: Float + Into<f64>>(
    bench: &Bench,
    work: &Gemm,
    narrow: fn(f32) -> T,
    epsilon: f64,
) -> Outcome<Timing> {
    let (shape @ [batch, m, n], depth) = (work.output_shape(), work.sizes[2]);
    let element = move |bits| narrow(2.0 * data::unit(bits) - 1.0);
    let padded = |side| {
        let [matrices, lines, len] = work.stored_shape(side);
        [matrices, lines, len + work.gap]
    };
    let parents = [bench.random(padded(0), element)?, bench.random(padded(1), element)?];
    let bias = bench.random([n], element)?;
    let operand = |side: usize| -> selvedge::Result<TensorView<'_, T>> {
        let view = parents[side].tensor.view().narrow(2, ..work.stored_shape(side)[2])?;
        if work.transposed[side] { view.transpose(1, 2) } else { Ok(view) }
    };
    let (a, b) = (operand(0)?, operand(1)?);
    let at = |side: usize, matrix: usize, [row, column]: [usize; 2]| -> f64 {
        let &[stride, down, across] = [a, b][side].strides() else { unreachable!() };
        let start = if work.shared[side] { 0 } else { matrix * stride as usize };
        parents[side].at(start + row * down as usize + column * across as usize).into()
    };
    let vector = b.select(0, 0)?.select(1, 0)?;
    let (stream, gemm) = (&bench.stream, selvedge::Gemm::new().activation(work.activation));
    bench.measure(
        &mut bench.poisoned(shape)?,
        |output| {
            let (b, output) = match work.has_vector {
                true => (vector, output.span().select(2, 0)?),
                false => (b, output.span()),
            };
            match work.has_bias {
                true => gemm.run_with_bias(stream, a, b, &bias.tensor, output),
                false => gemm.run(stream, a, b, output),
            }
        },
        |output| {
            for (matrix, row) in bench.samples(batch * m, 8, 32).iter().map(|r| (r / m, r % m)) {
                let got = stream.download(output.view().select(0, matrix)?.select(0, row)?)?;
                for column in bench.samples(n, 4, 8) {
                    let term = |k| at(0, matrix, [row, k]) * at(1, matrix, [k, column]);
                    let added = if work.has_bias { bias.at(column).into() } else { 0.0 };
                    let sum = (0..depth).map(term).sum::<f64>() + added;
                    let (want, slack) = activate(work.activation, sum);
                    // One rounding to the type, after sums in `f32`. TF32 would miss this.
                    let tolerance = epsilon * want.abs() + 2e-7 * depth as f64 + slack;
                    let error = (got[column].into() - want).abs();
                    if error.is_nan() || error > tolerance {
                        return Err(format!("[{matrix}, {row}, {column}] is off by {error}").into());
                    }
                }
            }
            Ok(())
        },
    )
}

/// With the error that the function may add.
fn activate(activation: Activation, x: f64) -> (f64, f64) {
    match activation {
        Activation::Relu => (x.max(0.0), 0.0),
        Activation::Gelu => {
            let tanh = (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh();
            (x / 2.0 * (1.0 + tanh), 1e-5 * x.abs())
        }
        _ => (x, 0.0),
    }
}
