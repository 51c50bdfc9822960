//! Every way to run a product, on random problems.

use super::problem::{FLOATS, Problem};
use crate::support;
use fastrand::Rng;
use selvedge::{
    Device, ElementType, Stream,
    internals::{GemmVariant, forcing, reporting},
};

fn random_batch(rng: &mut Rng, longest: usize) -> Vec<usize> {
    let mut batch = Vec::from_iter((0..rng.usize(..4)).map(|_| rng.usize(1..4)));
    if let Some(len) = batch.first_mut() {
        *len = rng.usize(1..=longest);
    }
    rng.shuffle(&mut batch);
    batch
}

fn is_ours(variant: &GemmVariant) -> bool {
    matches!(variant, GemmVariant::Slices(_) | GemmVariant::Dots)
}

/// Each of our variants that takes any matrices of this side, with each type that it has a kernel for.
fn kernels(side: usize) -> Vec<(GemmVariant, ElementType)> {
    let hopper = Device::emulated();
    let pairs = GemmVariant::all().filter(is_ours).flat_map(|variant| FLOATS.map(|t| (variant, t)));
    pairs.filter(|&(variant, element)| variant.takes(element, [side; 3], hopper.info())).collect()
}

/// Whether the card lacks the tensor cores that a kernel needs, so that another must stand in.
fn is_lacking(stream: &Stream, (variant, element): (GemmVariant, ElementType)) -> bool {
    stream.device().info().compute_capability() < (8, 0)
        && element == ElementType::BF16
        && matches!(variant, GemmVariant::Slices(arithmetic) if arithmetic.uses_tensor_cores())
}

fn check_forced(
    stream: &Stream,
    rng: &mut Rng,
    (variant, element): (GemmVariant, ElementType),
    problem: &Problem,
) {
    let ((), taken) = reporting(|| forcing(variant, || problem.check(stream, rng, element)));
    assert_eq!(
        taken == Some(variant),
        !is_lacking(stream, (variant, element)),
        "{taken:?} for {problem:?}"
    );
}

fn check_tiny_matrices(takes: fn(&GemmVariant) -> bool) {
    support::for_seeds(40, |stream, rng| {
        for variant in GemmVariant::all().filter(takes) {
            let sizes =
                [(); 3].map(|()| if rng.bool() { 1 << rng.u8(..5) } else { rng.usize(1..=16) });
            let batch = random_batch(rng, (1500 / sizes.iter().max().unwrap().pow(2)).min(300));
            let problem = Problem { batch, sizes, is_dense: rng.u8(..3) == 0 };
            forcing(variant, || {
                problem.check_a_type(stream, rng);
                problem.check(stream, rng, ElementType::F16);
            });
        }
    });
}

#[test]
fn every_kernel_matches_plain_sums_on_tiny_matrices() {
    check_tiny_matrices(is_ours);
}

#[test]
fn tiny_matrices_through_cublas_match_plain_sums() {
    check_tiny_matrices(|variant| !is_ours(variant));
}

/// Each kernel meets every number of rows, of columns and of terms, in an order of its own.
#[test]
fn every_kernel_matches_plain_sums_at_every_side_to_64() {
    let mut rng = Rng::with_seed(64);
    let mut sides = || {
        let mut sides = Vec::from_iter(1..=64);
        rng.shuffle(&mut sides);
        sides
    };
    let mut orders =
        Vec::from_iter(kernels(64).into_iter().map(|kernel| (kernel, [(); 3].map(|()| sides()))));
    support::for_seeds(64, |stream, rng| {
        for (kernel, sides) in &mut orders {
            let sizes = sides.each_mut().map(|sides| sides.pop().unwrap());
            let batch = vec![rng.usize(1..=(20_000 / sizes.iter().product::<usize>()).clamp(2, 9))];
            let problem = Problem { batch, sizes, is_dense: rng.bool() };
            check_forced(stream, rng, *kernel, &problem);
        }
    });
}

#[test]
fn the_kernels_for_one_piece_match_plain_sums_at_every_size() {
    let (larger, mut depths) = (kernels(64), 1..=8);
    let kernels = Vec::from_iter(kernels(8).into_iter().filter(|kernel| !larger.contains(kernel)));
    assert_eq!(kernels.len(), 2);
    support::for_seeds(8, |stream, rng| {
        let k = depths.next().unwrap();
        for (number, &kernel) in (0..128).zip(kernels.iter().cycle()) {
            let (sizes, batch) = ([number / 16 + 1, number / 2 % 8 + 1, k], vec![rng.usize(1..20)]);
            let problem = Problem { batch, sizes, is_dense: rng.bool() };
            // A batch that shares an operand is one long product, and falls to another kernel.
            if is_lacking(stream, kernel) {
                check_forced(stream, rng, kernel, &problem);
                continue;
            }
            let run =
                |_| reporting(|| forcing(kernel.0, || problem.check(stream, rng, kernel.1))).1;
            assert!((0..20).map(run).any(|taken| taken == Some(kernel.0)), "{problem:?}");
        }
    });
}

/// These lie in shared memory with padding, and the largest are cut to fit there.
#[test]
fn every_kernel_matches_plain_sums_on_round_sides() {
    support::for_seeds(4, |stream, rng| {
        for kernel in kernels(64) {
            let sizes = [(); 3].map(|()| [8, 16, 32, 48, 64, 64][rng.usize(..6)]);
            let problem = Problem { batch: vec![3], sizes, is_dense: rng.u8(..4) > 0 };
            check_forced(stream, rng, kernel, &problem);
        }
    });
}

#[test]
fn every_kernel_matches_plain_sums_on_long_thin_products() {
    support::for_seeds(4, |stream, rng| {
        for kernel in kernels(64) {
            let [short, depth] = [(); 2].map(|()| [1, 3, 4, rng.usize(1..=20)][rng.usize(..4)]);
            let long = rng.usize(65..30_000 / (short + depth));
            let sizes = if rng.bool() { [long, short, depth] } else { [short, long, depth] };
            let problem = Problem { batch: vec![2; rng.usize(..2)], sizes, is_dense: rng.bool() };
            check_forced(stream, rng, kernel, &problem);
        }
    });
}

#[test]
fn products_with_a_vector_match_plain_sums() {
    support::for_seeds(120, |stream, rng| {
        let depth = [rng.usize(1..70), 8 << rng.u8(..9), rng.usize(70..5000)][rng.usize(..3)];
        let len = rng.usize(1..=(30_000 / depth).min(300));
        let (batch, sizes) = match rng.u8(..3) {
            0 => (vec![len], [1, 1, depth]),
            1 => (random_batch(rng, 2), [len, 1, depth]),
            _ => (random_batch(rng, 2), [1, len, depth]),
        };
        let (element, is_dense) = (FLOATS[rng.usize(..4)], rng.bool());
        check_forced(
            stream,
            rng,
            (GemmVariant::Dots, element),
            &Problem { batch, sizes, is_dense },
        );
    });
}

#[test]
fn long_batches_of_every_square_size_match_plain_sums() {
    let mut sides = 1..=16;
    support::for_seeds(16, |stream, rng| {
        let side = sides.next().unwrap();
        let batch = vec![9001 / (side * side)];
        Problem { batch, sizes: [side; 3], is_dense: true }.check_a_type(stream, rng);
    });
}

#[test]
fn larger_matrices_through_cublas_match_plain_sums() {
    support::for_seeds(150, |stream, rng| {
        let mut sizes = [rng.usize(17..90), rng.usize(1..80), [1, 8, 24, 31, 72][rng.usize(..5)]];
        if rng.bool() {
            sizes = sizes.map(|size| size.next_multiple_of(8));
        }
        rng.shuffle(&mut sizes);
        let problem = Problem { batch: random_batch(rng, 2), sizes, is_dense: rng.bool() };
        forcing(rng.bool().then_some(GemmVariant::Library), || problem.check_a_type(stream, rng));
    });
}

/// cuBLAS may split so long a depth between blocks. The results are still rounded once.
#[test]
fn deep_products_through_cublas_match_plain_sums() {
    support::for_seeds(40, |stream, rng| {
        let sizes = [8 * rng.usize(1..3), 8 * rng.usize(1..3), [4096, 4099][rng.usize(..2)]];
        let problem = Problem { batch: vec![], sizes, is_dense: true };
        forcing(GemmVariant::Library, || problem.check_a_type(stream, rng));
    });
}
