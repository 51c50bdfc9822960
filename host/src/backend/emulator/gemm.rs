//! What stands in for cuBLAS on the emulator: the same call, in plain loops.

use crate::{
    backend::{Activation, GemmCall, Matrices, Order, gemm::Types},
    bf16, f16,
};
use std::{f64::consts::FRAC_2_PI, ptr};

impl Activation {
    fn of(self, x: f64) -> f64 {
        match self {
            Self::Relu if x <= 0.0 => 0.0,
            Self::None | Self::Relu => x,
            Self::Gelu => x / 2.0 * (1.0 + (FRAC_2_PI.sqrt() * (x + 0.044715 * x.powi(3))).tanh()),
        }
    }
}

impl Matrices {
    fn element<T>(&self, matrix: usize, row: usize, column: usize) -> *mut T {
        let offset = match self.order {
            Order::ColumnMajor => column * self.leading + row,
            Order::RowMajor => row * self.leading + column,
        };
        ptr::with_exposed_provenance_mut::<T>(self.address as usize)
            .wrapping_add(matrix * self.stride + offset)
    }
}

impl GemmCall {
    /// Runs it on the host. Sums are rounded as a GPU's are, though it takes them in another order.
    ///
    /// # Safety
    /// Its addresses are the host's, and nothing else touches the matrices meanwhile.
    pub unsafe fn emulate(&self) {
        let (to_f32, single) = (|value| value as f32, |value| f64::from(value as f32));
        // SAFETY: the caller's promise, and each arm takes the call's own type.
        unsafe {
            match self.types {
                Types::F16 => self.multiply::<f16, _>(single, f16::from_f64),
                Types::F16ToF32 => self.multiply::<f16, _>(single, to_f32),
                Types::BF16 => self.multiply::<bf16, _>(single, bf16::from_f64),
                Types::BF16ToF32 => self.multiply::<bf16, _>(single, to_f32),
                Types::F32 => self.multiply::<f32, _>(single, to_f32),
                Types::F64 => self.multiply::<f64, _>(|value| value, |value| value),
            }
        }
    }

    unsafe fn multiply<T: Into<f64>, U: Into<f64>>(
        &self,
        round: fn(f64) -> f64,
        narrow: fn(f64) -> U,
    ) {
        let ([m, n, k], [a, b, c]) = (self.sizes, self.operands);
        let (alpha, beta) = (self.scaling.alpha, self.scaling.beta);
        // SAFETY: it is given only elements of the call's matrices.
        let read = |element: *mut T| -> f64 { unsafe { element.read() }.into() };
        for matrix in 0..self.batch {
            for (row, column) in (0..n).flat_map(|column| (0..m).map(move |row| (row, column))) {
                let sum = (0..k).fold(0.0, |sum, term| {
                    let left = read(a.element(matrix, row, term));
                    round(sum + left * read(b.element(matrix, term, column)))
                });
                let result = c.element::<U>(matrix, row, column);
                let bias =
                    self.bias.map(|bias| Matrices { address: bias, ..c }.element::<U>(0, row, 0));
                // SAFETY: they are elements of `c` and of the bias.
                unsafe {
                    let old = if beta == 0.0 { 0.0 } else { beta * result.read().into() };
                    let sum =
                        round(alpha * sum + old + bias.map_or(0.0, |bias| bias.read().into()));
                    result.write(narrow(round(self.scaling.activation.of(sum))));
                }
            }
        }
    }
}
