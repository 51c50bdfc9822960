//! Sizes at which the planner's own choices, races and 64-bit offsets come into play.

use super::{declined, strategies};
use crate::support::stream;
use selvedge::{
    Reduce, Scatter,
    internals::{ScatterVariant, forcing},
};

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs a GPU")]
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

#[test]
#[cfg_attr(not(feature = "cuda"), ignore = "needs a GPU")]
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
