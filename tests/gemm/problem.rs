//! A random product on random layouts, against plain sums over `ndarray`'s broadcasts.

use crate::tensor::layouts::Window;
use fastrand::Rng;
use ndarray::{ArrayD, Dimension};
use selvedge::{
    Activation, ElementType, Float, Gemm, Result, Stream, TensorSpan, TensorView, bf16, f16,
};

pub const FLOATS: [ElementType; 4] =
    [ElementType::F16, ElementType::BF16, ElementType::F32, ElementType::F64];

#[derive(Debug)]
pub struct Problem {
    pub batch: Vec<usize>,
    /// The rows, the columns and the depth.
    pub sizes: [usize; 3],
    /// A dense input may still be transposed.
    pub is_dense: bool,
}

/// A type of results, with the methods that give it from `T`.
trait Results<T: Float>: Float + Into<f64> {
    fn run(
        gemm: &Gemm,
        stream: &Stream,
        operands: [TensorView<'_, T>; 2],
        bias: Option<TensorView<'_, Self>>,
        output: TensorSpan<'_, Self>,
    ) -> Result<()>;
}

macro_rules! results {
    ($($operand:ty => $result:ty: $run:ident, $run_with_bias:ident;)*) => {$(
        impl Results<$operand> for $result {
            fn run(
                gemm: &Gemm,
                stream: &Stream,
                [a, b]: [TensorView<'_, $operand>; 2],
                bias: Option<TensorView<'_, Self>>,
                output: TensorSpan<'_, Self>,
            ) -> Result<()> {
                match bias {
                    Some(bias) => gemm.$run_with_bias(stream, a, b, bias, output),
                    None => gemm.$run(stream, a, b, output),
                }
            }
        }
    )*};
}
results! {
    f16 => f16: run, run_with_bias;
    bf16 => bf16: run, run_with_bias;
    f32 => f32: run, run_with_bias;
    f64 => f64: run, run_with_bias;
    f16 => f32: run_to_f32, run_with_bias_to_f32;
    bf16 => f32: run_to_f32, run_with_bias_to_f32;
}

pub fn gelu(x: f64) -> f64 {
    0.5 * x * (1.0 + (0.797_884_560_802_865_4 * (x + 0.044715 * x * x * x)).tanh())
}

impl Problem {
    /// With a random epilogue. One time in four the results of a 16-bit type are `f32`.
    pub fn check(&self, stream: &Stream, rng: &mut Rng, element: ElementType) {
        let single = |value| value as f32;
        match (element, rng.u8(..4) == 0) {
            (ElementType::F16, false) => self.check_as(stream, rng, f16::from_f64, f16::from_f64),
            (ElementType::F16, true) => self.check_as(stream, rng, f16::from_f64, single),
            (ElementType::BF16, false) => {
                self.check_as(stream, rng, bf16::from_f64, bf16::from_f64)
            }
            (ElementType::BF16, true) => self.check_as(stream, rng, bf16::from_f64, single),
            (ElementType::F32, _) => self.check_as(stream, rng, single, single),
            _ => self.check_as(stream, rng, |value| value, |value| value),
        }
    }

    pub fn check_a_type(&self, stream: &Stream, rng: &mut Rng) {
        let element = FLOATS[rng.usize(..4)];
        self.check(stream, rng, element);
    }

    /// The elements are small integers, so that sums are exact in any order, and only the final
    /// rounding is left. The output's whole parent is compared.
    fn check_as<T: Float + Into<f64>, U: Results<T>>(
        &self,
        stream: &Stream,
        rng: &mut Rng,
        operand: fn(f64) -> T,
        result: fn(f64) -> U,
    ) {
        let [m, n, k] = self.sizes;
        let whole = |matrix: [usize; 2]| [&self.batch[..], &matrix].concat();
        let bias_size = [[1, n], [1, n], [1, n], [m, 1], [1, 1], [m, n]][rng.usize(..6)];
        let mut window = |matrix: [usize; 2], repeats_in_six: u8| {
            let mut shape = whole(matrix);
            let batch = shape[..self.batch.len()].iter_mut();
            batch.filter(|_| rng.u8(..6) < repeats_in_six).for_each(|len| *len = 1);
            let mut order = Vec::from_iter(0..shape.len());
            if repeats_in_six > 0 && rng.u8(..4) == 0 {
                order.swap(self.batch.len(), self.batch.len() + 1);
            }
            if self.is_dense {
                Window::ordered(&shape, &order)
            } else {
                Window::random(&shape, rng)
            }
        };
        let [left, right] = [window([m, k], 1), window([k, n], 2)];
        let (results, added) = (window([m, n], 0), window(bias_size, 4));
        let has_bias = rng.u8(..3) == 0;
        let beta =
            if has_bias { [1.0, 1.0, 0.0, 2.5] } else { [0.0, 0.0, 1.0, 2.5] }[rng.usize(..4)];
        let activations = [Activation::Relu, Activation::Gelu];
        let activation = activations.get(rng.usize(..5)).copied().unwrap_or_default();
        // GELU bends only near zero.
        let alpha = if activation == Activation::Gelu {
            1.0 / 64.0
        } else {
            [1.0, 1.0, -0.5][rng.usize(..3)]
        };
        let mut value = || f64::from(rng.i8(-9..10));
        let (mut a, mut a_array) = left.parents(stream, || operand(value()));
        let (mut b, mut b_array) = right.parents(stream, || operand(value()));
        let (mut bias, mut bias_array) = added.parents(stream, || result(value()));
        let is_unread = beta == 0.0 || has_bias;
        let (mut output, old) =
            results.parents(stream, || result(if is_unread { f64::INFINITY } else { value() }));

        let gemm = Gemm::new().alpha(alpha).beta(beta).activation(activation);
        // One operand must bring every batch axis.
        let (a, b) = (left.of_tensor(&mut a), right.of_tensor(&mut b));
        let operands = [a.view().broadcast_to(whole([m, k])).unwrap(), b.view()];
        let bias = added.of_tensor(&mut bias);
        let bias = has_bias.then(|| bias.view());
        U::run(&gemm, stream, operands, bias, results.of_tensor(&mut output)).unwrap();

        let a = dense(&left, &mut a_array, &whole([m, k]));
        let b = dense(&right, &mut b_array, &whole([k, n]));
        let bias = dense(&added, &mut bias_array, &whole([m, n]));
        // The least and the most that each element may be, before it is rounded.
        let mut bounds = old.mapv(|old| [old.into(); 2]);
        for (at, (index, bounds)) in results.of_array(&mut bounds).indexed_iter_mut().enumerate() {
            let &[.., row, column] = index.slice() else { unreachable!() };
            let matrix = at / (m * n);
            let term = |i| a[(matrix * m + row) * k + i] * b[(matrix * k + i) * n + column];
            let addend = if has_bias {
                bias[at]
            } else if is_unread {
                0.0
            } else {
                bounds[0]
            };
            let x = alpha * (0..k).map(term).sum::<f64>() + beta * addend;
            let slack = x.abs() * if U::TYPE == ElementType::F64 { 1e-15 } else { 1e-5 };
            *bounds = match activation {
                Activation::Relu => [x.max(0.0); 2],
                Activation::Gelu => [gelu(x) - slack, gelu(x) + slack],
                _ => [x; 2],
            };
        }
        for (at, (&got, bounds)) in
            stream.download(&output).unwrap().iter().zip(&bounds).enumerate()
        {
            let [least, most] = bounds.map(|bound| result(bound).into());
            assert!(
                (least..=most).contains(&got.into()),
                "element {at} of {output:?} is {got:?}, not in {bounds:?}, for {gemm:?} of {self:?} \
                 of {}, with bias {has_bias} of {bias_size:?}",
                T::TYPE
            );
        }
    }
}

fn dense<T: Copy + Into<f64>>(
    window: &Window,
    parent: &mut ArrayD<T>,
    shape: &[usize],
) -> Vec<f64> {
    window.of_array(parent).broadcast(shape).unwrap().iter().map(|&x| x.into()).collect()
}
