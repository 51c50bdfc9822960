//! One call to cuBLAS, as plain data that has passed its checks.

use crate::{ElementType, Error, Result};
use selvedge_kernel::Class;

/// cuBLAS counts sizes, leading dimensions and batches in an `int`.
pub(crate) const MAX_SIZE: usize = i32::MAX as usize;

/// Which neighbours lie side by side.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) enum Order {
    /// Those in a column, as cuBLAS expects.
    ColumnMajor,
    /// Those in a row, which cuBLAS calls transposed.
    RowMajor,
}

/// One operand of each product in a batch. Distances count elements.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(crate) struct Matrices {
    pub address: u64,
    pub order: Order,
    /// From one column to the next, or in row-major order from one row.
    pub leading: usize,
    /// From one matrix to the next. Zero repeats an input.
    pub stride: usize,
    /// In bytes and up to 16, of every line of every matrix.
    pub alignment: usize,
}

/// A function that [`Gemm`](crate::Gemm) applies to each result.
#[derive(Clone, Copy, Debug, Default, PartialEq, Eq, Hash)]
#[non_exhaustive]
pub enum Activation {
    /// The result as it is.
    #[default]
    None,
    /// `max(x, 0)`.
    Relu,
    /// GELU in its tanh form: `x / 2 * (1 + tanh(sqrt(2 / pi) * (x + 0.044715 * x^3)))`.
    Gelu,
}

/// `c = activation(alpha * a * b + beta * c)`. With a `beta` of zero, `c` is not read.
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct Scaling {
    pub alpha: f64,
    pub beta: f64,
    pub activation: Activation,
    pub allow_tf32: bool,
}

impl Scaling {
    /// Whether the results are just the sums.
    pub fn is_plain(&self) -> bool {
        (self.alpha, self.beta, self.activation) == (1.0, 0.0, Activation::None)
    }
}

/// The pairs of types that a call can have, for its operands and its results.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub(super) enum Types {
    F16,
    F16ToF32,
    BF16,
    BF16ToF32,
    F32,
    F64,
}

impl Types {
    fn of(element: ElementType, output: ElementType) -> Option<Self> {
        let (same, widened) = match element.class() {
            Class::F16 => (Self::F16, Self::F16ToF32),
            Class::BF16 => (Self::BF16, Self::BF16ToF32),
            Class::F32 => (Self::F32, Self::F32),
            Class::F64 => (Self::F64, Self::F64),
            Class::Unsigned | Class::Signed => return None,
        };
        if output == element { Some(same) } else { (output == element.wide()).then_some(widened) }
    }
}

/// A batch of `m`x`k` by `k`x`n` products, with every size from 1 to [`MAX_SIZE`].
#[derive(Clone, Copy, Debug, PartialEq)]
pub(crate) struct GemmCall {
    pub(super) types: Types,
    /// `m`, `n` and `k`.
    pub(super) sizes: [usize; 3],
    pub(super) batch: usize,
    /// `a`, `b` and `c`.
    pub(super) operands: [Matrices; 3],
    pub(super) scaling: Scaling,
    /// The address of a dense column of `c`'s type, which is added to each before the activation.
    pub(super) bias: Option<u64>,
    /// An address and a size.
    pub(super) workspace: (u64, usize),
}

impl GemmCall {
    /// Refuses what cuBLAS cannot take, or would take wrongly. The output's type is the operands',
    /// or `f32` for 16-bit floats.
    pub fn new(
        [element, output]: [ElementType; 2],
        sizes @ [m, n, k]: [usize; 3],
        batch: usize,
        operands: [Matrices; 3],
        scaling: Scaling,
    ) -> Result<Self> {
        let refuse = |argument, got, needs: &str| Err(Error::shape("Gemm", argument, got, needs));
        if ![m, n, k, batch].iter().all(|size| (1..=MAX_SIZE).contains(size)) {
            let got = format!("{batch} products of {m}x{k} by {k}x{n}");
            return refuse("sizes", got, "from 1 to 2^31 - 1 each, for cuBLAS");
        }
        let shapes = [("a", m, k), ("b", k, n), ("output", m, n)];
        for (operand, (name, rows, columns)) in operands.iter().zip(shapes) {
            let line = if operand.order == Order::ColumnMajor { rows } else { columns };
            if !(line..=MAX_SIZE).contains(&operand.leading) {
                let got = format!("{rows}x{columns} with leading dimension {}", operand.leading);
                return refuse(name, got, "one with lines apart, by less than 2^31");
            }
        }
        let c = operands[2];
        let end_to_end = c.stride >= (n - 1) * c.leading + m;
        let interleaved = c.stride >= m && c.leading >= c.stride.saturating_mul(batch - 1) + m;
        if c.order != Order::ColumnMajor || !(batch == 1 || end_to_end || interleaved) {
            let got = format!("{batch} of {m}x{n}, {c:?}");
            return refuse("output", got, "column-major matrices that do not overlap");
        }
        let types = Types::of(element, output).ok_or_else(|| {
            let got = format!("{element} into {output}");
            Error::argument("Gemm", "types", got, "a float into itself, or a 16-bit one into f32")
        })?;
        Ok(Self { types, sizes, batch, operands, scaling, bias: None, workspace: (0, 0) })
    }

    /// The number of products, and `m`, `n` and `k`.
    pub fn shape(&self) -> (usize, [usize; 3]) {
        (self.batch, self.sizes)
    }

    pub fn reads_output(&self) -> bool {
        self.scaling.beta != 0.0
    }

    /// Whether it needs cuBLASLt.
    #[cfg(cuda)]
    pub(super) fn has_epilogue(&self) -> bool {
        self.bias.is_some() || self.scaling.activation != Activation::None
    }

    /// Whether they have 16 bits.
    #[cfg(cuda)]
    pub(super) fn has_narrow_results(&self) -> bool {
        matches!(self.types, Types::F16 | Types::BF16)
    }

    pub fn with_bias(self, bias: Option<u64>) -> Self {
        Self { bias, ..self }
    }

    pub fn with_workspace(self, address: u64, bytes: usize) -> Self {
        Self { workspace: (address, bytes), ..self }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    /// Three products of 4x2 by 2x5.
    fn call(m: usize, a_leading: usize, c_leading: usize, c_stride: usize) -> Result<GemmCall> {
        let (address, order, alignment) = (0, Order::ColumnMajor, 4);
        let matrices = |leading, stride| Matrices { address, order, leading, stride, alignment };
        let operands = [matrices(a_leading, 0), matrices(2, 0), matrices(c_leading, c_stride)];
        let scaling =
            Scaling { alpha: 1.0, beta: 0.0, activation: Activation::None, allow_tf32: false };
        GemmCall::new([ElementType::F32; 2], [m, 5, 2], 3, operands, scaling)
    }

    #[test]
    fn outputs_may_interleave_but_not_overlap() {
        assert!(call(4, 4, 6, 28).is_ok());
        assert!(call(4, 4, 12, 4).is_ok());
        for (leading, stride) in [(6, 27), (6, 20), (11, 4), (12, 3), (4, 0), (3, 100)] {
            assert!(call(4, 4, leading, stride).is_err(), "{leading} {stride}");
        }
    }

    #[test]
    fn no_type_is_taken_for_another() {
        use ElementType::{BF16, F16, F32, F64};
        let pairs =
            ElementType::ALL.iter().flat_map(|&a| ElementType::ALL.iter().map(move |&b| (a, b)));
        let taken: Vec<_> = pairs.filter_map(|(a, b)| Some((a, b, Types::of(a, b)?))).collect();
        let expected = [
            (F16, F16, Types::F16),
            (F16, F32, Types::F16ToF32),
            (BF16, BF16, Types::BF16),
            (BF16, F32, Types::BF16ToF32),
            (F32, F32, Types::F32),
            (F64, F64, Types::F64),
        ];
        assert_eq!(taken, expected);
    }

    #[test]
    fn sizes_past_an_int_are_refused() {
        assert!(call(4, MAX_SIZE, 4, 20).is_ok());
        assert!(call(4, MAX_SIZE + 1, 4, 20).is_err());
        assert!(call(4, 3, 4, 20).is_err());
        let message = call(1 << 31, 4, 4, 20).unwrap_err().to_string();
        assert!(message.contains("3 products of 2147483648x2 by 2x5"), "{message}");
    }
}
