//! Small cases with known answers, under every strategy.

use super::results;
use crate::support::stream;
use selvedge::{Element, Gather, Reduce, Scatter, ScatterNd, bf16, f16, internals::forcing};

#[track_caller]
fn assert_gives<T: Element>(
    scatter: &Scatter,
    data: &[T],
    indices: &[i64],
    updates: &[T],
    expected: &[T],
) {
    for (strategy, got) in results(&stream(), scatter, data, indices, updates) {
        // The text tells -0 from +0, and takes all NaNs as one.
        assert_eq!(format!("{got:?}"), format!("{expected:?}"), "{strategy:?}");
    }
}

fn by(reduce: Reduce) -> Scatter {
    Scatter::along(0).reduce(reduce)
}

#[test]
fn the_last_duplicate_wins_when_deterministic() {
    let (data, updates) = ([1, 2, 3, 4, 5, 6, 7, 8, 9], [11, 12, 13, 14, 15]);
    let scatter = Scatter::along(0).deterministic(true);
    assert_gives(&scatter, &data, &[0, 1, 1, 1, 2], &updates, &[11, 14, 15, 4, 5, 6, 7, 8, 9]);
}

#[test]
fn every_duplicate_counts() {
    let updates = [1f32, 2.0, 3.0, 4.0, 5.0];
    assert_gives(&by(Reduce::Add), &[0.0, 0.0], &[0, 1, 0, 1, 0], &updates, &[9.0, 6.0]);
    assert_gives(&by(Reduce::Mul), &[2], &[0], &[3], &[6]);
}

#[test]
fn integers_wrap_and_spare_their_neighbours() {
    assert_gives(&by(Reduce::Add), &[1u8, 255, 1], &[1, 1], &[3, 1], &[1, 3, 1]);
    assert_gives(&by(Reduce::Mul), &[i16::MAX, 7], &[0, 0], &[2, 1], &[-2, 7]);
}

#[test]
fn negative_zero_lies_between_negatives_and_zero() {
    assert_gives(&by(Reduce::Max), &[-1f32], &[0], &[-0.0], &[-0.0]);
    assert_gives(&by(Reduce::Max), &[-0f32, 0.0], &[0, 1], &[0.0, -0.0], &[0.0, 0.0]);
    assert_gives(&by(Reduce::Min), &[-0f64, 0.0], &[0, 1], &[0.0, -0.0], &[-0.0, -0.0]);
    assert_gives(&by(Reduce::Add), &[-0f32, -0.0], &[0, 0], &[-0.0, -0.0], &[-0.0, -0.0]);
}

#[test]
fn a_nan_of_either_sign_spreads_and_ends_the_retries() {
    for reduce in [Reduce::Max, Reduce::Min, Reduce::Add, Reduce::Mul] {
        for nan in [f32::NAN, -f32::NAN] {
            let (data, indices, updates) = ([0.0, nan], [0, 0, 1, 1], [nan, 5.0, 5.0, -5.0]);
            assert_gives(&by(reduce), &data, &indices, &updates, &[nan; 2]);
            let short = f16::from_f32;
            assert_gives(
                &by(reduce),
                &data.map(short),
                &indices,
                &updates.map(short),
                &[f16::NAN; 2],
            );
        }
    }
}

#[test]
fn an_integer_mean_never_wraps_and_rounds_down() {
    let mean = by(Reduce::Mean);
    assert_gives(&mean, &[255u8, 9], &[0, 0], &[255, 254], &[254, 9]);
    assert_gives(&mean, &[-1i8], &[0], &[-2], &[-2]);
    let (top, bottom) = (i64::MAX, i64::MIN);
    assert_gives(
        &mean,
        &[top, bottom],
        &[0, 0, 1, 1],
        &[top, top - 4, bottom, bottom + 4],
        &[top - 2, bottom + 1],
    );
}

/// Rows of 16 bytes take one atomic each, with a kernel for each type.
#[test]
fn whole_rows_of_each_float_type_add_up() {
    fn check<T: Element + From<u8>>() {
        let stream = stream();
        let typed = |values: &[u8]| Vec::from_iter(values.iter().map(|&value| T::from(value)));
        let data = stream.upload(&typed(&[100; 16]), [2, 8]).unwrap();
        let updates = stream.upload(&typed(&Vec::from_iter(0..24)), [3, 8]).unwrap();
        let rows = stream.upload(&[1, 0, 1], [3, 1]).unwrap();
        let rows = rows.view().broadcast_to([3, 8]).unwrap();
        let expected = Vec::from_iter((108..116).chain((116..132).step_by(2)));
        for strategy in super::strategies() {
            let sums = forcing(strategy, || by(Reduce::Add).apply(&stream, &data, rows, &updates));
            if !super::declined(&sums) {
                assert_eq!(
                    stream.download(&sums.unwrap()).unwrap(),
                    typed(&expected),
                    "{strategy:?}"
                );
            }
        }
    }
    check::<f16>();
    check::<bf16>();
    check::<f32>();
}

/// Reversing the axes of the updates keeps any two from merging.
#[test]
fn all_eight_axes_can_have_their_own_strides() {
    let stream = stream();
    let numbers = stream.upload(&(0..=255).collect::<Vec<u8>>(), [2; 8]).unwrap();
    let updates = numbers.view().permute([7, 6, 5, 4, 3, 2, 1, 0]).unwrap();
    let swaps = stream.upload(&[1, 0].repeat(128), [2; 8]).unwrap();
    let expected: Vec<_> = (0..=255u8).map(|place| (place ^ 1).reverse_bits()).collect();
    for deterministic in [false, true] {
        let scatter = Scatter::along(7).deterministic(deterministic);
        let output = scatter.apply(&stream, &numbers, &swaps, updates).unwrap();
        assert_eq!(stream.download(&output).unwrap(), expected);
    }
    let output = Gather::along(-1).apply(&stream, updates, &swaps).unwrap();
    assert_eq!(stream.download(&output).unwrap(), expected);
    let tuple = stream.upload(&[1, 0, 0, 0, 0, 0, -1, 1], [8]).unwrap();
    let output = ScatterNd::new().apply(&stream, &numbers, &tuple, &stream.zeros([]).unwrap());
    let expected: Vec<_> = (0..=255).map(|place| if place == 131 { 0 } else { place }).collect();
    assert_eq!(stream.download(&output.unwrap()).unwrap(), expected);
}

#[test]
fn empty_operands_leave_the_data() {
    let stream = stream();
    let data = stream.upload(&[1, 2, 3], [3]).unwrap();
    let none = stream.zeros::<i32>([0]).unwrap();
    let output = by(Reduce::Mean).apply(&stream, &data, &none, &none).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [1, 2, 3]);
    let no_tuples = stream.zeros::<i64>([0, 1]).unwrap();
    let output = ScatterNd::new().apply(&stream, &data, &no_tuples, &none).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [1, 2, 3]);
    assert_eq!(Gather::along(0).apply(&stream, &data, &none).unwrap().shape(), [0]);
}

#[test]
fn reductions_parse_in_any_letter_case() {
    for reduce in super::reference::REDUCTIONS {
        for name in [reduce.to_string(), reduce.to_string().to_uppercase()] {
            assert_eq!(name.parse::<Reduce>().unwrap(), reduce);
        }
    }
    assert_eq!("mEaN".parse::<Reduce>().unwrap(), Reduce::Mean);
}
