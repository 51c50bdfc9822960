//! Random products on random layouts, against plain sums over `ndarray`'s broadcasts.

use crate::{
    support,
    tensor::layouts::{Window, assert_holds},
};
use fastrand::Rng;
use ndarray::{ArrayD, Dimension};
use selvedge::{
    Float, Gemm, Stream, bf16, f16,
    internals::{GemmVariant, forcing},
};

struct Problem {
    batch: Vec<usize>,
    /// The rows, the columns and the depth.
    sizes: [usize; 3],
    is_dense: bool,
}

/// The elements are small integers, so that sums are exact in any order, and only the final
/// rounding is left. The output's whole parent is compared.
fn check<T: Float + Into<f64>>(
    stream: &Stream,
    rng: &mut Rng,
    problem: &Problem,
    narrow: fn(f64) -> T,
) {
    let [m, n, k] = problem.sizes;
    let whole = |matrix: [usize; 2]| [&problem.batch[..], &matrix].concat();
    let mut window = |matrix: [usize; 2], may_broadcast: bool| {
        let mut shape = whole(matrix);
        if problem.is_dense {
            return Window::dense(&shape);
        }
        if may_broadcast {
            shape[..problem.batch.len()]
                .iter_mut()
                .filter(|_| rng.u8(..3) == 0)
                .for_each(|len| *len = 1);
        }
        Window::random(&shape, rng)
    };
    let [left, right] = [window([m, k], true), window([k, n], true)];
    let (result, added) = (window([m, n], false), window([1, n], true));
    let (alpha, beta) = ([1.0, -0.5][rng.usize(..2)], [0.0, 0.0, 1.0, 2.5][rng.usize(..4)]);
    let has_bias = rng.u8(..4) == 0;
    let mut element = || narrow(rng.i8(-9..10).into());
    let (mut a, mut a_array) = left.parents(stream, &mut element);
    let (mut b, mut b_array) = right.parents(stream, &mut element);
    let (mut bias, mut bias_array) = added.parents(stream, &mut element);
    let unread = beta == 0.0 || has_bias;
    let (mut output, mut expected) =
        result.parents(stream, || if unread { narrow(f64::INFINITY) } else { element() });

    let gemm = Gemm::new().alpha(alpha).beta(beta);
    // One operand must bring every batch axis.
    let a = left.of_tensor(&mut a);
    let a = a.view().broadcast_to(whole([m, k])).unwrap();
    let (b, span) = (right.of_tensor(&mut b), result.of_tensor(&mut output));
    match has_bias {
        true => gemm.run_with_bias(stream, a, b, added.of_tensor(&mut bias), span).unwrap(),
        false => gemm.run(stream, a, b, span).unwrap(),
    }

    let dense = |window: &Window, parent: &mut ArrayD<T>, matrix| -> Vec<f64> {
        window
            .of_array(parent)
            .broadcast(whole(matrix))
            .unwrap()
            .iter()
            .map(|&x| x.into())
            .collect()
    };
    let (a, b) = (dense(&left, &mut a_array, [m, k]), dense(&right, &mut b_array, [k, n]));
    let bias = dense(&added, &mut bias_array, [m, n]);
    for (at, (index, old)) in result.of_array(&mut expected).indexed_iter_mut().enumerate() {
        let &[.., row, column] = index.slice() else { unreachable!() };
        let matrix = at / (m * n);
        let sum: f64 =
            (0..k).map(|i| a[(matrix * m + row) * k + i] * b[(matrix * k + i) * n + column]).sum();
        let addend = if has_bias {
            bias[at]
        } else if unread {
            0.0
        } else {
            (*old).into()
        };
        *old = narrow(alpha * sum + beta * addend);
    }
    assert_holds(stream, &output, &expected);
}

fn check_a_type(stream: &Stream, rng: &mut Rng, problem: &Problem) {
    match rng.u8(..4) {
        0 => check(stream, rng, problem, f16::from_f64),
        1 => check(stream, rng, problem, bf16::from_f64),
        2 => check(stream, rng, problem, |value| value as f32),
        _ => check(stream, rng, problem, |value| value),
    }
}

fn random_batch(rng: &mut Rng, longest: usize) -> Vec<usize> {
    let mut batch = Vec::from_iter((0..rng.usize(..4)).map(|_| rng.usize(1..4)));
    if let Some(len) = batch.first_mut() {
        *len = rng.usize(1..=longest);
    }
    rng.shuffle(&mut batch);
    batch
}

fn check_tiny_matrices(takes: fn(&GemmVariant) -> bool) {
    support::for_seeds(50, |stream, rng| {
        for variant in GemmVariant::all().filter(takes) {
            let sizes =
                [(); 3].map(|()| if rng.bool() { 1 << rng.u8(..5) } else { rng.usize(1..=16) });
            let batch = random_batch(rng, (1500 / sizes.iter().max().unwrap().pow(2)).min(300));
            let problem = Problem { batch, sizes, is_dense: rng.u8(..3) == 0 };
            forcing(variant, || {
                check_a_type(stream, rng, &problem);
                check(stream, rng, &problem, f16::from_f64);
            });
        }
    });
}

#[test]
fn every_kernel_matches_plain_sums_on_tiny_matrices() {
    check_tiny_matrices(|variant| matches!(variant, GemmVariant::Tiny(_)));
}

#[test]
fn tiny_matrices_through_cublas_match_plain_sums() {
    check_tiny_matrices(|variant| !matches!(variant, GemmVariant::Tiny(_)));
}

#[test]
fn long_batches_of_every_square_size_match_plain_sums() {
    let mut sides = 1..=16;
    support::for_seeds(16, |stream, rng| {
        let side = sides.next().unwrap();
        let batch = vec![9001 / (side * side)];
        check_a_type(stream, rng, &Problem { batch, sizes: [side; 3], is_dense: true });
    });
}

#[test]
fn larger_matrices_through_cublas_match_plain_sums() {
    support::for_seeds(60, |stream, rng| {
        let mut sizes = [rng.usize(17..50), rng.usize(1..40), [1, 8, 24, 31][rng.usize(..4)]];
        rng.shuffle(&mut sizes);
        let (batch, is_dense) = (random_batch(rng, 3), rng.u8(..4) == 0);
        check_a_type(stream, rng, &Problem { batch, sizes, is_dense });
    });
}
