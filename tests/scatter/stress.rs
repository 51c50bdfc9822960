//! Sizes at which the planner's own choices, races and 64-bit offsets come into play.

use super::{
    declined,
    indices::Distribution,
    operand::{download_bits, from_bits},
    reference::{Allowed, Rule, float_bits, sample},
    strategies,
};
use crate::support::stream;
use selvedge::{
    Element, Reduce, Scatter, f16,
    internals::{ScatterVariant, forcing},
};

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn millions_of_updates_lose_nothing() {
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(1));
    // Updates along axis 0, the columns, the targets, and whether one index serves a row.
    let shapes = [
        (1 << 20, 1, 3, false),
        (1 << 20, 1, 1 << 20, false),
        (1000, 777, 5000, false),
        (40_000, 36, 900, true),
    ];
    for (count, columns, len, broadcast) in shapes {
        let stored = if broadcast { 1 } else { columns };
        let mut index = || if rng.u8(..4) == 0 { 1 } else { rng.i32(0..len as i32) };
        let indices: Vec<_> = (0..count * stored).map(|_| index()).collect();
        let updates: Vec<_> = (0..count * columns).map(|_| f32::from(rng.u8(..8))).collect();
        let (mut sums, mut last) = (vec![0.0; len * columns], vec![0.0; len * columns]);
        for (at, &update) in updates.iter().enumerate() {
            let target =
                indices[at / columns * stored + at % stored] as usize * columns + at % columns;
            (sums[target], last[target]) = (sums[target] + update, update);
        }
        let indices = stream.upload(&indices, [count, stored]).unwrap();
        let indices = indices.view().broadcast_to([count, columns]).unwrap();
        let updates = stream.upload(&updates, [count, columns]).unwrap();
        let data = stream.zeros([len, columns]).unwrap();
        let scatters = [
            (Scatter::along(0).reduce(Reduce::Add), sums),
            (Scatter::along(0).deterministic(true), last),
        ];
        for ((scatter, expected), strategy) in
            scatters.iter().flat_map(|case| strategies().map(move |strategy| (case, strategy)))
        {
            let output = forcing(strategy, || scatter.apply(&stream, &data, indices, &updates));
            if !declined(&output) {
                let got = stream.download(&output.unwrap()).unwrap();
                assert!(
                    got == *expected,
                    "{scatter:?} by {strategy:?} of {updates:?} into {data:?}"
                );
            }
        }
    }
}

/// Elements, and then rows that fill no whole number of warps, in every distribution.
fn check_distributions<T: Element>(reduce: Reduce) {
    let (stream, rng) = (stream(), &mut fastrand::Rng::with_seed(2));
    let rule = Rule::new(T::TYPE, reduce);
    for (count, columns, len) in [(1 << 21, 1, 1 << 19), (20_000, 100, 5000)] {
        // With so few factors of 2, no partial product leaves the type's range.
        let mut value = || match reduce {
            Reduce::Mul if rng.u32(..1 << 16) == 0 => float_bits(T::TYPE, 2.0),
            Reduce::Mul => float_bits(T::TYPE, if rng.bool() { 1.0 } else { -1.0 }),
            _ => sample(T::TYPE, reduce, rng),
        };
        let [old, new] =
            [len, count].map(|rows| Vec::from_iter((0..rows * columns).map(|_| value())));
        let [data, updates] = [&old, &new].map(|bits| {
            let values: Vec<T> = bits.iter().map(|&bits| from_bits(bits)).collect();
            stream.upload(&values, [bits.len() / columns, columns]).unwrap()
        });
        for distribution in Distribution::ALL {
            let targets = distribution.draw(count, len, rng);
            let mut aimed = vec![Vec::new(); old.len()];
            for (at, &update) in new.iter().enumerate() {
                aimed[targets[at / columns] * columns + at % columns].push(update);
            }
            let expected: Vec<_> = old
                .iter()
                .zip(&aimed)
                .map(|(&old, aimed)| Allowed::new(&rule, false, old, aimed))
                .collect();
            let indices = Vec::from_iter(targets.iter().map(|&target| target as i32));
            let indices = stream.upload(&indices, [count]).unwrap();
            let scatter = Scatter::rows(0).reduce(reduce);
            for strategy in strategies() {
                let output =
                    forcing(strategy, || scatter.apply(&stream, &data, &indices, &updates));
                if declined(&output) {
                    continue;
                }
                for (got, allowed) in
                    download_bits(&stream, &output.unwrap()).into_iter().zip(&expected)
                {
                    allowed.check(got).unwrap_or_else(|wrong| {
                        panic!("{reduce} by {strategy:?} of {updates:?}, {distribution:?}: {wrong}")
                    });
                }
            }
        }
    }
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn millions_of_sorted_or_skewed_floats_lose_nothing() {
    check_distributions::<f32>(Reduce::Add);
    check_distributions::<f32>(Reduce::Mul);
    check_distributions::<f32>(Reduce::Max);
    check_distributions::<f16>(Reduce::Add);
    check_distributions::<f64>(Reduce::Add);
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn millions_of_sorted_or_skewed_integers_lose_nothing() {
    check_distributions::<u16>(Reduce::Add);
    check_distributions::<i64>(Reduce::Add);
}

#[test]
#[cfg_attr(not(cuda), ignore = "needs a GPU")]
fn more_than_four_billion_updates_all_count() {
    let (stream, count) = (stream(), (1 << 32) + 2048);
    let columns = stream.upload(&(0..2048).collect::<Vec<i32>>(), [2048]).unwrap();
    let one = stream.upload(&[1u32], [1]).unwrap();
    let shape = [count / 2048, 2048];
    let (indices, ones) =
        (columns.view().broadcast_to(shape).unwrap(), one.view().broadcast_to(shape).unwrap());
    let mut totals = stream.zeros::<u32>([2048, 2048]).unwrap();
    let scatter = Scatter::along(0).reduce(Reduce::Add);
    forcing(ScatterVariant::Atomic, || scatter.run_in_place(&stream, &mut totals, indices, ones))
        .unwrap();
    let totals = stream.download(&totals).unwrap();
    assert!((0..2048).all(|column| totals[column * 2049] == shape[0] as u32));
}
