//! Small cases with known answers.

use super::{REDUCTIONS, in_each_variant, vector};
use crate::support::stream;
use selvedge::{
    Element, GroupGradient, GroupInput, GroupReduce, GroupSoftmax, Grouping, Reduce, bf16, f16,
};
use std::fmt::Debug;

/// The text tells -0 from +0, and takes all NaNs as one.
#[track_caller]
fn assert_same<T: Debug>(got: &[T], expected: &[T]) {
    assert_eq!(format!("{got:?}"), format!("{expected:?}"));
}

fn assert_reduces<T: Element>(reduce: Reduce, rows: &[T], indices: &[i32], expected: &[T]) {
    let stream = stream();
    in_each_variant(|_| {
        let grouping = Grouping::from_indices(&stream, &vector(&stream, indices), expected.len());
        let output =
            GroupReduce::new(reduce).apply(&stream, &grouping.unwrap(), &vector(&stream, rows));
        assert_same(&stream.download(&output.unwrap()).unwrap(), expected);
    });
}

fn assert_wins<T: Element>(reduce: Reduce, rows: &[T], indices: &[i32], expected: &[(T, i64)]) {
    let (stream, groups) = (stream(), expected.len());
    let (values, positions): (Vec<T>, Vec<i64>) = expected.iter().copied().unzip();
    in_each_variant(|_| {
        let grouping = Grouping::from_indices(&stream, &vector(&stream, indices), groups).unwrap();
        let mut output = vector(&stream, &vec![rows[0]; groups]);
        let mut winners = vector(&stream, &vec![77; groups]);
        GroupReduce::new(reduce)
            .run_with_winners(&stream, &grouping, &vector(&stream, rows), &mut output, &mut winners)
            .unwrap();
        assert_same(&stream.download(&output).unwrap(), &values);
        assert_eq!(stream.download(&winners).unwrap(), positions);
    });
}

fn assert_softmax(rows: &[f32], offsets: &[i32], expected: &[f32]) {
    let stream = stream();
    in_each_variant(|_| {
        let grouping = Grouping::from_offsets(&stream, &vector(&stream, offsets), rows.len());
        let output = GroupSoftmax::new().apply(&stream, &grouping.unwrap(), &vector(&stream, rows));
        assert_same(&stream.download(&output.unwrap()).unwrap(), expected);
    });
}

#[test]
fn a_mean_counts_the_rows_alone() {
    assert_reduces(Reduce::Mean, &[2f32, 4.0, 9.0], &[0, 0, 1], &[3.0, 9.0]);
}

#[test]
fn an_empty_group_gets_zero() {
    for reduce in REDUCTIONS {
        assert_reduces(reduce, &[-5f32], &[-2], &[0.0, -5.0, 0.0]);
        assert_reduces::<i8>(reduce, &[], &[], &[0, 0]);
    }
}

#[test]
fn an_integer_sum_wraps_and_a_mean_rounds_down() {
    assert_reduces(Reduce::Add, &[255u8, 4], &[0, 0], &[3]);
    assert_reduces(Reduce::Mean, &[-1i8, -2], &[0, 0], &[-2]);
    let (top, bottom) = (i64::MAX, i64::MIN);
    let rows = [top, bottom, top - 3, bottom + 3];
    assert_reduces(Reduce::Mean, &rows, &[0, 1, 0, 1], &[top - 2, bottom + 1]);
}

#[test]
fn long_sums_of_short_floats_do_not_stall() {
    assert_reduces(Reduce::Add, &[f16::ONE; 5000], &[0; 5000], &[f16::from_f32(5000.0)]);
    assert_reduces(Reduce::Add, &[bf16::ONE; 1000], &[0; 1000], &[bf16::from_f32(1000.0)]);
    assert_reduces(Reduce::Mean, &[f16::MAX; 200], &[0; 200], &[f16::MAX]);
}

#[test]
fn subnormals_survive() {
    assert_reduces(Reduce::Add, &[f32::from_bits(3); 100], &[0; 100], &[f32::from_bits(300)]);
}

#[test]
fn maxima_below_zero_have_their_positions() {
    let expected = [(-1.5, 0), (-2.5, 1), (0.0, -1)];
    assert_wins(Reduce::Max, &[-1.5f32, -2.5, -3.5], &[0, 1, 0], &expected);
}

#[test]
fn the_first_nan_wins_and_zeros_differ() {
    for reduce in [Reduce::Max, Reduce::Min] {
        let rows = [f32::INFINITY, f32::NEG_INFINITY, -f32::NAN, f32::NAN];
        assert_wins(reduce, &rows, &[0; 4], &[(f32::NAN, 2)]);
    }
    assert_wins(Reduce::Max, &[-0f64, 0.0, 0.0], &[0; 3], &[(0.0, 1)]);
    assert_wins(Reduce::Min, &[0f64, -0.0, -0.0], &[0; 3], &[(-0.0, 1)]);
}

#[test]
fn the_worst_value_of_a_type_can_win() {
    assert_wins(Reduce::Max, &[f32::NEG_INFINITY; 2], &[0; 2], &[(f32::NEG_INFINITY, 0)]);
    assert_wins(Reduce::Max, &[i64::MIN; 2], &[0; 2], &[(i64::MIN, 0)]);
    assert_wins(Reduce::Min, &[u8::MAX; 2], &[0; 2], &[(u8::MAX, 0)]);
}

#[test]
fn softmax_does_not_overflow() {
    assert_softmax(&[1000.0, 1000.0], &[0, 2], &[0.5, 0.5]);
    assert_softmax(&[f32::MAX, f32::MIN, f32::MIN], &[0, 2, 3], &[1.0, 0.0, 1.0]);
}

#[test]
fn softmax_masks_and_keeps_a_nan_within_its_group() {
    let (masked, nan) = (f32::NEG_INFINITY, f32::NAN);
    let rows = [nan, masked, 3.0, masked, masked, 1.0, nan, nan];
    assert_softmax(&rows, &[1, 3, 5, 7], &[0.0, 0.0, 1.0, nan, nan, nan, nan, 0.0]);
    for spoiler in [nan, f32::INFINITY] {
        assert_softmax(&[spoiler, 1.0, 1.0, 1.0, spoiler], &[0, 3, 5], &[nan; 5]);
        let mut rows = [1.0; 200];
        rows[32] = spoiler;
        assert_softmax(&rows, &[0, 200], &[nan; 200]);
    }
    // Whole parts of a long group are masked.
    let (mut rows, mut expected) = ([masked; 300], [0.0; 300]);
    (rows[200], expected[200]) = (-7.0, 1.0);
    assert_softmax(&rows, &[0, 300], &expected);
}

#[test]
fn a_weighted_row_is_not_rounded_before_the_sum() {
    let stream = stream();
    let [rows, weights] =
        [[2000.0, -1999.0], [100.0; 2]].map(|values| vector(&stream, &values.map(f16::from_f32)));
    let grouping = Grouping::from_offsets(&stream, &vector(&stream, &[0, 2]), 2).unwrap();
    let input = GroupInput::new(&rows).weighted(&weights);
    let sum = GroupReduce::new(Reduce::Add).apply(&stream, &grouping, input).unwrap();
    assert_eq!(stream.download(&sum).unwrap(), [f16::from_f32(100.0)]);
}

/// A product with a share of zero would give NaN.
#[test]
fn an_infinity_reaches_no_gradient_of_a_row_that_lost() {
    let stream = stream();
    let grouping = Grouping::from_offsets(&stream, &vector(&stream, &[0, 2]), 2).unwrap();
    let (rows, winners) = (vector(&stream, &[f32::NEG_INFINITY, 3.0]), vector(&stream, &[1i64]));
    let (gradient, mut output) = (vector(&stream, &[f32::INFINITY]), vector(&stream, &[77.0; 2]));
    let backward = GroupGradient::of_winners(&grouping, &gradient, &winners);
    backward.to_rows(&stream, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [0.0, f32::INFINITY]);
    backward.to_weights(&stream, &rows, &mut output).unwrap();
    assert_eq!(stream.download(&output).unwrap(), [0.0, f32::INFINITY]);
}

#[test]
fn a_grouping_outlives_its_indices_and_serves_another_thread() {
    let stream = stream();
    let (mut indices, mut offsets) = (vector(&stream, &[0, 1, 1]), vector(&stream, &[0, 1, 3]));
    let groupings = [
        Grouping::from_indices(&stream, &indices, 2).unwrap(),
        Grouping::from_offsets(&stream, &offsets, 3).unwrap(),
    ];
    stream.fill(9, &mut indices).and(stream.fill(9, &mut offsets)).unwrap();
    std::thread::scope(|scope| {
        for grouping in &groupings {
            scope.spawn(|| {
                let stream = grouping.device().stream().unwrap();
                let rows = vector(&stream, &[1, 20, 300]);
                let sums = GroupReduce::new(Reduce::Add).apply(&stream, grouping, &rows).unwrap();
                assert_eq!(stream.download(&sums).unwrap(), [1, 320]);
            });
        }
    });
}

/// More edges than one block puts in order.
#[test]
fn each_weight_stays_with_its_source() {
    const EDGES: usize = 3000;
    let (stream, mut rng) = (stream(), fastrand::Rng::with_seed(1));
    let [targets, sources, weights] =
        [7, 5, 9].map(|end| Vec::from_iter((0..EDGES).map(|_| rng.i32(0..end))));
    let table = Vec::from_iter((0..5 * 8).map(|at| at as f32));
    let mut expected = [0.0; 7 * 8];
    for (edge, column) in (0..EDGES).flat_map(|edge| (0..8).map(move |column| (edge, column))) {
        expected[targets[edge] as usize * 8 + column] +=
            weights[edge] as f32 * table[sources[edge] as usize * 8 + column];
    }

    let [targets, sources] = [targets, sources].map(|all| stream.upload(&all, [EDGES]).unwrap());
    let weights =
        stream.upload(&Vec::from_iter(weights.iter().map(|&w| w as f32)), [EDGES]).unwrap();
    let table = stream.upload(&table, [5, 8]).unwrap();
    let grouping = Grouping::from_indices(&stream, &targets, 7).unwrap();
    let input = GroupInput::gather(&table, &sources).weighted(&weights);
    let sums = GroupReduce::new(Reduce::Add).apply(&stream, &grouping, input).unwrap();
    assert_eq!(stream.download(&sums).unwrap(), expected);
}
