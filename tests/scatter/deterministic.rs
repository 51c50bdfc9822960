//! What `deterministic` promises of floats.

use super::{declined, results, strategies};
use crate::support::{for_seeds, stream};
use selvedge::{Reduce, Scatter, internals::forcing};
use std::collections::HashMap;

fn sum() -> Scatter {
    Scatter::along(0).reduce(Reduce::Add).deterministic(true)
}

#[test]
fn a_sum_that_cancels_gives_the_same_bits_a_hundred_times() {
    let count = if cfg!(cuda) { 60_000 } else { 600 };
    let updates = [1e8f32, 1.0, -1e8].repeat(count / 3);
    let mut first = HashMap::new();
    for_seeds(100, |stream, _| {
        let (data, indices) = (stream.zeros([1]).unwrap(), stream.zeros::<i32>([count]).unwrap());
        let updates = stream.upload(&updates, [count]).unwrap();
        for strategy in strategies() {
            let output = forcing(strategy, || sum().apply(stream, &data, &indices, &updates));
            if !declined(&output) {
                let bits = stream.download(&output.unwrap()).unwrap()[0].to_bits();
                assert_eq!(*first.entry(strategy).or_insert(bits), bits, "{strategy:?}");
            }
        }
    });
    assert!(first.len() >= 5);
}

#[test]
fn subnormals_survive() {
    let tiny = f32::from_bits(3);
    for (strategy, got) in results(&stream(), &sum(), &[tiny; 2], &[0; 99], &[tiny; 99]) {
        assert_eq!([got[0].to_bits(), got[1].to_bits()], [300, 3], "{strategy:?}");
    }
}

#[test]
fn an_untouched_nan_keeps_its_bits() {
    let data = [1.0, f32::from_bits(0xff80_1234)];
    for (strategy, got) in results(&stream(), &sum(), &data, &[0; 99], &[1.0; 99]) {
        assert_eq!(
            [got[0], got[1]].map(f32::to_bits),
            [100.0, data[1]].map(f32::to_bits),
            "{strategy:?}"
        );
    }
}

/// The runs are long enough for two levels of partial results, and the sort for several tiles.
#[test]
fn sums_are_within_the_bound_of_a_serial_loop() {
    for_seeds(3, |stream, rng| {
        let mut index = || if rng.bool() { rng.i64(0..2) } else { rng.i64(0..700) };
        let indices: Vec<_> = (0..13_000).map(|_| index()).collect();
        let mut value = || (rng.f32() - 0.5) * 2f32.powi(rng.i32(-8..8));
        let updates: Vec<_> = indices.iter().map(|_| value()).collect();
        let mut exact = vec![(0.0, 0.0, 0.0); 700];
        for (&index, &update) in indices.iter().zip(&updates) {
            let (sum, magnitude, terms) = &mut exact[index as usize];
            (*sum, *magnitude, *terms) =
                (*sum + f64::from(update), *magnitude + f64::from(update.abs()), *terms + 1.0);
        }
        for (strategy, got) in results(stream, &sum(), &[0.0; 700], &indices, &updates) {
            for (&got, (sum, magnitude, terms)) in got.iter().zip(&exact) {
                let bound = terms * magnitude * f64::from(f32::EPSILON) / 2.0;
                assert!((f64::from(got) - sum).abs() <= bound, "{strategy:?}: {got} for {sum}");
            }
        }
    });
}
