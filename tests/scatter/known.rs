//! Small cases with known answers, under every strategy.

use super::{reference::REDUCTIONS, results};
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

#[test]
fn the_old_value_can_be_left_out() {
    let without = |reduce| by(reduce).include_self(false);
    assert_gives(&without(Reduce::Mean), &[0f32; 2], &[0, 0, 1], &[2.0, 4.0, 9.0], &[3.0, 9.0]);
    assert_gives(&without(Reduce::Mean), &[0, 7], &[0, 0], &[10, 30], &[20, 7]);
    for reduce in REDUCTIONS {
        assert_gives(
            &without(reduce),
            &[f32::NAN; 3],
            &[2, 0],
            &[-0.0, 5.0],
            &[5.0, f32::NAN, -0.0],
        );
        // An update that equals the reduction's identity is still an update.
        let updates = [0, 1, i32::MIN, i32::MAX];
        assert_gives(&without(reduce), &[7; 4], &[0, 1, 2, 3], &updates, &updates);
    }
}

#[test]
fn alpha_scales_the_updates_alone() {
    assert_gives(&by(Reduce::Add).alpha(-0.5), &[8f32, 8.0], &[0, 0], &[2.0, 4.0], &[5.0, 8.0]);
    assert_gives(&by(Reduce::Add).alpha(0.1), &[0f64], &[0], &[1.0], &[0.1]);
    // The product wraps to 44 before the mean is taken.
    assert_gives(&by(Reduce::Mean).alpha(3.0), &[2u8], &[0], &[100], &[23]);
    let factor = (1 << 40) + 1;
    assert_gives(
        &by(Reduce::Add).alpha(factor as f64),
        &[0i64],
        &[0],
        &[factor],
        &[2 * factor - 1],
    );
    // Each product is beyond f16, and their sum is not.
    let [zero, large, less, sum] = [0.0, 2000.0, -1999.0, 100.0].map(f16::from_f32);
    assert_gives(&by(Reduce::Add).alpha(100.0), &[zero], &[0, 0], &[large, less], &[sum]);
}

#[test]
fn an_index_is_ignored_as_it_is_stored() {
    let mean = by(Reduce::Mean).include_self(false).ignore_index(-1);
    assert_gives(&mean, &[5, 5], &[-1, 1, -1, 1], &[100, 2, 100, 4], &[5, 3]);
    assert_gives(&mean, &[5, 5], &[-1, -1], &[100, 100], &[5, 5]);
    let sum = by(Reduce::Add).ignore_index(i64::MIN).check_first(true);
    assert_gives(&sum, &[5, 5], &[i64::MIN, 0], &[100, 2], &[7, 5]);
}

#[test]
fn long_sums_of_short_floats_do_not_stall() {
    fn check<T: Element>(term: T, count: usize, sum: T, len: usize) {
        let mut expected = vec![T::default(); len];
        let data = expected.clone();
        expected[len / 2] = sum;
        let indices = vec![len as i64 / 2; count];
        assert_gives(&by(Reduce::Add), &data, &indices, &vec![term; count], &expected);
    }
    check(f16::ONE, 5000, f16::from_f32(5000.0), 1);
    check(bf16::ONE, 1000, bf16::from_f32(1000.0), 1);
    for len in [1, 700, 31_000] {
        check(bf16::from_f32(0.25), 100_000, bf16::from_f32(25_000.0), len);
    }
}

#[test]
fn a_product_of_short_floats_is_rounded_once() {
    // Rounding at each step would drop the powers of 1/128, which add up to several places.
    let (factor, product) = (bf16::from_f32(1.0 + 1.0 / 128.0), (1.0 + 1.0 / 128f32).powi(40));
    let expected = [bf16::from_f32(product)];
    assert_gives(&by(Reduce::Mul), &[bf16::ONE], &[0; 40], &[factor; 40], &expected);
    let factors = [1024.0, 1024.0, 1.0 / 1024.0, 3.0 / 1024.0].map(f16::from_f32);
    assert_gives(&by(Reduce::Mul), &[f16::ONE], &[0; 4], &factors, &[f16::from_f32(3.0)]);
}

/// A round trip through `f32` would quieten the NaN, and a sum with +0 would lose the sign.
#[test]
fn untouched_short_floats_keep_their_bits() {
    fn check<T: Element>(one: T, signalling_nan: u16) {
        let kept = [signalling_nan, 0x8000, 1];
        let data = [&[one][..], bytemuck::cast_slice(&kept)].concat();
        for (reduce, include_self) in REDUCTIONS.into_iter().flat_map(|r| [(r, true), (r, false)]) {
            let scatter = by(reduce).include_self(include_self);
            for (strategy, got) in results(&stream(), &scatter, &data, &[0; 9], &[one; 9]) {
                let got: &[u16] = bytemuck::cast_slice(&got[1..]);
                assert_eq!(got, kept, "{scatter:?} by {strategy:?}");
            }
        }
    }
    check(f16::ONE, 0xfc12);
    check(bf16::ONE, 0xff92);
}

/// Rows of 16 bytes can be added as vectors, which differ for each type.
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
    for reduce in REDUCTIONS {
        let scatter = Scatter::rows(0).reduce(reduce).include_self(false);
        let output = scatter.apply(&stream, &data, &none, &none).unwrap();
        assert_eq!(stream.download(&output).unwrap(), [1, 2, 3]);
    }
    let table = stream.zeros::<u8>([2, 3, 4]).unwrap();
    assert_eq!(Gather::rows(1).apply(&stream, &table, &none).unwrap().shape(), [2, 0, 4]);
}

#[test]
fn reductions_parse_in_any_letter_case() {
    for reduce in REDUCTIONS {
        for name in [reduce.to_string(), reduce.to_string().to_uppercase()] {
            assert_eq!(name.parse::<Reduce>().unwrap(), reduce);
        }
    }
    assert_eq!("mEaN".parse::<Reduce>().unwrap(), Reduce::Mean);
    let aliases = ["sum", "Prod", "amax", "AMIN"].map(|name| name.parse::<Reduce>().unwrap());
    assert_eq!(aliases, [Reduce::Add, Reduce::Mul, Reduce::Max, Reduce::Min]);
}
